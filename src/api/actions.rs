//! The operations that a client can ask for under an idempotency key.
//!
//! A route and a batch both read an operation through its entry here, so they cannot differ in what
//! they accept, or in the permission that they need.

use super::access::Needs;
use super::call::ApiCall;
use super::problem::Problem;
use crate::input::Fields;
use crate::input::schema::Body;
use crate::ledger::operations::{
    Adjustment, Capture, Debit, Declared, Deposit, Expiration, Extension, Hold, Operation, Refund,
    Release, Transfer, TransferRefund, Withdrawal, WithdrawalRefund,
};
use crate::ledger::{DeclineCode, Note};

pub(super) static ACTIONS: &[Action] = &[
    Action::of::<Debit>(),
    Action::of::<Deposit>(),
    Action::of::<Expiration>(),
    Action::of::<Hold>(),
    Action::of::<Extension>(),
    Action::of::<Capture>(),
    Action::of::<Release>(),
    Action::of::<Refund>(),
    Action::of::<TransferRefund>(),
    Action::of::<Transfer>(),
    Action::of::<Withdrawal>(),
    Action::of::<WithdrawalRefund>(),
    Action::of::<Adjustment>(),
];

type Read = Result<(Box<dyn Operation>, Note), Problem>;

/// What a [`Declared`] operation says of itself, as a value.
pub(super) struct Action {
    pub(super) name: &'static str,
    pub(super) summary: &'static str,
    pub(super) path: &'static str,
    pub(super) parent: Option<&'static str>,
    pub(super) batch_types: &'static [&'static str],
    pub(super) needs: Needs,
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
            batch_types: T::BATCH_TYPES,
            needs: Needs { usually: T::NEEDS, or: T::OR_NEEDS },
            declines: T::DECLINES,
            needs_description: T::NEEDS_DESCRIPTION,
            body: Body::of::<T>,
            read: |call, fields| {
                let (operation, note) = T::read_with_note(fields)?;
                call.require(operation.also_needs())?;
                Ok((Box::new(operation.asked_by(|permission| call.may(permission))), note))
            },
        }
    }

    /// Those that a batch may hold, each with its `type`.
    pub(super) fn batched() -> impl Iterator<Item = (&'static str, &'static Self)> {
        ACTIONS.iter().flat_map(|action| action.batch_types.iter().map(move |name| (*name, action)))
    }
}
