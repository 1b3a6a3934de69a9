//! Money, accounts, records and the operations on them. Nothing here does I/O.
//!
//! The `serde` forms of these types are what the stores keep, so their names are permanent.

mod account;
mod allowance;
mod amendment;
mod calendar;
mod currency;
mod event;
mod grant;
mod identity;
mod leg;
mod limits;
mod max_amount;
mod money;
mod note;
pub(crate) mod numeral;
pub(crate) mod operations;
mod permission;
pub(crate) mod plan;
mod posting;
mod price;
mod provider_id;
mod read_set;
mod record;
mod refusal;
mod reservation;
pub(crate) mod schemas;
mod side_row;
mod spending;
mod terms;
mod top_up;
mod totals;
pub(crate) mod worth;

pub(crate) use account::{Account, AccountDetails, AccountId};
pub(crate) use allowance::{
    Allowance, AllowanceName, AllowanceTerms, Instalments, NewAllowance, PaidPeriod, Period,
    Prepaid, Schedule,
};
pub(crate) use amendment::{
    AllowanceChange, Amended, Amendment, LimitsChange, NewAccount, OldAndNew, Threshold,
};
pub(crate) use calendar::{Boundaries, Every, Moment, Zone};
pub(crate) use currency::Currency;
pub(crate) use event::{Crossing, Event, EventType};
pub(crate) use grant::{
    ExpiredPart, Grant, GrantChange, GrantRequest, GrantRules, Grants, Instant, Label, NewGrant,
    Priority,
};
pub(crate) use identity::{EventId, IdempotencyKey, Key, KeySpace, ParkedId, Position, RecordId};
pub(crate) use leg::Leg;
pub(crate) use limits::{
    AccountLimits, Counted, Counter, NewLimits, ReachedLimit, Spender, SpenderLimits, SpenderName,
    SpenderType, Spenders, Usage, Window, WindowUsage,
};
pub(crate) use max_amount::MaxAmount;
pub(crate) use money::{Amount, AmountOrZero, Minor, SignedAmount, wide};
pub(crate) use note::{
    AccountMetadata, Description, Metadata, MetadataKey, NewNote, Note, Reference,
};
pub(crate) use permission::Permission;
pub(crate) use posting::{Funding, Line, Posting, Rule};
pub(crate) use price::{LateTax, NewPrice, Price};
pub(crate) use provider_id::ProviderId;
pub(crate) use read_set::{ReadSet, RowKey, Versioned};
pub(crate) use record::{
    DeclineCode, Details, Entry, HoldEnd, Kind, Movement, Progress, ProgressDetails,
    ProviderDetails, Record, Status,
};
pub(crate) use refusal::{AccountRefusal, FundsAtDecline};
pub(crate) use reservation::Reservation;
pub(crate) use side_row::{SideKey, SideRow};
pub(crate) use spending::{Part, Repayments, ReturnSpending, Source};
pub(crate) use terms::{Fingerprint, Terms};
pub(crate) use top_up::{Shortfall, TopUps};
pub(crate) use totals::{Dimension, Group, Grouping, Total, Totals};

/// For `skip_serializing_if`: a stored row leaves out a field at its default.
pub(crate) fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}
