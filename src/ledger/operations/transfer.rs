//! A transfer: a record on the payer and one for each leg, in one commit. One with several legs is
//! a split.

use std::borrow::Cow;

use serde_json::json;
use serde_json::value::RawValue;
use utoipa::openapi::{ArrayBuilder, RefOr, Schema};
use utoipa::{PartialSchema, ToSchema};

use super::{Declared, Operation, Rejection, SPENDING, Stamp, declined_or_rejected};
use crate::input::schema::named;
use crate::input::{FromJson, Invalid, request};
use crate::ledger::{
    AccountId, AccountRefusal, Amount, Currency, DeclineCode, Description, Entry, Funding, Kind,
    Leg, Metadata, Minor, Movement, Permission, Posting, ReadSet, Rule, Terms,
};

request! {
    /// Give either `to` and `amount`, or `legs`, whose sum must be a valid amount.
    #[schema(as = NewTransfer)]
    #[schema(examples(json!({"from": "demo", "to": "alice", "amount": 300, "currency": "USD"})))]
    pub(crate) struct Transfer {
        from: AccountId,
        to: Option<AccountId>,
        amount: Option<Amount>,
        #[schema(inline)]
        legs: Option<NewLegs>,
        currency: Currency,
        /// The cost is incurred, so this skips the funds check, unless a grant of the payer's can
        /// pay. Needs the permission `overdraw`.
        overdraw: bool = false,
    }
}

type NewLegs = Legs<NewLeg>;

request! {
    /// Without `description` or `metadata`, the transfer's.
    #[schema(examples(json!({"to": "alice", "amount": 300})))]
    struct NewLeg {
        to: AccountId,
        amount: Amount,
        description: Option<Description>,
        metadata: Metadata = Metadata::default(),
    }
}

impl Declared for Transfer {
    const NAME: &str = "transfer";
    const SUMMARY: &str = "Move money to another account, or split it among several";
    const PATH: &str = "/api/transfers";
    const BATCH_TYPE: Option<&str> = Some("transfer");
    const NEEDS: Permission = Permission::Transfer;
    const DECLINES: &[DeclineCode] = SPENDING;

    fn also_needs(&self) -> impl IntoIterator<Item = Permission> {
        self.overdraw.then_some(Permission::Overdraw)
    }

    fn check(&self) -> Result<(), Invalid> {
        for (name, is_given) in [("to", self.to.is_some()), ("amount", self.amount.is_some())] {
            match (&self.legs, is_given) {
                (Some(_), true) => return Err(beside_legs(name)),
                (None, false) => return Err(Invalid::missing(name)),
                _ => {}
            }
        }
        self.total()?;
        if self.asked_legs().iter().any(|leg| leg.to == self.from) {
            let field = self.leg_naming(&self.from).unwrap_or_else(|| "to".to_owned());
            return Err(Invalid::new("must be another account than `from`").within(&field));
        }
        Ok(())
    }
}

impl Transfer {
    /// Those in `legs`, or the one that `to` and `amount` stand for.
    fn asked_legs(&self) -> Cow<'_, [NewLeg]> {
        if let Some(Legs(listed)) = &self.legs {
            return listed.into();
        }
        let (description, metadata) = (None, Metadata::default());
        let only = self.to.clone().zip(self.amount);
        Cow::from_iter(only.map(|(to, amount)| NewLeg { to, amount, description, metadata }))
    }

    fn total(&self) -> Result<Minor, Invalid> {
        total_of_legs(self.asked_legs().iter().map(|leg| leg.amount))
    }

    /// The first field in `legs` that names this account.
    fn leg_naming(&self, account: &AccountId) -> Option<String> {
        let place = self.legs.as_ref()?.0.iter().position(|leg| leg.to == *account)?;
        Some(format!("legs.{place}.to"))
    }
}

impl NewLeg {
    fn leg(&self) -> Leg {
        Leg { account: self.to.clone(), amount: self.amount.minor() }
    }
}

/// For the fingerprint. `None` if no leg has a note of its own.
fn notes_as_text(legs: &[NewLeg]) -> Option<String> {
    let listed = legs.iter().map(|leg| json!([leg.description, leg.metadata]).to_string());
    let has_note = |leg: &NewLeg| leg.description.is_some() || !leg.metadata.is_empty();
    legs.iter().any(has_note).then(|| listed.collect())
}

