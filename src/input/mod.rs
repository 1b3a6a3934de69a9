//! Reading what comes from outside, and the error that names the field at fault.

mod blanks;
mod fields;
mod text;

pub(crate) use blanks::Blanks;
pub(crate) use fields::{Fields, FromJson, Invalid, seconds_up_to};
pub(crate) use text::{Text, one_of};
