//! Units that all have one average price.

use crate::ledger::Currency;

/// `sum` × `part` ÷ `whole`, to the nearest. It is 0 for a whole of nothing.
pub(super) fn share(sum: i128, part: i128, whole: i128) -> i128 {
    match whole {
        0 => 0,
        _ if part == whole => sum,
        // Only sums far beyond any balance saturate, and they still end on their total.
        _ => sum.saturating_mul(part).saturating_add(whole / 2).div_euclid(whole),
    }
}

/// Minor units of each currency that credit was bought in. That is nearly always one.
#[derive(Clone, Debug, Default)]
pub(super) struct Value(Vec<(Currency, i128)>);

impl Value {
    pub(super) fn of(currency: &Currency, sum: i128) -> Self {
        Self(vec![(currency.clone(), sum)])
    }

    pub(super) fn parts(&self) -> impl Iterator<Item = (&Currency, i128)> {
        self.0.iter().map(|(currency, sum)| (currency, *sum))
    }

    pub(super) fn mapped(&self, change: impl Fn(&Currency, i128) -> i128) -> Self {
        Self(self.parts().map(|(its, sum)| (its.clone(), change(its, sum))).collect())
    }

    fn sum_in(&self, currency: &Currency) -> i128 {
        self.parts().find(|(its, _)| *its == currency).map_or(0, |(_, sum)| sum)
    }

    fn add(&mut self, more: &Self) {
        for (currency, sum) in more.parts() {
            match self.0.iter_mut().find(|(its, _)| its == currency) {
                Some((_, own)) => *own += sum,
                None => self.0.push((currency.clone(), sum)),
            }
        }
    }
}

/// What is taken is rounded on its running total, so the last unit takes exactly what is left.
#[derive(Clone, Debug, Default)]
pub(super) struct Pool {
    /// As they were when it was last added to.
    value: Value,
    units: i128,
    taken: i128,
}

impl Pool {
    pub(super) fn of(units: i128, value: Value) -> Self {
        Self { value, units, taken: 0 }
    }

    pub(super) fn left(&self) -> i128 {
        self.units - self.taken
    }

    /// `units` are at most those that are left.
    pub(super) fn take(&mut self, units: i128) -> Value {
        let up_to = |taken, sum| share(sum, taken, self.units);
        let value =
            self.value.mapped(|_, sum| up_to(self.taken + units, sum) - up_to(self.taken, sum));
        self.taken += units;
        value
    }

    /// Takes `units` at `price` in place of the average, as far as the pool has that much.
    pub(super) fn take_at(&mut self, units: i128, price: &Value) -> Value {
        if units == self.left() {
            return self.take(units);
        }
        // Adding nothing makes `value` that of the units which are left.
        self.add(0, &Value::default());
        let taken = price.mapped(|currency, sum| sum.min(self.value.sum_in(currency)));
        self.add(-units, &taken.mapped(|_, sum| -sum));
        taken
    }

    pub(super) fn add(&mut self, units: i128, value: &Value) {
        let left = self.left();
        let mut all = self.take(left);
        all.add(value);
        *self = Self::of(left + units, all);
    }
}
