//! The ledger's terms in plain words.

use super::amount::{shown, signed};
use super::calendar::minute;
use super::parts::{Cell, Tone};
use crate::clock::Timestamp;
use crate::inbox::listing::ParkedEvent;
use crate::inbox::{NEEDS_AN_AMOUNT, NEEDS_ITS_PAYMENT};
use crate::ledger::operations::is_dismissal;
use crate::ledger::{
    AllowanceChange, AllowanceTerms, Amended, Currency, Entry, EventType, Grant, Kind, Label,
    LimitsChange, Minor, OldAndNew, Record, Spender, SpenderLimits, Status, Window,
};

/// Makes a sentence of a message that was written for a terminal.
pub(super) fn sentence(message: &str) -> String {
    let mut quotes = ['“', '”'].into_iter().cycle();
    let mut letters =
        message.chars().map(|it| if it == '`' { quotes.next().unwrap_or(it) } else { it });
    let first = letters.next().into_iter().flat_map(char::to_uppercase);
    first.chain(letters).chain(['.']).collect()
}

/// `1 event`, or `3 events`.
pub(super) fn count(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

pub(super) fn kind(kind: Kind) -> &'static str {
    match kind {
        Kind::Debit => "Payment",
        Kind::Deposit => "Deposit",
        Kind::Refund => "Refund",
        Kind::Hold => "Hold",
        Kind::Release => "Release",
        Kind::TransferOut => "Outgoing transfer",
        Kind::TransferIn => "Incoming transfer",
        Kind::Adjustment => "Adjustment",
        Kind::Opening => "Opening balance",
        Kind::ProviderRefund => "Provider’s refund",
        Kind::Chargeback => "Chargeback",
        Kind::Reversal => "Reversal",
        Kind::Amendment => "Account change",
        Kind::Expiration => "Expiration",
        Kind::TransferRefundIn => "Incoming refund",
        Kind::TransferRefundOut => "Outgoing refund",
        Kind::HoldExtension => "Extension",
        Kind::Withdrawal => "Withdrawal",
        Kind::WithdrawalRefund => "Returned withdrawal",
    }
}

pub(super) fn name_of(entry: &Entry) -> &'static str {
    match entry.kind {
        _ if is_dismissal(entry) => "Dismissal",
        Kind::Deposit if entry.details.grant.is_some() => "Grant",
        Kind::Hold if entry.details.cash_only => "Escrow",
        Kind::TransferOut if !entry.details.legs.is_empty() => "Split",
        other => kind(other),
    }
}

/// `Payment of 12.50 USD`
pub(super) fn title_of(entry: &Entry) -> String {
    match &entry.movement {
        Some(it) => format!("{} of {}", name_of(entry), shown(it.amount.get(), &it.currency)),
        None => name_of(entry).to_owned(),
    }
}

pub(super) fn grant(label: Option<&Label>) -> String {
    let label = label.map(Label::to_string).filter(|text| !text.trim().is_empty());
    label.unwrap_or_else(|| "Unlabelled grant".to_owned())
}

pub(super) fn status(status: Status) -> (Tone, &'static str) {
    match status {
        Status::Succeeded => (Tone::Good, "Succeeded"),
        Status::Declined => (Tone::Bad, "Declined"),
        Status::Held => (Tone::Warning, "Held"),
        Status::Captured => (Tone::Neutral, "Captured"),
        Status::Released => (Tone::Neutral, "Released"),
        Status::Expired => (Tone::Neutral, "Expired"),
        Status::Void => (Tone::Neutral, "Void"),
    }
}

/// `None` for a deposit, whose `amount_refunded` counts something else.
pub(super) fn refunded(Record { entry, progress }: &Record) -> Option<Minor> {
    entry.refundable().map(|_| progress.amount_refunded).filter(|sum| *sum > Minor::ZERO)
}

/// What has run out is marked at once, though the sweep comes later.
pub(super) fn badge(record: &Record, now: Timestamp) -> Cell {
    let Record { entry, progress } = record;
    let (refunded, grant) = (refunded(record).zip(entry.refundable()), Grant::made_by(record));
    let is_all = |sum| entry.movement.as_ref().is_some_and(|moved| moved.amount == sum);
    let text = match (refunded, grant) {
        (Some((sum, all)), _) if sum < all => "Partly refunded",
        (Some(_), _) => "Refunded",
        (_, Some(it))
            if entry.details.grant.as_deref() != Some(&it.rules) && it.rules.period.is_none() =>
        {
            "Ended"
        }
        (_, Some(it)) if it.has_expired(now) => "Expired",
        (_, Some(_)) if progress.amount_expired > Minor::ZERO => {
            if is_all(progress.amount_expired) { "Expired" } else { "Partly expired" }
        }
        _ if progress.status == Status::Held && record.expires_at() <= Some(now) => "Expired",
        _ => {
            let (tone, text) = status(progress.status);
            return Cell::badge(tone, text);
        }
    };
    Cell::badge(Tone::Neutral, text)
}

/// Signed if it changed the balance, and otherwise quiet.
pub(super) fn amount_of(entry: &Entry) -> Cell {
    entry.movement.as_ref().map_or_else(Cell::default, |moved| match moved.balance_change.get() {
        0 => Cell::styled("quiet", shown(moved.amount.get(), &moved.currency)),
        change => change_of(change, &moved.currency),
    })
}

pub(super) fn change_of(change: i64, currency: &Currency) -> Cell {
    Cell::styled(if change > 0 { "gain" } else { "" }, signed(change, currency))
}

