//! Damages JSON node by node, and anything byte by byte.

use std::collections::BTreeMap;

use fastrand::Rng;
use serde_json::value::RawValue;
use serde_json::{Value, json};

/// Marks that are taken out of the text, for what a `Value` cannot hold: a name that is given
/// twice, and a literal that is written as it is.
pub(super) const AGAIN: &str = "\u{e000}";
pub(super) const RAW: &str = "\u{e001}";

const NUMBERS: &str = "0 -0 1 -1 2 255 256 65536 4294967295 4294967296 253402300799 253402300800 \
    999999999999999 -999999999999999 500000000000000 1000000000000000 9223372036854775807 \
    -9223372036854775808 18446744073709551615 170141183460469231731687303715884105728 0.5 1e3 1e999";
const TIMES: &str = "0000-01-01T00:00:00+23:59 1969-12-31T23:59:59Z 1970-01-01T00:00:00Z 0000-01-01 \
    2016-12-31T23:59:60Z 2027-01-31T23:59:59.999999999Z 2028-02-29T00:00:00Z 9999-12-01T00:00:00Z \
    9999-12-31T23:59:59Z 9999-12-31T23:59:59-23:59 9999-12-31";
const TEXTS: &str = "| |\0|\n|\r|\t|\"|\\|,|;|.|-|/|:|*|%|+|é|İ|ß|٣|💳|\u{a0}|\u{202e}|\u{feff}|\u{10ffff}\
    |E+99|JPY|USD/9|Pacific/Kiritimati";

pub(super) struct Mutator {
    pub(super) rng: Rng,
    /// To show when the case fails.
    pub(super) made: Vec<String>,
}

impl Mutator {
    pub(super) fn new(seed: u64) -> Self {
        Self { rng: Rng::with_seed(seed), made: Vec::new() }
    }

    pub(super) fn pick<'a, T>(&mut self, all: &'a [T]) -> &'a T {
        &all[self.rng.usize(..all.len())]
    }

    pub(super) fn one_of(&mut self, list: &'static str, separator: char) -> &'static str {
        self.rng.choice(Vec::from_iter(list.split(separator))).unwrap()
    }

    pub(super) fn noted(&mut self, input: Vec<u8>) -> Vec<u8> {
        self.made.push(format!("{:?}", String::from_utf8_lossy(&input)));
        input
    }

    /// The text of `valid` after a few changes, some of which copy a part of `donor`.
    pub(super) fn json(&mut self, valid: &Value, donor: &Value) -> Vec<u8> {
        if self.rng.u8(..8) == 0 {
            return self.bytes(valid.to_string().into_bytes());
        }
        let mut value = valid.clone();
        for _ in 0..*self.pick(&[1, 1, 1, 2, 2, 4]) {
            self.change_a_node(&mut value, donor);
        }
        let text = value.to_string().replace(&format!("\"{RAW}"), "");
        self.noted(text.replace(&format!("{RAW}\""), "").replace(AGAIN, "").into_bytes())
    }

    pub(super) fn change_a_node(&mut self, root: &mut Value, donor: &Value) {
        let all = nodes(root);
        let ((at, node), (other_at, other)) = (self.pick(&all).clone(), self.pick(&all).clone());
        let (node, other) = (node.clone(), other.clone());
        let (parent, name) = at.rsplit_once('/').unwrap_or_default();
        match (self.rng.u8(..16), root.pointer_mut(parent), name.parse::<usize>()) {
            (0 | 1, Some(Value::Object(fields)), _) => drop(fields.remove(name)),
            (0 | 1, Some(Value::Array(items)), Ok(place)) => drop(items.remove(place)),
            (2, Some(Value::Object(fields)), _) => {
                drop(fields.insert(name.to_owned() + AGAIN, node))
            }
            (2 | 3, Some(Value::Array(items)), _) => {
                items.extend(vec![node; *self.pick(&[1, 1, 40])])
            }
            (3, ..) => {
                put(root, &at, other);
                put(root, &other_at, node);
            }
            (4, ..) => {
                let odd = json!([null, true, [], {}, [node], "", 1, format!("{RAW}1e999{RAW}")]);
                put(root, &at, odd[self.rng.usize(..8)].clone());
            }
            (5 | 6, ..) => {
                let (at, gift) = self.pick(&nodes(donor)).clone();
                put(root, &at, gift.clone());
            }
            _ => {
                let leaves = all_leaves(root);
                if let Some((at, leaf)) = self.rng.choice(leaves) {
                    put(root, &at, self.like(&leaf));
                }
            }
        }
    }

    /// Another value of the same type, which is more likely to get past the first check.
    fn like(&mut self, leaf: &Value) -> Value {
        match leaf {
            Value::Bool(flag) => (!flag).into(),
            Value::String(text) if text.parse::<i64>().is_ok() => self.one_of(NUMBERS, ' ').into(),
            Value::String(text) if text.starts_with("202") => self.one_of(TIMES, ' ').into(),
            Value::String(text) => match self.rng.u8(..4) {
                0 => self.one_of(TEXTS, '|').repeat(*self.pick(&[1, 1, 40, 300])).into(),
                1 => text
                    .chars()
                    .cycle()
                    .take(*self.pick(&[1, 40, 64, 128, 255, 5000]))
                    .collect::<String>()
                    .into(),
                _ => String::from_utf8_lossy(&self.changed_bytes(text.clone().into_bytes())).into(),
            },
            _ => match leaf.as_i64().filter(|_| self.rng.u8(..3) == 0) {
                Some(number) => {
                    let scaled = number.saturating_mul(*self.pick(&[1, 1, -1, 2, 100]));
                    scaled.saturating_add(*self.pick(&[-1, 0, 1, 86_400, 31_536_000])).into()
                }
                None => format!("{RAW}{}{RAW}", self.one_of(NUMBERS, ' ')).into(),
            },
        }
    }

    pub(super) fn bytes(&mut self, mut bytes: Vec<u8>) -> Vec<u8> {
        for _ in 0..self.rng.u8(1..4) {
            bytes = self.changed_bytes(bytes);
        }
        self.noted(bytes)
    }

    fn changed_bytes(&mut self, mut bytes: Vec<u8>) -> Vec<u8> {
        let start = self.rng.usize(..=bytes.len());
        let end = bytes.len().min(start + self.pick(&[0, 1, 1, 2, 8, 1000]));
        let new = match self.rng.u8(..6) {
            0 => Vec::new(),
            1 => vec![self.rng.u8(..)],
            2 => vec![self.rng.alphanumeric() as u8],
            3 => bytes[start..end].repeat(2),
            4 => self.one_of(NUMBERS, ' ').into(),
            _ => self.one_of(TEXTS, '|').into(),
        };
        bytes.splice(start..end, new);
        bytes
    }
}

