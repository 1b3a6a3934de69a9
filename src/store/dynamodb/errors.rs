//! Sorts the SDK's errors by what they prove.

use std::error::Error;

use aws_sdk_dynamodb::config::http::HttpResponse;
use aws_sdk_dynamodb::error::{BuildError, ProvideErrorMetadata, SdkError};
use aws_sdk_dynamodb::operation::delete_item::DeleteItemError;
use aws_sdk_dynamodb::operation::put_item::PutItemError;
use aws_sdk_dynamodb::operation::update_item::UpdateItemError;

use super::items::Item;
use super::{FENCED, FILE_FAULT};
use crate::store::error::causes;
use crate::store::{LedgerState, StoreError};

impl<E> From<SdkError<E, HttpResponse>> for StoreError
where
    E: ProvideErrorMetadata + Error + 'static,
{
    fn from(error: SdkError<E, HttpResponse>) -> Self {
        let SdkError::ServiceError(reply) = &error else {
            let sent = !matches!(error, SdkError::ConstructionFailure(_));
            return if sent { Self::Unknown(causes(&error)) } else { Self::Fatal(causes(&error)) };
        };
        let (status, code) = (reply.raw().status(), reply.err().code());
        // A complaint about a signature quotes the request, session token included.
        let message = reply.err().message().and_then(|text| text.lines().next()).unwrap_or("");
        let said = format!("DynamoDB answered {status} {}: {message}", code.unwrap_or(""));
        match code {
            Some(FILE_FAULT) if status.is_client_error() => Self::Fatal(message.to_owned()),
            Some(FILE_FAULT) => Self::Unknown(message.to_owned()),
            Some(FENCED) => LedgerState::Retired.refusal(),
            _ if !status.is_client_error() => Self::Unknown(said),
            Some(
                "TransactionConflictException"
                | "ThrottlingException"
                | "ProvisionedThroughputExceededException"
                | "RequestLimitExceeded",
            ) => Self::Busy,
            Some("TransactionInProgressException") | None => Self::Unknown(said),
            Some("ResourceNotFoundException") => Self::Fatal(format!(
                "{said}; check the region and the table prefix, or run `payonce init`"
            )),
            Some(_) => Self::Fatal(said),
        }
    }
}

impl From<BuildError> for StoreError {
    fn from(error: BuildError) -> Self {
        Self::Fatal(format!("cannot build a DynamoDB request: {error}"))
    }
}

/// The result of a single write under a condition.
pub(super) enum Conditional {
    Written,
    /// The condition failed on this item, or on there being none.
    Refused(Option<Item>),
}

impl Conditional {
    pub(super) fn is_written(&self) -> bool {
        matches!(self, Self::Written)
    }
}

pub(super) trait ConditionFailure {
    fn item_in_the_way(&self) -> Option<Option<Item>>;
}

macro_rules! condition_failure {
    ($($error:ty),+) => {$(
        impl ConditionFailure for $error {
            fn item_in_the_way(&self) -> Option<Option<Item>> {
                match self {
                    Self::ConditionalCheckFailedException(failure) => Some(failure.item.clone()),
                    _ => None,
                }
            }
        }
    )+};
}

condition_failure!(PutItemError, UpdateItemError, DeleteItemError);

pub(super) fn conditional<T, E>(
    result: Result<T, SdkError<E, HttpResponse>>,
) -> Result<Conditional, StoreError>
where
    E: ConditionFailure + ProvideErrorMetadata + Error + 'static,
{
    let Err(error) = result else { return Ok(Conditional::Written) };
    let item = error.as_service_error().and_then(E::item_in_the_way);
    item.map(Conditional::Refused).ok_or_else(|| error.into())
}

/// For a condition that only an existing item can fail.
pub(super) fn blocking_item(item: Option<Item>) -> Result<Item, StoreError> {
    item.ok_or_else(|| {
        StoreError::Fatal("DynamoDB refused a write without returning the item in its way".into())
    })
}
