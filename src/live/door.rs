//! Who is let in.
//!
//! Any site that the user visits can make their browser connect here, even on loopback. Its `Origin`
//! gives it away; or, where it has pointed its own name at this machine, the `Host`.

use std::hint::black_box;
use std::net::IpAddr;

/// What a request says of itself.
#[derive(Debug, Default)]
pub struct Visitor<'a> {
    pub host: &'a str,
    /// A program that is no browser has none.
    pub origin: Option<&'a str>,
    pub query: &'a str,
}

/// With a token, the machine may go by any name.
pub fn admit(visitor: &Visitor, token: Option<&str>) -> Result<(), &'static str> {
    let is_own = |origin: &str| {
        let host = origin.strip_prefix("http://").or(origin.strip_prefix("https://"));
        host.is_some_and(|host| host.eq_ignore_ascii_case(visitor.host))
    };
    if !visitor.origin.is_none_or(is_own) {
        return Err("Only limber's own page may connect, and this request is from another site.");
    }
    let given = visitor.query.split('&').find_map(|pair| pair.strip_prefix("token="));
    match token {
        Some(token) if given.is_some_and(|given| is_same(given, token)) => Ok(()),
        Some(_) => {
            Err("The token is missing or wrong. Open the whole address that limber printed.")
        }
        None if is_loopback(visitor.host) => Ok(()),
        None => Err("limber answers only as localhost. Open the address that it printed."),
    }
}

fn is_loopback(host: &str) -> bool {
    let is_port = |text: &str| text.parse::<u16>().is_ok();
    let name = host.rsplit_once(':').filter(|it| is_port(it.1)).map_or(host, |it| it.0);
    let address = name.strip_prefix('[').and_then(|it| it.strip_suffix(']')).unwrap_or(name);
    name.eq_ignore_ascii_case("localhost")
        || address.parse().is_ok_and(|it: IpAddr| it.is_loopback())
}

/// It takes as long wherever they differ.
fn is_same(one: &str, other: &str) -> bool {
    let differences =
        one.bytes().zip(other.bytes()).fold(0, |all, (a, b)| black_box(all | (a ^ b)));
    one.len() == other.len() && differences == 0
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn without_a_token_only_loopback_names_are_let_in() {
        let admits = |host| admit(&Visitor { host, ..Visitor::default() }, None).is_ok();
        for host in ["localhost", "LocalHost:80", "127.0.0.1:7341", "[::1]:7341", "[::1]"] {
            assert!(admits(host), "{host}");
        }
        for host in ["", "robot:7341", "localhost.example", "127.0.0.1.example:80", "localhost:x"] {
            assert!(!admits(host), "{host}");
        }
    }

    #[test]
    fn a_token_must_be_whole_and_does_not_excuse_another_origin() {
        let admits = |query, origin| {
            admit(&Visitor { host: "robot:1", origin: Some(origin), query }, Some("secret")).is_ok()
        };
        assert!(admits("a=b&token=secret", "http://robot:1"));
        for query in ["", "token=", "token=secre", "token=secrets", "xtoken=secret"] {
            assert!(!admits(query, "http://robot:1"), "{query}");
        }
        for origin in ["null", "http://robot:2", "http://robot:1.example", "robot:1"] {
            assert!(!admits("token=secret", origin), "{origin}");
        }
    }
}
