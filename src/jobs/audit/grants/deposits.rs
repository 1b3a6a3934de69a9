//! Compares the grants that an account lists with the deposits that made them.
//!
//! An expiration changes both in one commit, and they are read at different moments. So a first
//! look can only clear a grant. To condemn one, its deposit is read before and after the account:
//! a grant ends only once, and what has expired of it only grows, so a sound grant agrees with at
//! least one of the two readings.

use tokio::time::sleep;

use crate::jobs::audit::relatives::Relatives;
use crate::jobs::audit::report::Discrepancy;
use crate::jobs::{HALF_VISIBLE_FOR, concurrently};
use crate::ledger::{Account, AccountId, Grant, Record, RecordId};
use crate::service::Service;
use crate::store::StoreError;

/// A grant that did not agree with its deposit at first.
pub(in crate::jobs::audit) struct Suspect {
    account: AccountId,
    grant: RecordId,
}

pub(in crate::jobs::audit) async fn suspects(
    relatives: &Relatives<'_>,
    account: &Account,
) -> Result<Vec<Suspect>, StoreError> {
    let mut suspects = Vec::new();
    for grant in account.grants.iter() {
        if disagreement(account, grant, relatives.record(grant.id).await?.as_ref()).is_some() {
            suspects.push(Suspect { account: account.id.clone(), grant: grant.id });
        }
    }
    Ok(suspects)
}

pub(in crate::jobs::audit) async fn confirm(
    service: &Service,
    suspects: &[Suspect],
) -> Result<Vec<Discrepancy>, StoreError> {
    if suspects.is_empty() {
        return Ok(Vec::new());
    }
    let deposits = || concurrently::each(suspects, |suspect| service.record(suspect.grant));
    // With a pause before each reading, no commit is half visible across two of them.
    sleep(HALF_VISIBLE_FOR).await;
    let before = deposits().await?;
    sleep(HALF_VISIBLE_FOR).await;
    let accounts = concurrently::each(suspects, |it| service.account(&it.account)).await?;
    sleep(HALF_VISIBLE_FOR).await;
    let after = deposits().await?;

    let readings = suspects.iter().zip(accounts).zip(before.into_iter().zip(after));
    let confirmed = readings.filter_map(|((suspect, account), (before, after))| {
        let account = account?;
        let grant = account.grants.find(suspect.grant)?;
        disagreement(&account, grant, before.as_ref())?;
        let problem = disagreement(&account, grant, after.as_ref())?;
        Some(Discrepancy { account: Some(account.id.clone()), record: Some(grant.id), problem })
    });
    Ok(confirmed.collect())
}

fn disagreement(account: &Account, grant: &Grant, deposit: Option<&Record>) -> Option<String> {
    let made = deposit.and_then(|deposit| {
        let moved = deposit.entry.movement.as_ref().filter(|moved| moved.account == account.id)?;
        Some((Grant::made_by(deposit)?, moved.amount, deposit.progress.amount_expired))
    });
    let Some((made, amount, expired)) = made else {
        return Some("the account lists this grant, but has no such deposit".to_owned());
    };
    // An allowance keeps its grants' priority and expiry up to date.
    let is_of_an_allowance = grant.rules.period.is_some();
    let fields = [
        ("period", grant.rules.period == made.rules.period),
        ("time of granting", grant.granted_at == made.granted_at),
        ("label", grant.rules.label == made.rules.label),
        ("priority", is_of_an_allowance || grant.rules.priority == made.rules.priority),
        ("expiry", is_of_an_allowance || grant.rules.expires_at == made.rules.expires_at),
        ("reminder", grant.rules.remind_at == made.rules.remind_at),
    ];
    if let Some((field, _)) = fields.into_iter().find(|(_, agrees)| !agrees) {
        return Some(format!("the account and the deposit differ on this grant's {field}"));
    }
    // The account may learn of an expiry first, from any record that comes after it.
    if made.expired && !grant.expired {
        return Some("this grant has an expiration, but the account would spend it".to_owned());
    }
    if grant.expired && made.rules.expires_at.is_none() {
        return Some("the account takes this grant as expired, but it has no expiry".to_owned());
    }
    let major = |sum: i64| account.currency.in_major_units(sum);
    (grant.balance() + expired.get() > amount.get()).then(|| {
        format!(
            "this grant has {} left and {} expired, of {} granted",
            major(grant.balance()),
            major(expired.get()),
            major(amount.get()),
        )
    })
}
