//! A [`NetChange`] as an update expression, and what its plan relied on as the condition.
//!
//! Sums are written as additions and checked as ranges, so that payments which run side by side do
//! not spoil each other's plans.

use aws_sdk_dynamodb::types::ReturnValuesOnConditionCheckFailure::AllOld;
use aws_sdk_dynamodb::types::{AttributeValue, Update};

use super::expression::names_in;
use super::items::{ID, Item, attribute, grant_attributes, number, text};
use crate::ledger::plan::{Conditions, GrantsChange, NetChange, Range, Touch};
use crate::ledger::{Amendment, Format};
use crate::store::StoreError;

pub(super) fn account_update(table: &str, change: &NetChange) -> Result<Update, StoreError> {
    let mut update = Clauses::default();
    for (sum, by) in change.by.named() {
        update.add(sum, by);
    }
    update.add("posted", change.posted);
    if let Some(position) = change.last_posted {
        update.set("last_posted", text(position));
    }
    if let Some(amendment) = &change.amendment {
        update.amend(amendment)?;
    }
    update.demand(&change.conditions);
    update.change_grants(&change.grants)?;
    if change.changes_low_balance() {
        update.set_or_remove("low_balance", change.low_balance_after().map(number));
    }
    if change.changes_low_balance() || matches!(change.grants, GrantsChange::Replace { .. }) {
        update.set("format", number(change.format_after().number()));
    }

    let (expression, condition) = (update.expression(), update.conditions.join(" AND "));
    let update = Update::builder()
        .table_name(table)
        .key(ID, text(&change.account))
        .set_expression_attribute_names(names_in(&[&expression, &condition]))
        .update_expression(expression)
        .condition_expression(condition)
        .set_expression_attribute_values(Some(update.values))
        .return_values_on_condition_check_failure(AllOld);
    Ok(update.build()?)
}

#[derive(Default)]
struct Clauses {
    assignments: Vec<String>,
    additions: Vec<String>,
    removals: Vec<String>,
    conditions: Vec<String>,
    values: Item,
}

impl Clauses {
    fn amend(&mut self, amendment: &Amendment) -> Result<(), StoreError> {
        self.add("revision", 1);
        if let Some(frozen) = amendment.frozen {
            self.set("frozen", AttributeValue::Bool(frozen));
        }
        if let Some(limit) = amendment.overdraft_limit.map(|limit| limit.0) {
            self.set("overdraft_limit", number(limit));
        }
        if let Some(metadata) = amendment.metadata.as_ref().map(|new| &new.0) {
            self.set("metadata", attribute(metadata)?);
        }
        Ok(())
    }

    fn change_grants(&mut self, change: &GrantsChange) -> Result<(), StoreError> {
        match change {
            GrantsChange::InPlace { seen, .. } | GrantsChange::Replace { seen, .. }
                if seen.is_empty() =>
            {
                self.conditions.push("attribute_not_exists(#grants)".to_owned());
            }
            GrantsChange::InPlace { seen, .. } => {
                self.compare("grants_shape", "=", "was", text(seen.shape()));
            }
            GrantsChange::Replace { seen, .. } => {
                self.compare("grants", "=", "was", attribute(seen)?);
            }
        }
        match change {
            GrantsChange::InPlace { seen, touch, has_ceilings } => {
                touch.iter().for_each(|it| self.touch(it));
                for (index, grant) in seen.iter().enumerate().filter(|_| *has_ceilings) {
                    let most = self.bind(&format!("grant_{index}"), "most", number(grant.unheld));
                    self.conditions.push(format!("#grants[{index}].#unheld <= {most}"));
                }
            }
            GrantsChange::Replace { with, .. } => {
                for (name, value) in grant_attributes(with)? {
                    self.set_or_remove(name, value);
                }
            }
        }
        Ok(())
    }

    /// `ADD` does not reach into a list, so these additions are assignments.
    fn touch(&mut self, Touch { index, unheld, held, least_unheld }: &Touch) {
        for (sum, by) in [("unheld", unheld), ("held", held)] {
            let by = self.bind(&format!("grant_{sum}"), "by", number(by));
            let path = format!("#grants[{index}].#{sum}");
            self.assignments.push(format!("{path} = {path} + {by}"));
        }
        let least = self.bind("grant_unheld", "least", number(least_unheld));
        self.conditions.push(format!("#grants[{index}].#unheld >= {least}"));
    }

    fn demand(&mut self, conditions: &Conditions) {
        let Conditions { currency, sums, low_balance, posted, frozen, revision } = conditions;
        // These two also fail on a missing account, which an update would otherwise create.
        self.compare("format", "<=", "most", number(Format::NEWEST.number()));
        self.compare("currency", "=", "was", text(currency.with_scale()));
        for (sum, Range { least, most }) in sums.named() {
            if let Some(least) = least {
                self.compare(sum, ">=", "least", number(least));
            }
            if let Some(most) = most {
                self.compare(sum, "<=", "most", number(most));
            }
        }
        match low_balance {
            Some(threshold) => self.compare("low_balance", "=", "was", number(threshold)),
            None => self.conditions.push("attribute_not_exists(#low_balance)".to_owned()),
        }
        if let Some(posted) = posted {
            self.compare("posted", "=", "was", number(posted));
        }
        if let Some(frozen) = frozen {
            self.compare("frozen", "=", "was", AttributeValue::Bool(*frozen));
        }
        if let Some(revision) = revision {
            let was = self.bind("revision", "was", number(revision));
            // An account that was opened in format 1 has none until its first amendment.
            self.conditions.push(match revision {
                0 => format!("(attribute_not_exists(#revision) OR #revision = {was})"),
                _ => format!("#revision = {was}"),
            });
        }
    }

    fn set(&mut self, name: &str, value: AttributeValue) {
        let value = self.bind(name, "new", value);
        self.assignments.push(format!("#{name} = {value}"));
    }

    fn set_or_remove(&mut self, name: &str, value: Option<AttributeValue>) {
        match value {
            Some(value) => self.set(name, value),
            None => self.removals.push(format!("#{name}")),
        }
    }

    fn add(&mut self, name: &str, by: impl ToString) {
        let by = self.bind(name, "by", number(by));
        self.additions.push(format!("#{name} {by}"));
    }

    fn compare(&mut self, name: &str, operator: &str, role: &str, value: AttributeValue) {
        let value = self.bind(name, role, value);
        self.conditions.push(format!("#{name} {operator} {value}"));
    }

    /// Returns the value's placeholder, such as `:available_least`.
    fn bind(&mut self, name: &str, role: &str, value: AttributeValue) -> String {
        let placeholder = format!(":{name}_{role}");
        self.values.insert(placeholder.clone(), value);
        placeholder
    }

    fn expression(&self) -> String {
        let sections =
            [("SET", &self.assignments), ("ADD", &self.additions), ("REMOVE", &self.removals)];
        let used = sections.into_iter().filter(|(_, clauses)| !clauses.is_empty());
        let written = used.map(|(verb, clauses)| format!("{verb} {}", clauses.join(", ")));
        written.collect::<Vec<_>>().join(" ")
    }
}
