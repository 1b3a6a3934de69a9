//! What an account's list of grants must satisfy by itself.

use std::collections::HashSet;

use crate::ledger::{Account, Grant, Minor};

pub(in crate::jobs::audit) fn problems(account: &Account) -> Vec<String> {
    let grants = &account.grants;
    let major = |sum: i64| account.currency.in_major_units(sum);
    let mut found = Vec::new();

    if !grants.is_sorted_by_key(Grant::spending_order) {
        found.push("its grants are not in spending order".to_owned());
    }
    let mut listed = HashSet::new();
    for grant in grants.iter() {
        if !listed.insert(grant.id) {
            found.push(format!("it lists the grant {} twice", grant.id));
        }
        if let Some(period) = grant.rules.period
            && grant.usable() > Minor::ZERO
            && !account.details.allowances.iter().any(|it| it.id == period.allowance)
        {
            found.push(format!("the grant {} has outlived its allowance", grant.id));
        }
        if grant.balance() == 0 {
            found.push(format!("it lists the grant {}, which is empty", grant.id));
        }
    }

    let held: i64 = grants.iter().map(|grant| grant.held.get()).sum();
    if !grants.is_empty() && held > account.held.get() {
        let (of_grants, of_all) = (major(held), major(account.held.get()));
        found.push(format!("its grants hold {of_grants}, but it holds only {of_all}"));
    }
    let (overage, debt) = (account.details.overage.get(), (-account.cash()).max(0));
    if !(0..=debt).contains(&overage) {
        found.push(format!("its overage is {}, but it owes {}", major(overage), major(debt)));
    }
    // Expiry is ignored: a grant that has expired since the last record should have paid then.
    let could_pay = grants.iter().find(|grant| grant.usable() > Minor::ZERO);
    if let Some(grant) = could_pay.filter(|_| overage > 0) {
        found.push(format!("it owes {}, which the grant {} should pay", major(overage), grant.id));
    }
    found
}
