//! Sends the stored events to their destinations, at least once. Any number of senders may run.
//!
//! ```text
//! due or new event ─► route it ─► for each due delivery: turn in its lane ─► lease ─► post ─► note
//! ```
//!
//! A lease only moves a delivery's next try into the future. So a sender that dies needs no
//! cleaning up after: its deliveries fall due again, and go out under the same ids.

mod courier;
mod http;
mod lane;
mod resend;
mod round;
mod schedule;
mod sender;
#[cfg(feature = "cli")]
mod serving;

pub(crate) use self::http::HttpCourier;
pub(crate) use courier::post;
#[cfg(feature = "cli")]
pub(crate) use courier::{Courier, Undelivered};
pub(crate) use resend::{resend, resend_failed, resend_to};
pub(crate) use round::Round;
pub(crate) use sender::{DeliveryReport, Outbox};
#[cfg(feature = "cli")]
pub(crate) use serving::deliver_for_ever;
