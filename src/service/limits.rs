//! Reading spenders' limits and what they have used. Setting limits is an operation.

use super::{Pages, Service};
use crate::ledger::{
    Account, AccountId, Counter, RowKey, SideRow, Spender, SpenderName, Usage, Versioned,
};
use crate::store::{Page, StoreError};

impl Service {
    /// `None` if there is no such account. A spender that nobody has named has used nothing.
    pub(crate) async fn usage(
        &self,
        id: &AccountId,
        spender: &Spender,
    ) -> Result<Option<Usage>, StoreError> {
        let key = match spender {
            Spender::Named(name) => Some(RowKey::Side(Counter::key(id, name))),
            Spender::Account | Spender::Default(_) => None,
        };
        let rows = self.read(key.iter().cloned().chain([RowKey::Account(id.clone())])).await?;
        let Some(account) = rows.account(id) else { return Ok(None) };
        let counter = match rows.found().find_map(Versioned::side_row) {
            Some(row) => named_counter(row)?.1,
            None => account.details.limits.counter_of(spender),
        };
        Ok(Some(account.usage(spender.clone(), counter, self.clock().now())))
    }

    /// One page of the spenders that have limits or have been counted, in their order.
    pub(crate) async fn usages(
        &self,
        account: &Account,
        after: Option<Spender>,
        limit: usize,
    ) -> Result<Page<Usage, Spender>, StoreError> {
        let limits = &account.details.limits;
        let in_account = limits.spenders().filter(|it| Some(it) > after.as_ref());
        let mut found = Vec::from_iter(in_account.map(|it| (it.clone(), limits.counter_of(&it))));
        let mut has_more = limits.has_spenders;
        if has_more && found.len() < limit {
            let after = if let Some(Spender::Named(name)) = after { Some(name) } else { None };
            let page = self.counters(&account.id).after(after).page(limit - found.len()).await?;
            found.extend(page.items.into_iter().map(|(name, it)| (Spender::Named(name), it)));
            has_more = page.next.is_some();
        }
        has_more |= found.len() > limit;
        found.truncate(limit);
        let next = found.last().filter(|_| has_more).map(|(spender, _)| spender.clone());
        let now = self.clock().now();
        let items =
            found.into_iter().map(|(spender, it)| account.usage(spender, it, now)).collect();
        Ok(Page { items, next })
    }

    /// Those of an account's named spenders, in their order.
    pub(crate) fn counters(&self, id: &AccountId) -> Pages<(SpenderName, Counter), SpenderName> {
        let partition = Counter::partition(id);
        Pages::new(self, move |store, after: Option<SpenderName>, size| {
            let (partition, after) = (partition.clone(), after.map(|name| name.to_string()));
            Box::pin(async move {
                let page = store.side_rows_in(&partition, after.as_deref(), size).await?;
                let items: Vec<_> =
                    page.items.iter().map(named_counter).collect::<Result<_, _>>()?;
                let next = page.next.and(items.last()).map(|(name, _)| name.clone());
                Ok(Page { items, next })
            })
        })
    }
}

fn named_counter(row: &SideRow) -> Result<(SpenderName, Counter), StoreError> {
    let what = || format!("side row ({})", row.key);
    let name = row.key.sort.parse().map_err(|cause| StoreError::unreadable(&what(), cause))?;
    Ok((name, Counter::of(Some(row)).map_err(|cause| StoreError::unreadable(&what(), cause))?))
}
