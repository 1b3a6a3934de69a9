//! What a provider makes of one event.

use std::fmt;

use super::fact::{Effect, Fact, Gist};
use super::sale::Sale;
use super::statement::Statement;
use crate::ledger::{AccountId, KeySpace, Kind, Minor};

#[derive(Clone, Debug)]
pub(crate) enum Event {
    /// It moves no money, for this reason.
    Ignored(String),
    Fact(Box<Fact>),
    /// It names the account of a subscription, whose invoices may name none.
    Subscriber {
        space: KeySpace,
        subscription: String,
        account: AccountId,
    },
    /// It says several things, which are applied or parked one by one. The first stands for it.
    Several(Vec<Event>),
}

impl Event {
    /// For an event of which nothing is known.
    pub(super) fn unclear(reason: impl fmt::Display) -> Self {
        let effect = Effect::Unclear { key: None, gist: Gist::of_kind(Kind::Adjustment) };
        Self::from(Fact::new(effect)).awaiting_operator(reason)
    }

    /// `what` is the name of a field, such as a type or a status.
    pub(super) fn no_money(what: &str, value: &str) -> Self {
        Self::Ignored(format!("the {what} {} moves no money", quoted(value)))
    }

    pub(super) fn nothing_collected() -> Self {
        Self::Ignored("nothing was collected".to_owned())
    }

    pub(super) fn and(self, others: impl IntoIterator<Item = Self>) -> Self {
        let mut all = self.into_parts();
        all.extend(others);
        if all.len() == 1 { all.remove(0) } else { Self::Several(all) }
    }

    pub(crate) fn into_parts(self) -> Vec<Self> {
        if let Self::Several(parts) = self { parts } else { vec![self] }
    }

    /// Leaves its facts for an operator to post, and believes nothing else that it says.
    pub(crate) fn awaiting_operator(mut self, reason: impl fmt::Display) -> Self {
        if let Self::Several(parts) = &mut self {
            parts.retain(|part| !matches!(part, Self::Subscriber { .. }));
        }
        self.each_changed(|fact| {
            fact.awaits_operator = Some(match &fact.awaits_operator {
                Some(earlier) => format!("{earlier}; also, {reason}"),
                None => reason.to_string(),
            });
        })
    }

    /// Leaves a fact for an operator, who must say what it is worth.
    pub(super) fn awaiting_amount(self, reason: impl fmt::Display) -> Self {
        self.awaiting_operator(reason).changed(|fact| fact.needs_amount = true)
    }

    pub(super) fn formerly_under(self, key: String) -> Self {
        self.changed(|fact| fact.former_key = Some(key))
    }

    pub(super) fn each_changed(self, change: impl Fn(&mut Fact)) -> Self {
        match self {
            Self::Several(all) => {
                Self::Several(all.into_iter().map(|it| it.changed(&change)).collect())
            }
            one => one.changed(change),
        }
    }

    /// Any event but a single fact stays as it is.
    pub(super) fn changed(mut self, change: impl FnOnce(&mut Fact)) -> Self {
        if let Self::Fact(fact) = &mut self {
            change(fact);
        }
        self
    }

    /// A tax that is missing or makes no sense holds up no money.
    pub(super) fn showing_tax(self, tax: Option<Minor>) -> Self {
        self.changed(|fact| fact.tax = tax.filter(|tax| *tax >= Minor::ZERO))
    }

    pub(super) fn with_sale(self, change: impl FnOnce(&mut Sale)) -> Self {
        self.changed(|fact| {
            if let Effect::Paid(sale) = &mut fact.effect {
                change(sale);
            }
        })
    }

    pub(super) fn with_statement(self, change: impl FnOnce(&mut Statement)) -> Self {
        self.changed(|fact| {
            if let Effect::Returned(statement) = &mut fact.effect {
                change(statement);
            }
        })
    }
}

impl From<Fact> for Event {
    fn from(fact: Fact) -> Self {
        Self::Fact(Box::new(fact))
    }
}

/// The reason to park an event about money, for a value that its provider added later.
pub(super) fn unknown(what: &str, value: &str) -> String {
    format!("it has the unknown {what} {}; see at the provider whether money moved", quoted(value))
}

/// A sender's text, fit for a reason.
pub(crate) fn quoted(text: &str) -> String {
    const MAX_CHARS: usize = 80;
    format!("`{}`", text.chars().take(MAX_CHARS).collect::<String>().escape_debug())
}