/// Each with its pointer, the root first.
pub(super) fn nodes(root: &Value) -> Vec<(String, &Value)> {
    let (mut all, mut next) = (vec![(String::new(), root)], 0);
    while let Some((at, node)) = all.get(next).cloned() {
        let fields = node.as_object().into_iter().flatten();
        all.extend(fields.map(|(name, field)| (format!("{at}/{name}"), field)));
        let items = node.as_array().into_iter().flatten().enumerate();
        all.extend(items.map(|(place, item)| (format!("{at}/{place}"), item)));
        next += 1;
    }
    all
}

fn all_leaves(root: &Value) -> Vec<(String, Value)> {
    let leaves = nodes(root).into_iter().filter(|(_, it)| !it.is_object() && !it.is_array());
    leaves.map(|(at, leaf)| (at, leaf.clone())).collect()
}

/// Does nothing where there is no place for it.
fn put(root: &mut Value, at: &str, value: Value) {
    let (parent, name) = at.rsplit_once('/').unwrap_or_default();
    if let Some(node) = root.pointer_mut(at) {
        *node = value;
    } else if let Some(Value::Object(fields)) = root.pointer_mut(parent) {
        fields.insert(name.to_owned(), value);
    }
}

/// The same document, with each object's fields in descending order and with other spacing.
pub(super) fn reordered(json: &[u8]) -> String {
    let json = json.strip_prefix("\u{feff}".as_bytes()).unwrap_or(json);
    let inner = |json: &RawValue| reordered(json.get().as_bytes());
    if let Ok(fields) = serde_json::from_slice::<BTreeMap<String, &RawValue>>(json) {
        let fields =
            fields.iter().rev().map(|(name, it)| format!("{} : {}", json!(name), inner(it)));
        format!("{{ {} }}", Vec::from_iter(fields).join(" , "))
    } else if let Ok(items) = serde_json::from_slice::<Vec<&RawValue>>(json) {
        format!("[ {} ]", Vec::from_iter(items.into_iter().map(inner)).join(" , "))
    } else {
        String::from_utf8_lossy(json).into_owned()
    }
}
