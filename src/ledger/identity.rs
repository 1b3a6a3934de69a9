//! Idempotency keys, and the ids and positions that derive from them.
//!
//! A record's id is a hash of its key, so a key can have only one record. Changing how it is
//! computed would let every old key pay again.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;
use serde_with::{DeserializeFromStr, SerializeDisplay};
use sha2::{Digest, Sha256};

use crate::clock::Timestamp;
use crate::input::{FromJson, Invalid, Text, is_made_of};

const MAX_SPACE_NAME_CHARS: usize = 64;

/// SHA-256 over parts that each carry their length, so that no two lists share an encoding.
pub(super) fn framed_hash<'a>(parts: impl IntoIterator<Item = &'a [u8]>) -> [u8; 32] {
    let mut hash = Sha256::new();
    for part in parts {
        hash.update((part.len() as u64).to_be_bytes());
        hash.update(part);
    }
    hash.finalize().into()
}

fn id_of<'a>(parts: impl IntoIterator<Item = &'a [u8]>) -> u128 {
    let hash = framed_hash(parts);
    u128::from_be_bytes(std::array::from_fn(|index| hash[index]))
}

/// For up to 32 bytes. Every record has several ids, and `{:x}` takes many times as long.
pub(super) fn write_hex(f: &mut fmt::Formatter<'_>, bytes: &[u8]) -> fmt::Result {
    let mut room = [0; 64];
    let digits = room.get_mut(..2 * bytes.len()).ok_or(fmt::Error)?;
    hex::encode_to_slice(bytes, digits).map_err(|_| fmt::Error)?;
    f.write_str(str::from_utf8(digits).map_err(|_| fmt::Error)?)
}

fn parse_id(hex: &str) -> Option<u128> {
    let canonical = hex.len() == 32 && hex.bytes().all(|b| matches!(b, b'0'..=b'9' | b'a'..=b'f'));
    u128::from_str_radix(hex, 16).ok().filter(|_| canonical)
}

/// The set of keys that a key is unique in.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(crate) struct KeySpace(String);

impl KeySpace {
    pub(crate) fn api(name: &str) -> Result<Self, Invalid> {
        if !is_made_of(name, MAX_SPACE_NAME_CHARS, b"_.-") {
            return Err(Invalid::new("must be 1 to 64 letters, digits, or any of _ . -"));
        }
        Ok(Self(format!("api:{name}")))
    }

    pub(crate) fn api_default() -> Self {
        Self("api:default".to_owned())
    }

    pub(crate) fn provider(name: &str) -> Self {
        Self(format!("provider:{name}"))
    }

    pub(crate) fn system() -> Self {
        Self("system".to_owned())
    }

    pub(crate) fn is_of_api(&self) -> bool {
        self.0.starts_with("api:")
    }

    pub(crate) fn is_of_provider(&self) -> bool {
        self.0.starts_with("provider:")
    }

    pub(crate) fn as_str(&self) -> &str {
        &self.0
    }

    pub(crate) fn key(&self, name: impl Into<String>) -> Key {
        Key { space: self.clone(), name: name.into() }
    }
}

/// Settings give only the name of an API key space.
impl FromJson<'_> for KeySpace {
    fn from_json(json: &RawValue) -> Result<Self, Invalid> {
        Self::api(&String::from_json(json)?)
    }
}

/// What has at most one outcome.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Key {
    pub(crate) space: KeySpace,
    pub(crate) name: String,
}

impl Key {
    pub(crate) fn record_id(&self) -> RecordId {
        let parts = ["payonce/id/1", self.space.as_str(), &self.name];
        RecordId(id_of(parts.map(str::as_bytes)))
    }
}

/// A key as a client may send it.
#[derive(Clone, Debug, PartialEq, Eq, SerializeDisplay, DeserializeFromStr)]
pub(crate) struct IdempotencyKey(String);

impl IdempotencyKey {
    pub(crate) const MAX_CHARS: usize = 255;
}

impl FromStr for IdempotencyKey {
    type Err = Invalid;

    fn from_str(text: &str) -> Result<Self, Invalid> {
        let cause = if !text.bytes().all(|byte| matches!(byte, b' '..=b'~')) {
            "must hold only printable ASCII characters"
        } else if !(1..=Self::MAX_CHARS).contains(&text.len()) {
            "must be 1 to 255 characters long"
        } else if text.contains(',') {
            "must not hold a comma, which is how gateways join repeated headers"
        } else if text.trim() != text || (text.starts_with('"') && text.ends_with('"')) {
            // A header would lose them, and the same text in the body would be another key.
            "must not start or end with a space, or be wrapped in double quotes"
        } else {
            return Ok(Self(text.to_owned()));
        };
        Err(Invalid::new(cause))
    }
}

