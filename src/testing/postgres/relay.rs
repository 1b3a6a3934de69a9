//! A relay between the store and PostgreSQL that can fail at a chosen message.

use std::io::{self, ErrorKind};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use tokio::io::{AsyncRead, AsyncReadExt, AsyncWriteExt};
use tokio::net::{TcpListener, TcpStream};
use url::Url;

/// When, around its COMMIT, the next transaction that writes a record loses its connection.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Cut {
    /// The server has every write, and never gets the COMMIT.
    Before,
    /// The server has the COMMIT, and may still be working on it.
    During,
    /// The server has answered the COMMIT, and the answer is lost.
    After,
}

type Tamper = dyn Fn(&mut [u8]) -> Duration + Send;

#[derive(Default)]
struct State {
    tamper: Option<Box<Tamper>>,
    cut: Option<Cut>,
    last_words: Option<&'static str>,
    stays_down: bool,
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
        (state.cut, state.stays_down) = (Some(cut), stays_down);
    }

    /// Loses the next reply that holds this text, and fails every connection until [`Self::heal`].
    pub(crate) fn go_down_at(&self, text: &'static str) {
        self.state.lock().unwrap().last_words = Some(text);
    }

    /// Lets `tamper` change each message to the server, and say how long to hold it back.
    pub(crate) fn tamper(&self, tamper: impl Fn(&mut [u8]) -> Duration + Send + 'static) {
        self.state.lock().unwrap().tamper = Some(Box::new(tamper));
    }

    /// Says whether the cut took place.
    pub(crate) fn heal(&self) -> bool {
        let mut state = self.state.lock().unwrap();
        state.is_down = false;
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
        let loses_commit_reply = Mutex::new(false);

        let requests = async {
            to_server.write_all(&message(&mut from_client, 0).await?).await?;
            let mut wrote_record = false;
            loop {
                let mut request = message(&mut from_client, 1).await?;
                let delay = self.state.lock().unwrap().tamper.as_ref().map(|it| it(&mut request));
                if let Some(delay) = delay.filter(|delay| !delay.is_zero()) {
                    tokio::time::sleep(delay).await;
                }
                wrote_record |= mentions(&request, "INSERT INTO payments");
                let commits = request.ends_with(b"COMMIT\0") && std::mem::take(&mut wrote_record);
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
                *loses_commit_reply.lock().unwrap() = cut == Some(Cut::After);
                if cut != Some(Cut::Before) {
                    to_server.write_all(&request).await?;
                }
                if matches!(cut, Some(Cut::Before | Cut::During)) {
                    return Ok(());
                }
            }
        };
        let replies = async {
            loop {
                let reply = message(&mut from_server, 1).await?;
                if self.goes_down_at(&reply) {
                    return Ok(());
                }
                if *loses_commit_reply.lock().unwrap() {
                    if reply.ends_with(b"COMMIT\0") {
                        return Ok(());
                    } else if reply.ends_with(b"ROLLBACK\0") {
                        // This transaction failed, so the cut is left for the next.
                        *loses_commit_reply.lock().unwrap() = false;
                        self.state.lock().unwrap().cut = Some(Cut::After);
                    }
                }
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
