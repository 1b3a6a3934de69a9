//! An invoice by its lines: one sale for what they buy, and a return for each that gives time back.

use super::catalogue::{Catalogue, ListedPrice};
use super::event::Event;
use super::fact::Effect;
use super::line::{Credits, Line, Rate, Role, Span};
use super::payments::Subject;
use super::reference::Reference;
use super::sale::{Credit, Item, Lot};
use super::statement::{Credited, Says, Statement, UnusedTime, Way};
use crate::input::Invalid;
use crate::ledger::operations::Money;
use crate::ledger::{Amount, Instalments, Minor, PaidPeriod, Price};

const CUT_SHORT: &str =
    "the event has only the first of its lines, so give what all that they buy is worth";
const TOO_MUCH: &str = "its lines come to more credits than an account can have";

pub(super) struct Bill {
    pub(super) subscription: Option<String>,
    pub(super) lines: Vec<Line>,
    pub(super) is_cut_short: bool,
    /// The period that it renews, as far as that can be told without its lines.
    pub(super) likely_period: Option<Span>,
    pub(super) collected: Money,
    /// What the customer's balance at the provider paid. Negative if the bill added to that.
    pub(super) from_balance: Minor,
    /// What its lines come to with tax, however that was paid. Unused time can make both negative.
    pub(super) total: Minor,
    pub(super) tax: Option<Minor>,
    /// The tax or fee that the account does not get. `None` if it gets the total.
    pub(super) withheld: Option<Result<Minor, Invalid>>,
}

fn sum(all: impl Iterator<Item = Minor>) -> Minor {
    all.fold(Minor::ZERO, Minor::saturating_add)
}

/// Rounds the running total, so that the shares add up. Without any weight, they are equal.
fn shares_of(
    whole: Minor,
    weights: impl Iterator<Item = Minor> + Clone,
) -> impl Iterator<Item = Minor> {
    let least = Minor::clamped((sum(weights.clone()) == Minor::ZERO).into());
    let weights = weights.map(move |weight| weight.max(least));
    let all = sum(weights.clone());
    let up_to = move |weight| whole.times(weight, all).unwrap_or_default();
    weights.scan(Minor::ZERO, move |so_far, weight| {
        let before = std::mem::replace(so_far, so_far.saturating_add(weight));
        Some(up_to(*so_far).saturating_sub(up_to(before)))
    })
}

impl Bill {
    fn lines_that(&self, role: Role) -> impl Iterator<Item = &Line> {
        self.lines.iter().filter(move |line| line.role == role)
    }

    fn money_of(&self, role: Role) -> Minor {
        sum(self.lines_that(role).map(|line| line.money))
    }

    fn newest_period(&self) -> Option<Span> {
        let of = |role| self.lines_that(role).filter_map(|line| line.period).max();
        let renewed = of(Role::Recurring).or(self.likely_period.filter(|_| self.is_cut_short));
        renewed.max(of(Role::Proration))
    }

    fn bought(&self) -> impl Iterator<Item = &Line> + Clone {
        self.lines.iter().filter(|line| line.role != Role::Unused)
    }

    /// Of all that it buys, before unused time is taken off.
    fn cost(&self) -> Price {
        let unused = |part: fn(&Line) -> Minor| sum(self.lines_that(Role::Unused).map(part));
        let total = self.total.saturating_add(unused(|line| line.total));
        let tax = self.tax.map(|tax| tax.saturating_add(unused(|line| line.tax)));
        Price::clamped(total, tax.unwrap_or_default(), &self.collected.currency)
    }

    /// Shares its cost among the lines, which need not show a discount or a tax of the whole bill.
    fn costs(&self) -> Vec<(&Line, Price)> {
        let cost = self.cost();
        let shows_tax = self.bought().any(|line| line.tax > Minor::ZERO);
        let totals = shares_of(cost.amount, self.bought().map(|line| line.total));
        let taxes =
            shares_of(cost.tax, self.bought().map(|it| if shows_tax { it.tax } else { it.total }));
        let price = |(total, tax)| Price::clamped(total, tax, &cost.currency);
        self.bought().zip(totals.zip(taxes).map(price)).collect()
    }

    /// Usage is owed, and buys no credit.
    fn cost_without_usage(&self) -> Price {
        if self.is_cut_short {
            return self.cost();
        }
        let usage = self.costs().into_iter().filter(|(line, _)| line.role == Role::Usage);
        usage.fold(self.cost(), |rest, (_, cost)| rest.less(&cost))
    }

