//! Sends a file as a request's body. reqwest's blocking client would hand it to another thread in pieces of 8 KiB, and
//! could give it only one deadline for the whole. So the calling thread drives the asynchronous client.

use std::io::{self, Read};
use std::pin::{Pin, pin};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::task::{Context, Poll};
use std::time::{Duration, Instant};

use bytes::Bytes;
use http_body::{Frame, SizeHint};
use report::Result;
use reqwest::blocking::Response;
use reqwest::{RequestBuilder, ResponseBuilderExt};
use store::web;

use super::http::Fault;

const PIECE: u64 = 128 << 10;
const LOOK_EVERY: Duration = Duration::from_secs(1);
/// After the last piece, this many bytes can still be in the buffers on the way.
const BUFFERED: u64 = 8 << 20;
/// In bytes a second. Nothing shows how those buffers drain, so they get the time of a line this slow.
const SLOWEST_LINE: u64 = 50_000;
/// Enough for the explanation of an error.
const LONGEST_ANSWER: usize = 1 << 20;

/// `sent` counts the bytes of this file, and `uploaded` those of every file on the same line. While any of them moves,
/// none has stalled. The outer error is a fault on this machine.
pub fn send(
    request: RequestBuilder,
    file: fs_err::File,
    size: u64,
    sent: &Arc<AtomicU64>,
    uploaded: &Arc<AtomicU64>,
) -> Result<Result<Response, Fault>> {
    sent.store(0, Ordering::Relaxed);
    let body = reqwest::Body::wrap(Pieces { file, left: size, counters: [sent, uploaded].map(Arc::clone) });
    let exchange = exchange(request.header("content-length", size).body(body));
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    let outcome = runtime.block_on(while_it_moves(exchange, size, sent, uploaded));
    // A lookup of the host's name may hang, and cannot be cancelled.
    runtime.shutdown_background();
    Ok(outcome)
}

async fn while_it_moves(
    exchange: impl Future<Output = reqwest::Result<Response>>,
    size: u64,
    sent: &AtomicU64,
    uploaded: &AtomicU64,
) -> Result<Response, Fault> {
    let draining = web::SILENCE.max(Duration::from_secs(size.min(BUFFERED) / SLOWEST_LINE));
    let mut exchange = pin!(exchange);
    let (mut last_count, mut last_moved) = (0, Instant::now());
    loop {
        let outcome = tokio::time::timeout(LOOK_EVERY, &mut exchange).await;
        let count = uploaded.load(Ordering::Relaxed);
        if count > last_count {
            (last_count, last_moved) = (count, Instant::now());
        }
        let idle = last_moved.elapsed();
        let patience = if sent.load(Ordering::Relaxed) == size { draining } else { web::SILENCE };
        match outcome {
            Ok(outcome) => return outcome.map_err(|error| Fault::of(error, idle)),
            Err(_) if idle > patience => return Err(Fault::Silence(idle)),
            Err(_) => {}
        }
    }
}

/// The response is read here, since its connection ends with the runtime.
async fn exchange(request: RequestBuilder) -> reqwest::Result<Response> {
    let mut response = request.send().await?;
    let mut body = Vec::new();
    while body.len() < LONGEST_ANSWER
        && let Some(chunk) = response.chunk().await?
    {
        body.extend_from_slice(&chunk);
    }
    let whole = http::Response::builder().status(response.status()).url(response.url().clone()).body(body);
    let mut whole = whole.expect("its status is that of a response");
    *whole.headers_mut() = response.headers().clone();
    Ok(whole.into())
}

struct Pieces {
    file: fs_err::File,
    left: u64,
    counters: [Arc<AtomicU64>; 2],
}

impl Pieces {
    fn next(&mut self) -> io::Result<Frame<Bytes>> {
        let length = self.left.min(PIECE);
        let mut piece = vec![0; length as usize];
        self.file.read_exact(&mut piece)?;
        self.left -= length;
        for counter in &self.counters {
            counter.fetch_add(length, Ordering::Relaxed);
        }
        Ok(Frame::data(piece.into()))
    }
}

impl http_body::Body for Pieces {
    type Data = Bytes;
    type Error = io::Error;

    fn poll_frame(mut self: Pin<&mut Self>, _: &mut Context<'_>) -> Poll<Option<io::Result<Frame<Bytes>>>> {
        Poll::Ready((self.left > 0).then(|| self.next()))
    }

    fn size_hint(&self) -> SizeHint {
        SizeHint::with_exact(self.left)
    }
}
