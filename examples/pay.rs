//! Pays once, under the retry policy: `cargo run --example pay -- order-1042`.
//!
//! Exits 0 when paid, 1 when refused, and 3 when the outcome is unknown.

use std::env;
use std::error::Error;
use std::process::ExitCode;
use std::time::Duration;

/// One attempt and three retries. Together the waits outlast a crashed request's lease.
const WAIT_SECONDS: [u64; 4] = [0, 1, 2, 4];

enum Outcome {
    Paid(String),
    Refused(String),
    Unknown,
}

async fn pay(url: &str, api_key: &str, key: &str) -> Result<Outcome, reqwest::Error> {
    let client = reqwest::Client::builder().timeout(Duration::from_secs(10)).build()?;
    let payment = serde_json::json!({"account": "demo", "amount": 1250, "currency": "USD"});
    let mut in_doubt = false;
    for seconds in WAIT_SECONDS {
        tokio::time::sleep(Duration::from_secs(seconds)).await;
        let request = client
            .post(format!("{url}/api/payments"))
            .bearer_auth(api_key)
            .header("Idempotency-Key", key)
            .body(payment.to_string());
        let reply = async {
            let response = request.send().await?;
            Ok::<_, reqwest::Error>((response.status().as_u16(), response.text().await?))
        };
        match reply.await {
            Ok((201, body)) => return Ok(Outcome::Paid(body)),
            Ok((status @ (409 | 429 | 500..), _)) => eprintln!("no outcome yet: {status}"),
            // Only a 402 is stored. Any other refusal says nothing about an earlier attempt.
            Ok((status, body)) if status == 402 || !in_doubt => return Ok(Outcome::Refused(body)),
            Ok((status, body)) => eprintln!("no outcome yet: {status} {body}"),
            Err(error) => eprintln!("no answer: {error}"),
        }
        in_doubt = true;
    }
    Ok(Outcome::Unknown)
}

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<ExitCode, Box<dyn Error>> {
    // The key comes from your own records, such as an order's id, and is never made up per try.
    let key = env::args().nth(1).ok_or("give the idempotency key as an argument")?;
    let url = env::var("PAYONCE_URL").unwrap_or("http://127.0.0.1:3000".to_owned());
    let api_key = env::var("PAYONCE_API_KEY").unwrap_or("local-dev-key".to_owned());

    let (report, status) = match pay(&url, &api_key, &key).await? {
        Outcome::Paid(payment) => (format!("paid: {payment}"), 0),
        Outcome::Refused(problem) => (format!("refused: {problem}"), 1),
        Outcome::Unknown => (format!("unknown: send {key} again later, and never a new key"), 3),
    };
    println!("{}", report.trim_end());
    Ok(ExitCode::from(status))
}
