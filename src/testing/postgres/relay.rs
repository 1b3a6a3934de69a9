//! A relay between the store and PostgreSQL that can fail at a chosen message.

use std::io::{self, ErrorKind};
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use tokio::io::{AsyncRead, AsyncReadExt, AsyncWriteExt};
use tokio::net::{TcpListener, TcpStream};
use url::Url;

/// When the next commit loses its connection. A commit ends with a COMMIT, or if it is one call, with
/// that call's last message.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Cut {
    /// The server has every write, and never gets the end.
    Before,
    /// The server has the end, and may still be committing.
    During,
    /// The server has committed, and its answer is lost.
    After,
}

#[derive(Default)]
struct State {
    stall: Option<Box<dyn Fn() -> Duration + Send>>,
    round_trips: usize,
    cut: Option<Cut>,
    last_words: Option<&'static str>,
    stays_down: bool,
    /// From a call of `cut` until `heal`.
    is_cutting: bool,
    is_down: bool,
    accepted: usize,
    /// This many of the first connections stay open and carry nothing.
    silenced: usize,
}

#[derive(Clone)]
pub(crate) struct Relay {
    pub(crate) url: String,
    state: Arc<Mutex<State>>,
}

impl Relay {
    pub(crate) async fn to(url: &str) -> Self {
        let mut url = Url::parse(&format!("{url}&sslmode=disable")).unwrap();
        let server = url.socket_addrs(|| None).unwrap()[0];
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        url.set_host(Some("127.0.0.1")).unwrap();
        url.set_port(Some(listener.local_addr().unwrap().port())).unwrap();
        let relay = Self { url: url.into(), state: Arc::default() };
        let shared = relay.clone();
        tokio::spawn(async move {
            while let Ok((client, _)) = listener.accept().await {
                // If the server is down, the client's connection is closed.
                if let Ok(server) = TcpStream::connect(server).await {
                    tokio::spawn(shared.clone().carry(client, server));
                }
            }
        });
        relay
    }

    /// Cuts one connection. With `stays_down`, all others fail too until [`Self::heal`].
    pub(crate) fn cut(&self, cut: Cut, stays_down: bool) {
        let mut state = self.state.lock().unwrap();
        (state.cut, state.stays_down, state.is_cutting) = (Some(cut), stays_down, true);
    }

    /// Loses the next reply that holds this text, and fails every connection until [`Self::heal`].
    pub(crate) fn go_down_at(&self, text: &'static str) {
        self.state.lock().unwrap().last_words = Some(text);
    }

    /// Holds back the end of each commit for as long as `stall` says.
    pub(crate) fn stall_commits(&self, stall: impl Fn() -> Duration + Send + 'static) {
        self.state.lock().unwrap().stall = Some(Box::new(stall));
    }

    /// How often since the last look the store has sent something after hearing a reply.
    pub(crate) fn take_round_trips(&self) -> usize {
        std::mem::take(&mut self.state.lock().unwrap().round_trips)
    }

    /// Says whether the cut took place.
    pub(crate) fn heal(&self) -> bool {
        let mut state = self.state.lock().unwrap();
        (state.is_down, state.is_cutting) = (false, false);
        state.cut.take().is_none()
    }

    /// As when a server vanishes and another takes its address. Counts the connections so far.
    pub(crate) fn silence_open_connections(&self) -> usize {
        let mut state = self.state.lock().unwrap();
        state.silenced = state.accepted;
        state.silenced
    }

    fn goes_down_at(&self, reply: &[u8]) -> bool {
        let mut state = self.state.lock().unwrap();
        let is_last = state.last_words.take_if(|text| mentions(reply, text)).is_some();
        state.is_down |= is_last;
        is_last
    }

