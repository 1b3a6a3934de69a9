//! The ledger's terms in plain words.

use super::amount::{shown, signed};
use super::calendar::minute;
use super::parts::{Cell, Tone};
use crate::inbox::listing::ParkedEvent;
use crate::inbox::why_nothing_moved;
use crate::ledger::operations::is_dismissal;
use crate::ledger::{
    AllowanceChange, AllowanceTerms, Amended, Currency, DeclineCode, Entry, EventType, HoldEnd,
    Kind, Label, LimitsChange, Minor, OldAndNew, Record, Spender, SpenderLimits, Status, Window,
};

/// Makes a sentence of a message that was written for a terminal.
pub(super) fn sentence(message: &str) -> String {
    let mut quotes = ['“', '”'].into_iter().cycle();
    let mut letters =
        message.chars().map(|it| if it == '`' { quotes.next().unwrap_or(it) } else { it });
    let first = letters.next().into_iter().flat_map(char::to_uppercase);
    first.chain(letters).chain(['.']).collect()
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

pub(super) fn badge(record: &Record) -> Cell {
    let (tone, text) = match refunded(record).zip(record.entry.refundable()) {
        Some((sum, all)) if sum < all => (Tone::Neutral, "Partly refunded"),
        Some(_) => (Tone::Neutral, "Refunded"),
        None => status(record.progress.status),
    };
    Cell::badge(tone, text)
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
pub(super) fn story(record: &Record) -> String {
    let entry = &record.entry;
    if let Some(cause) = why_declined(entry) {
        return format!("{cause}, so no money moved.");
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
            format!("{id} got {sum} of credit, which is spent before its own money.")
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
