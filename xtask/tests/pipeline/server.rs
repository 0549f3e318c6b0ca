//! A web server on loopback whose answers a test decides.

use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;
use std::sync::{Arc, Mutex};

pub struct Server {
    pub address: String,
    requests: Arc<Mutex<Vec<String>>>,
}

/// A whole HTTP response.
pub fn response(status: u16, body: &str) -> String {
    format!("HTTP/1.1 {status} -\r\nConnection: close\r\nContent-Length: {}\r\n\r\n{body}", body.len())
}

impl Server {
    /// `answer` is given the request's target and the number of requests before it. It returns raw bytes, so that
    /// it can break the protocol too.
    pub fn start(answer: impl Fn(&str, usize) -> String + Send + Sync + 'static) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let server = Self { address: listener.local_addr().unwrap().to_string(), requests: Arc::default() };
        let (requests, answer) = (Arc::clone(&server.requests), Arc::new(answer));
        std::thread::spawn(move || {
            for mut stream in listener.incoming().flatten() {
                let head: Vec<String> =
                    BufReader::new(&stream).lines().map(Result::unwrap).take_while(|line| !line.is_empty()).collect();
                let target = head[0].split(' ').nth(1).unwrap().to_owned();
                let mut requests = requests.lock().unwrap();
                let (earlier, answer) = (requests.len(), Arc::clone(&answer));
                requests.push(target.clone());
                std::thread::spawn(move || stream.write_all(answer(&target, earlier).as_bytes()));
            }
        });
        server
    }

    pub fn requests(&self) -> Vec<String> {
        self.requests.lock().unwrap().clone()
    }
}
