//! The forms that set and remove an account's allowances.

use super::field::{Control, Field, required};
use super::keyed::Keyed;
use super::on_account::form;
use crate::console::calendar::Day;
use crate::console::values::Values;
use crate::console::visit::Visit;
use crate::input::Invalid;
use crate::ledger::operations::SetAllowance;
use crate::ledger::{
    Account, AmountOrZero, Currency, Instant, Minor, NewAllowance, NewPrice, Price,
};

const PERIODS: &[(&str, &str)] =
    &[("day", "Day"), ("week", "Week"), ("month", "Month"), ("year", "Year")];

/// The link from an allowance's row has its name.
fn name_field(visit: &Visit) -> Field {
    Field::new("name", "Name", Control::Text).starting_as(visit.query.text("name"))
}

fn price_fields(old: Option<&Price>) -> [Field; 3] {
    let sum = |part: fn(&Price) -> Minor| {
        old.map(|price| price.currency.in_major_units(part(price).get())).unwrap_or_default()
    };
    [
        Field::amount_in("price.amount", "Price", "")
            .hinting("What the customer pays for each period, with tax. It changes no balance.")
            .starting_as(sum(|price| price.amount)),
        Field::new("price.currency", "Currency of the price", Control::Text)
            .starting_as(old.map(|price| price.currency.to_string()).unwrap_or_default()),
        Field::amount_in("price.tax", "Tax in the price", "").starting_as(sum(|price| price.tax)),
    ]
    .map(Field::optional)
}

fn price_in(typed: &Values) -> Result<Option<Price>, Invalid> {
    if ["price.amount", "price.tax"].iter().all(|name| typed.text(name).trim().is_empty()) {
        return Ok(None);
    }
    let currency: Currency = typed.required("price.currency")?;
    let sum = |name| typed.amount_or_zero(name, &currency);
    let (amount, tax) = (required(sum("price.amount")?, "price.amount")?, sum("price.tax")?);
    Price::try_from(NewPrice { amount, currency, tax }).map(Some).map_err(|why| why.within("price"))
}

pub(super) fn set(visit: &Visit, account: Account) -> Keyed {
    let (zone, currency) = (account.zone(), account.currency.clone());
    let old = account.schedules().find(|it| it.name.to_string() == visit.query.text("name"));
    let old = old.map(|schedule| &schedule.terms);
    let sum =
        |sum: Option<Minor>| sum.map(|it| currency.in_major_units(it.get())).unwrap_or_default();
    let until = old.and_then(|it| it.until).filter(|until| *until > visit.now());
    let mut fields = vec![
        name_field(visit).hinting("Such as “plan”. A name that is in use changes that allowance."),
        Field::amount("amount", "Amount", &currency)
            .starting_as(sum(old.map(|it| it.amount.minor()))),
        Field::new("every", "Every", Control::Choice(PERIODS))
            .starting_as(old.map_or("", |it| it.every.into_str())),
        Field::amount("rollover", "Rollover", &currency)
            .hinting("The most that is carried into the next period.")
            .starting_as(sum(old.map(|it| it.rollover)))
            .optional(),
        Field::new("starts_at", "Counted from", Control::Date)
            .hinting(format!("Midnight in {zone}. Left empty, it stays as it is, or starts now."))
            .optional(),
        Field::new("until", "Until", Control::Date)
            .hinting("No period begins on or after this day.")
            .starting_as(until.map(|at| Day::of(zone.wall_time(at)).iso()).unwrap_or_default())
            .optional(),
        Field::priority("priority", old.map(|it| it.priority).unwrap_or_default()),
    ];
    fields.extend(price_fields(old.and_then(|it| it.price.as_ref())));
    let about = "An allowance gives a grant in each period. A higher amount gives the difference at \
        once, and any other change starts with the next period.";
    Keyed::changing(form(&account, "Set an allowance", about, fields), move |typed| {
        let midnight = |name| {
            let day = typed.optional::<Day>(name);
            day.map(|day| day.map(|day| Instant(zone.instant(day.start()))))
        };
        let rollover = typed.sum("rollover", &currency)?.map(AmountOrZero::new).transpose();
        let (name, amount) = (typed.required("name")?, typed.amount("amount", &currency)?);
        let asked = NewAllowance {
            amount,
            every: typed.required("every")?,
            starts_at: midnight("starts_at")?,
            until: midnight("until")?,
            rollover: rollover.map_err(|why| why.within("rollover"))?,
            priority: typed.optional("priority")?.unwrap_or_default(),
            price: price_in(typed)?,
        };
        Ok(SetAllowance { account: account.id.clone(), name, asked: Some(asked) })
    })
}

pub(super) fn remove(visit: &Visit, account: Account) -> Keyed {
    let about = "The allowance is not renewed again. Its credit lasts until its period ends.";
    let form = form(&account, "Remove an allowance", about, vec![name_field(visit)]);
    Keyed::changing(form, move |typed| {
        Ok(SetAllowance { account: account.id.clone(), name: typed.required("name")?, asked: None })
    })
}
