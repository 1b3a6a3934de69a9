//! Processes that see none of the machine's configuration, and end with their test.

use std::fs::{self, File};
use std::io::{self, BufRead, BufReader, PipeReader};
use std::path::{Path, PathBuf};
use std::process::{Child, ChildStdout, Command, ExitStatus, Stdio};
use std::time::{Duration, Instant};

use tempfile::{NamedTempFile, TempDir};

use super::{Api, DEV_KEY, KEY};

/// An empty working directory, and the variables that its programs get.
pub(crate) struct Sandbox {
    directory: TempDir,
    variables: Vec<(String, String)>,
}

pub(crate) struct Finished {
    pub(crate) code: Option<i32>,
    pub(crate) stdout: String,
    pub(crate) stderr: String,
}

impl Sandbox {
    pub(crate) fn new() -> Self {
        Self { directory: TempDir::new().unwrap(), variables: Vec::new() }
            .with("AWS_ACCESS_KEY_ID", "local")
            .with("AWS_SECRET_ACCESS_KEY", "local")
            .with("AWS_REGION", "us-east-1")
            .with("AWS_ENDPOINT_URL", "http://127.0.0.1:9")
            .with("AWS_EC2_METADATA_DISABLED", "true")
            .with("SAM_CLI_TELEMETRY", "0")
    }

    /// With settings in which [`KEY`] may do everything.
    pub(crate) fn with_settings() -> Self {
        let sandbox = Self::new();
        let file = sandbox.write("own.json", serde_json::json!({"api_key": KEY}).to_string());
        sandbox.with("PAYONCE_SETTINGS", file.to_str().unwrap())
    }

    pub(crate) fn with(mut self, name: &str, value: &str) -> Self {
        self.variables.push((name.to_owned(), value.to_owned()));
        self
    }

    fn has(&self, variable: &str) -> bool {
        self.variables.iter().any(|(name, _)| name == variable)
    }

    pub(crate) fn path(&self) -> &Path {
        self.directory.path()
    }

    pub(crate) fn write(&self, name: &str, contents: impl AsRef<[u8]>) -> PathBuf {
        let path = self.path().join(name);
        fs::write(&path, contents).unwrap();
        path
    }

    pub(crate) fn command(&self, program: &str) -> Command {
        let mut command = Command::new(program);
        command.current_dir(self.path()).env_clear().envs(self.variables.iter().cloned());
        command.env("HOME", self.path()).stdin(Stdio::null());
        command
    }

    pub(crate) fn payonce(&self, arguments: &[&str]) -> Command {
        let mut command = self.command(env!("CARGO_BIN_EXE_payonce"));
        command.args(arguments);
        command
    }

    pub(crate) fn run(&self, arguments: &[&str]) -> Finished {
        let output = self.payonce(arguments).output().unwrap();
        Finished {
            code: output.status.code(),
            stdout: String::from_utf8(output.stdout).unwrap(),
            stderr: String::from_utf8(output.stderr).unwrap(),
        }
    }

    /// Starts `serve` or `dynamodb` on a free port, and returns once it listens.
    pub(crate) fn start(&self, arguments: &[&str]) -> Server {
        let log = NamedTempFile::new().unwrap();
        self.start_logging_to(File::create(log.path()).unwrap().into(), log, arguments)
    }

    /// The same, with a standard error that nobody reads until the test does.
    pub(crate) fn start_unread(&self, arguments: &[&str]) -> (Server, PipeReader) {
        let (reader, writer) = io::pipe().unwrap();
        (self.start_logging_to(writer.into(), NamedTempFile::new().unwrap(), arguments), reader)
    }

    fn start_logging_to(&self, stderr: Stdio, log: NamedTempFile, arguments: &[&str]) -> Server {
        let mut command = self.payonce(arguments);
        if !self.has("PAYONCE_LISTEN") {
            command.args(["--listen", "127.0.0.1:0"]);
        }
        let mut child = command.stdout(Stdio::piped()).stderr(stderr).spawn().unwrap();
        let stdout = BufReader::new(child.stdout.take().unwrap());
        let has_settings = self.has("PAYONCE_SETTINGS")
            || self.has("PAYONCE_SETTINGS_JSON")
            || arguments.iter().any(|it| it.starts_with("--settings"));
        let key = if has_settings { KEY } else { DEV_KEY };
        let mut server = Server { child, stdout, log, url: String::new(), key };
        let greeting = server.read_line();
        let url = greeting.find("http://").map(|start| greeting[start..].trim());
        server.url = url.unwrap_or_else(|| panic!("it did not start: {}", server.log())).to_owned();
        server
    }
}

impl Finished {
    #[track_caller]
    pub(crate) fn expect(self, code: i32) -> Self {
        assert_eq!(self.code, Some(code), "{}\n{}", self.stdout, self.stderr);
        self
    }
}

/// Killed with SIGKILL when dropped.
pub(crate) struct Server {
    child: Child,
    stdout: BufReader<ChildStdout>,
    log: NamedTempFile,
    pub(crate) url: String,
    key: &'static str,
}

impl Server {
    pub(crate) fn api(&self) -> Api {
        Api::at(&self.url, self.key)
    }

    pub(crate) fn read_line(&mut self) -> String {
        let mut line = String::new();
        self.stdout.read_line(&mut line).unwrap();
        line
    }

    /// Its standard error so far.
    pub(crate) fn log(&self) -> String {
        fs::read_to_string(self.log.path()).unwrap()
    }

    /// The same, once it holds this text. A request's line may be written after its reply.
    pub(crate) fn log_with(&self, text: &str) -> String {
        let deadline = Instant::now() + Duration::from_secs(30);
        while !self.log().contains(text) {
            assert!(Instant::now() < deadline, "no `{text}` in: {}", self.log());
            std::thread::sleep(Duration::from_millis(10));
        }
        self.log()
    }

    /// A signal's name, such as `TERM`.
    pub(crate) fn signal(&self, name: &str) {
        let kill = format!("kill -s {name} {}", self.child.id());
        assert!(Command::new("sh").args(["-c", &kill]).status().unwrap().success());
    }

    pub(crate) fn wait(&mut self) -> ExitStatus {
        self.child.wait().unwrap()
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        self.child.kill().and_then(|()| self.child.wait()).unwrap();
    }
}
