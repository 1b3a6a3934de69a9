//! The rules by which an account accepts a line.

use super::earlier::Earlier;
use super::funds::Funds;
use super::limits;
use crate::ledger::operations::SetAllowance;
use crate::ledger::{
    Account, AccountId, AccountRefusal, AllowanceChange, Amended, Amendment, Crossing, Entry,
    EventType, Funding, FundsAtDecline, Kind, Line, Minor, Movement, OldAndNew, Record, Rule,
};

/// Changes the account by the line, and completes the line with whatever depends on the account.
/// Returns the earlier records that change with it.
///
/// `None` is an account that does not exist. After a refusal, neither is fit to be stored.
pub(super) fn apply(
    id: &AccountId,
    account: &mut Option<Account>,
    line: &mut Line,
    earlier: &Earlier<'_>,
) -> Result<Vec<Record>, AccountRefusal> {
    let Line { entry, rule, funding, crossing, shortfall, counters, .. } = line;
    if let Some(Rule::Open { frozen, overdraft_limit }) = *rule
        && let Some(moved) = &entry.movement
    {
        if account.is_some() {
            return Err(AccountRefusal::Exists(id.clone()));
        }
        let empty = Account::empty(id.clone(), moved.currency.clone(), entry.created_at);
        *account = Some(Account {
            created_by: Some(entry.created_by.clone()),
            frozen,
            overdraft_limit,
            ..empty
        });
    }
    let account = account.as_mut().ok_or_else(|| AccountRefusal::Missing(id.clone()))?;
    account.upgrade(entry.created_at);
    let mut updates = Vec::new();
    match (rule, entry.movement.clone()) {
        (Some(Rule::Amend(_, amendment)), _) => amend(account, entry, amendment),
        (Some(Rule::SetAllowance(change)), _) => set_allowance(account, entry, change)?,
        (Some(Rule::SetLimits(change)), _) => {
            let (limits, counter) = limits::set(account, change, earlier)?;
            entry.details.amended =
                Some(Box::new(Amended { limits, ..difference(account, account) }));
            counters.extend(counter);
        }
        (Some(rule), Some(asked)) => {
            let before = account.balance;
            admit(account, entry, &asked, rule, funding, earlier)?;
            updates = post(account, entry, asked, funding, earlier)?;
            *counters = limits::count(account, entry, earlier)?;
            *crossing = crossing_since(before, account);
            account.details.top_ups.note(entry);
            *shortfall = account.ask_for_top_up(entry);
        }
        _ => {}
    }
    line.inherit_note();
    Ok(updates)
}

/// Completes a decline with its cause. Returns the account if that must remember having told the
/// application, which is the only change that a decline makes.
pub(super) fn decline(
    account: &Account,
    Line { entry, announced_as, shortfall, counters, .. }: &mut Line,
    why: AccountRefusal,
    earlier: &Earlier<'_>,
) -> Result<Option<Account>, AccountRefusal> {
    match why {
        AccountRefusal::InsufficientFunds { is_beside_credit, funds } => {
            (entry.details.is_beside_credit, entry.details.funds) = (is_beside_credit, Some(funds));
            let mut account = account.clone();
            *shortfall = account.ask_for_top_up(entry);
            Ok(shortfall.map(|_| account))
        }
        AccountRefusal::OverLimit(limit) => {
            let first = limits::first_decline(account, &limit, entry.created_at, earlier)?;
            entry.details.limit = Some(limit);
            Ok(first.map(|(account, counter)| {
                *announced_as = Some(EventType::LimitReached);
                counters.extend(counter);
                account
            }))
        }
        _ => Ok(None),
    }
}