    async fn carry(self, mut client: TcpStream, mut server: TcpStream) -> io::Result<()> {
        client.set_nodelay(true)?;
        server.set_nodelay(true)?;
        let number = {
            let mut state = self.state.lock().unwrap();
            state.accepted += 1;
            state.accepted
        };
        let ((mut from_client, mut to_client), (mut from_server, mut to_server)) =
            (client.split(), server.split());
        let (loses_commit_reply, has_replied) = (AtomicBool::new(false), AtomicBool::new(true));

        let requests = async {
            to_server.write_all(&message(&mut from_client, 0).await?).await?;
            let (mut has_begun, mut has_written) = (false, false);
            loop {
                let request = message(&mut from_client, 1).await?;
                let is_new_trip = has_replied.swap(false, Relaxed);
                self.state.lock().unwrap().round_trips += usize::from(is_new_trip);
                let is_end = match request[0] {
                    b'Q' => request.ends_with(b"COMMIT\0") || request.ends_with(b"ROLLBACK\0"),
                    tag => tag == b'S' && !has_begun,
                };
                has_begun = !is_end && (has_begun || mentions(&request, "BEGIN ISOLATION"));
                has_written |= mentions(&request, "payonce_commit");
                let commits = is_end && std::mem::take(&mut has_written);
                let stall =
                    self.state.lock().unwrap().stall.as_ref().filter(|_| commits).map(|it| it());
                if let Some(delay) = stall.filter(|delay| !delay.is_zero()) {
                    tokio::time::sleep(delay).await;
                }
                let cut = {
                    let mut state = self.state.lock().unwrap();
                    if state.is_down {
                        return Err(ErrorKind::ConnectionReset.into());
                    }
                    if number <= state.silenced {
                        continue;
                    }
                    let cut = state.cut.take_if(|_| commits);
                    state.is_down = cut.is_some() && state.stays_down;
                    cut
                };
                loses_commit_reply.fetch_or(cut == Some(Cut::After), Relaxed);
                if cut != Some(Cut::Before) {
                    to_server.write_all(&request).await?;
                }
                if matches!(cut, Some(Cut::Before | Cut::During)) {
                    return Ok(());
                }
            }
        };
        let replies = async {
            let mut was_refused = false;
            loop {
                let reply = message(&mut from_server, 1).await?;
                if self.goes_down_at(&reply) {
                    return Ok(());
                }
                // A commit that is written gives no row and no error.
                was_refused |= matches!(reply[0], b'D' | b'E');
                let is_idle = reply == b"Z\0\0\0\x05I";
                if is_idle && loses_commit_reply.swap(false, Relaxed) {
                    if !was_refused {
                        return Ok(());
                    }
                    // The cut is left for the next, unless nothing would heal it any more.
                    let mut state = self.state.lock().unwrap();
                    (state.cut, state.is_down) = (state.is_cutting.then_some(Cut::After), false);
                }
                // This one says that the next statement has been parsed.
                was_refused &= reply[0] != b'1';
                has_replied.fetch_or(reply[0] == b'Z', Relaxed);
                to_client.write_all(&reply).await?;
            }
        };
        let ended = tokio::select! { ended = requests => ended, ended = replies => ended };
        drop(client);
        // Closing with replies unread would reset the connection, and could take back the COMMIT.
        server.shutdown().await?;
        tokio::io::copy(&mut server, &mut tokio::io::sink()).await?;
        ended
    }
}

/// A tag, a length that counts itself, and a body. Only a client's first message has no tag.
async fn message(from: &mut (impl AsyncRead + Unpin), tag_bytes: usize) -> io::Result<Vec<u8>> {
    let header = tag_bytes + 4;
    let mut message = vec![0; header];
    from.read_exact(&mut message).await?;
    let length = u32::from_be_bytes(message[tag_bytes..].try_into().unwrap());
    message.resize(tag_bytes + length as usize, 0);
    from.read_exact(&mut message[header..]).await?;
    Ok(message)
}

fn mentions(message: &[u8], text: &str) -> bool {
    message.windows(text.len()).any(|window| window == text.as_bytes())
}
