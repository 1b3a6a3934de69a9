//! `payonce webhook`

use std::io::{Write, stdout};
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use clap::{Args, Subcommand};
use http::header::{CONTENT_TYPE, HeaderMap, HeaderValue};
use reqwest::redirect::Policy;
use reqwest::{Client, Url};
use sha2::{Digest, Sha256};

use super::output::{printable, root_cause};
use super::{FOUND_A_FAULT, Failure, Finished, Options, development, ending_with};
use crate::clock::{Clock, SystemClock};
use crate::providers::Draft;

const EXAMPLE: &str = "Example:\n  payonce webhook send demo events/webhooks/standard-payment.json";
/// Far beyond a request's budget, to allow for a function that starts cold.
const TIMEOUT: Duration = Duration::from_secs(30);

/// Try a webhook source
#[derive(Args)]
#[command(after_help = EXAMPLE)]
pub(super) struct Webhook {
    #[command(subcommand)]
    action: Action,
}

#[derive(Subcommand)]
enum Action {
    /// Sign a payload as the source's provider would, and post it. Exits 1 unless it gets a 2xx
    #[command(after_help = EXAMPLE)]
    Send(Payload),
}

#[derive(Args)]
struct Payload {
    /// The name of a source in the settings, or `demo` when there are none
    source: String,
    /// The body to send
    file: PathBuf,
    /// The server, or the source's whole URL if it has `/webhooks/` in it
    #[arg(long, default_value = "http://127.0.0.1:3000")]
    url: Url,
    /// The `webhook-id` of a Standard Webhooks message [default: a hash of the body]
    #[arg(long)]
    id: Option<String>,
}

impl Webhook {
    pub(super) async fn run(self, options: &Options) -> Finished {
        let Action::Send(payload) = self.action;
        let draft = payload.signed(options).await?;
        let url = payload.source_url();
        // A redirect would take the signature, or the secret itself, to somewhere else.
        let mut client = Client::builder().timeout(TIMEOUT).redirect(Policy::none());
        if url.scheme() == "http" {
            client = client.no_proxy().tls_certs_only([]);
        }
        let server = url.origin().ascii_serialization();
        let no_reply = |error| {
            let cause = root_cause(error);
            format!("no reply from {server}: {cause}; start `payonce serve`, or check --url")
        };
        let request = client.build()?.post(url).headers(draft.headers).body(draft.body);
        let reply = request.send().await.map_err(no_reply)?;
        let status = reply.status();
        let text = reply.text().await.map_err(no_reply)?;
        let text = printable(text.trim_end());
        tracing::info!("{server} answered {status}");
        ending_with(
            if status.is_success() { 0 } else { FOUND_A_FAULT },
            writeln!(stdout(), "{text}"),
        )
    }
}

impl Payload {
    async fn signed(&self, options: &Options) -> Result<Draft, Failure> {
        let settings = match options.settings_if_any().await? {
            Some(settings) => settings,
            None => Arc::new(development::settings()?),
        };
        let source = settings.sources.get(&self.source).ok_or_else(|| {
            let names: Vec<_> = settings.sources.keys().collect();
            format!("{:?} is not among the sources {names:?}; check --settings", self.source)
        })?;
        let file = self.file.display();
        let body = tokio::fs::read(&self.file).await;
        let body = body.map_err(|error| format!("cannot read {file}: {error}; check the path"))?;
        // So that sending a file again is a redelivery, and not a second message.
        let hashed = || format!("msg_{:.32}", hex::encode(Sha256::digest(&body)));
        let message_id = self.id.clone().unwrap_or_else(hashed);
        let headers =
            HeaderMap::from_iter([(CONTENT_TYPE, HeaderValue::from_static("application/json"))]);
        let mut draft = Draft { headers, body, message_id, now: SystemClock.now() };
        source.sign(&mut draft).map_err(|why| format!("cannot sign {file}: {why}"))?;
        Ok(draft)
    }

    fn source_url(&self) -> Url {
        let (mut url, path) = (self.url.clone(), self.url.path());
        if !path.contains("/webhooks/") {
            url.set_path(&format!("{}/webhooks/{}", path.trim_end_matches('/'), self.source));
        }
        url
    }
}
