//! `payonce parked`

#[derive(clap::Args)]
pub(super) struct Parked {}

impl Parked {
    pub(super) async fn run(self, _: &super::Options) -> super::Finished {
        Err("this command is not built yet".into())
    }
}
