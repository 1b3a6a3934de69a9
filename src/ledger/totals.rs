//! Adding up records in groups, such as by day and kind.

use std::collections::BTreeMap;
use std::fmt;
use std::str::FromStr;

use super::{Entry, MetadataKey, Minor, SpenderType, Spenders, Zone};
use crate::input::Invalid;

/// Something that records can be grouped by.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Dimension {
    Day,
    Month,
    Kind,
    Metadata(MetadataKey),
    /// The id of the spender of this type.
    Spender(SpenderType),
}

impl Dimension {
    fn value_in(&self, entry: &Entry, zone: &Zone) -> Option<String> {
        match self {
            Self::Day => Some(zone.date_at(entry.created_at).to_string()),
            Self::Month => Some(zone.date_at(entry.created_at).strftime("%Y-%m").to_string()),
            Self::Kind => Some(entry.kind.to_string()),
            Self::Metadata(key) => entry.metadata.get(key.as_str()).map(str::to_owned),
            Self::Spender(kind) => Some(entry.details.spenders.of_type(kind)?.id().to_owned()),
        }
    }
}

impl FromStr for Dimension {
    type Err = Invalid;

    fn from_str(text: &str) -> Result<Self, Invalid> {
        match text {
            "day" => Ok(Self::Day),
            "month" => Ok(Self::Month),
            "kind" => Ok(Self::Kind),
            _ if text.starts_with(MetadataKey::PREFIX) => text.parse().map(Self::Metadata),
            _ => match text.strip_prefix("spender.") {
                Some(kind) => kind.parse().map(Self::Spender),
                None => Err(Invalid::new(
                    "must be any of day, month, kind, metadata.KEY and spender.TYPE, with commas",
                )),
            },
        }
    }
}

impl fmt::Display for Dimension {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Day => f.write_str("day"),
            Self::Month => f.write_str("month"),
            Self::Kind => f.write_str("kind"),
            Self::Metadata(key) => key.fmt(f),
            Self::Spender(kind) => write!(f, "spender.{kind}"),
        }
    }
}

/// Dimensions, each once. With none, all records are one group.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Grouping {
    dimensions: Vec<Dimension>,
    /// Of its days and months.
    pub(crate) zone: Zone,
}

impl Grouping {
    pub(crate) const MOST_METADATA_KEYS: usize = 5;

    pub(crate) fn dimensions(&self) -> &[Dimension] {
        &self.dimensions
    }

    pub(crate) fn has_dates(&self) -> bool {
        self.dimensions.iter().any(|it| matches!(it, Dimension::Day | Dimension::Month))
    }

    pub(crate) fn metadata_keys(&self) -> impl Iterator<Item = &MetadataKey> {
        self.dimensions.iter().filter_map(|dimension| match dimension {
            Dimension::Metadata(key) => Some(key),
            _ => None,
        })
    }

    pub(crate) fn spender_types(&self) -> impl Iterator<Item = &SpenderType> {
        self.dimensions.iter().filter_map(|dimension| match dimension {
            Dimension::Spender(kind) => Some(kind),
            _ => None,
        })
    }
}

impl FromStr for Grouping {
    type Err = Invalid;

    fn from_str(text: &str) -> Result<Self, Invalid> {
        let (mut grouping, most) = (Self::default(), Self::MOST_METADATA_KEYS);
        for name in text.split(',') {
            let dimension = name.trim().parse()?;
            if grouping.dimensions.contains(&dimension) {
                return Err(Invalid::new("names something twice; give each once"));
            }
            grouping.dimensions.push(dimension);
            if grouping.metadata_keys().count() > most {
                return Err(Invalid::new(format!("may name at most {most} keys of metadata")));
            }
            if grouping.spender_types().count() > Spenders::MOST {
                let cause = format!("may name at most {} types of spender", Spenders::MOST);
                return Err(Invalid::new(cause));
            }
        }
        Ok(grouping)
    }
}

impl fmt::Display for Grouping {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&Vec::from_iter(self.dimensions.iter().map(Dimension::to_string)).join(","))
    }
}

/// A value for each dimension of a grouping, in its order. `None` stands for metadata or a spender that
/// the records lack.
pub(crate) type Group = Vec<Option<String>>;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Total {
    pub(crate) count: u64,
    /// Wider than a balance, since any number of deposits can pass through one account.
    pub(crate) balance_change: i128,
}

/// The total of each group, over the records that changed a balance.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Totals(BTreeMap<Group, Total>);

impl Totals {
    pub(crate) fn of<'a>(entries: impl IntoIterator<Item = &'a Entry>, by: &Grouping) -> Self {
        let mut totals = Self::default();
        for entry in entries {
            let change = entry.movement.as_ref().map_or(Minor::ZERO, |it| it.balance_change);
            if change != Minor::ZERO {
                let group = by.dimensions.iter().map(|it| it.value_in(entry, &by.zone)).collect();
                totals.add(group, Total { count: 1, balance_change: change.get().into() });
            }
        }
        totals
    }

    pub(crate) fn add(&mut self, group: Group, more: Total) {
        let total = self.0.entry(group).or_default();
        total.count += more.count;
        total.balance_change += more.balance_change;
    }

    pub(crate) fn groups(&self) -> impl ExactSizeIterator<Item = &Group> {
        self.0.keys()
    }

    /// In the order of the groups' values, bytewise.
    pub(crate) fn into_rows(self) -> Vec<(Group, Total)> {
        self.0.into_iter().collect()
    }
}
