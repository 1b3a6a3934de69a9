//! What the sources of instructions share: their key space and what they may do.

use super::event::Event;
use super::fact::{Effect, Fact, Gist};
use crate::clock::Timestamp;
use crate::input::{Fields, Invalid, Text, one_of};
use crate::ledger::operations::{DebitOrDeposit, Instruction};
use crate::ledger::{KeySpace, Kind, Note};

/// What a source may ask for. The names are those of a client's permissions.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[derive(strum::Display, strum::EnumString, strum::VariantArray)]
#[strum(serialize_all = "snake_case", parse_err_ty = Invalid, parse_err_fn = one_of::<Self>)]
pub(crate) enum SourcePermission {
    Pay,
    Deposit,
    Overdraw,
}

impl Text for SourcePermission {}

#[derive(Debug)]
pub(super) struct Instructions {
    pub(super) key_space: KeySpace,
    allow: Vec<SourcePermission>,
    /// Every payment is a cost that is already incurred.
    overdraw: bool,
}

impl Instructions {
    pub(super) fn read(key_space: KeySpace, fields: &mut Fields<'_>) -> Result<Self, Invalid> {
        let mut allow = fields.optional("allow")?.unwrap_or_else(|| vec![SourcePermission::Pay]);
        let overdraw: bool = fields.or_default("overdraw")?;
        allow.extend(overdraw.then_some(SourcePermission::Overdraw));
        Ok(Self { key_space, allow, overdraw })
    }

    /// An invalid instruction keeps its key, so that dismissing it also stops a corrected copy.
    pub(super) fn event(
        &self,
        key: String,
        kind: Kind,
        sent_at: Option<Timestamp>,
        read: Result<(DebitOrDeposit, Note), Invalid>,
    ) -> Event {
        let (asked, note) = match read {
            Ok(instruction) => instruction,
            Err(why) => {
                let effect = Effect::Unclear { key: Some(key), gist: Gist::of_kind(kind) };
                return Event::from(Fact::new(effect))
                    .awaiting_operator(format!("it is invalid: {why}"));
            }
        };
        let is_debit = kind == Kind::Debit;
        let needed = [
            Some(if is_debit { SourcePermission::Pay } else { SourcePermission::Deposit }),
            asked.overdraw.then_some(SourcePermission::Overdraw),
        ];
        let lacking = needed.into_iter().flatten().find(|needed| !self.allow.contains(needed));
        let awaits_operator =
            lacking.map(|permission| format!("its source is not allowed to `{permission}`"));

        let run = DebitOrDeposit {
            overdraw: asked.overdraw || (is_debit && self.overdraw),
            ..asked.clone()
        };
        let (account, instruction) = (Some(asked.account.clone()), Instruction { asked, run });
        let fact = Fact::new(Effect::Instructed { key, instruction, note, sent_at });
        Fact { account, awaits_operator, ..fact }.into()
    }
}
