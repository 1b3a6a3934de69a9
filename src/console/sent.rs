//! What the page after a form says about it.

use super::parts::{Notice, Tone};
use super::paths;
use super::values::Values;
use crate::input::{Invalid, one_of};
use crate::ledger::Entry;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[derive(strum::Display, strum::EnumString, strum::IntoStaticStr, strum::VariantArray)]
#[strum(serialize_all = "snake_case", const_into_str, parse_err_ty = Invalid, parse_err_fn = one_of::<Self>)]
pub(super) enum Sent {
    Now,
    /// The same form was confirmed earlier.
    Before,
    /// The form was confirmed earlier, with other values.
    Otherwise,
    /// A parked event had been settled in some other way.
    Settled,
    /// No form was sent. The address was that of a parked event which has been settled.
    Earlier,
}

impl Sent {
    pub(super) fn in_query(query: &Values) -> Option<Self> {
        query.text("sent").parse().ok()
    }

    pub(super) fn leading_to(self, path: &str) -> String {
        paths::with_query(path, [("sent", self.into_str())])
    }

    pub(super) fn notice(self) -> Notice {
        match self {
            Self::Now => Notice::new(Tone::Good, "Done", ""),
            Self::Before => Notice::new(
                Tone::Good,
                "Done, and only once",
                "That form had been sent already. Nothing was done a second time.",
            ),
            Self::Otherwise => Notice::new(
                Tone::Warning,
                "Your latest entries were not used",
                "That form had been sent already, with the result below. To do more, open a new \
                 form.",
            ),
            Self::Earlier => Notice::new(
                Tone::Neutral,
                "That event is no longer parked",
                "This record has settled it.",
            ),
            Self::Settled => Notice::new(
                Tone::Warning,
                "The event had been settled already",
                "Your form moved nothing. Check what was done before you adjust an account.",
            ),
        }
    }

    /// The ledger may have changed between the review and the confirmation.
    pub(super) fn notice_on(self, record: &Entry) -> Notice {
        match (self, record.decline_code) {
            (Self::Now | Self::Before, Some(_)) => {
                Notice::new(Tone::Bad, "Declined", "Nothing moved. To try again, open a new form.")
            }
            _ => self.notice(),
        }
    }
}