    /// What its lines buy, in money.
    fn worth(&self) -> Result<Minor, String> {
        let withheld = self.withheld.clone().transpose();
        let withheld =
            withheld.map_err(|why| format!("its amount before tax is unknown: {why}"))?;
        let parts = [self.collected.amount, self.from_balance, -withheld.unwrap_or_default()];
        let worth = sum(parts
            .into_iter()
            .chain([self.money_of(Role::Unused), -self.money_of(Role::Usage)]));
        if worth < Minor::ZERO {
            Err("its lines do not add up to its total".to_owned())
        } else {
            Ok(worth)
        }
    }
}

impl Catalogue {
    /// The sale comes first, and `finish_sale` adds to it what only its provider knows.
    pub(super) fn sell(
        &self,
        subject: Subject<'_>,
        reference: Reference,
        bill: &Bill,
        finish_sale: impl FnOnce(Event) -> Event,
    ) -> Event {
        let unused = bill.lines.iter().enumerate().filter(|(_, line)| line.role == Role::Unused);
        let returns = unused.filter_map(|(place, line)| {
            self.unused_time(subject.line(place).naming(reference.clone()), bill, line)
        });
        // Otherwise a change of plan would take the old credit, and give none until someone acts.
        let unclear = self.prices.as_ref().and_then(|_| self.lots(bill).err());
        let waiting = |event| unclear.iter().fold(event, Event::awaiting_operator);
        let returns = Vec::from_iter(returns.map(waiting));
        finish_sale(self.sale(subject, reference, bill)).and(returns)
    }

    fn sale(&self, subject: Subject<'_>, reference: Reference, bill: &Bill) -> Event {
        let (collected, newest) = (bill.collected.clone(), bill.newest_period());
        let whole = || {
            vec![Lot {
                cost: Some(bill.cost_without_usage()),
                ..self.lot(bill, Minor::clamped(1), newest, None)
            }]
        };
        let in_credits = |lots: Vec<Lot>| {
            let total = sum(lots.iter().map(|lot| lot.amount));
            (Amount::try_from(total).map_or(Credit::Nothing, Credit::Named), lots)
        };
        let in_money = |worth: Minor| match Amount::try_from(worth) {
            Ok(_) if worth == collected.amount && bill.withheld.is_none() => Credit::Whole,
            part => part.map_or(Credit::Nothing, Credit::Part),
        };
        let judged = match &self.prices {
            _ if bill.is_cut_short => Err(CUT_SHORT.to_owned()),
            Some(_) => self.lots(bill).map(in_credits),
            None => bill.worth().map(|worth| (in_money(worth), whole())),
        };
        let is_free = collected.amount == Minor::ZERO;
        let (credit, lots, doubt) = match judged {
            Ok((Credit::Nothing, _)) if is_free => return Event::nothing_collected(),
            Ok((credit, lots)) => (credit, lots, None),
            Err(why) => (if is_free { Credit::Nothing } else { Credit::Whole }, whole(), Some(why)),
        };
        let has_no_period =
            bill.subscription.is_some() && newest.is_none() && credit != Credit::Nothing;
        let is_one_lot = self.prices.is_none() || doubt.is_some();
        let grant = if has_no_period && is_one_lot {
            self.period_grant.as_ref().map(|it| it.grant.clone())
        } else {
            None
        };
        let never_expires = grant.as_ref().is_some_and(|it| it.lifetime_seconds().is_none());

        let for_time =
            bill.lines.iter().filter(|it| matches!(it.role, Role::Recurring | Role::Proration));
        let mut event = subject.paid(reference, collected, credit).with_sale(|sale| {
            sale.grant = grant.or(sale.grant.take());
            sale.details.is_invoice = true;
            sale.details.cost =
                lots.iter().filter_map(|lot| lot.cost.clone()).reduce(|all, it| all.plus(&it));
            sale.details.lots = lots;
            sale.details.items = for_time.filter_map(|line| self.item_of(bill, line)).collect();
            sale.details.paid_otherwise =
                bill.from_balance.saturating_add(bill.money_of(Role::Unused)).max(Minor::ZERO);
        });
        event = event.showing_tax(bill.tax);
        if never_expires {
            event = event.awaiting_operator(
                "no line says when its period ends, so its grant would never expire",
            );
        }
        doubt.into_iter().fold(event, Event::awaiting_amount)
    }

    pub(super) fn price_of(&self, line: &Line) -> Option<&ListedPrice> {
        self.prices.as_ref()?.get(line.price.as_ref()?)
    }

    fn item_of(&self, bill: &Bill, line: &Line) -> Option<Item> {
        let (subscription, price) = (bill.subscription.as_ref()?, line.price.as_ref()?);
        let Span { starts_at, ends_at } = line.period?;
        let name = format!("{subscription} {price} {} {}", line.quantity, ends_at.seconds());
        let rate = self.price_of(line).and_then(|price| Rate::of(line, price));
        Some(Item { name, price: price.clone(), starts_at, ends_at, rate })
    }

