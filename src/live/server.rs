//! HTTP: the page at `/`, and its WebSocket at `/socket`.

use super::door::{self, Visitor};
use super::{Answer, Shared, client};
use std::io::{self, Read, Write};
use std::net::{Shutdown, SocketAddr, TcpListener, TcpStream};
use std::thread::{Builder, ScopedJoinHandle};
use std::time::{Duration, Instant};
use tungstenite::handshake::derive_accept_key;

const TOKEN_VARIABLE: &str = "LIMBER_TOKEN";
const SHORTEST_TOKEN: usize = 16;
const MAX_CONNECTIONS: usize = 32;
/// Browsers send the cookies of every program that has used this host's name.
const MAX_HEAD_BYTES: usize = 32 << 10;
const MAX_HEADERS: usize = 64;
/// For the whole of a request, and for each write of an answer.
const PATIENCE: Duration = Duration::from_secs(5);
const ACCEPT_POLL: Duration = Duration::from_millis(20);
/// No other site may frame the page, and no address with a token is passed on or kept.
const GUARDS: &str = "Content-Security-Policy: frame-ancestors 'none'\r\n\
    Referrer-Policy: no-referrer\r\nX-Content-Type-Options: nosniff\r\n\
    Cache-Control: no-store\r\nConnection: close\r\n";

/// A port that is open, but not yet answered.
pub struct Listener {
    /// What to open in a browser, with the token if there is one.
    pub url: String,
    socket: TcpListener,
    token: Option<String>,
}

impl Listener {
    /// Any address but loopback gets a token: that in `LIMBER_TOKEN`, or else a random one.
    pub fn bind(address: SocketAddr) -> Answer<Self> {
        let random = || format!("{:032x}", rand::random::<u128>());
        let token = chosen_token()?.or_else(|| (!address.ip().is_loopback()).then(random));
        let refused = |error: io::Error| {
            let remedy = match error.kind() {
                io::ErrorKind::AddrNotAvailable => "name an address of this machine's",
                _ => "choose another port, or 0 for any that is free",
            };
            format!("cannot listen on {address}: {error}; {remedy}")
        };
        let socket = TcpListener::bind(address).map_err(refused)?;
        socket.set_nonblocking(true).map_err(refused)?;
        let address = socket.local_addr().map_err(refused)?;
        let name = std::fs::read_to_string("/proc/sys/kernel/hostname").ok();
        let place = match name.filter(|_| address.ip().is_unspecified()) {
            Some(name) => format!("{}:{}", name.trim(), address.port()),
            None => address.to_string(),
        };
        let query = token.as_ref().map(|token| format!("?token={token}")).unwrap_or_default();
        Ok(Self { url: format!("http://{place}/{query}"), socket, token })
    }

    pub fn has_token(&self) -> bool {
        self.token.is_some()
    }

    pub(super) fn run(self, shared: &Shared) {
        std::thread::scope(|scope| {
            let mut open: Vec<(TcpStream, ScopedJoinHandle<_>)> = Vec::new();
            while shared.is_running() {
                open.retain(|(_, thread)| !thread.is_finished());
                let Ok((mut stream, _)) = self.socket.accept() else {
                    std::thread::sleep(ACCEPT_POLL);
                    continue;
                };
                if open.len() == MAX_CONNECTIONS {
                    let why =
                        format!("There are {MAX_CONNECTIONS} connections already; close one.");
                    // What is left unread would turn the close into a reset, which loses the answer.
                    stream.set_nonblocking(true).ok();
                    io::copy(&mut (&stream).take(MAX_HEAD_BYTES as u64), &mut io::sink()).ok();
                    answer(&mut stream, "503 Service Unavailable", "plain", &why).ok();
                    continue;
                }
                let (handle, token) = (stream.try_clone(), self.token.as_deref());
                let thread =
                    Builder::new().name("page client".into()).spawn_scoped(scope, move || {
                        attend(&stream, token, shared).ok();
                        stream.shutdown(Shutdown::Both).ok();
                    });
                open.extend(handle.ok().zip(thread.ok()));
            }
            open.iter().for_each(|(stream, _)| _ = stream.shutdown(Shutdown::Both));
        });
    }
}

