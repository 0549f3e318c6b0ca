//! A web server on loopback whose answers a test decides. In front of a registry, it is a proxy that misbehaves.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::{Arc, Mutex};

/// A request or a response.
#[derive(Debug, Clone)]
pub struct Message {
    /// `METHOD TARGET`, or the status code.
    pub line: String,
    pub headers: Vec<(String, String)>,
    pub body: Vec<u8>,
}

pub struct Server {
    pub address: String,
    requests: Arc<Mutex<Vec<Message>>>,
}

pub fn response(status: u16, body: impl AsRef<[u8]>) -> Message {
    Message { line: status.to_string(), headers: Vec::new(), body: Vec::new() }.with_body(body)
}

impl Message {
    pub fn target(&self) -> &str {
        self.line.split_once(' ').unwrap().1
    }

    pub fn is(&self, method: &str, part: &str) -> bool {
        self.line.starts_with(method) && self.target().contains(part)
    }

    pub fn header(&self, name: &str) -> Option<&str> {
        self.headers.iter().find(|(known, _)| known == name).map(|(_, value)| value.as_str())
    }

    pub fn with(mut self, name: &str, value: impl ToString) -> Self {
        self.headers.retain(|(known, _)| known != name);
        self.headers.push((name.to_owned(), value.to_string()));
        self
    }

    pub fn with_body(self, body: impl AsRef<[u8]>) -> Self {
        Self { body: body.as_ref().to_vec(), ..self }.with("content-length", body.as_ref().len())
    }

    /// Sends this request on, and gives the answer.
    pub fn forward(&self, address: &str) -> Message {
        let mut stream = TcpStream::connect(address).unwrap();
        // HTTP/1.0 is answered without chunks.
        self.write(&format!("{} HTTP/1.0", self.line), &mut stream).unwrap();
        Self::read(&stream, false).unwrap()
    }

    fn read(stream: &TcpStream, is_request: bool) -> Option<Self> {
        let mut stream = BufReader::new(stream);
        // A client that tries TLS first is turned away.
        stream.fill_buf().ok()?.first().filter(|byte| byte.is_ascii_uppercase())?;
        let head: Vec<String> =
            (&mut stream).lines().map_while(Result::ok).take_while(|line| !line.is_empty()).collect();
        let words: Vec<&str> = head.first()?.split(' ').collect();
        let headers = head[1..].iter().filter_map(|line| line.split_once(": "));
        let headers = headers.map(|(name, value)| (name.to_lowercase(), value.to_owned())).collect();
        let line = if is_request { words[..2].join(" ") } else { words[1].to_owned() };
        let mut message = Self { line, headers, body: Vec::new() };
        let length = message.header("content-length").map_or(0, |length| length.parse().unwrap());
        stream.take(if is_request { length } else { u64::MAX }).read_to_end(&mut message.body).ok()?;
        // A client that was killed can leave half a request.
        (!is_request || message.body.len() as u64 == length).then_some(message)
    }

    fn write(&self, first_line: &str, stream: &mut TcpStream) -> std::io::Result<()> {
        let headers = self.clone().with("connection", "close").headers;
        let headers: String = headers.iter().map(|(name, value)| format!("{name}: {value}\r\n")).collect();
        stream.write_all(&[format!("{first_line}\r\n{headers}\r\n").as_bytes(), &self.body].concat())
    }
}

impl Server {
    /// `answer` is given the request, and the number of earlier ones with the same line.
    pub fn start(answer: impl Fn(&Message, usize) -> Message + Send + Sync + 'static) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let server = Self { address: listener.local_addr().unwrap().to_string(), requests: Arc::default() };
        let shared = Arc::new((Arc::clone(&server.requests), answer));
        std::thread::spawn(move || {
            for mut stream in listener.incoming().flatten() {
                let shared = Arc::clone(&shared);
                std::thread::spawn(move || {
                    let request = Message::read(&stream, true)?;
                    let mut requests = shared.0.lock().unwrap();
                    let earlier = requests.iter().filter(|other| other.line == request.line).count();
                    requests.push(request.clone());
                    drop(requests);
                    let response = shared.1(&request, earlier);
                    response.write(&format!("HTTP/1.1 {} -", response.line), &mut stream).ok()
                });
            }
        });
        server
    }

    pub fn requests(&self) -> Vec<Message> {
        self.requests.lock().unwrap().clone()
    }

    pub fn targets(&self) -> Vec<String> {
        self.requests().iter().map(|request| request.target().to_owned()).collect()
    }
}
