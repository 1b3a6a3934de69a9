//! The form that resends an outgoing event.

use async_trait::async_trait;

use super::field::{Control, Field};
use super::key::FormKey;
use super::task::{Form, Review, StepError, Task};
use crate::console::parts::Link;
use crate::console::sent::Sent;
use crate::console::trouble::Trouble;
use crate::console::values::Values;
use crate::console::visit::Visit;
use crate::console::{paths, words};
use crate::input::Invalid;
use crate::outbox;
use crate::store::{DeliveryStatus, Outgoing, StoreError};

const NOWHERE: &str = "no destination in the settings takes this event, so nothing can send it; ask whoever runs payonce";

pub(super) struct Resend {
    outgoing: Outgoing,
    /// Those in the settings that have had the event, or take its type.
    destinations: Vec<String>,
}

impl Resend {
    pub(super) async fn load(visit: &Visit) -> Result<Self, Trouble> {
        let outgoing = visit.event().await?;
        let has_had_it =
            |name: &String| outgoing.dispatch.deliveries.iter().any(|it| it.destination == *name);
        let all = visit.settings.destinations.iter();
        let fitting =
            all.filter(|(name, it)| it.events.contains(&outgoing.event.kind) || has_had_it(name));
        let destinations = fitting.map(|(name, _)| name.clone()).collect();
        Ok(Self { outgoing, destinations })
    }

    /// An event that no sender has seen yet goes to all of them anyway.
    fn offers_a_choice(&self) -> bool {
        self.outgoing.dispatch.is_routed
    }

    fn field_of(&self, name: &str) -> Field {
        let delivery = self.outgoing.dispatch.deliveries.iter().find(|it| it.destination == name);
        let field = Field::new(format!("to-{name}"), format!("Send it to {name}"), Control::Tick);
        match delivery {
            Some(it) if it.status == DeliveryStatus::Delivered => {
                field.hinting("It has had the event already.")
            }
            Some(it) => field
                .starting_as("yes")
                .hinting(it.last_error.as_deref().map(words::sentence).unwrap_or_default()),
            None => field.hinting("It was added after the event."),
        }
    }

    fn chosen(&self, typed: &Values) -> Result<Vec<&str>, Invalid> {
        let is_chosen =
            |name: &&str| !self.offers_a_choice() || typed.has(&self.field_of(name).name);
        let chosen = Vec::from_iter(self.destinations.iter().map(String::as_str).filter(is_chosen));
        match (self.destinations.is_empty(), chosen.is_empty()) {
            (true, _) => Err(Invalid::new(NOWHERE)),
            (false, true) => Err(Invalid::new("tick at least one destination")),
            (false, false) => Ok(chosen),
        }
    }
}

#[async_trait]
impl Task for Resend {
    fn form(&self) -> Form {
        let event = &self.outgoing.event;
        let summary = match self.destinations.is_empty() {
            true => words::sentence(NOWHERE),
            false => "It keeps its id, so an application that has had it can tell.".to_owned(),
        };
        let choices = self.destinations.iter().filter(|_| self.offers_a_choice());
        Form {
            title: "Resend the event",
            subject: Link::new(words::event_type(event.kind), paths::event(event.id)),
            summary,
            fields: choices.map(|name| self.field_of(name)).collect(),
        }
    }

    /// A resend writes no record, so any since the form was opened counts as this one.
    async fn result(&self, _: &Visit, key: FormKey) -> Result<Option<String>, StoreError> {
        let is_resent = self.outgoing.dispatch.resent_at.is_some_and(|at| at >= key.opened_at);
        Ok(is_resent.then(|| paths::event(self.outgoing.event.id)))
    }

    async fn review(&self, _: &Visit, _: FormKey, typed: &Values) -> Result<Review, StepError> {
        typed.reason()?;
        let summary =
            format!("It is queued for {}. No money moves.", self.chosen(typed)?.join(", "));
        Ok(Review::without_figures(summary, "Resend the event"))
    }

    async fn confirm(
        &self,
        visit: &Visit,
        key: FormKey,
        typed: &Values,
    ) -> Result<String, StepError> {
        let (id, reason) = (self.outgoing.event.id, typed.reason()?);
        if let Some(result) = self.result(visit, key).await? {
            return Ok(Sent::Before.leading_to(&result));
        }
        let resent = outbox::resend_to(&visit.service, id, &self.chosen(typed)?).await?;
        resent.ok_or(Trouble::NotFound("The event has just been deleted, for its age."))?;
        let (request_id, client) = (&visit.request_id, &visit.client.name);
        tracing::info!(request_id, client, event = %id, ?reason, "an event was resent");
        Ok(Sent::Now.leading_to(&paths::event(id)))
    }
}
