//! `payonce dynamodb`

use std::io::{Write, stdout};
use std::path::PathBuf;
use std::process::ExitCode;
use std::sync::Arc;

use axum::Router;
use axum::extract::{Request, State};
use axum::response::{IntoResponse, Response};
use clap::Args;
use http::StatusCode;
use http::header::{CONTENT_TYPE, ORIGIN};

use super::listener::{self, Limits};
use super::{Finished, Options};
use crate::api::ConnectionStanding;
use crate::api::body::gather;
use crate::api::published::is_from_this_machine;
use crate::store::embedded::{Call, Engine, Wire, store_over};
use crate::telemetry::ConnectionMetrics;

/// DynamoDB's own limit.
const MAX_BODY_BYTES: usize = 16 * 1024 * 1024;

/// Run the embedded engine alone, with its tables, as a local stand-in for DynamoDB
#[derive(Args)]
#[command(after_help = "Example:\n  payonce dynamodb --data .payonce")]
pub(super) struct Dynamodb {
    /// A loopback address and port
    #[arg(long, value_name = "ADDR", default_value = "127.0.0.1:8000")]
    listen: String,

    /// Keep the tables in this directory, and not in memory
    #[arg(long, value_name = "DIR")]
    data: Option<PathBuf>,
}

impl Dynamodb {
    pub(super) async fn run(self, options: &Options) -> Finished {
        let address = listener::resolve("--listen", &self.listen).await?;
        if !address.ip().is_loopback() {
            return Err("the engine has no authentication; listen on a loopback address".into());
        }
        let stop = listener::stop_signal()?;
        let engine =
            self.data.map_or_else(Engine::in_memory, |data| Engine::in_directory(&data))?;
        let engine = engine.behind_fence(&options.table_prefix)?;
        store_over(Arc::new(engine.clone()), &options.table_prefix).create_tables().await?;

        let socket = listener::bind("--listen", address).await?;
        writeln!(stdout(), "DynamoDB's API is listening on http://{}", socket.local_addr()?)?;
        let router = Router::new().fallback(answer).with_state(engine);
        listener::serve(socket, router, Limits::for_api(), ConnectionMetrics::default(), stop)
            .await;
        Ok(ExitCode::SUCCESS)
    }
}

/// The engine has no authentication, so it refuses browsers, which any web page can send here.
async fn answer(
    State(engine): State<Engine>,
    request: Request,
) -> Result<Response, (StatusCode, &'static str)> {
    let (parts, body) = request.into_parts();
    if parts.headers.contains_key(ORIGIN) || !is_from_this_machine(&parts.headers) {
        return Err((StatusCode::FORBIDDEN, "Only programs on this machine may call it.\n"));
    }
    ConnectionStanding::vouch_for(&parts.extensions);
    let target = parts.headers.get("x-amz-target").and_then(|target| target.to_str().ok());
    let operation = target.and_then(|target| target.rsplit('.').next()).map(str::to_owned);
    let operation = operation.ok_or((StatusCode::BAD_REQUEST, "This is DynamoDB's API.\n"))?;
    let body = gather(body, MAX_BODY_BYTES).await;
    let body =
        body.map_err(|_| (StatusCode::BAD_REQUEST, "The body is too large, or did not arrive.\n"))?;
    let reply = engine.send(Call { operation, body: body.into() }).await;
    let reply = reply.map_err(|_| (StatusCode::INTERNAL_SERVER_ERROR, "The engine failed.\n"))?;
    let status = StatusCode::from_u16(reply.status).unwrap_or(StatusCode::INTERNAL_SERVER_ERROR);
    Ok((status, [(CONTENT_TYPE, "application/x-amz-json-1.0")], reply.body).into_response())
}
