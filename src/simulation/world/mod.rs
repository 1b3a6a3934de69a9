//! What all the parts of one history share, whichever store it runs on: its dice, its weather and
//! its log, and the [`Deployment`] through which the actors reach payonce.

mod deployment;
mod shared;
mod weather;

pub(crate) use self::deployment::{
    Deployment, Process, Reply, Table, http_request, settings_document,
};
pub(crate) use self::shared::World;
pub(crate) use self::weather::Weather;
