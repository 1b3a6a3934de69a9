//! Reading what comes from outside, and the error that names the field at fault.

mod fields;
mod loopback;
mod request;
pub(crate) mod schema;
mod text;

pub(crate) use fields::{Fields, FromJson, Invalid, refuse_nul};
pub(crate) use loopback::{is_local_host, is_loopback};
pub(crate) use request::{FromFields, Seconds, limited, request};
pub(crate) use text::{Text, is_made_of, one_of};
