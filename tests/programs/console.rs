//! The console in `payonce serve`, and the stores that `payonce init --sample` refuses. The step
//! `console` of CI fills one.

use serde_json::json;

use crate::support::{DEV_KEY, Sandbox, client};

#[tokio::test]
async fn serve_prints_the_consoles_address_and_the_development_key_signs_in() {
    let sandbox = Sandbox::new();
    let mut server = sandbox.start(&["serve"]);
    let greeting: String = (0..7).map(|_| server.read_line()).collect();
    assert!(greeting.contains(&format!("{}/console,", server.url)), "{greeting}");

    let page = client().get(format!("{}/console", server.url)).send().await.unwrap();
    assert!(page.headers().contains_key("content-security-policy"));
    let sign_in = client().post(format!("{}/console/sign-in", server.url));
    sign_in.header("origin", &server.url).body(format!("key={DEV_KEY}")).send().await.unwrap();
    server.signal("INT");
    assert!(server.wait().success());
    let log = server.log();
    assert!(log.contains(r#"client="default" key_index=0"#) && !log.contains(DEV_KEY), "{log}");
}

#[tokio::test]
async fn the_sample_goes_only_into_a_store_with_nothing_beyond_demo() {
    let sandbox = Sandbox::new();
    let server = sandbox.start(&["serve"]);
    let alice = json!({"id": "alice", "currency": "USD"});
    server.api().post("/api/accounts", "unused", alice).await.expect(201);
    drop(server);
    let before = sandbox.run(&["export"]).expect(0).stdout;
    let refused = sandbox.run(&["init", "--sample"]).expect(2);
    assert!(refused.stderr.contains("holds more than"), "{}", refused.stderr);
    assert_eq!(sandbox.run(&["export"]).expect(0).stdout, before);
}
