//! The template as CloudFormation would read it, and the functions as Lambda would run them.

mod functions;
mod secret;
mod template;
pub(super) mod tour;

use functions::development_settings;
pub(super) use functions::{Functions, Gateway, sample};
pub(super) use secret::{SECRET_ARN, Secret, SecretState};
pub(super) use template::{Template, each};
