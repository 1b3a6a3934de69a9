//! What an operation declares beside its fields, so that clients can ask for it.
//!
//! Its route, its place in a batch, its OpenAPI description and the console all follow from this.

use super::Operation;
use crate::input::{Fields, FromFields, Invalid};
use crate::ledger::{DeclineCode, Note, Permission};

/// How an account can decline a payment or a hold.
pub(super) const LIMITED_SPENDING: &[DeclineCode] = &[
    DeclineCode::InsufficientFunds,
    DeclineCode::LimitExceeded,
    DeclineCode::AccountFrozen,
    DeclineCode::BalanceLimit,
];

pub(crate) trait Declared: Operation + FromFields {
    /// The `operationId`, which generated clients turn into a function's name.
    const NAME: &str;
    const SUMMARY: &str;
    const PATH: &str;
    /// The field that holds the `{id}` in the path. Only a batch has it in the body.
    const PARENT: Option<&str> = None;
    /// Its `type`, if a batch may hold it. Two may share one, and then `PARENT` tells them apart.
    const BATCH_TYPES: &[&str] = &[];
    const NEEDS: Permission;
    /// What it needs in place of that for some kinds of parent. See [`Self::asked_by`].
    const OR_NEEDS: Option<Permission> = None;
    const DECLINES: &[DeclineCode];
    const NEEDS_DESCRIPTION: bool = false;

    /// The further permissions that its fields call for.
    fn also_needs(&self) -> impl IntoIterator<Item = Permission> {
        None
    }

    /// Notes what its client may do, for a permission that depends on the parent.
    fn asked_by(self, _may: impl Fn(Permission) -> bool) -> Self {
        self
    }

    /// The rules that span several fields.
    fn check(&self) -> Result<(), Invalid> {
        Ok(())
    }

    fn read_with_note(fields: &mut Fields<'_>) -> Result<(Self, Note), Invalid> {
        let (operation, note) = (Self::read(fields)?, Note::read(fields)?);
        operation.check()?;
        let is_blank = |text: &String| text.trim().is_empty();
        if Self::NEEDS_DESCRIPTION && note.description.as_ref().is_none_or(is_blank) {
            return Err(Invalid::new("is required: say why").within("description"));
        }
        Ok((operation, note))
    }
}
