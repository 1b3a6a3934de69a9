//! Reading what comes from outside, and the error that names the field at fault.

mod blanks;
mod fields;
mod request;
pub(crate) mod schema;
mod text;

pub(crate) use blanks::Blanks;
pub(crate) use fields::{Fields, FromJson, Invalid, refuse_nul};
pub(crate) use request::{FromFields, Seconds, limited, request};
pub(crate) use text::{Text, one_of};