fn admit(
    account: &Account,
    entry: &Entry,
    asked: &Movement,
    rule: &Rule,
    funding: &Funding,
    earlier: &Earlier<'_>,
) -> Result<(), AccountRefusal> {
    if account.currency != asked.currency {
        let (id, its) = (account.id.clone(), account.currency.clone());
        return Err(AccountRefusal::OtherCurrency(id, its));
    }
    if matches!(rule, Rule::Spend | Rule::Withdraw | Rule::Overdraw) && account.frozen {
        return Err(AccountRefusal::Frozen);
    }
    if matches!(rule, Rule::Spend) {
        limits::admit(account, entry, asked.amount, earlier)?;
    }
    let takes_only_cash = *funding == Funding::Cash;
    let available = match rule {
        Rule::Withdraw => account.withdrawable(),
        Rule::Spend if takes_only_cash => account.transferable(),
        Rule::Spend => account.spendable_at(entry.created_at),
        _ => return Ok(()),
    };
    if available < asked.held_change.get() - asked.balance_change.get() {
        let (credit, now) = (account.credit_at(entry.created_at), entry.created_at);
        let unusable_credit =
            account.expired_credit_at(now) + if takes_only_cash { credit } else { 0 };
        let Account { balance, held, .. } = *account;
        return Err(AccountRefusal::InsufficientFunds {
            is_beside_credit: takes_only_cash && credit > 0,
            funds: Box::new(FundsAtDecline { available, balance, held, unusable_credit }),
        });
    }
    Ok(())
}

fn post(
    account: &mut Account,
    entry: &mut Entry,
    asked: Movement,
    funding: &Funding,
    earlier: &Earlier<'_>,
) -> Result<Vec<Record>, AccountRefusal> {
    let (mut funds, unheld_cash) = (Funds::new(account, entry, earlier), account.unheld_cash());
    let moved = funds.fund(asked, funding, entry)?;
    add_to_sums(account, &moved, entry.details.cash_only).ok_or(AccountRefusal::BalanceLimit)?;
    entry.movement = Some(moved);
    let updates = funds.finish(account, entry)?;
    // Grants can hide a cash debt in the balance, and must still be able to expire.
    if account.unheld_cash() < unheld_cash.min(-Minor::MAX.get()) {
        return Err(AccountRefusal::BalanceLimit);
    }
    account.posted = account.posted.saturating_add(1);
    account.last_posted = Some(entry.position());
    if entry.kind == Kind::Adjustment {
        account.details.last_adjustment = account.details.last_adjustment.max(account.last_posted);
    }
    Ok(updates)
}

/// `None` if a sum would pass its limit. What is unheld is bounded like a balance, so that any open
/// hold can still be captured.
fn add_to_sums(account: &mut Account, moved: &Movement, is_escrow: bool) -> Option<()> {
    let balance = account.balance.checked_add(moved.balance_change)?;
    let held = account.held.checked_add(moved.held_change)?;
    balance.checked_sub(held)?;
    if is_escrow {
        account.details.escrow = account.details.escrow.checked_add(moved.held_change)?;
    }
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
    let mut new = account.amended(amendment);
    if new.zone() != account.zone() {
        new.details.limits.latest_day = account.today_moved_to(&new.zone(), entry.created_at);
    }
    entry.details.amended = Some(Box::new(difference(account, &new)));
    *account = new;
}

fn set_allowance(
    account: &mut Account,
    entry: &mut Entry,
    SetAllowance { name, asked, .. }: &SetAllowance,
) -> Result<(), AccountRefusal> {
    let terms = account.set_allowance(name, asked.as_ref(), entry)?;
    let allowance = terms.map(|terms| AllowanceChange { name: name.clone(), terms });
    entry.details.amended = Some(Box::new(Amended { allowance, ..difference(account, account) }));
    Ok(())
}

fn difference(old: &Account, new: &Account) -> Amended {
    Amended {
        account: old.id.clone(),
        frozen: OldAndNew::if_different(old.frozen, new.frozen),
        overdraft_limit: OldAndNew::if_different(old.overdraft_limit, new.overdraft_limit),
        low_balance: OldAndNew::if_different(old.low_balance, new.low_balance),
        time_zone: OldAndNew::if_different(old.zone(), new.zone()),
        allowance: None,
        limits: None,
        metadata_keys: old.metadata.keys_that_differ(&new.metadata),
    }
}
