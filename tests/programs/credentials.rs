//! AWS credentials from a profile, against a local engine.

use std::fs;
use std::time::Duration;

use serde_json::json;
use sha2::{Digest, Sha256};
use time::OffsetDateTime;
use time::format_description::well_known::Rfc3339;

use crate::function::Function;
use crate::support::{DEV_KEY, Sandbox, Server};

/// Its only credentials are those that this line of the default profile leads to.
fn sandbox_with_profile(engine: &Server, line: &str) -> Sandbox {
    let sandbox = Sandbox::new()
        .with("AWS_ACCESS_KEY_ID", "")
        .with("AWS_SECRET_ACCESS_KEY", "")
        .with("AWS_ENDPOINT_URL_DYNAMODB", &engine.url)
        .with("PAYONCE_STORE", "dynamodb")
        .with("PAYONCE_SETTINGS", "settings.json");
    sandbox.write("settings.json", json!({"api_key": DEV_KEY}).to_string());
    fs::create_dir_all(sandbox.path().join(".aws/login/cache")).unwrap();
    sandbox.write(".aws/config", format!("[default]\n{line}\n"));
    sandbox
}

#[test]
fn a_profile_from_aws_login_runs_a_command() {
    let session = "arn:aws:iam::123456789012:user/operator";
    let engine_home = Sandbox::new();
    let engine = engine_home.start(&["dynamodb"]);
    let sandbox = sandbox_with_profile(&engine, &format!("login_session = {session}"));
    let in_an_hour = OffsetDateTime::now_utc() + Duration::from_secs(3_600);
    let token = json!({
        "accessToken": {
            "accessKeyId": "local", "secretAccessKey": "local", "sessionToken": "local",
            "accountId": "123456789012", "expiresAt": in_an_hour.format(&Rfc3339).unwrap(),
        },
        "tokenType": "aws_sigv4", "refreshToken": "local", "idToken": "local",
        "clientId": "local", "dpopKey": "local",
    });
    let cached = format!(".aws/login/cache/{}.json", hex::encode(Sha256::digest(session)));
    sandbox.write(&cached, token.to_string());

    sandbox.run(&["audit"]).expect(0);
}

/// In the function, because it has no background work with longer calls that could do the refresh.
#[tokio::test]
async fn a_refresh_that_outlasts_a_store_call_is_finished_and_used() {
    let engine_home = Sandbox::new();
    let engine = engine_home.start(&["dynamodb"]);
    let developer = Sandbox::new().with("AWS_ENDPOINT_URL_DYNAMODB", &engine.url);
    developer.run(&["init", "--demo", "--store", "dynamodb"]).expect(0);
    let sandbox = sandbox_with_profile(&engine, "credential_process = sh refresh.sh");
    let credentials = json!({"Version": 1, "AccessKeyId": "local", "SecretAccessKey": "local"});
    sandbox.write("refresh.sh", format!("sleep 1.2; echo '{credentials}'"));

    let mut function = Function::start(&sandbox).await;

    let mut statuses = Vec::new();
    while statuses.len() < 3 && !statuses.contains(&json!(200)) {
        let mut reply = function.invoke("GET", "/api/accounts", &json!({})).await;
        statuses.push(reply["statusCode"].take());
    }
    assert!(statuses.contains(&json!(200)), "{statuses:?}");
}
