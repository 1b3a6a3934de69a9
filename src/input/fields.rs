//! Reads a JSON object field by field, for requests and for settings.
//!
//! Derived deserialisers will not do: their errors quote the value, which may be a secret, and
//! they pass numbers through floats. An error here names the field and the cause, never the value.

use std::collections::BTreeMap;
use std::fmt;

use serde::de::{Deserialize, Deserializer, MapAccess, Visitor};
use serde_json::error::Category;
use serde_json::value::RawValue;

/// Keeps an error short when the name at fault is itself junk.
const MAX_REPORTED_NAME_CHARS: usize = 64;

/// Input that was refused, and why.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub(crate) struct Invalid {
    /// A dotted path, where one field is at fault.
    pub(crate) field: Option<String>,
    /// Completes a sentence that starts with the field's name.
    pub(crate) cause: String,
}

impl Invalid {
    pub(crate) fn new(cause: impl Into<String>) -> Self {
        Self { field: None, cause: cause.into() }
    }

    pub(crate) fn missing(name: &str) -> Self {
        Self::new("is required").within(name)
    }

    /// Blames the field `name`, or something inside it.
    pub(crate) fn within(self, name: &str) -> Self {
        let mut path: String = name.chars().take(MAX_REPORTED_NAME_CHARS).collect();
        if let Some(inner) = self.field {
            path = format!("{path}.{inner}");
        }
        Self { field: Some(path), cause: self.cause }
    }
}

impl fmt::Display for Invalid {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.field {
            Some(field) => write!(f, "`{}` {}", field.escape_debug(), self.cause),
            None => f.write_str(&self.cause),
        }
    }
}

pub(crate) trait FromJson<'a>: Sized {
    fn from_json(json: &'a RawValue) -> Result<Self, Invalid>;

    /// What a declared field of this type is when it is left out. `None` makes it required.
    fn if_absent() -> Option<Self> {
        None
    }
}

/// The fields of one object that have not been read yet. `null` counts as absent.
#[derive(Default)]
pub(crate) struct Fields<'a>(BTreeMap<String, &'a RawValue>);

impl<'a> Fields<'a> {
    /// Reads a whole document, which may start with a byte-order mark.
    pub(crate) fn parse(document: &'a [u8]) -> Result<Self, Invalid> {
        let document = document.strip_prefix("\u{feff}".as_bytes()).unwrap_or(document);
        let Pairs(pairs) = serde_json::from_slice(document).map_err(|error| {
            Invalid::new(match error.classify() {
                Category::Data => "must be a JSON object".to_owned(),
                _ => format!("must be valid JSON in UTF-8: {error}"),
            })
        })?;
        let mut fields = BTreeMap::new();
        for (name, json) in pairs {
            if fields.contains_key(&name) {
                return Err(Invalid::new("appears twice; give it once").within(&name));
            }
            fields.insert(name, json);
        }
        Ok(Self(fields))
    }

    pub(crate) fn optional<T: FromJson<'a>>(&mut self, name: &str) -> Result<Option<T>, Invalid> {
        let json = self.0.remove(name).filter(|json| json.get() != "null");
        json.map(T::from_json).transpose().map_err(|invalid| invalid.within(name))
    }

    pub(crate) fn has(&self, name: &str) -> bool {
        self.0.get(name).is_some_and(|json| json.get() != "null")
    }

    /// An object, of which `read` must take every field.
    pub(crate) fn object<T>(
        &mut self,
        name: &str,
        read: impl FnOnce(&mut Self) -> Result<T, Invalid>,
    ) -> Result<Option<T>, Invalid> {
        let whole =
            |mut fields: Self| read(&mut fields).and_then(|it| fields.finish().map(|()| it));
        self.optional(name)?.map(whole).transpose().map_err(|why| why.within(name))
    }

    pub(crate) fn required<T: FromJson<'a>>(&mut self, name: &str) -> Result<T, Invalid> {
        self.or_else(name, || None)
    }

    /// The field is required unless `default` gives a value.
    pub(crate) fn or_else<T: FromJson<'a>>(
        &mut self,
        name: &str,
        default: impl FnOnce() -> Option<T>,
    ) -> Result<T, Invalid> {
        self.optional(name)?.or_else(default).ok_or_else(|| Invalid::missing(name))
    }

    pub(crate) fn or_default<T>(&mut self, name: &str) -> Result<T, Invalid>
    where
        T: FromJson<'a> + Default,
    {
        Ok(self.optional(name)?.unwrap_or_default())
    }

    /// Adds a field that comes from elsewhere, and that the object may therefore not have.
    pub(crate) fn add(&mut self, name: &str, json: &'a RawValue) -> Result<(), Invalid> {
        self.0.insert(name.to_owned(), json).map_or(Ok(()), |_| Err(unknown(name)))
    }

    /// Refuses a field that nothing has read, since a misspelt one would silently not apply.
    pub(crate) fn finish(self) -> Result<(), Invalid> {
        self.0.keys().next().map_or(Ok(()), |name| Err(unknown(name)))
    }
}