fn chosen_token() -> Answer<Option<String>> {
    let Some(token) = std::env::var_os(TOKEN_VARIABLE) else { return Ok(None) };
    let is_plain = |byte: u8| byte.is_ascii_alphanumeric() || b"-_".contains(&byte);
    match token.into_string() {
        Ok(token) if token.len() >= SHORTEST_TOKEN && token.bytes().all(is_plain) => {
            Ok(Some(token))
        }
        _ => Err(format!(
            "{TOKEN_VARIABLE} must be {SHORTEST_TOKEN} or more letters, digits, - and _; \
             or unset it, for a random token"
        )),
    }
}

fn attend(mut stream: &TcpStream, token: Option<&str>, shared: &Shared) -> io::Result<()> {
    stream.set_nonblocking(false)?;
    stream.set_nodelay(true)?;
    stream.set_write_timeout(Some(PATIENCE))?;
    let head = read_head(stream)?;
    let mut headers = [httparse::EMPTY_HEADER; MAX_HEADERS];
    let mut request = httparse::Request::new(&mut headers);
    let Ok(httparse::Status::Complete(length)) = request.parse(&head) else {
        let why = format!("That is no HTTP request of under {} KiB.", MAX_HEAD_BYTES >> 10);
        return answer(&mut stream, "400 Bad Request", "plain", &why);
    };
    let header = |name: &str| {
        let found = request.headers.iter().find(|header| header.name.eq_ignore_ascii_case(name));
        found.map(|header| str::from_utf8(header.value).unwrap_or_default())
    };
    let target = request.path.unwrap_or_default();
    let (path, query) = target.split_once('?').unwrap_or((target, ""));
    let visitor =
        Visitor { host: header("host").unwrap_or_default(), origin: header("origin"), query };
    if let Err(why) = door::admit(&visitor, token) {
        return answer(&mut stream, "403 Forbidden", "plain", why);
    }
    match (request.method, path, header("sec-websocket-key")) {
        (Some("GET"), "/", _) => answer(&mut stream, "200 OK", "html", &shared.html),
        (Some("GET"), "/socket", Some(key)) => {
            let accept = derive_accept_key(key.as_bytes());
            let head_of_answer = format!(
                "HTTP/1.1 101 Switching Protocols\r\nUpgrade: websocket\r\n\
                 Connection: Upgrade\r\nSec-WebSocket-Accept: {accept}\r\n\r\n"
            );
            stream.write_all(head_of_answer.as_bytes())?;
            client::attend(stream, head[length..].to_vec(), shared)
        }
        _ => answer(&mut stream, "404 Not Found", "plain", "The page is at /."),
    }
}

/// Up to the empty line or the limit, and perhaps a little past it.
fn read_head(mut stream: &TcpStream) -> io::Result<Vec<u8>> {
    let (began, mut head, mut buffer) = (Instant::now(), Vec::new(), [0; 4096]);
    while head.len() < MAX_HEAD_BYTES && !head.windows(4).any(|bytes| bytes == b"\r\n\r\n") {
        // It refuses a timeout of zero.
        stream.set_read_timeout(Some(PATIENCE.saturating_sub(began.elapsed())))?;
        match stream.read(&mut buffer)? {
            0 => break,
            count => head.extend(&buffer[..count]),
        }
    }
    Ok(head)
}

fn answer(stream: &mut impl Write, status: &str, kind: &str, body: &str) -> io::Result<()> {
    let length = body.len();
    let head = format!(
        "HTTP/1.1 {status}\r\nContent-Type: text/{kind}; charset=utf-8\r\n\
         Content-Length: {length}\r\n{GUARDS}\r\n"
    );
    stream.write_all(head.as_bytes())?;
    stream.write_all(body.as_bytes())
}
