//! Records, accounts, changes and events as users see them, in replies and under `--json`.

mod account;
mod allowance;
mod change;
mod event;
mod grant;
mod leg;
mod limit;
mod parked;
mod price;
mod record;
mod total;

pub(super) use account::{
    AccountList, AccountView, RestrictedAccountView, Setting, VisibleAccount,
};
use allowance::AllowanceView;
pub(super) use change::ChangeList;
pub(crate) use change::ChangeView;
pub(crate) use event::{EventBody, EventView};
pub(super) use event::{EventData, EventList, EventProgress, Resent};
pub(crate) use grant::{GrantChangeView, GrantRulesView, GrantView};
pub(super) use leg::LegView;
pub(super) use limit::{LimitsList, LimitsView, ReachedLimitView, RestrictedLimits};
pub(super) use parked::ParkedList;
pub(crate) use parked::ParkedView;
use price::PriceView;
pub(crate) use record::RecordView;
pub(super) use record::{MOVEMENT, RecordList, movement};
pub(super) use total::{TotalList, TotalView};
