//! The keys and secrets in a valid document, and what is left of it without some of them.

use serde_json::Value;

use super::ApiKey;
use crate::input::Invalid;

pub(crate) const DEVELOPMENT_KEY: &str = "local-dev-key";
/// Every secret that the docs have shown, without `whsec_` and padding. The first is there as text, in
/// Base64 and in hex.
const PUBLISHED_SECRETS: [&str; 9] = [
    "local-dev-secret",
    "bG9jYWwtZGV2LXNlY3JldA",
    "6c6f63616c2d6465762d736563726574",
    "",
    "…",
    "...",
    "THE OLD KEY",
    "new",
    "old",
];
const LISTS: [(&str, &str); 3] =
    [("clients", "keys"), ("webhooks", "secrets"), ("destinations", "secrets")];

/// It has no `Debug`, since it holds every secret.
#[derive(Clone)]
pub(super) struct Document(Value);

impl Document {
    pub(super) fn parse(text: &[u8]) -> Result<Self, Invalid> {
        let text = text.strip_prefix("\u{feff}".as_bytes()).unwrap_or(text);
        serde_json::from_slice(text).map(Self).map_err(|_| Invalid::new("must be valid JSON"))
    }

    /// Each, with the field that holds it.
    pub(super) fn credentials(&self) -> Vec<(String, &str)> {
        let mut all =
            Vec::from_iter(self.0["api_key"].as_str().map(|key| ("api_key".to_owned(), key)));
        for (section, list) in LISTS {
            for (name, entry) in self.0[section].as_object().into_iter().flatten() {
                let texts = entry[list].as_array().into_iter().flatten().filter_map(Value::as_str);
                all.extend(texts.map(|text| (format!("{section}.{name}.{list}"), text)));
            }
        }
        all
    }

    /// A destination that is left with no secret goes too.
    pub(super) fn without(&self, drops: impl Fn(&str) -> bool) -> Vec<u8> {
        let (mut document, goes) = (self.0.clone(), |it: &Value| it.as_str().is_some_and(&drops));
        if let Some(key) = document.get_mut("api_key").filter(|key| goes(key)) {
            key.take();
        }
        for (section, list) in LISTS {
            let Some(entries) = document.get_mut(section).and_then(Value::as_object_mut) else {
                continue;
            };
            entries.retain(|_, entry| {
                let Some(texts) = entry.get_mut(list).and_then(Value::as_array_mut) else {
                    return true;
                };
                texts.retain(|text| !goes(text));
                section != "destinations" || !texts.is_empty()
            });
        }
        document.to_string().into_bytes()
    }

    /// Without each credential that `edited` has less often. That text need not be JSON.
    pub(super) fn without_those_gone_from(&self, edited: &[u8]) -> Vec<u8> {
        let (strings, before) = (strings_in(&String::from_utf8_lossy(edited)), self.credentials());
        self.without(|credential| {
            strings.iter().filter(|it| *it == credential).count()
                < before.iter().filter(|(_, it)| *it == credential).count()
        })
    }
}

/// The quoted strings, apart from those in comments.
fn strings_in(mut text: &str) -> Vec<String> {
    let mut strings = Vec::new();
    while let Some(start) = text.find(['"', '#', '/']) {
        text = &text[start..];
        let mut values = serde_json::Deserializer::from_str(text).into_iter::<String>();
        text = if let Some(Ok(string)) = values.next() {
            strings.push(string);
            &text[values.byte_offset()..]
        } else {
            let end = if text.starts_with("/*") { "*/" } else { "\n" };
            text.split_once(end).map_or("", |(_, rest)| rest)
        };
    }
    strings
}

/// Whether anyone can read it in the docs.
pub(super) fn is_published(credential: &str) -> bool {
    let secret = credential.trim_start_matches("whsec_").trim_end_matches('=');
    let hashed = ApiKey::hashing(DEVELOPMENT_KEY).settings_entry();
    let mut published = PUBLISHED_SECRETS.into_iter().chain([DEVELOPMENT_KEY, &hashed]);
    published.any(|it| it.eq_ignore_ascii_case(secret)) || is_a_shell_variable(secret)
}

/// As in a guide's settings that were pasted into an editor, where nothing expands them.
fn is_a_shell_variable(text: &str) -> bool {
    let name = text.strip_prefix('$').map(|name| name.trim_matches(['(', ')', '{', '}']));
    name.is_some_and(|name| name.chars().all(|it| it.is_ascii_alphabetic() || it == '_'))
}
