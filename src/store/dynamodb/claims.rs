//! Claims, in the idempotency table. No commit touches it.

use async_trait::async_trait;
use aws_sdk_dynamodb::types::ReturnValuesOnConditionCheckFailure::AllOld;

use super::DynamoStore;
use super::errors::{Conditional, blocking_item, conditional};
use super::expression::{IS_ABSENT, names_in, values};
use super::items::{ID, claim_item, read_lease, text};
use crate::clock::Timestamp;
use crate::ledger::RecordId;
use crate::store::{Claim, Claims, Lease, Owner, StoreError};

const HAS_OWNER: &str = "#owner = :owner";
const IS_ABSENT_OR_HAS_OWNER: &str = "attribute_not_exists(#id) OR #owner = :owner";

#[async_trait]
impl Claims for DynamoStore {
    async fn claim(
        &self,
        claim: &Claim,
        now: Timestamp,
        replacing: Option<&Owner>,
    ) -> Result<Option<Lease>, StoreError> {
        let condition = if replacing.is_some() { IS_ABSENT_OR_HAS_OWNER } else { IS_ABSENT };
        let owner = replacing.and_then(|owner| values([(":owner", text(&owner.0))]));
        let put = self
            .client
            .put_item()
            .table_name(&self.tables.idempotency)
            .set_item(Some(claim_item(claim, now)?))
            .condition_expression(condition)
            .set_expression_attribute_names(names_in(&[condition]))
            .set_expression_attribute_values(owner)
            .return_values_on_condition_check_failure(AllOld);
        match conditional(put.send().await)? {
            Conditional::Written => Ok(None),
            Conditional::Refused(item) => read_lease(blocking_item(item)?).map(Some),
        }
    }

    async fn release(&self, claim: &Claim) -> Result<(), StoreError> {
        let delete = self
            .client
            .delete_item()
            .table_name(&self.tables.idempotency)
            .key(ID, text(claim.id))
            .condition_expression(HAS_OWNER)
            .set_expression_attribute_names(names_in(&[HAS_OWNER]))
            .set_expression_attribute_values(values([(":owner", text(&claim.owner.0))]));
        conditional(delete.send().await).map(drop)
    }

    async fn lease(&self, id: RecordId) -> Result<Option<Lease>, StoreError> {
        self.get(&self.tables.idempotency, id).await?.map(read_lease).transpose()
    }
}