    fn lot(
        &self,
        bill: &Bill,
        amount: Minor,
        span: Option<Span>,
        instalments: Option<Instalments>,
    ) -> Lot {
        let period = || {
            let (setting, Span { starts_at, ends_at }) = (self.period_grant.as_ref()?, span?);
            Some(PaidPeriod {
                subscription: bill.subscription.clone()?,
                starts_at,
                ends_at,
                instalments,
                grant: setting.grant.clone(),
                rollover: setting.rollover,
                grace_seconds: setting.grace_seconds,
            })
        };
        Lot { amount, prices: Vec::new(), cost: None, period: period() }
    }

    /// Lines that can share a grant do.
    fn lots(&self, bill: &Bill) -> Result<Vec<Lot>, String> {
        if bill.lines.is_empty() {
            return Err("it has no lines to say what it is worth".to_owned());
        }
        let (mut lots, newest) = (Vec::<Lot>::new(), bill.newest_period());
        let has_ended = |line: &Line| {
            let has_ended = |(own, it): (Span, Span)| own.ends_at <= it.starts_at;
            line.role != Role::OneOff && line.period.zip(newest).is_some_and(has_ended)
        };
        let mut lines = bill.costs();
        lines.sort_by_key(|(line, _)| has_ended(line));
        for (line, cost) in lines {
            let Credits { total, instalments } = line.credits(self.price_of(line))?;
            let lot = match line.role {
                _ if total == Minor::ZERO => continue,
                Role::OneOff => self.lot(bill, total, None, None),
                _ if has_ended(line) => self.lot(bill, total, newest, None),
                _ => self.lot(bill, total, line.period, instalments),
            };
            let joins =
                |known: &Lot| known.can_take(&lot) || has_ended(line) && known.span() == lot.span();
            let known = lots.iter().position(joins);
            let lot = Lot { prices: Vec::from_iter(line.price.clone()), cost: Some(cost), ..lot };
            match known.and_then(|place| lots.get_mut(place)) {
                Some(known) => known.take(lot)?,
                None => lots.push(lot),
            }
        }
        lots.iter()
            .try_fold(Minor::ZERO, |sum, lot| sum.checked_add(lot.amount))
            .ok_or(TOO_MUCH)?;
        // A return takes from the last, so a pack is the last to go.
        lots.sort_by_key(|lot| lot.period.as_ref().map(|period| period.starts_at));
        Ok(lots)
    }

    /// `None` if the time is worth nothing.
    fn unused_time(&self, subject: Subject<'_>, bill: &Bill, line: &Line) -> Option<Event> {
        let credits = self
            .prices
            .as_ref()
            .map(|_| line.credits(self.price_of(line)).map(|it| it.total))
            .transpose();
        if credits.as_ref().is_ok_and(|credits| credits.unwrap_or(line.money) == Minor::ZERO) {
            return None;
        }
        let given_back = bill.money_of(Role::Unused);
        let reinvested = sum(bill.bought().map(|it| it.money)).min(given_back);
        let unused = UnusedTime {
            item: self.item_of(bill, line),
            credits: credits.clone().ok().flatten(),
            reinvested: line.money.times(reinvested, given_back).unwrap_or_default(),
        };
        let statement = Statement {
            credited: Some(Credited { invoice: line.bought_by.clone(), unused: Some(unused) }),
            ..Statement::new(
                subject.return_of(Way::Credit),
                Says::taken(bill.collected.part(line.money)),
            )
        };
        let event = subject.fact(Effect::Returned(statement));
        Some(credits.err().into_iter().fold(event, Event::awaiting_amount))
    }
}

impl Lot {
    fn span(&self) -> Option<Span> {
        self.period.as_ref().map(|it| Span { starts_at: it.starts_at, ends_at: it.ends_at })
    }

    /// `other` would only add to its first grant.
    fn can_take(&self, other: &Self) -> bool {
        let is_whole = |lot: &Self| lot.period.as_ref().is_none_or(|it| it.instalments.is_none());
        is_whole(self) && is_whole(other) && self.span() == other.span()
    }

    fn take(&mut self, other: Self) -> Result<(), String> {
        self.amount = self.amount.checked_add(other.amount).ok_or(TOO_MUCH)?;
        self.prices.extend(other.prices);
        self.cost = self.cost.as_ref().zip(other.cost).map(|(own, other)| own.plus(&other));
        Ok(())
    }
}
