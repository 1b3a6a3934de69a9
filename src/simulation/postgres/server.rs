//! One `payonce serve` process, which can be frozen, killed and started again.

use std::fs::read_to_string;
use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};
use std::process::{Child, ChildStdout, Command, ExitStatus, Stdio};

use tempfile::NamedTempFile;
use tokio::task::spawn_blocking;

/// Killed with SIGKILL when dropped.
pub(super) struct Server {
    child: Child,
    /// Kept open, because the server has more to print.
    stdout: BufReader<ChildStdout>,
    pub(super) url: String,
}

/// Cargo tells only integration tests where the program is. It lies above this test's directory.
fn program() -> PathBuf {
    let program = std::env::current_exe().unwrap().ancestors().nth(2).unwrap().join("payonce");
    assert!(program.exists(), "{program:?} is not built; run `cargo test` without `--lib`");
    program
}

impl Server {
    /// Returns once it listens. If it ends first, as when its database is down, gives its log.
    pub(super) async fn start(store: &str, settings: &Path) -> Result<Self, String> {
        let mut command = Command::new(program());
        command.args(["serve", "--listen", "127.0.0.1:0", "--store", store, "--settings"]);
        let log = NamedTempFile::new().unwrap();
        command.arg(settings).env_clear().stdout(Stdio::piped()).stderr(log.reopen().unwrap());
        let start = move || {
            let mut child = command.spawn().unwrap();
            let stdout = BufReader::new(child.stdout.take().unwrap());
            let mut server = Self { child, stdout, url: String::new() };
            let mut greeting = String::new();
            server.stdout.read_line(&mut greeting).unwrap();
            let url = greeting.find("http://").ok_or_else(|| read_to_string(&log).unwrap())?;
            greeting[url..].trim().clone_into(&mut server.url);
            Ok(server)
        };
        spawn_blocking(start).await.unwrap()
    }

    /// A signal's name, such as `STOP`.
    pub(super) fn signal(&self, name: &str) {
        let kill = format!("kill -s {name} {}", self.child.id());
        assert!(Command::new("sh").args(["-c", &kill]).status().unwrap().success());
    }

    /// `None` while it runs.
    pub(super) fn exit_status(&mut self) -> Option<ExitStatus> {
        self.child.try_wait().unwrap()
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        self.child.kill().and_then(|()| self.child.wait()).unwrap();
    }
}
