//! What each action gives the steps that all forms share.

use async_trait::async_trait;

use super::field::Field;
use super::key::FormKey;
use crate::console::parts::{Link, Notice, Table};
use crate::console::trouble::Trouble;
use crate::console::values::Values;
use crate::console::visit::Visit;
use crate::input::Invalid;
use crate::store::StoreError;

#[derive(Clone)]
pub(super) struct Form {
    pub(super) title: &'static str,
    /// What it acts on, and where cancelling leads.
    pub(super) subject: Link,
    pub(super) summary: String,
    /// All but the reason.
    pub(super) fields: Vec<Field>,
}

/// The effect, as a person sees it before they confirm.
pub(super) struct Review {
    pub(super) summary: String,
    pub(super) changes: Table,
    pub(super) notices: Vec<Notice>,
    /// The words on the button.
    pub(super) confirm: String,
    /// Goes back with the confirmation, as [`EXPECTED`].
    pub(super) expected: String,
}

pub(super) const EXPECTED: &str = "expected";

/// Why a step ends early.
pub(super) enum StepError {
    /// Nothing was done, and the form comes back as it was typed.
    Refused(Invalid),
    Trouble(Trouble),
}

impl StepError {
    /// Another request is at work on the same thing, and its outcome is not known yet.
    pub(super) fn in_progress() -> Self {
        StoreError::Busy.into()
    }
}

impl From<Invalid> for StepError {
    fn from(invalid: Invalid) -> Self {
        Self::Refused(invalid)
    }
}

impl From<StoreError> for StepError {
    fn from(error: StoreError) -> Self {
        Self::Trouble(error.into())
    }
}

impl From<Trouble> for StepError {
    fn from(trouble: Trouble) -> Self {
        Self::Trouble(trouble)
    }
}

/// One action on one thing.
#[async_trait]
pub(super) trait Task: Send + Sync {
    fn form(&self) -> Form;

    /// The address of the result, if the form with this key has been confirmed.
    async fn result(&self, visit: &Visit, key: FormKey) -> Result<Option<String>, StoreError>;

    /// What to know before filling in the form, and again before confirming it.
    async fn warning(&self, _: &Visit) -> Result<Option<Notice>, StoreError> {
        Ok(None)
    }

    /// Writes nothing.
    async fn review(
        &self,
        visit: &Visit,
        key: FormKey,
        typed: &Values,
    ) -> Result<Review, StepError>;

    /// Does it at most once for a key, and gives the address of the result.
    async fn confirm(
        &self,
        visit: &Visit,
        key: FormKey,
        typed: &Values,
    ) -> Result<String, StepError>;
}
