//! The rules by which an account accepts a line.

use super::grants::GrantsDraft;
use crate::ledger::{
    Account, AccountId, AccountRefusal, Amended, Amendment, Crossing, Entry, ExpiredPart, Funding,
    Line, Minor, Movement, OldAndNew, Rule,
};

/// Changes the account by the line, and completes the line with whatever depends on the account.
/// `None` is an account that does not exist. After a refusal, neither is fit to be stored.
pub(super) fn apply(
    id: &AccountId,
    account: &mut Option<Account>,
    line: &mut Line,
) -> Result<(), AccountRefusal> {
    let Line { entry, rule, funding, crossing, .. } = line;
    if let (Some(Rule::Open), Some(moved)) = (&rule, &entry.movement) {
        if account.is_some() {
            return Err(AccountRefusal::Exists(id.clone()));
        }
        let empty = Account::empty(id.clone(), moved.currency.clone(), entry.created_at);
        *account = Some(Account { created_by: Some(entry.created_by.clone()), ..empty });
    }
    let account = account.as_mut().ok_or_else(|| AccountRefusal::Missing(id.clone()))?;
    match (rule, entry.movement.clone()) {
        (Some(Rule::Amend(_, amendment)), _) => amend(account, entry, amendment),
        (Some(rule), Some(moved)) => {
            let before = account.balance;
            post(account, entry, moved, rule, funding)?;
            *crossing = crossing_since(before, account);
        }
        _ => {}
    }
    line.inherit_note();
    Ok(())
}

fn post(
    account: &mut Account,
    entry: &mut Entry,
    asked: Movement,
    rule: &Rule,
    funding: &Funding,
) -> Result<(), AccountRefusal> {
    if account.currency != asked.currency {
        return Err(AccountRefusal::OtherCurrency(asked.account, account.currency.clone()));
    }
    if matches!(rule, Rule::Spend | Rule::Overdraw) && account.frozen {
        return Err(AccountRefusal::Frozen);
    }
    let mut grants = GrantsDraft::new(&account.grants, entry.created_at);
    let moved = what_moves(asked, funding, entry, &mut grants)?;
    let needed = moved.held_change.get() - moved.balance_change.get();
    let has_funds = if *funding == Funding::Transfer && grants.can_pay() {
        account.unheld() - grants.unheld() >= needed
    } else {
        *rule != Rule::Spend || account.available_at(entry.created_at) >= needed
    };
    if !has_funds {
        return Err(AccountRefusal::InsufficientFunds);
    }
    add_to_sums(account, &moved).ok_or(AccountRefusal::BalanceLimit)?;
    grants.fund(&moved, funding)?;
    (account.grants, entry.details.grant_changes) = grants.finish(account.balance)?;
    entry.movement = Some(moved);
    account.posted = account.posted.saturating_add(1);
    account.last_posted = Some(entry.position());
    Ok(())
}

/// What was asked, unless the amount depends on what is left of a grant.
fn what_moves(
    asked: Movement,
    funding: &Funding,
    entry: &mut Entry,
    grants: &mut GrantsDraft,
) -> Result<Movement, AccountRefusal> {
    let to_take = match *funding {
        Funding::Expires { grant, is_early } => {
            // The deposit does not show that a server whose clock is ahead has found it expired.
            if is_early && grants.lists_as_expired(grant) {
                return Err(AccountRefusal::NothingToExpire);
            }
            let unheld = grants.end(grant);
            if unheld == Minor::ZERO && !is_early {
                return Err(AccountRefusal::NothingToExpire);
            }
            unheld
        }
        Funding::OwnGrantFirst { grant, expired } => {
            let mismatch = || AccountRefusal::GrantMismatch(grant);
            let beyond = asked.amount.checked_sub(grants.part_in(grant, asked.amount));
            let amount = beyond.ok_or_else(mismatch)?.min(expired);
            entry.details.expired_part =
                (amount > Minor::ZERO).then_some(ExpiredPart { grant, amount });
            asked.amount.checked_sub(amount).ok_or_else(mismatch)?
        }
        _ => return Ok(asked),
    };
    Ok(Movement::debit(&asked.account, to_take, &asked.currency))
}

/// `None` if a sum would pass its limit. What is unheld is bounded like a balance, so that any open
/// hold can still be captured.
fn add_to_sums(account: &mut Account, moved: &Movement) -> Option<()> {
    let balance = account.balance.checked_add(moved.balance_change)?;
    let held = account.held.checked_add(moved.held_change)?;
    balance.checked_sub(held)?;
    (account.balance, account.held) = (balance, held);
    Some(())
}

fn crossing_since(before: Minor, account: &Account) -> Option<Crossing> {
    let low_balance = account.low_balance?;
    let has_crossed = (before <= low_balance) != (account.balance <= low_balance);
    has_crossed.then(|| Crossing {
        balance: account.balance.get(),
        low_balance,
        sequence: account.posted,
    })
}

fn amend(account: &mut Account, entry: &mut Entry, amendment: &Amendment) {
    let (old, new) = (&*account, account.amended(amendment));
    entry.details.amended = Some(Box::new(Amended {
        account: old.id.clone(),
        frozen: OldAndNew::if_different(old.frozen, new.frozen),
        overdraft_limit: OldAndNew::if_different(old.overdraft_limit, new.overdraft_limit),
        low_balance: OldAndNew::if_different(old.low_balance, new.low_balance),
        metadata_keys: old.metadata.keys_that_differ(&new.metadata),
    }));
    *account = new;
}
