//! Who bought a subscription's time, so that a later invoice can give it back to that payment.

use serde::{Deserialize, Serialize};

use super::State;
use crate::clock::Timestamp;
use crate::ledger::is_default;
use crate::providers::{Item, Rate};

/// The same item is bought again when a plan is changed and changed back within one period.
const MOST_PURCHASES: usize = 100;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(in crate::inbox) struct Purchase {
    pub(in crate::inbox) payment: String,
    #[serde(default, skip_serializing_if = "is_default")]
    pub(in crate::inbox) invoice: Option<String>,
    pub(in crate::inbox) starts_at: Timestamp,
    /// What it was credited at, whatever the settings say later.
    #[serde(default, skip_serializing_if = "is_default")]
    pub(in crate::inbox) rate: Option<Rate>,
    /// Other payments have paid a part of its invoice.
    #[serde(default, skip_serializing_if = "is_default")]
    pub(in crate::inbox) is_shared: bool,
    /// The line that has given it back.
    #[serde(default, skip_serializing_if = "is_default")]
    pub(in crate::inbox) returned_by: Option<String>,
}

impl State {
    pub(in crate::inbox) fn note_purchase(&mut self, new: Purchase) {
        let is_known = |it: &Purchase| {
            it.invoice.is_some() && (&it.invoice, it.starts_at) == (&new.invoice, new.starts_at)
        };
        if self.purchases.len() < MOST_PURCHASES && !self.purchases.iter().any(is_known) {
            self.purchases.push(new);
        }
    }

    /// Gives a line of unused time its purchase for good: the latest before it that no other line has.
    pub(in crate::inbox) fn match_purchase(
        &mut self,
        line: &str,
        item: &Item,
        invoice: Option<&String>,
    ) {
        if self.purchase_of(line).is_some() {
            return;
        }
        let fits = |it: &&mut Purchase| match invoice {
            _ if it.returned_by.is_some() => false,
            Some(named) => it.invoice.as_ref() == Some(named),
            None => it.starts_at <= item.starts_at,
        };
        let open = self.purchases.iter_mut().filter(fits);
        if let Some(purchase) = open.max_by_key(|it| (it.starts_at < item.starts_at, it.starts_at))
        {
            purchase.returned_by = Some(line.to_owned());
        }
    }

    /// Of an invoice that has been credited, for an item that its event did not show.
    pub(in crate::inbox) fn presumed_purchase(
        &self,
        invoice: &str,
        item: &Item,
    ) -> Option<Purchase> {
        self.credited?;
        Some(Purchase {
            payment: self.leads.keys().next()?.clone(),
            invoice: Some(invoice.to_owned()),
            starts_at: item.starts_at,
            rate: None,
            is_shared: self.leads.len() > 1,
            returned_by: None,
        })
    }

    pub(in crate::inbox) fn purchase_of(&self, line: &str) -> Option<&Purchase> {
        self.purchases.iter().find(|it| it.returned_by.as_deref() == Some(line))
    }
}