impl fmt::Display for IdempotencyKey {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl Text for IdempotencyKey {}

macro_rules! prefixed_id {
    ($(#[$doc:meta])* $type:ident, $prefix:literal) => {
        $(#[$doc])*
        #[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, SerializeDisplay, DeserializeFromStr)]
        pub(crate) struct $type(u128);

        impl $type {
            pub(crate) fn at(self, at: Timestamp) -> Position {
                Position { at, id: self.0 }
            }
        }

        impl From<Position> for $type {
            fn from(position: Position) -> Self {
                Self(position.id)
            }
        }

        impl FromStr for $type {
            type Err = Invalid;

            fn from_str(text: &str) -> Result<Self, Invalid> {
                let id = text.strip_prefix($prefix).and_then(parse_id).map(Self);
                id.ok_or_else(|| Invalid::new(concat!("must be ", $prefix, " and 32 hex digits")))
            }
        }

        impl fmt::Display for $type {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.write_str($prefix).and_then(|()| write_hex(f, &self.0.to_be_bytes()))
            }
        }

        impl fmt::Debug for $type {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                fmt::Display::fmt(self, f)
            }
        }

        impl Text for $type {}
    };
}

prefixed_id!(
    /// The id of a record of any kind.
    RecordId,
    "pay_"
);
prefixed_id!(
    /// The id of a parked provider event.
    ParkedId,
    "evt_"
);
prefixed_id!(
    /// The id of an outgoing event.
    EventId,
    "msg_"
);

impl RecordId {
    /// The id of the keyless record at this place among the record's legs, counted from 0.
    pub(crate) fn leg(self, place: usize) -> Self {
        let whole = self.0.to_be_bytes();
        Self(match place as u64 {
            // A plain transfer's one leg has always had this id.
            0 => id_of([b"payonce/other-half/1".as_slice(), &whole]),
            place => id_of([b"payonce/leg/1".as_slice(), &whole, &place.to_be_bytes()]),
        })
    }
}

impl EventId {
    /// A record has at most one event of each type.
    pub(crate) fn of(cause: RecordId, type_name: &str) -> Self {
        Self(id_of([b"payonce/event/1".as_slice(), &cause.0.to_be_bytes(), type_name.as_bytes()]))
    }
}

impl ParkedId {
    /// The same parts give the same id, so a redelivery parks nothing new.
    pub(crate) fn of(parts: &[&[u8]]) -> Self {
        Self(id_of([b"payonce/parked/1".as_slice()].iter().chain(parts).copied()))
    }
}

/// A place in a list ordered by time, then id. Its text sorts the same way.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, SerializeDisplay, DeserializeFromStr)]
pub(crate) struct Position {
    pub(crate) at: Timestamp,
    id: u128,
}

impl Position {
    pub(crate) fn first_at(at: Timestamp) -> Self {
        Self { at, id: u128::MIN }
    }

    pub(crate) fn last_at(at: Timestamp) -> Self {
        Self { at, id: u128::MAX }
    }

    pub(crate) fn next(self) -> Option<Self> {
        match self.id.checked_add(1) {
            Some(id) => Some(Self { id, ..self }),
            None => (self.at.micros() + 1).try_into().ok().map(Self::first_at),
        }
    }

    pub(crate) fn previous(self) -> Option<Self> {
        match self.id.checked_sub(1) {
            Some(id) => Some(Self { id, ..self }),
            None => (self.at.micros() - 1).try_into().ok().map(Self::last_at),
        }
    }

    /// The id's first hex digit, which spreads a queue evenly over 16 partitions.
    pub(crate) fn shard(self) -> u8 {
        self.id.to_be_bytes()[0] >> 4
    }
}

impl FromStr for Position {
    type Err = Invalid;

    fn from_str(text: &str) -> Result<Self, Invalid> {
        let position = text.split_once('.').and_then(|(micros, id)| {
            let at = micros.parse::<i64>().ok()?.try_into().ok()?;
            Some(Self { at, id: parse_id(id)? })
        });
        position.ok_or_else(|| Invalid::new("is not a position"))
    }
}

impl fmt::Display for Position {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:018}.{:032x}", self.at.micros(), self.id)
    }
}
