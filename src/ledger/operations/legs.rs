//! The legs in a request, which a transfer and the capture of escrow pay in the same way.

use serde_json::json;
use serde_json::value::RawValue;
use utoipa::openapi::{ArrayBuilder, RefOr, Schema};
use utoipa::{PartialSchema, ToSchema};

use super::{Rejection, Stamp, declined_or_rejected};
use crate::input::schema::named;
use crate::input::{FromJson, Invalid, request};
use crate::ledger::{
    AccountId, AccountRefusal, Amount, DeclineCode, Description, Entry, Kind, Leg, Metadata, Minor,
    Movement, Posting, Rule, Terms,
};

pub(super) type NewLegs = Legs<NewLeg>;

request! {
    /// Without `description` or `metadata`, the transfer's.
    #[schema(examples(json!({"to": "alice", "amount": 300})))]
    pub(super) struct NewLeg {
        to: AccountId,
        amount: Amount,
        description: Option<Description>,
        metadata: Metadata = Metadata::default(),
    }
}

impl NewLeg {
    fn leg(&self) -> Leg {
        Leg { account: self.to.clone(), amount: self.amount.minor() }
    }
}

impl NewLegs {
    pub(super) fn only(to: AccountId, amount: Amount) -> Self {
        Self(vec![NewLeg { to, amount, description: None, metadata: Metadata::default() }])
    }

    pub(super) fn total(&self) -> Result<Minor, Invalid> {
        total_of_legs(self.0.iter().map(|leg| leg.amount))
    }

    pub(super) fn payees(&self) -> impl Iterator<Item = AccountId> {
        self.0.iter().map(|leg| leg.to.clone())
    }

    /// The first field that names this account.
    pub(super) fn field_naming(&self, account: &AccountId) -> Option<String> {
        let place = self.0.iter().position(|leg| leg.to == *account)?;
        Some(format!("legs.{place}.to"))
    }

    pub(super) fn added_to(&self, terms: Terms) -> Terms {
        let notes = self.0.iter().map(|leg| json!([leg.description, leg.metadata]).to_string());
        let has_notes = self.0.iter().any(|it| it.description.is_some() || !it.metadata.is_empty());
        let terms = terms.with_some("leg_notes", has_notes.then(|| String::from_iter(notes)));
        match self.0.as_slice() {
            [only] => terms
                .with_shown("to", Some(&only.to), |it| Some(it.counterparty.as_ref()?.to_string()))
                .with_amount(Some(only.amount)),
            legs => {
                let asked = Leg::list_as_text(legs.iter().map(NewLeg::leg));
                terms.with_shown("legs", Some(asked), |it| {
                    Some(Leg::list_as_text(it.legs().into_iter().map(|(_, leg)| leg)))
                })
            }
        }
    }

    /// The payer's record.
    pub(super) fn outgoing(&self, paid: Movement, stamp: &Stamp<'_>) -> Entry {
        stamp.entry(Kind::TransferOut, paid).with_legs(self.0.iter().map(NewLeg::leg).collect())
    }

    /// Adds a line for each payee to the payer's.
    pub(super) fn paying(
        &self,
        mut posting: Posting,
        paid: &Movement,
        stamp: &Stamp<'_>,
    ) -> Posting {
        for (place, NewLeg { to, amount, description, metadata }) in self.0.iter().enumerate() {
            let received = Movement::credit(to, amount.minor(), &paid.currency);
            let mut incoming = Entry {
                parent: Some(stamp.id),
                counterparty: Some(paid.account.clone()),
                ..stamp.leg(place, Kind::TransferIn, received)
            };
            incoming.description = description.clone().map(|own| own.0).or(incoming.description);
            if !metadata.is_empty() {
                incoming.metadata = metadata.clone();
            }
            posting = posting.and(incoming, Rule::Always);
        }
        posting
    }
}

/// As for most operations, but a fault in a payee's account names its leg.
pub(super) fn refused(
    legs: Option<&NewLegs>,
    why: AccountRefusal,
) -> Result<DeclineCode, Rejection> {
    let field = match &why {
        AccountRefusal::Missing(id) | AccountRefusal::OtherCurrency(id, _) => {
            legs.and_then(|legs| legs.field_naming(id))
        }
        _ => None,
    };
    declined_or_rejected(why).map_err(|rejection| match field {
        Some(field) => Rejection::InLeg(field, Box::new(rejection)),
        None => rejection,
    })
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
    Minor::checked_sum(amounts.map(Amount::minor)).ok_or_else(|| {
        Invalid::new(format!("must add up to at most {}", Minor::MAX)).within("legs")
    })
}
