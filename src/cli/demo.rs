//! `payonce demo`

#[derive(clap::Args)]
pub(super) struct Demo {}

impl Demo {
    pub(super) async fn run(self) -> super::Finished {
        Err("this command is not built yet".into())
    }
}
