//! Accepting connections, within limits, until a signal says to stop.

mod connections;
#[cfg(test)]
mod tests;
mod timed_writes;

use std::io;
use std::net::SocketAddr;
use std::pin::pin;
use std::sync::Arc;
use std::time::Duration;

use axum::Router;
use hyper::server::conn::http1;
use hyper_util::rt::{TokioIo, TokioTimer};
use hyper_util::server::graceful::Watcher;
use hyper_util::service::TowerToHyperService;
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::Notify;
use tokio::time::{sleep, timeout};
use tower::ServiceExt;

use self::connections::{Connections, KNOWN_FOR};
use self::timed_writes::TimedWrites;
use super::Failure;
use crate::api::ConnectionStanding;
use crate::telemetry::ConnectionMetrics;

/// Well above what a store can serve, so that too many requests are refused at once and are not
/// left waiting in the backlog.
const MAX_CONNECTIONS: u64 = 2048;
/// For the store, the settings, the logs and the metrics.
const OTHER_OPEN_FILES: u64 = 256;
const USUAL_OPEN_FILES: u64 = 1024;
/// The request line and all headers.
const MAX_HEAD_BYTES: usize = 16 * 1024;
/// A connection that has never shown a key is closed this long after its last request began.
const STRANGER_IDLE_TIME: Duration = Duration::from_secs(10);
/// Enough for the largest reply on a slow line.
const WRITE_TIMEOUT: Duration = Duration::from_secs(30);
/// Longer than a request's budget. Whatever is still open then is not a running request.
const SHUTDOWN_GRACE: Duration = Duration::from_secs(5);
/// Running out of files is the usual cause of a failed accept, and passes as connections close.
const ACCEPT_PAUSE: Duration = Duration::from_millis(100);

#[derive(Clone, Copy)]
pub(super) struct Limits {
    connections: usize,
    /// For a client to take a reply.
    time_to_write: Duration,
}

impl Limits {
    pub(super) fn with_connections(connections: usize) -> Self {
        Self { connections, time_to_write: WRITE_TIMEOUT }
    }

    /// As many connections as the limit on open files allows, once that has been raised as far as
    /// it may be.
    pub(super) fn for_api() -> Self {
        let wanted = MAX_CONNECTIONS + OTHER_OPEN_FILES;
        let files = rlimit::increase_nofile_limit(wanted).unwrap_or_else(|error| {
            tracing::warn!(%error, "cannot raise the limit on open files");
            USUAL_OPEN_FILES
        });
        let most = files.saturating_sub(OTHER_OPEN_FILES).max(files / 2).min(MAX_CONNECTIONS);
        Self::with_connections(usize::try_from(most).unwrap_or(usize::MAX))
    }
}

/// `flag` is the option that gave the address.
pub(super) async fn resolve(flag: &str, address: &str) -> Result<SocketAddr, Failure> {
    let found = tokio::net::lookup_host(address).await.map(|mut all| all.next());
    let cause = match found {
        Ok(Some(address)) => return Ok(address),
        Ok(None) => "no such host".to_owned(),
        Err(error) => error.to_string(),
    };
    Err(format!("{flag} needs a host and port, such as 127.0.0.1:3000: {cause}").into())
}

pub(super) async fn bind(flag: &str, address: SocketAddr) -> Result<TcpListener, Failure> {
    TcpListener::bind(address).await.map_err(|error| {
        format!("cannot listen on {address}: {error}; choose another with {flag}").into()
    })
}

/// Ctrl-C or SIGTERM. The handlers are in place when this returns, before anyone is told to call.
#[cfg(unix)]
pub(super) fn stop_signal() -> io::Result<impl Future<Output = ()> + Send + 'static> {
    use tokio::signal::unix::{SignalKind, signal};

    let mut interrupt = signal(SignalKind::interrupt())?;
    let mut terminate = signal(SignalKind::terminate())?;
    Ok(async move {
        tokio::select! {
            _ = interrupt.recv() => {}
            _ = terminate.recv() => {}
        }
    })
}

#[cfg(windows)]
pub(super) fn stop_signal() -> io::Result<impl Future<Output = ()> + Send + 'static> {
    let mut interrupt = tokio::signal::windows::ctrl_c()?;
    Ok(async move {
        interrupt.recv().await;
    })
}

/// Returns once `stop` has completed and the running requests have their replies.
pub(super) async fn serve(
    socket: TcpListener,
    router: Router,
    limits: Limits,
    metrics: ConnectionMetrics,
    stop: impl Future<Output = ()>,
) {
    let mut connections = Connections::new(limits.connections, metrics);
    let mut stop = pin!(stop);
    loop {
        let admit = async {
            let stream = connections.meanwhile(accept(&socket)).await;
            connections.make_room().await;
            stream
        };
        let stream = tokio::select! {
            () = &mut stop => break,
            stream = admit => TimedWrites::new(stream, limits.time_to_write),
        };
        connections
            .add(|standing, closing| serve_connection(stream, router.clone(), standing, closing));
    }
    drop(socket);
    tracing::info!("stopping once the running requests have finished");
    if timeout(SHUTDOWN_GRACE, connections.close_all()).await.is_err() {
        tracing::warn!("closing connections that did not finish");
    }
}

async fn accept(socket: &TcpListener) -> TcpStream {
    loop {
        let accepted = socket.accept().await;
        match accepted.and_then(|(stream, _)| stream.set_nodelay(true).map(|()| stream)) {
            Ok(stream) => return stream,
            Err(error) => {
                tracing::warn!(%error, "cannot accept a connection");
                sleep(ACCEPT_PAUSE).await;
            }
        }
    }
}

async fn serve_connection(
    stream: TimedWrites<TcpStream>,
    router: Router,
    standing: ConnectionStanding,
    closing: Watcher,
) {
    let mut http = http1::Builder::new();
    http.timer(TokioTimer::new()).header_read_timeout(KNOWN_FOR).max_buf_size(MAX_HEAD_BYTES);
    let asked = Arc::new(Notify::new());
    let idle = idle_stranger(standing.clone(), Arc::clone(&asked));
    let service = router.map_request(move |mut request: http::Request<hyper::body::Incoming>| {
        asked.notify_one();
        request.extensions_mut().insert(standing.clone());
        request
    });
    let served = http.serve_connection(TokioIo::new(stream), TowerToHyperService::new(service));
    let ending = tokio::select! {
        ending = closing.watch(served) => ending,
        () = idle => return,
    };
    // An idle connection ends by its timeout, which is no news.
    if let Some(error) = ending.err().filter(|error| !error.is_timeout()) {
        let cause = std::error::Error::source(&error).map(tracing::field::display);
        tracing::info!(%error, cause, "a connection ended early");
    }
}

/// Completes once a stranger has asked nothing for too long, and never for anyone else.
async fn idle_stranger(standing: ConnectionStanding, asked: Arc<Notify>) {
    let is_stranger = || standing.last_verified().is_none();
    while is_stranger() && timeout(STRANGER_IDLE_TIME, asked.notified()).await.is_ok() {}
    if !is_stranger() {
        std::future::pending::<()>().await;
    }
}
