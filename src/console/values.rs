//! What a browser sends in a query or from a form.

use std::collections::BTreeMap;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use crate::input::Invalid;

/// A field that is missing and one that is empty are the same, as they are to a person.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(super) struct Values(BTreeMap<String, String>);

impl Values {
    pub(super) fn parse(encoded: &[u8]) -> Result<Self, Invalid> {
        let mut values = BTreeMap::new();
        for (name, value) in form_urlencoded::parse(encoded) {
            if values.insert(name.to_string(), value.into_owned()).is_some() {
                return Err(Invalid::new("appears twice").within(&name));
            }
        }
        Ok(Self(values))
    }

    /// Without space at either end.
    pub(super) fn text(&self, name: &str) -> &str {
        self.0.get(name).map_or("", |value| value.trim())
    }

    pub(super) fn has(&self, name: &str) -> bool {
        !self.text(name).is_empty()
    }

    pub(super) fn read<T>(
        &self,
        name: &str,
        read: impl FnOnce(&str) -> Result<T, Invalid>,
    ) -> Result<Option<T>, Invalid> {
        self.has(name).then(|| read(self.text(name))).transpose().map_err(|why| why.within(name))
    }

    pub(super) fn optional<T>(&self, name: &str) -> Result<Option<T>, Invalid>
    where
        T: FromStr<Err = Invalid>,
    {
        self.read(name, str::parse)
    }

    pub(super) fn without(&self, name: &str) -> Self {
        let mut values = self.clone();
        values.0.remove(name);
        values
    }

    pub(super) fn pairs(&self) -> impl Iterator<Item = (&str, &str)> {
        self.0.iter().map(|(name, value)| (name.as_str(), value.as_str()))
    }
}
