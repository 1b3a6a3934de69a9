//! API clients and their keys.

use std::fmt;
use std::sync::Arc;

use serde_json::value::RawValue;
use sha2::{Digest, Sha256};
use strum::VariantArray;
use subtle::ConstantTimeEq;

use super::check_name;
use crate::input::{Fields, FromJson, Invalid};
use crate::ledger::{KeySpace, MaxAmount, Permission};

const MIN_KEY_CHARS: usize = 12;
const HASH_PREFIX: &str = "sha256:";

#[derive(Debug)]
pub(crate) struct Client {
    pub(crate) name: String,
    pub(crate) keys: Vec<ApiKey>,
    pub(crate) allow: Vec<Permission>,
    pub(crate) key_space: KeySpace,
    pub(crate) max_amount: Option<MaxAmount>,
}

/// A client that has shown one of its keys.
#[derive(Clone, Debug)]
pub(crate) struct Caller {
    pub(crate) client: Arc<Client>,
    /// The key's place in the client's list. It is logged, so that an operator who is rotating
    /// keys can see when the old one is no longer used.
    pub(crate) key_index: usize,
}

impl Client {
    pub(crate) fn may(&self, permission: Permission) -> bool {
        self.allow.iter().any(|held| held.includes(permission))
    }

    /// The client that the setting `api_key` stands for.
    pub(super) fn all_powerful(key: ApiKey) -> Self {
        Self {
            name: "default".to_owned(),
            keys: vec![key],
            allow: Permission::VARIANTS.to_vec(),
            key_space: KeySpace::api_default(),
            max_amount: None,
        }
    }

    pub(super) fn read(
        name: &str,
        mut fields: Fields<'_>,
        others: &[Arc<Self>],
    ) -> Result<Self, Invalid> {
        check_name(name)?;
        let keys: Vec<ApiKey> = fields.required("keys")?;
        let client = Self {
            name: name.to_owned(),
            // A client with no keys is revoked, so it need not say what it may do.
            allow: if keys.is_empty() {
                fields.or_default("allow")?
            } else {
                fields.required("allow")?
            },
            keys,
            key_space: fields.optional("key_space")?.unwrap_or_else(KeySpace::api_default),
            max_amount: fields.optional("max_amount")?,
        };
        fields.finish()?;
        for other in others {
            if other.name == client.name {
                return Err(Invalid::new("is the client that `api_key` defines; keep only one"));
            }
            if let Some(index) = client.keys.iter().position(|key| other.keys.contains(key)) {
                let cause = format!("is also a key of the client `{}`", other.name);
                return Err(Invalid::new(cause).within(&index.to_string()).within("keys"));
            }
        }
        Ok(client)
    }
}

/// Kept only as its SHA-256, and compared in constant time.
pub(crate) struct ApiKey([u8; 32]);

impl ApiKey {
    pub(crate) fn hashing(key: &str) -> Self {
        Self(Sha256::digest(key).into())
    }

    /// A secret that every process with these settings can work out, and that ends with this key.
    pub(crate) fn secret_for(&self, purpose: &str) -> [u8; 32] {
        Sha256::new().chain_update(purpose).chain_update(self.0).finalize().into()
    }

    /// The form to put in the settings in place of the key.
    pub(crate) fn settings_entry(&self) -> String {
        format!("{HASH_PREFIX}{}", hex::encode(self.0))
    }
}

impl PartialEq for ApiKey {
    fn eq(&self, other: &Self) -> bool {
        self.0.ct_eq(&other.0).into()
    }
}

impl fmt::Debug for ApiKey {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("ApiKey(..)")
    }
}

impl FromJson<'_> for ApiKey {
    fn from_json(json: &RawValue) -> Result<Self, Invalid> {
        let text = String::from_json(json)?;
        if let Some(digits) = text.strip_prefix(HASH_PREFIX) {
            let hash = hex::FromHex::from_hex(digits).map(Self);
            return hash.map_err(|_| Invalid::new("must have 64 hex digits after `sha256:`"));
        }
        if text.chars().count() < MIN_KEY_CHARS {
            let cause = "must be at least 12 characters long; `payonce key new` makes a good key";
            return Err(Invalid::new(cause));
        }
        // Anything else would not survive a trip through an HTTP header.
        if text.trim() != text || !text.bytes().all(|byte| matches!(byte, b' '..=b'~')) {
            return Err(Invalid::new("must be printable ASCII, with no space at either end"));
        }
        Ok(Self::hashing(&text))
    }
}
