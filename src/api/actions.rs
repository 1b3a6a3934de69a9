//! The operations that a client can ask for under an idempotency key.
//!
//! A route and a batch both read an operation through its entry here, so they cannot differ in what
//! they accept, or in the permission that they need.

use super::call::ApiCall;
use super::problem::Problem;
use crate::input::Fields;
use crate::input::schema::Body;
use crate::ledger::operations::{
    Adjustment, Capture, Debit, Declared, Deposit, Expiration, Hold, Operation, Refund, Release,
    Transfer, TransferRefund,
};
use crate::ledger::{DeclineCode, Note, Permission};

pub(super) static ACTIONS: &[Action] = &[
    Action::of::<Debit>(),
    Action::of::<Deposit>(),
    Action::of::<Expiration>(),
    Action::of::<Hold>(),
    Action::of::<Capture>(),
    Action::of::<Release>(),
    Action::of::<Refund>(),
    Action::of::<TransferRefund>(),
    Action::of::<Transfer>(),
    Action::of::<Adjustment>(),
];

type Read = Result<(Box<dyn Operation>, Note), Problem>;

/// What a [`Declared`] operation says of itself, as a value.
pub(super) struct Action {
    pub(super) name: &'static str,
    pub(super) summary: &'static str,
    pub(super) path: &'static str,
    pub(super) parent: Option<&'static str>,
    batch_type: Option<&'static str>,
    pub(super) needs: Permission,
    pub(super) declines: &'static [DeclineCode],
    pub(super) needs_description: bool,
    pub(super) body: fn() -> Body,
    pub(super) read: fn(&ApiCall, &mut Fields<'_>) -> Read,
}

impl Action {
    const fn of<T: Declared>() -> Self {
        Self {
            name: T::NAME,
            summary: T::SUMMARY,
            path: T::PATH,
            parent: T::PARENT,
            batch_type: T::BATCH_TYPE,
            needs: T::NEEDS,
            declines: T::DECLINES,
            needs_description: T::NEEDS_DESCRIPTION,
            body: Body::of::<T>,
            read: |call, fields| {
                let (operation, note) = T::read_with_note(fields)?;
                call.require(operation.also_needs())?;
                Ok((Box::new(operation), note))
            },
        }
    }

    /// Those that a batch may hold, each with its `type`.
    pub(super) fn batched() -> impl Iterator<Item = (&'static str, &'static Self)> {
        ACTIONS.iter().filter_map(|action| Some((action.batch_type?, action)))
    }
}
