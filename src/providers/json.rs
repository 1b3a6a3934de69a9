//! Picks values out of an event by JSON pointer.
//!
//! Only the objects on the way are parsed. So a new field, however deep, cannot cause an error,
//! and no number passes through a float.

use std::collections::BTreeMap;
use std::time::Duration;

use serde_json::value::RawValue;

use crate::clock::Timestamp;
use crate::input::{Fields, FromJson, Invalid};

/// Square's refund ids are the longest known.
const MAX_ID_CHARS: usize = 255;

/// A place in an event, which may hold nothing. `null` is nothing.
#[derive(Clone)]
pub(super) struct Json<'a> {
    value: Option<&'a RawValue>,
    pointer: String,
}

impl<'a> Json<'a> {
    pub(super) fn parse(body: &'a [u8]) -> Result<Self, Invalid> {
        let body = body.strip_prefix("\u{feff}".as_bytes()).unwrap_or(body);
        let value = serde_json::from_slice(body)
            .map_err(|error| Invalid::new(format!("the body is not JSON in UTF-8: {error}")))?;
        Ok(Self { value: Some(value), pointer: String::new() })
    }

    /// As it was sent, and empty for nothing.
    pub(super) fn text(&self) -> &'a str {
        self.value.map_or("", RawValue::get)
    }

    pub(super) fn is_absent(&self) -> bool {
        self.value.is_none()
    }

    pub(super) fn has(&self, pointer: &str) -> Result<bool, Invalid> {
        Ok(!self.at(pointer)?.is_absent())
    }

    /// Where it is in the event.
    pub(super) fn pointer(&self) -> &str {
        &self.pointer
    }

    /// `pointer` is an RFC 6901 pointer, such as `/data/id`.
    pub(super) fn at(&self, pointer: &str) -> Result<Self, Invalid> {
        let mut names = pointer.split('/').skip(1);
        names.try_fold(self.clone(), |json, name| {
            json.member(&name.replace("~1", "/").replace("~0", "~"))
        })
    }

    /// A field of an object, or an item of a list. Anything else has no members.
    pub(super) fn member(&self, name: &str) -> Result<Self, Invalid> {
        let found = match self.text().as_bytes().first() {
            Some(b'{') => self.required::<Fields<'a>>("")?.optional(name)?,
            Some(b'[') => {
                let items: Vec<&'a RawValue> = self.required("")?;
                name.parse().ok().and_then(|index| items.into_iter().nth(index))
            }
            _ => None,
        };
        Ok(self.child(name, found))
    }

    pub(super) fn items(&self) -> Result<Vec<Self>, Invalid> {
        let items = self.required::<Vec<&'a RawValue>>("")?.into_iter().enumerate();
        Ok(items.map(|(index, item)| self.child(&index.to_string(), Some(item))).collect())
    }

    pub(super) fn items_if_any(&self) -> Result<Vec<Self>, Invalid> {
        if self.is_absent() { Ok(Vec::new()) } else { self.items() }
    }

    /// Those of its fields or items that are themselves objects or lists.
    pub(super) fn parts(&self) -> Result<Vec<Self>, Invalid> {
        let mut members = match self.text().as_bytes().first() {
            Some(b'[') => self.items()?,
            Some(b'{') => {
                let fields = self.required::<BTreeMap<String, &'a RawValue>>("")?.into_iter();
                fields.map(|(name, value)| self.child(&name, Some(value))).collect()
            }
            _ => Vec::new(),
        };
        members.retain(|member| member.text().starts_with(['{', '[']));
        Ok(members)
    }

    fn child(&self, name: &str, value: Option<&'a RawValue>) -> Self {
        let value = value.filter(|value| value.get() != "null");
        Self { value, pointer: format!("{}/{name}", self.pointer) }
    }

    pub(super) fn optional<T: FromJson<'a>>(&self, pointer: &str) -> Result<Option<T>, Invalid> {
        let json = self.at(pointer)?;
        json.value.map(T::from_json).transpose().map_err(|invalid| json.fault("", invalid))
    }

    pub(super) fn required<T: FromJson<'a>>(&self, pointer: &str) -> Result<T, Invalid> {
        self.optional(pointer)?.ok_or_else(|| self.fault(pointer, Invalid::new("is missing")))
    }

    pub(super) fn or_default<T: FromJson<'a> + Default>(
        &self,
        pointer: &str,
    ) -> Result<T, Invalid> {
        self.optional(pointer).map(Option::unwrap_or_default)
    }

    /// For a value that a provider keeps in one of several places.
    pub(super) fn first_of<T: FromJson<'a>>(
        &self,
        pointers: impl IntoIterator<Item = impl AsRef<str>>,
    ) -> Result<Option<T>, Invalid> {
        pointers.into_iter().find_map(|it| self.optional(it.as_ref()).transpose()).transpose()
    }

    /// Seconds since 1970, or RFC 3339. A bad one counts as absent, as a time often is.
    pub(super) fn time(&self, pointer: &str) -> Option<Timestamp> {
        let Scalar(text) = self.optional(pointer).ok()??;
        let seconds = text.parse().map(|count| Timestamp::EPOCH.plus(Duration::from_secs(count)));
        seconds.ok().or_else(|| text.parse().ok())
    }

    /// Blames the value at `pointer`.
    pub(super) fn fault(&self, pointer: &str, invalid: Invalid) -> Invalid {
        match format!("{}{pointer}", self.pointer) {
            whole if whole.is_empty() => invalid,
            pointer => invalid.within(&pointer),
        }
    }
}

/// A string's contents, or a number or boolean as it was written.
#[derive(Default)]
pub(super) struct Scalar(pub(super) String);

impl FromJson<'_> for Scalar {
    fn from_json(json: &RawValue) -> Result<Self, Invalid> {
        let text = match json.get().as_bytes().first() {
            Some(b'"') => serde_json::from_str(json.get()).ok(),
            Some(b'{' | b'[') => None,
            _ => Some(json.get().to_owned()),
        };
        text.map(Self).ok_or_else(|| Invalid::new("must be a string or a number"))
    }
}

/// A sender's id for something, as a string or an integer.
#[derive(Clone)]
pub(super) struct Id(pub(super) String);

impl TryFrom<String> for Id {
    type Error = Invalid;

    fn try_from(text: String) -> Result<Self, Invalid> {
        if !(1..=MAX_ID_CHARS).contains(&text.chars().count()) || text.contains(char::is_control) {
            return Err(Invalid::new("must be an id of 1 to 255 printable characters"));
        }
        Ok(Self(text))
    }
}

impl FromJson<'_> for Id {
    fn from_json(json: &RawValue) -> Result<Self, Invalid> {
        let digits = json.get().strip_prefix('-').unwrap_or(json.get());
        if digits.bytes().all(|byte| byte.is_ascii_digit()) {
            return json.get().to_owned().try_into();
        }
        let text = String::from_json(json);
        text.map_err(|_| Invalid::new("must be an id, as a string or an integer"))?.try_into()
    }
}
