//! Starting the programs, and talking to them over loopback.

mod http;
mod process;
pub(crate) mod stores;

pub(crate) use http::{Answer, Api, DEV_KEY, KEY, client, usd};
pub(crate) use process::{Finished, Sandbox, Server};
