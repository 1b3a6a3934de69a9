//! The forms that act on an account.

use super::field::{Control, Field, required};
use super::keyed::Keyed;
use super::task::Form;
use crate::console::amount::shown;
use crate::console::calendar::Day;
use crate::console::parts::Link;
use crate::console::paths;
use crate::input::Invalid;
use crate::ledger::operations::{Adjustment, Deposit, Withdrawal};
use crate::ledger::{
    Account, Amendment, Instant, Minor, NewGrant, Priority, SignedAmount, Threshold,
};

const DIRECTIONS: &[(&str, &str)] = &[("add", "Add money"), ("take", "Take money away")];

pub(super) fn form(
    account: &Account,
    title: &'static str,
    about: &str,
    fields: Vec<Field>,
) -> Form {
    let balance = shown(account.balance.get(), &account.currency);
    let summary = format!("The balance is {balance}. {about}");
    Form { title, subject: Link::new(&account.id, paths::account(&account.id)), summary, fields }
}

pub(super) fn adjust(account: Account) -> Keyed {
    let about = "An adjustment corrects a mistake, and what it adds is cash. To give back a payment, or to undo an adjustment that took money, go to that record.";
    let fields = vec![
        Field::new("direction", "Direction", Control::Choice(DIRECTIONS)),
        Field::amount("amount", "Amount", &account.currency),
    ];
    let (form, id) = (form(&account, "Adjust the balance", about, fields), account.id.clone());
    let task = Keyed::new(form, move |typed| {
        let takes = match typed.text("direction") {
            "add" => false,
            "take" => true,
            _ => return Err(Invalid::new("must be chosen").within("direction")),
        };
        let size = typed.amount("amount", &account.currency)?.minor();
        let amount = SignedAmount::new(if takes { -size } else { size })?;
        Ok(Adjustment { account: account.id.clone(), amount, currency: account.currency.clone() })
    });
    task.warning_of_parked_on(&id)
}

pub(super) fn withdraw(account: Account) -> Keyed {
    let about = "A withdrawal records cash that you pay out. It sends nothing to a bank.";
    let most = format!("Up to {}.", shown(account.withdrawable(), &account.currency));
    let fields = vec![Field::amount("amount", "Amount", &account.currency).hinting(most)];
    Keyed::new(form(&account, "Withdraw cash", about, fields), move |typed| {
        let amount = typed.amount("amount", &account.currency)?;
        Ok(Withdrawal { account: account.id.clone(), amount, currency: account.currency.clone() })
    })
}

pub(super) fn give_grant(account: Account) -> Keyed {
    let about = "A grant is credit that is spent first, and cannot leave the account.";
    let fields = vec![
        Field::amount("amount", "Amount", &account.currency),
        Field::new("grant.label", "Label", Control::Text).hinting("Such as “goodwill”.").optional(),
        Field::new("grant.expires_at", "Last day", Control::Date)
            .hinting("What is left at the end of this day, in UTC, expires.")
            .optional(),
        Field::priority("grant.priority", Priority::default()),
    ];
    let (form, id) = (form(&account, "Give a grant", about, fields), account.id.clone());
    let task = Keyed::new(form, move |typed| {
        let amount = typed.amount("amount", &account.currency)?;
        let grant = NewGrant {
            label: typed.optional("grant.label")?,
            expires_at: typed.optional::<Day>("grant.expires_at")?.map(|day| Instant(day.end())),
            priority: typed.optional("grant.priority")?.unwrap_or_default(),
            ..NewGrant::default()
        };
        let (account, currency) = (account.id.clone(), account.currency.clone());
        Ok(Deposit { account, amount, currency, grant: Some(grant.try_into()?), price: None })
    });
    task.warning_of_parked_on(&id)
}

pub(super) fn set_frozen(account: Account, frozen: bool) -> Keyed {
    let (title, about) = match frozen {
        true => (
            "Freeze the account",
            "The account will make no new payments, holds, transfers or withdrawals. It can still \
             receive money, and its open holds can still be captured, other than escrow.",
        ),
        false => ("Unfreeze the account", "The account will be able to pay again."),
    };
    let form = form(&account, title, about, Vec::new());
    Keyed::amending(form, account.id, move |_| {
        Ok(Amendment { frozen: Some(frozen), ..Default::default() })
    })
}

pub(super) fn set_overdraft(account: Account) -> Keyed {
    let field = Field::amount("overdraft", "Overdraft", &account.currency)
        .hinting("Enter 0 for none.")
        .starting_as(account.currency.in_major_units(account.overdraft_limit.get()));
    let about = "The overdraft is how far below zero payments may take it.";
    let form = form(&account, "Set the overdraft", about, vec![field]);
    Keyed::amending(form, account.id, move |typed| {
        let limit = required(typed.amount_or_zero("overdraft", &account.currency)?, "overdraft")?;
        Ok(Amendment { overdraft_limit: Some(limit), ..Amendment::default() })
    })
}

pub(super) fn set_threshold(account: Account) -> Keyed {
    let current = account.low_balance.map(|sum| account.currency.in_major_units(sum.get()));
    let field = Field::amount("threshold", "Threshold", &account.currency)
        .hinting("Leave it empty for none.")
        .signed_if(account.overdraft_limit > Minor::ZERO)
        .starting_as(current.unwrap_or_default())
        .optional();
    let about = "Your application is told when the balance falls to this, and when it recovers.";
    let form = form(&account, "Set the threshold", about, vec![field]);
    Keyed::amending(form, account.id, move |typed| {
        let threshold = Threshold(typed.sum("threshold", &account.currency)?);
        Ok(Amendment { low_balance: Some(threshold), ..Amendment::default() })
    })
}

pub(super) fn set_time_zone(account: Account) -> Keyed {
    let field = Field::new("time_zone", "Time zone", Control::Text)
        .hinting("Such as Europe/Paris.")
        .starting_as(account.zone());
    let about = "Allowances renew by this zone’s clocks. A period that has begun keeps its end.";
    let form = form(&account, "Set the time zone", about, vec![field]);
    Keyed::amending(form, account.id, |typed| {
        let zone = typed.required("time_zone")?;
        Ok(Amendment { time_zone: Some(zone), ..Amendment::default() })
    })
}
