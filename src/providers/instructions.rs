//! What the sources of instructions share: their key space and what they may do.

use super::fact::{Effect, Event, Fact};
use crate::ledger::operations::{Instruction, Order};
use crate::ledger::{Fields, Invalid, Key, KeySpace, Kind, Note, Permission};

const MEANINGFUL: [Permission; 3] = [Permission::Pay, Permission::Deposit, Permission::Overdraw];

#[derive(Debug)]
pub(super) struct Instructions {
    pub(super) key_space: KeySpace,
    allow: Vec<Permission>,
    /// Every payment is a cost that is already incurred.
    overdraw: bool,
}

impl Instructions {
    pub(super) fn read(key_space: KeySpace, fields: &mut Fields<'_>) -> Result<Self, Invalid> {
        let mut allow = fields.optional("allow")?.unwrap_or_else(|| vec![Permission::Pay]);
        if !allow.iter().all(|permission| MEANINGFUL.contains(permission)) {
            return Err(Invalid::new("may hold only: pay, deposit, overdraw").within("allow"));
        }
        let overdraw: bool = fields.or_default("overdraw")?;
        allow.extend(overdraw.then_some(Permission::Overdraw));
        Ok(Self { key_space, allow, overdraw })
    }

    /// An invalid instruction keeps its key, so that dismissing it also stops a corrected copy.
    pub(super) fn event(&self, key: Key, read: Result<(Order, Note), Invalid>) -> Event {
        let (asked, Note { description, metadata }) = match read {
            Ok(instruction) => instruction,
            Err(why) => {
                return Event::Unclear { reason: format!("it is invalid: {why}"), key: Some(key) };
            }
        };
        let is_debit = asked.kind == Kind::Debit;
        let needed = [
            Some(if is_debit { Permission::Pay } else { Permission::Deposit }),
            asked.overdraw.then_some(Permission::Overdraw),
        ];
        let lacking = needed.into_iter().flatten().find(|needed| !self.allow.contains(needed));
        let held = lacking.map(|permission| format!("its source is not allowed to `{permission}`"));

        let run =
            Order { overdraw: asked.overdraw || (is_debit && self.overdraw), ..asked.clone() };
        let operation = Instruction { asked, run };
        Fact { held, ..Fact::new(key, Effect::Instructed { operation, description, metadata }) }
            .into()
    }
}
