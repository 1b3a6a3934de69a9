//! The secret itself in `Authorization`, from senders that cannot sign.

use super::{Delivery, Draft, Encoding, Scheme, Secrets, SignatureError};
use crate::input::Invalid;

const HEADER: &str = "authorization";

#[derive(Clone, Copy, Debug)]
pub(crate) enum Credential {
    Bearer,
    Basic,
}

impl Scheme for Credential {
    fn key(&self, secret: &str) -> Result<Vec<u8>, Invalid> {
        let cause = match self {
            Self::Bearer if !secret.bytes().all(|byte| matches!(byte, b' '..=b'~')) => {
                "must be printable ASCII"
            }
            Self::Basic if secret.split_once(':').is_none_or(|(_, word)| word.is_empty()) => {
                "must be `user:password`"
            }
            _ => return Ok(secret.into()),
        };
        Err(Invalid::new(cause))
    }

    fn verify(&self, delivery: &Delivery<'_>, secrets: &Secrets) -> Result<(), SignatureError> {
        let (word, text) = delivery.header(HEADER)?.split_once(' ').unwrap_or_default();
        let offered = match (self, word.to_ascii_lowercase().as_str()) {
            (Self::Bearer, "bearer") => Some(text.trim().into()),
            (Self::Basic, "basic") => Encoding::Base64.decode(text.trim()),
            _ => None,
        };
        let offered = offered.ok_or_else(|| SignatureError::Malformed(HEADER.to_owned()))?;
        secrets.contains(&offered).then_some(()).ok_or(SignatureError::NoMatch)
    }

    fn sign(&self, draft: &mut Draft, secrets: &Secrets) -> Result<(), Invalid> {
        let secret = secrets.expose_first();
        let value = match self {
            Self::Bearer => format!("Bearer {}", String::from_utf8_lossy(secret)),
            Self::Basic => format!("Basic {}", Encoding::Base64.encode(secret)),
        };
        draft.set(HEADER, &value)
    }
}
