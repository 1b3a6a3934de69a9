//! `payonce webhook`

#[derive(clap::Args)]
pub(super) struct Webhook {}

impl Webhook {
    pub(super) async fn run(self, _: &super::Options) -> super::Finished {
        Err("this command is not built yet".into())
    }
}
