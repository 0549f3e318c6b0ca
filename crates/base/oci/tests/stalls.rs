//! Registries that stop answering, or are only slow. Each case takes most of a minute, so they run side by side.

#![allow(clippy::unwrap_used, reason = "the helpers of tests may panic too")]

use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::thread::sleep;
use std::time::Duration;

use names::Digest;
use oci::registry::{self, Access, Registries, Repository};
use oci::{Blob, Manifest};
use report::Result;
use serde_json::json;
use store::Store;
use support::progress::Progress;

const FOR_EVER: Duration = Duration::from_secs(3600);
/// A healthy transfer takes this many seconds, which is more than any silence may.
const SLOW: usize = 52;
/// More than the buffers of a connection hold.
const LARGE: usize = SLOW << 20;
const SMALL: usize = SLOW << 10;

type Stream = BufReader<TcpStream>;

/// `answer` gets a request's first line, and the connection at its body. Gives the host.
fn serve(answer: fn(&str, &mut Stream) -> io::Result<()>) -> String {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let host = listener.local_addr().unwrap().to_string();
    let handle = move |mut stream: Stream| {
        // A client that tries TLS first is turned away.
        if !stream.fill_buf()?.first().is_some_and(u8::is_ascii_uppercase) {
            return Ok(());
        }
        let head: Vec<String> =
            (&mut stream).lines().map_while(|line| line.ok().filter(|line| !line.is_empty())).collect();
        answer(&head[0], &mut stream)
    };
    std::thread::spawn(move || {
        for stream in listener.incoming().flatten() {
            std::thread::spawn(move || handle(BufReader::new(stream)));
        }
    });
    host
}

fn head(stream: &mut Stream, status: u16, length: usize, header: &str) -> io::Result<()> {
    write!(stream.get_mut(), "HTTP/1.1 {status} -\r\nconnection: close\r\ncontent-length: {length}\r\n{header}\r\n")
}

fn hang(_: &str, _: &mut Stream) -> io::Result<()> {
    sleep(FOR_EVER);
    Ok(())
}

fn drip(stream: &mut Stream, bytes: usize, pause: u64) -> io::Result<()> {
    head(stream, 200, SMALL, "")?;
    for _ in 0..SMALL / bytes {
        stream.get_mut().write_all(&vec![0; bytes])?;
        sleep(Duration::from_secs(pause));
    }
    Ok(())
}

/// A registry whose `upload` has the connection when a blob is sent.
fn taking(line: &str, stream: &mut Stream, upload: fn(&mut Stream) -> io::Result<()>) -> io::Result<()> {
    match line.split(' ').next() {
        Some("HEAD") if line.contains(&Digest::of("").hex()) => head(stream, 200, 0, ""),
        Some("HEAD") => head(stream, 404, 0, ""),
        Some("POST") => head(stream, 202, 0, "location: /upload\r\n"),
        _ if line.contains("/upload") => upload(stream).and_then(|()| head(stream, 201, 0, "")),
        _ => head(stream, 201, 0, "oci-subject: listed\r\n"),
    }
}

fn open(host: &str) -> Repository {
    Registries { progress: Progress::start(), offline: false }.open(&format!("{host}/a"), Access::Anonymous).unwrap()
}

fn manifest(host: &str) -> Result<()> {
    open(host).manifest("1").map(drop)
}

fn catalog(host: &str) -> Result<()> {
    registry::read_url(&format!("http://{host}/catalog.json"), 1 << 20).map(drop)
}

fn download(host: &str) -> Result<()> {
    open(host).read_blob(Blob { digest: Digest::of(vec![0; SMALL]), size: SMALL as u64 }).map(drop)
}

fn upload(host: &str, size: usize) -> Result<()> {
    let folder = tempfile::tempdir()?;
    let store = Store::new(folder.path().join("blobs"));
    let (digest, size) = store.add(&vec![0; size])?;
    let layer = json!({ "mediaType": "application/vnd.oci.image.layer.v1.tar", "digest": digest, "size": size });
    let config = json!({ "mediaType": "application/octet-stream", "digest": store.add(b"")?.0, "size": 0 });
    let media_type = "application/vnd.oci.image.manifest.v1+json";
    let manifest = json!({ "schemaVersion": 2, "mediaType": media_type, "config": config, "layers": [layer] });
    open(host).attach(digest, &Manifest::parse(manifest.to_string().into_bytes())?, &store)
}

#[test]
fn a_stall_ends_with_its_reason_and_a_slow_transfer_succeeds() {
    const SILENT: Option<&str> = Some("it gave no answer for");
    const STALLED: Option<&str> = Some("it sent less than 16 KiB in 45 s");
    let trickling = || serve(|_, stream| drip(stream, 1, 5));
    let with_tokens = serve(|line, stream| {
        let realm = format!("www-authenticate: Bearer realm=\"http://{}/token\"\r\n", stream.get_ref().local_addr()?);
        if line.contains("/token") { drip(stream, 1, 5) } else { head(stream, 401, 0, &realm) }
    });
    let slow_to_fail = serve(|_, stream| {
        sleep(Duration::from_secs(14));
        head(stream, 503, 0, "")
    });
    let slow_reader = serve(|line, stream| {
        taking(line, stream, |stream| {
            (0..SLOW).try_for_each(|_| stream.read_exact(&mut vec![0; 1 << 20]).map(|()| sleep(Duration::from_secs(1))))
        })
    });
    let no_reader = || serve(|line, stream| taking(line, stream, |stream| hang("", stream)));
    // The kernel takes its connections, and not even a TLS greeting is read.
    let deaf = TcpListener::bind("127.0.0.1:0").unwrap();

    type Case = (&'static str, String, fn(&str) -> Result<()>, Option<&'static str>);
    let cases: [Case; 14] = [
        ("no answer", deaf.local_addr().unwrap().to_string(), manifest, SILENT),
        ("a second request", serve(hang), |host| manifest(host).or_else(|_| download(host)), Some("has just failed")),
        ("a silent catalog", serve(hang), catalog, SILENT),
        ("a trickling catalog", trickling(), catalog, STALLED),
        ("a trickling manifest", trickling(), manifest, STALLED),
        (
            "a request after that",
            trickling(),
            |host| manifest(host).or_else(|_| download(host)),
            Some("has just failed"),
        ),
        ("a trickling blob", trickling(), download, STALLED),
        ("a trickling token", with_tokens, manifest, STALLED),
        ("a blob that stops", serve(|_, stream| drip(stream, 20 << 10, 3600)), download, STALLED),
        ("slow failures", slow_to_fail, manifest, Some("503 Service Unavailable, after 2 attempts")),
        ("an upload with no answer", no_reader(), |host| upload(host, SMALL), SILENT),
        ("an upload that is not read", no_reader(), |host| upload(host, LARGE), SILENT),
        ("a slow download", serve(|_, stream| drip(stream, 1 << 10, 1)), download, None),
        ("a slow upload", slow_reader, |host| upload(host, LARGE), None),
    ];
    std::thread::scope(|scope| {
        for (name, host, action, expected) in cases {
            scope.spawn(move || match (action(&host), expected) {
                (Ok(()), None) => {}
                (Err(error), Some(reason)) if error.message.contains(reason) => {}
                (outcome, _) => panic!("{name}: {outcome:?}"),
            });
        }
    });
}
