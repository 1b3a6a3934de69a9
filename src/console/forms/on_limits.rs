//! The form that sets a spender's limits.

use strum::VariantArray;

use super::field::{Control, Field};
use super::keyed::Keyed;
use super::on_account::form;
use crate::console::trouble::Trouble;
use crate::console::visit::Visit;
use crate::console::words;
use crate::ledger::operations::SetLimits;
use crate::ledger::{Spender, SpenderLimits, Window};

pub(super) async fn set(visit: &Visit) -> Result<Keyed, Trouble> {
    let account = visit.account().await?;
    let currency = account.currency.clone();
    // The link from a spender's row has its name.
    let old = match visit.query.optional::<Spender>("spender")? {
        Some(spender) => visit.service.usage(&account.id, &spender).await?,
        None => None,
    };
    // Also those of a default, since any limit of its own replaces them all.
    let in_force = old.iter().flat_map(|usage| usage.windows);
    let in_force: SpenderLimits = in_force.filter_map(|it| Some((it.window, it.limit?))).collect();
    let spender = Field::new("spender", "Spender", Control::Text)
        .hinting("Such as “member:7”, “member:*” for each member without limits of their own, or “account”.")
        .starting_as(visit.query.text("spender"));
    let limits = Window::VARIANTS.iter().map(|window| {
        let old = in_force.get(window).map(|limit| currency.in_major_units(limit.get()));
        let label = format!("Most {}", words::window(*window));
        Field::amount(window, label, &currency).starting_as(old.unwrap_or_default()).optional()
    });
    let about = "These replace all the spender’s limits, and its type’s default. An empty field is no limit, and 0 \
        allows nothing. What it has used still counts.";
    let form = form(&account, "Set limits", about, [spender].into_iter().chain(limits).collect());
    Ok(Keyed::changing(form, move |typed| {
        let spender = typed.required("spender")?;
        let mut limits = SpenderLimits::new();
        for window in Window::VARIANTS {
            let sum = typed.amount_or_zero(window.into_str(), &currency)?;
            limits.extend(sum.map(|sum| (*window, sum.0)));
        }
        Ok(SetLimits { account: account.id.clone(), spender, limits })
    }))
}
