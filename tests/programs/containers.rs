//! What a container needs: settings and an address from variables, and a health check.

use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;

use serde_json::json;

use crate::support::{KEY, Sandbox, usd};

const JSON: &str = "PAYONCE_SETTINGS_JSON";

fn with_json() -> Sandbox {
    Sandbox::new().with(JSON, &json!({"api_key": KEY}).to_string())
}

/// Accepts connections, and answers none.
fn silent_socket() -> (TcpListener, String) {
    let socket = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = socket.local_addr().unwrap().to_string();
    (socket, address)
}

#[tokio::test]
async fn variables_alone_configure_a_server_with_or_without_its_subcommand() {
    let sandbox = with_json().with("PAYONCE_LISTEN", "127.0.0.1:0");
    sandbox.run(&["init", "--demo"]).expect(0);
    for arguments in [&["serve"][..], &[]] {
        let server = sandbox.start(arguments);
        assert!(!server.url.ends_with(":3000"), "{}", server.url);
        server.api().post("/api/payments", "k", usd("demo", 1250)).await.expect(201);
        assert_eq!(server.api().balance("demo").await, 8_750);
        assert!(!server.log_with("/api/payments").contains(KEY));
    }
}

#[test]
fn a_bad_address_names_its_variable_and_the_flag_overrides_it() {
    let sandbox = Sandbox::new().with("PAYONCE_LISTEN", "3000");
    for arguments in [&["serve"][..], &["health"], &[]] {
        assert!(sandbox.run(arguments).expect(2).stderr.contains("PAYONCE_LISTEN"));
    }
    sandbox.start(&["serve", "--listen", "127.0.0.1:0"]);
}

#[test]
fn every_reader_of_settings_refuses_bad_or_doubled_json_and_shows_none_of_it() {
    let valid = r#"{"api_key": "s3cret-s3cret"}"#;
    let invalid = "the settings in PAYONCE_SETTINGS_JSON are not valid";
    for (sandbox, cause) in [
        (Sandbox::new().with(JSON, ""), invalid),
        (Sandbox::new().with(JSON, "s3cret-s3cret"), invalid),
        (Sandbox::new().with(JSON, r#""s3cret-s3cret""#), invalid),
        (Sandbox::new().with(JSON, r#"{"api_key": "s3cret"}"#), invalid),
        (Sandbox::new().with(JSON, valid.trim_end_matches('}')), invalid),
        (Sandbox::with_settings().with(JSON, valid), "unset one"),
    ] {
        sandbox.run(&["init"]).expect(0);
        for command in [
            "serve --listen 127.0.0.1:0",
            "settings check",
            "sweep",
            "show order-1",
            "events test app",
            "webhook send demo missing.json",
        ] {
            let ended = sandbox.run(&command.split(' ').collect::<Vec<_>>()).expect(2);
            let said = ended.stdout + &ended.stderr;
            assert!(said.contains(cause) && !said.contains("s3cret"), "{command}: {said}");
        }
    }
}

#[test]
fn json_is_checked_without_a_store_and_is_in_no_help() {
    let sandbox = with_json().with("PAYONCE_STORE", "");
    for arguments in [&["settings", "check"][..], &["--help"], &["serve", "--help"]] {
        assert!(!sandbox.run(arguments).expect(0).stdout.contains(KEY));
    }
    let doubled = sandbox.run(&["settings", "check", "--settings", "settings.json"]).expect(2);
    assert!(doubled.stderr.contains("unset one"), "{}", doubled.stderr);
}

#[test]
fn health_finds_the_server_on_loopback_and_ignores_a_proxy() {
    let home = Sandbox::new();
    let server = home.start(&["serve"]);
    let (_proxy, proxy_address) = silent_socket();
    let sandbox = Sandbox::new()
        .with("PAYONCE_LISTEN", &server.url.replace("http://127.0.0.1", "0.0.0.0"))
        .with("http_proxy", &format!("http://{proxy_address}"));

    let said = sandbox.run(&["health"]).expect(0).stdout;
    assert_eq!(said, format!("{}/health answered 200 OK\n", server.url));
}

#[test]
fn health_exits_1_for_a_server_that_fails_or_hangs() {
    let (socket, address) = silent_socket();
    let sandbox = Sandbox::new().with("PAYONCE_LISTEN", &address);
    std::thread::scope(|scope| {
        scope.spawn(|| {
            let (mut stream, _) = socket.accept().unwrap();
            BufReader::new(&stream).lines().map(Result::unwrap).find(String::is_empty);
            stream.write_all(b"HTTP/1.1 503 Unavailable\r\nContent-Length: 0\r\n\r\n").unwrap();
        });
        assert!(sandbox.run(&["health"]).expect(1).stdout.contains("answered 503"));
    });
    assert!(sandbox.run(&["health"]).expect(1).stdout.contains("timed out"));
}
