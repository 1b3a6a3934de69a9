//! The address on which `serve` listens, and at which `health` asks.

use std::net::SocketAddr;

use clap::Args;

use super::{Failure, listener};

#[derive(Args)]
pub(super) struct ServerAddress {
    /// The address and port that the server listens on
    #[arg(long, env = "PAYONCE_LISTEN", value_name = "ADDR", default_value = "127.0.0.1:3000")]
    listen: String,
}

impl ServerAddress {
    pub(super) const SET_BY: &str = "PAYONCE_LISTEN or --listen";

    pub(super) async fn resolve(&self) -> Result<SocketAddr, Failure> {
        listener::resolve(Self::SET_BY, &self.listen).await
    }
}