pub(super) fn author(entry: &Entry) -> String {
    let by = &entry.created_by;
    by.strip_prefix("operator:").map_or_else(|| by.clone(), |name| format!("{name} (operator)"))
}

/// A phrase for each setting that an amendment changed.
pub(super) fn changes(amended: &Amended, currency: &Currency) -> String {
    let sum = |sum: Minor| shown(sum.get(), currency);
    let threshold = |it: Option<Minor>| it.map_or("none".to_owned(), sum);
    let keys = &amended.metadata_keys;
    let phrases = [
        amended.frozen.map(|it| (if it.new { "Frozen" } else { "Unfrozen" }).to_owned()),
        amended.overdraft_limit.map(|it| format!("Overdraft {} → {}", sum(it.old), sum(it.new))),
        amended
            .low_balance
            .map(|it| format!("Threshold {} → {}", threshold(it.old), threshold(it.new))),
        (!keys.is_empty()).then(|| format!("Metadata: {}", keys.join(", "))),
        amended.time_zone.as_ref().map(|it| format!("Time zone {} → {}", it.old, it.new)),
        amended.allowance.as_ref().map(|it| allowance_change(it, currency)),
        amended.limits.as_ref().map(|it| limits_change(it, None, currency)),
    ];
    let phrases: Vec<_> = phrases.into_iter().flatten().collect();
    if phrases.is_empty() { "Nothing changed".to_owned() } else { phrases.join("; ") }
}

pub(super) fn allowance_change(change: &AllowanceChange, currency: &Currency) -> String {
    let OldAndNew { old, new } = &change.terms;
    let keeps = |same: fn(&AllowanceTerms, &AllowanceTerms) -> bool| {
        old.as_ref().zip(new.as_ref()).is_none_or(|(old, new)| same(old, new))
    };
    let describe = |terms: &Option<AllowanceTerms>| {
        let Some(terms) = terms else { return "none".to_owned() };
        let clauses = [
            Some(allowance(terms, currency)),
            (!keeps(|a, b| a.starts_at == b.starts_at) || old.is_none())
                .then(|| format!("from {} UTC", minute(terms.starts_at))),
            terms.until.map(|until| format!("until {} UTC", minute(until))),
            (!keeps(|a, b| a.priority == b.priority))
                .then(|| format!("priority {}", terms.priority)),
        ];
        Vec::from_iter(clauses.into_iter().flatten()).join(", ")
    };
    format!("Allowance “{}”: {} → {}", change.name, describe(old), describe(new))
}

pub(super) fn allowance(terms: &AllowanceTerms, currency: &Currency) -> String {
    let given = format!("{} a {}", shown(terms.amount.minor().get(), currency), terms.every);
    let given = terms.price.iter().fold(given, |given, price| format!("{given} for {price}"));
    match terms.rollover.get() {
        0 => given,
        most => format!("{given}, carrying over up to {}", shown(most, currency)),
    }
}

pub(super) fn window(window: Window) -> String {
    if window == Window::Total { "in total".to_owned() } else { format!("a {window}") }
}

/// `5.00 USD a day`
pub(super) fn limit(limit: Minor, per: Window, currency: &Currency) -> String {
    format!("{} {}", shown(limit.get(), currency), window(per))
}

/// `default` is what applies to the spender while it has none of its own.
pub(super) fn limits_change(
    change: &LimitsChange,
    default: Option<&SpenderLimits>,
    currency: &Currency,
) -> String {
    let list = |limits: &SpenderLimits| {
        Vec::from_iter(limits.iter().map(|(per, it)| limit(*it, *per, currency))).join(", ")
    };
    let describe = |own: &SpenderLimits| match (default, &change.spender) {
        _ if !own.is_empty() => list(own),
        (Some(default), _) => format!("its type’s default of {}", list(default)),
        (None, Spender::Named(_)) => "none of its own".to_owned(),
        (None, _) => "none".to_owned(),
    };
    let OldAndNew { old, new } = &change.limits;
    format!("Limits of {}: {} → {}", change.spender, describe(old), describe(new))
}

pub(super) fn event_type(kind: EventType) -> &'static str {
    match kind {
        EventType::BalanceLow => "Balance low",
        EventType::BalanceRecovered => "Balance recovered",
        EventType::GrantExpiring => "Grant expiring",
        EventType::GrantExpired => "Grant expired",
        EventType::HoldExpired => "Hold expired",
        EventType::LimitReached => "Limit reached",
        EventType::ProviderDeposited => "Provider’s deposit",
        EventType::ProviderReturned => "Provider’s refund or chargeback",
        EventType::ProviderReversed => "Provider’s reversal",
        EventType::TopUpDue => "Top-up due",
    }
}

/// `Deposit of 20.00 USD`, in the provider's currency.
pub(super) fn parked(event: &ParkedEvent) -> String {
    match event.fact.as_ref().map(|fact| (fact.kind(), fact.money())) {
        Some((it, Some(sum))) => {
            format!("{} of {}", kind(it), shown(sum.amount.get(), &sum.currency))
        }
        Some((Kind::Adjustment, None)) => "Unclear event".to_owned(),
        Some((it, None)) => format!("{} of an unstated amount", kind(it)),
        None => "Unreadable event".to_owned(),
    }
}

/// Without the advice at its end, which is for the API and the commands.
pub(super) fn why_parked(reason: &str) -> &str {
    reason.trim_end_matches(NEEDS_ITS_PAYMENT).trim_end_matches(NEEDS_AN_AMOUNT)
}