/// The `legs` of a request: 1 to [`Leg::MOST`].
#[derive(Clone, Debug)]
pub(crate) struct Legs<T>(pub(crate) Vec<T>);

impl<'a, T: FromJson<'a>> FromJson<'a> for Legs<T> {
    fn from_json(json: &'a RawValue) -> Result<Self, Invalid> {
        let legs = Some(Vec::from_json(json)?).filter(|legs| (1..=Leg::MOST).contains(&legs.len()));
        legs.map(Self).ok_or_else(|| Invalid::new(format!("must hold 1 to {} legs", Leg::MOST)))
    }
}

impl<T: ToSchema> PartialSchema for Legs<T> {
    fn schema() -> RefOr<Schema> {
        ArrayBuilder::new().items(named::<T>()).min_items(Some(1)).max_items(Some(Leg::MOST)).into()
    }
}

impl<T: ToSchema> ToSchema for Legs<T> {
    fn schemas(used: &mut Vec<(String, RefOr<Schema>)>) {
        used.push((T::name().into(), T::schema()));
        T::schemas(used);
    }
}

pub(super) fn beside_legs(name: &str) -> Invalid {
    Invalid::new("cannot be sent with `legs`; send one or the other").within(name)
}

pub(super) fn total_of_legs(amounts: impl Iterator<Item = Amount>) -> Result<Minor, Invalid> {
    Leg::total(amounts.map(Amount::minor)).ok_or_else(|| {
        Invalid::new(format!("must add up to at most {}", Minor::MAX)).within("legs")
    })
}

impl Operation for Transfer {
    fn terms(&self) -> Terms {
        let legs = self.asked_legs();
        let terms = Terms::new("transfer", Kind::TransferOut)
            .with_account("from", &self.from)
            .with_currency(&self.currency)
            .with_flag("overdraw", self.overdraw)
            .with_some("leg_notes", notes_as_text(&legs));
        match &*legs {
            [only] => terms
                .with_shown("to", Some(&only.to), |it| Some(it.counterparty.as_ref()?.to_string()))
                .with_amount(Some(only.amount)),
            _ => {
                let asked = Leg::list_as_text(legs.iter().map(NewLeg::leg));
                terms.with_shown("legs", Some(asked), |it| {
                    Some(Leg::list_as_text(it.legs().into_iter().map(|(_, leg)| leg)))
                })
            }
        }
    }

    fn decide(&self, stamp: &Stamp<'_>, _: &ReadSet) -> Result<Posting, Rejection> {
        let (legs, total) = (self.asked_legs(), self.total().map_err(Rejection::Invalid)?);
        let outgoing = stamp
            .entry(Kind::TransferOut, Movement::debit(&self.from, total, &self.currency))
            .with_legs(legs.iter().map(NewLeg::leg).collect());
        let rule = if self.overdraw { Rule::Overdraw } else { Rule::Spend };
        let mut posting = Posting::new(outgoing, rule).funded(Funding::Transfer);

        for (place, NewLeg { to, amount, description, metadata }) in legs.iter().enumerate() {
            let received = Movement::credit(to, amount.minor(), &self.currency);
            let mut incoming = Entry {
                parent: Some(stamp.id),
                counterparty: Some(self.from.clone()),
                ..stamp.leg(place, Kind::TransferIn, received)
            };
            incoming.description = description.clone().map(|own| own.0).or(incoming.description);
            if !metadata.is_empty() {
                incoming.metadata = metadata.clone();
            }
            posting = posting.and(incoming, Rule::Always);
        }
        Ok(posting)
    }

    fn refused(&self, why: AccountRefusal) -> Result<DeclineCode, Rejection> {
        let field = match &why {
            AccountRefusal::Missing(id) | AccountRefusal::OtherCurrency(id, _) => {
                self.leg_naming(id)
            }
            _ => None,
        };
        declined_or_rejected(why).map_err(|rejection| match field {
            Some(field) => Rejection::InLeg(field, Box::new(rejection)),
            None => rejection,
        })
    }

    fn names_who_declines(&self) -> bool {
        true
    }
}
