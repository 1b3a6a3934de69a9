//! Query strings, page sizes and cursors.

use std::collections::BTreeMap;
use std::fmt::Display;
use std::str::FromStr;

use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use http::Uri;

use crate::input::Invalid;

pub(super) const DEFAULT_LIMIT: u8 = 50;
pub(super) const MAX_LIMIT: u8 = 200;

/// The parameters that have not been read yet.
pub(crate) struct Query(BTreeMap<String, String>);

impl Query {
    pub(crate) fn of(uri: &Uri) -> Result<Self, Invalid> {
        let mut parameters = BTreeMap::new();
        let pairs: Vec<_> =
            uri.query().unwrap_or("").split('&').map(keep_plus_in_account).collect();
        for (name, value) in pairs.iter().flat_map(|pair| form_urlencoded::parse(pair.as_bytes())) {
            if parameters.insert(name.to_string(), value.into_owned()).is_some() {
                return Err(Invalid::new("appears twice; give it once").within(&name));
            }
        }
        Ok(Self(parameters))
    }

    pub(super) fn optional<T>(&mut self, name: &str) -> Result<Option<T>, Invalid>
    where
        T: FromStr<Err: Display>,
    {
        let value = self.0.remove(name).filter(|text| !is_left_out(name, text));
        // It is most often a variable that was not set, and would otherwise list everything.
        if value.as_deref() == Some("") {
            return Err(Invalid::new("is empty; give it a value, or leave it out").within(name));
        }
        let value = value.map(|text| text.parse::<T>()).transpose();
        value.map_err(|cause| Invalid::new(cause.to_string()).within(name))
    }

    pub(super) fn limit(&mut self) -> Result<usize, Invalid> {
        match self.optional::<u8>("limit") {
            Ok(None) => Ok(DEFAULT_LIMIT.into()),
            Ok(Some(limit @ 1..=MAX_LIMIT)) => Ok(limit.into()),
            _ => Err(Invalid::new(format!("must be from 1 to {MAX_LIMIT}")).within("limit")),
        }
    }

    /// Reads what [`cursor`] wrote for the same list.
    pub(crate) fn cursor<T: FromStr>(&mut self, list: &str) -> Result<Option<T>, Invalid> {
        let read = |text: String| {
            let decoded = String::from_utf8(URL_SAFE_NO_PAD.decode(text).ok()?).ok()?;
            decoded.strip_prefix(list)?.strip_prefix(' ')?.parse().ok()
        };
        let foreign = || Invalid::new("must be a `next_cursor` from this same list");
        let text = self.optional("cursor")?;
        text.map(|text| read(text).ok_or_else(|| foreign().within("cursor"))).transpose()
    }

    /// Reads a list's last two parameters, `limit` and `cursor`, and refuses any that is left.
    pub(super) fn finish_with_page<T: FromStr>(
        mut self,
        list: &str,
    ) -> Result<(usize, Option<T>), Invalid> {
        let page = (self.limit()?, self.cursor(list)?);
        self.finish().map(|()| page)
    }

    pub(super) fn finish(self) -> Result<(), Invalid> {
        match self.0.iter().find(|(name, value)| !is_left_out(name, value)) {
            Some((name, _)) => Err(Invalid::new("is not a parameter here; remove it").within(name)),
            None => Ok(()),
        }
    }
}

/// As in `cursor=` for a first page. These filter nothing.
fn is_left_out(name: &str, value: &str) -> bool {
    value.is_empty() && ["cursor", "limit", "group_by"].contains(&name)
}

/// In a query a `+` stands for a space. An account id can hold a `+` but never a space, so in
/// `account` it stays a `+`.
fn keep_plus_in_account(pair: &str) -> String {
    if pair.starts_with("account=") { pair.replace('+', "%2B") } else { pair.to_owned() }
}

pub(crate) fn cursor(list: &str, after: impl Display) -> String {
    URL_SAFE_NO_PAD.encode(format!("{list} {after}"))
}
