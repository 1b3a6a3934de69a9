//! The export: every record of a period, declines and voids included.

use super::{Period, Tick};
use crate::clock::Timestamp;
use crate::input::{Invalid, one_of};
use crate::ledger::{Entry, Record, RecordId};
use crate::service::{Pages, Service};
use crate::store::StoreError;

/// Which of a record's times places it in a period.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[derive(strum::Display, strum::EnumString, strum::VariantArray)]
#[strum(serialize_all = "snake_case", parse_err_ty = Invalid, parse_err_fn = one_of::<Self>)]
pub(crate) enum Dating {
    Created,
    /// The provider's time, where the record has one.
    Occurred,
}

impl Dating {
    fn time_of(self, entry: &Entry) -> Timestamp {
        let occurred_at = entry.provider.as_ref().and_then(|said| said.occurred_at);
        occurred_at.filter(|_| self == Self::Occurred).unwrap_or(entry.created_at)
    }
}

/// It scans the table, since an index could lag and leave a record out.
pub(crate) struct Export {
    pages: Pages<Record, RecordId>,
    period: Period,
    dating: Dating,
}

impl Export {
    pub(crate) fn start(service: &Service, period: Period, dating: Dating) -> Self {
        Self { pages: service.records(), period, dating }
    }

    /// Some more records, perhaps none, in no order. Only `None` ends the export.
    pub(crate) async fn next(&mut self, tick: Tick<'_>) -> Result<Option<Vec<Record>>, StoreError> {
        let Some(mut records) = self.pages.next().await? else { return Ok(None) };
        tick(records.len());
        records.retain(|record| self.period.includes(self.dating.time_of(&record.entry)));
        Ok(Some(records))
    }
}
