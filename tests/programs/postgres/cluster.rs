//! A PostgreSQL server of a test's own, for tests that stop it or need it configured.

use std::net::TcpListener;
use std::path::PathBuf;
use std::process::Command;

pub(super) struct Cluster {
    pub(super) directory: PathBuf,
    pub(super) port: u16,
}

pub(super) fn free_port() -> u16 {
    TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port()
}

/// A bash script that has the functions of `.ci/cluster`.
fn bash(script: &str) -> Command {
    let functions = concat!(env!("CARGO_MANIFEST_DIR"), "/.ci/cluster");
    let mut bash = Command::new("bash");
    bash.args(["-ec", &format!("source \"$0\"; {script}"), functions]);
    bash
}

fn output_of(command: &mut Command) -> String {
    let output = command.output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap().trim().to_owned()
}

impl Cluster {
    /// Not started yet. Each setting is a line of `postgresql.conf`.
    pub(super) fn new(settings: &[&str]) -> Self {
        let port = free_port();
        let directory =
            output_of(bash(r#"cluster_create "$@""#).arg(port.to_string()).args(settings));
        Self { directory: directory.into(), port }
    }

    pub(super) fn url(&self) -> String {
        format!("postgres://payonce@127.0.0.1:{}/postgres", self.port)
    }

    pub(super) fn start(&self) {
        output_of(bash(r#"cluster_start "$1""#).arg(&self.directory));
    }

    pub(super) fn crash(&self) {
        output_of(bash(r#"cluster_stop "$1""#).arg(&self.directory));
    }

    /// Runs a script in the cluster's directory, as the user who owns it.
    pub(super) fn run(&self, script: &str) {
        let as_owner = r#"unprivileged bash -ec "cd $1; $2""#;
        output_of(bash(as_owner).arg(&self.directory).arg(script));
    }
}

impl Drop for Cluster {
    fn drop(&mut self) {
        output_of(bash(r#"cluster_remove "$1""#).arg(&self.directory));
    }
}
