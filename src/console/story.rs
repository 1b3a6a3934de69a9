//! What a record did, or why it did nothing, in sentences.

use super::amount::shown;
use super::calendar::minute;
use super::words::{author, limit, refunded};
use crate::inbox::why_nothing_moved;
use crate::ledger::{
    DeclineCode, Entry, FundsAtDecline, HoldEnd, Kind, Minor, Record, RecordId, Spender, Status,
};

/// Without a full stop. `None` if it is no decline.
pub(super) fn why_declined(entry: &Entry) -> Option<String> {
    let account = match &entry.details.declined_by {
        Some(id) => format!("The account {id}"),
        None => "The account".to_owned(),
    };
    Some(match entry.decline_code? {
        DeclineCode::InsufficientFunds if entry.details.is_beside_credit => {
            format!("{account} had too little cash, and grants cannot leave an account")
        }
        DeclineCode::InsufficientFunds => format!("{account} had too little available"),
        DeclineCode::LimitExceeded => {
            match entry.details.limit.as_ref().zip(entry.movement.as_ref()) {
                Some((it, moved)) => format!(
                    "{} had {} left of its limit of {}",
                    match &it.spender {
                        Spender::Account => account,
                        named => format!("The spender {named}"),
                    },
                    shown(it.remaining.get(), &moved.currency),
                    limit(it.limit, it.window, &moved.currency)
                ),
                None => "A limit had too little left".to_owned(),
            }
        }
        DeclineCode::AccountFrozen => format!("{account} was frozen"),
        DeclineCode::BalanceLimit => format!("{account} would have passed the largest balance"),
        DeclineCode::GrantLimit => format!("{account} had as many grants as it can take"),
        DeclineCode::RefundExceedsPayment => "That much was not left to refund".to_owned(),
        DeclineCode::NotRefundable => "Only a payment that succeeded can be refunded".to_owned(),
        DeclineCode::CaptureExceedsHold => "The amount was more than the hold".to_owned(),
        DeclineCode::GrantNotOpen => "The grant had ended already".to_owned(),
        DeclineCode::HoldNotOpen => match entry.details.hold_end {
            Some(HoldEnd { status, at: Some(at) }) => {
                let status = if status == Status::Held { Status::Expired } else { status };
                format!("The hold was {status} on {}", minute(at))
            }
            _ => "The hold was no longer open".to_owned(),
        },
    })
}

/// What a record did, in a sentence or two.
pub(super) fn of(record: &Record) -> String {
    let entry = &record.entry;
    if let Some(cause) = why_declined(entry) {
        return format!(
            "{cause}, so no money moved.{}",
            funds_at_decline(entry).unwrap_or_default()
        );
    }
    if let Some(amended) = &entry.details.amended {
        return format!("{} changed the settings of {}.", author(entry), amended.account);
    }
    let Some(moved) = &entry.movement else {
        return format!("No money moved: {}.", why_nothing_moved(entry).unwrap_or_default());
    };
    let (id, sum) = (&moved.account, shown(moved.amount.get().abs(), &moved.currency));
    let others = match &entry.counterparty {
        Some(other) => other.to_string(),
        None => format!("{} payees", entry.details.legs.len()),
    };
    let told = match entry.kind {
        Kind::Debit if entry.parent.is_some() => format!("{id} paid {sum} out of a hold."),
        Kind::Debit => format!("{id} paid {sum}."),
        Kind::Deposit if entry.details.grant.is_some() => {
            let got = format!("{id} got {sum} of credit");
            match -entry.details.overage_change {
                Minor::ZERO => format!("{got}, which is spent before its own money."),
                all if all == moved.amount => format!("{got}, and all of it paid what it owed."),
                part => format!(
                    "{got}, of which {} paid what it owed.",
                    shown(part.get(), &moved.currency)
                ),
            }
        }
        Kind::Deposit => format!("{sum} was paid in to {id}."),
        Kind::Refund => format!("{id} got back {sum} that it had been charged."),
        Kind::Hold if entry.details.cash_only => {
            format!("{sum} of cash was set aside on {id}, for a transfer to come.")
        }
        Kind::Hold => format!("{sum} was set aside on {id}, for a payment to come."),
        Kind::HoldExtension if moved.amount == Minor::ZERO => {
            format!("A hold on {id} got more time.")
        }
        Kind::HoldExtension => format!("A hold set aside {sum} more on {id}."),
        Kind::Withdrawal => format!("{sum} was paid out of {id}."),
        Kind::WithdrawalRefund => format!("{sum} of a withdrawal came back to {id}."),
        Kind::Release => format!("A hold ended, which freed {sum} on {id}."),
        Kind::TransferOut => format!("{id} sent {sum} to {others}."),
        Kind::TransferIn => format!("{id} got {sum} from {others}."),
        Kind::TransferRefundIn => format!("{id} got back {sum} from {others}."),
        Kind::TransferRefundOut => format!("{id} gave back {sum} to {others}."),
        Kind::Adjustment if moved.amount < Minor::ZERO => {
            format!("A correction took {sum} from {id}.")
        }
        Kind::Adjustment | Kind::Amendment => format!("A correction added {sum} to {id}."),
        Kind::Opening => {
            format!("{id} was opened with {}.", shown(moved.amount.get(), &moved.currency))
        }
        Kind::ProviderRefund => format!("The provider refunded a deposit, so {id} lost {sum}."),
        Kind::Chargeback => format!("The payer disputed a deposit, so {id} lost {sum}."),
        Kind::Reversal => format!("A refund or dispute was undone, so {id} got back {sum}."),
        Kind::Expiration => format!("A grant ended, which took its unspent {sum} from {id}."),
    };
    match refunded(record) {
        Some(all) if Some(all) == entry.refundable() => {
            format!("{told} All of it has been refunded.")
        }
        Some(part) => format!("{told} {} has been refunded.", shown(part.get(), &moved.currency)),
        None => told,
    }
}

/// What a refund or a release put where it cannot be spent, as a further sentence or nothing.
pub(super) fn into_expired_credit(entry: &Entry, expired: &[RecordId]) -> String {
    let changes = entry
        .details
        .grant_changes
        .iter()
        .filter(|it| it.id != entry.id && expired.contains(&it.id));
    let sum: i128 = changes
        .map(|it| i128::from(it.balance_change.get()) - i128::from(it.held_change.get()))
        .sum();
    match &entry.movement {
        Some(moved) if sum > 0 => {
            format!(
                " {} of it is credit that has expired, and cannot be spent.",
                shown(sum, &moved.currency)
            )
        }
        _ => String::new(),
    }
}

/// Why the balance did not cover a decline for funds. Earlier releases did not note that.
fn funds_at_decline(entry: &Entry) -> Option<String> {
    let FundsAtDecline { available, balance, held, unusable_credit } =
        *entry.details.funds.as_deref()?;
    let currency = &entry.movement.as_ref()?.currency;
    let credit =
        if entry.details.is_beside_credit { "was credit" } else { "was credit that had expired" };
    let parts = [(held.get(), "was set aside by holds"), (unusable_credit, credit)];
    let parts = parts.into_iter().filter(|(sum, _)| *sum > 0);
    let parts = Vec::from_iter(parts.map(|(sum, what)| format!("{} {what}", shown(sum, currency))));
    let parts = if parts.is_empty() {
        String::new()
    } else {
        format!(", of which {}", parts.join(" and "))
    };
    let (balance, available) = (shown(balance.get(), currency), shown(available.max(0), currency));
    Some(format!(" Its balance then was {balance}{parts}. At most {available} could be taken."))
}
