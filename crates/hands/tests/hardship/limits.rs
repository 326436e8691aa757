//! Too much input, and clients that misbehave, on the service's own loopback port.

use std::io::{Read, Write};
use std::net::TcpStream;

use serde_json::json;
use testkit::{DEADLINE, Http};

use super::*;

fn connect(port: u16, opening: &str) -> TcpStream {
    let mut stream = TcpStream::connect(("127.0.0.1", port)).unwrap();
    stream.set_read_timeout(Some(DEADLINE)).unwrap();
    stream.write_all(opening.as_bytes()).unwrap();
    stream
}

fn post(m: &Machine, framing: &str) -> TcpStream {
    let port = m.http().port();
    let token = m.read("state/token");
    connect(
        port,
        &format!("POST /v1/start HTTP/1.1\r\nHost: 127.0.0.1\r\nAuthorization: Bearer {token}\r\n{framing}\r\n\r\n"),
    )
}

/// All that the service says before it closes the connection, which it must.
fn last_words(mut stream: TcpStream) -> String {
    let mut said = Vec::new();
    if let Err(error) = stream.read_to_end(&mut said) {
        assert_eq!(error.kind(), std::io::ErrorKind::ConnectionReset);
    }
    String::from_utf8_lossy_owned(said)
}

/// Caps the service's memory, so that a request that makes it hoard ends it.
fn cap_memory(m: &Machine) -> u32 {
    let pid = m.service_pid();
    if cfg!(target_os = "linux") {
        let cap = format!("--data={}", 96 << 20);
        assert!(m.command("prlimit").args(["--pid", &pid.to_string(), &cap]).status().unwrap().success());
    }
    pid
}

#[test]
fn oversized_deep_and_wide_requests_are_refused_under_a_memory_cap() {
    let m = machine();
    let pid = cap_memory(&m);
    assert!(last_words(post(&m, "Content-Length: 9000000000")).contains("too_large"));

    let mut endless = post(&m, "Transfer-Encoding: chunked");
    let chunk = format!("100000\r\n{}\r\n", "x".repeat(0x10_0000));
    assert!((0..200).any(|_| endless.write_all(chunk.as_bytes()).is_err()), "it took 200 MiB");

    let http = m.http();
    let refusal = |body: String| http.request("POST", "/v1/start", body).detail()["code"].clone();
    assert_eq!(refusal("[".repeat(4 << 20)), "bad_params");
    assert_eq!(refusal(format!("{{\"prompt\":[{}0]}}", r#"{"":0},"#.repeat(1 << 20))), "too_large");
    let long = json!({"repo": m.path("src/app"), "request_id": SESSION, "prompt": "x".repeat(7 << 20)});
    assert_eq!(refusal(long.to_string()), "too_large");

    let mut local = std::os::unix::net::UnixStream::connect(m.path("state/run/service.sock")).unwrap();
    assert!((0..200).any(|_| local.write_all(chunk.replace("\r\n", "").as_bytes()).is_err()), "it took 200 MiB");
    assert_eq!(m.service_pid(), pid);
    m.hands(&["list"]).expect("sessions", json!([]));
}

#[test]
fn stuck_clients_are_cut_off_and_hold_up_nobody() {
    let m = machine();
    let (pid, http) = (cap_memory(&m), m.http());
    let unfinished_body = post(&m, "Content-Length: 100");
    let silent: Vec<_> =
        (0..600).map(|n| connect(http.port(), ["", "POST /v1/health HTTP/1.1\r\nX: "][n % 2])).collect();

    assert_eq!(http.verb("health", &json!({})).status, 200);
    assert_eq!(m.service_pid(), pid);
    assert!(last_words(unfinished_body).contains("too_slow"));
    for stream in silent {
        assert!(!last_words(stream).contains("200 OK"));
    }
}

#[test]
fn a_stream_that_nobody_reads_does_not_hold_up_the_session() {
    let m = machine();
    let http = m.http();
    let params = json!({"repo": m.path("src/app"), "request_id": SESSION, "prompt": "hello"});
    assert_eq!(http.verb("start", &params).detail()["state"], "done");
    let token = m.read("state/token");
    let _unread = connect(
        http.port(),
        &format!("GET /v1/events?session={SESSION} HTTP/1.1\r\nAuthorization: Bearer {token}\r\n\r\n"),
    );

    let answer = "more than a socket holds. ".repeat(400_000);
    m.model.script("long", [testkit::Step::say(answer.trim())]);
    assert!(m.hands(&["send", SESSION, "--wait", "110", "long"]).expect_ok().text("answer") == answer.trim());
    m.hands(&["stop", SESSION]).expect_ok();
}

#[test]
fn bad_tokens_cannot_fill_the_audit_log() {
    let m = machine();
    m.hands(&["allow", "."]).expect_ok();
    let stranger = Http::new(m.http().port()).token("wrong");
    for _ in 0..2000 {
        assert_eq!(stranger.verb("start", &json!({"request_id": "x".repeat(60)})).status, 401);
    }
    let audit = m.read("state/audit.jsonl");
    assert!(audit.lines().count() < 50 && audit.contains(r#""this_hour":1024"#), "{audit}");
    assert!(m.hands(&["log"]).list("records").iter().any(|record| record["action"] == "allow"));
}

#[test]
fn a_prompt_file_with_no_end_is_refused() {
    machine().hands(&["start", "--prompt-file", "/dev/zero"]).expect_refusal("too_large");
}