fn unknown(name: &str) -> Invalid {
    Invalid::new("is not a known field; remove it").within(name)
}

impl<'a> FromJson<'a> for Fields<'a> {
    fn from_json(json: &'a RawValue) -> Result<Self, Invalid> {
        Self::parse(json.get().as_bytes())
    }
}

/// For a value that is read later, by itself.
impl<'a> FromJson<'a> for &'a RawValue {
    fn from_json(json: &'a RawValue) -> Result<Self, Invalid> {
        Ok(json)
    }
}

impl FromJson<'_> for String {
    fn from_json(json: &RawValue) -> Result<Self, Invalid> {
        let text: Self = serde_json::from_str(json.get())
            .map_err(|_| Invalid::new("must be a string of valid Unicode"))?;
        refuse_nul(&text)?;
        Ok(text)
    }
}

impl FromJson<'_> for bool {
    fn from_json(json: &RawValue) -> Result<Self, Invalid> {
        json.get().parse().map_err(|_| Invalid::new("must be true or false"))
    }
}

impl<'a, T: FromJson<'a>> FromJson<'a> for Option<T> {
    fn from_json(json: &'a RawValue) -> Result<Self, Invalid> {
        T::from_json(json).map(Some)
    }

    fn if_absent() -> Option<Self> {
        Some(None)
    }
}

impl<'a, T: FromJson<'a>> FromJson<'a> for Vec<T> {
    fn from_json(json: &'a RawValue) -> Result<Self, Invalid> {
        let items: Vec<&RawValue> =
            serde_json::from_str(json.get()).map_err(|_| Invalid::new("must be a list"))?;
        let read = |(index, item): (usize, _)| {
            T::from_json(item).map_err(|invalid| invalid.within(&index.to_string()))
        };
        items.into_iter().enumerate().map(read).collect()
    }
}

impl<'a, T: FromJson<'a>> FromJson<'a> for BTreeMap<String, T> {
    fn from_json(json: &'a RawValue) -> Result<Self, Invalid> {
        let mut map = Self::new();
        for (name, json) in Fields::from_json(json)?.0 {
            if json.get() != "null" {
                let value = refuse_nul(&name).and_then(|()| T::from_json(json));
                let value = value.map_err(|invalid| invalid.within(&name))?;
                map.insert(name, value);
            }
        }
        Ok(map)
    }
}

/// PostgreSQL cannot store NUL, and both stores must accept the same requests.
pub(crate) fn refuse_nul(text: &str) -> Result<(), Invalid> {
    if text.contains('\0') {
        return Err(Invalid::new("must not contain the NUL character"));
    }
    Ok(())
}

/// An object's fields with repeats kept, which a map would drop.
struct Pairs<'a>(Vec<(String, &'a RawValue)>);

impl<'de> Deserialize<'de> for Pairs<'de> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_map(Pairs(Vec::new()))
    }
}

impl<'de> Visitor<'de> for Pairs<'de> {
    type Value = Self;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an object")
    }

    fn visit_map<A: MapAccess<'de>>(mut self, mut map: A) -> Result<Self, A::Error> {
        while let Some(pair) = map.next_entry()? {
            self.0.push(pair);
        }
        Ok(self)
    }
}
