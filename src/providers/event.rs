//! What a provider makes of one event.

use std::fmt;

use super::fact::{Effect, Fact, Gist, Sale};
use super::statement::Statement;
use crate::ledger::Kind;

#[derive(Clone, Debug)]
pub(crate) enum Event {
    /// It moves no money, for this reason.
    Ignored(String),
    Fact(Box<Fact>),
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

    /// Leaves a fact for an operator to post.
    pub(crate) fn awaiting_operator(self, reason: impl fmt::Display) -> Self {
        self.changed(|fact| {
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

    /// An event that is ignored stays so.
    pub(super) fn changed(mut self, change: impl FnOnce(&mut Fact)) -> Self {
        if let Self::Fact(fact) = &mut self {
            change(fact);
        }
        self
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
