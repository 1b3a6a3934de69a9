//! The destinations of outgoing events, without a network.

use std::collections::BTreeMap;
use std::future::pending;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use async_trait::async_trait;
use serde_json::{Value, json};

use super::description::expect_described_event;
use crate::api::view::EventBody;
use crate::outbox::{Courier, Outbox, Undelivered};
use crate::providers::Draft;
use crate::service::Service;
use crate::settings::DestinationUrl;

/// What a destination does with an event that it has read.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) enum Mood {
    #[default]
    Accepts,
    AcceptsAfter(Duration),
    Refuses,
    AsksToWait(Duration),
    /// With this status, after a second.
    Answers(u16),
    Hangs,
}

#[derive(Default)]
pub(crate) struct Receiver {
    moods: Mutex<BTreeMap<String, Mood>>,
    posts: Mutex<Vec<(String, Draft)>>,
}

impl Receiver {
    pub(crate) const SECRET: &str = "whsec_c2VjcmV0LW9mLXRoZS1yZWNlaXZlcg==";

    /// The settings of a destination, whose name must be the same.
    pub(crate) fn destination(name: &str) -> Value {
        json!({"url": format!("https://{name}/events"), "secrets": [Self::SECRET]})
    }

    pub(crate) fn outbox(self: &Arc<Self>, service: &Service) -> Outbox {
        Outbox::new(service, self.clone(), EventBody::bytes_of)
    }

    pub(crate) fn set(&self, destination: &str, mood: Mood) {
        self.moods.lock().unwrap().insert(destination.to_owned(), mood);
    }

    /// What this destination has been sent since the last look.
    pub(crate) fn take(&self, destination: &str) -> Vec<Draft> {
        let mut posts = self.posts.lock().unwrap();
        posts.extract_if(.., |(to, _)| to == destination).map(|(_, message)| message).collect()
    }
}

#[async_trait]
impl Courier for Receiver {
    async fn post(&self, url: &DestinationUrl, message: Draft) -> Result<(), Undelivered> {
        expect_described_event(&serde_json::from_slice(&message.body).unwrap());
        let name = url.origin.trim_start_matches("https://");
        self.posts.lock().unwrap().push((name.to_owned(), message));
        let mood = self.moods.lock().unwrap().get(name).copied().unwrap_or_default();
        match mood {
            Mood::Accepts => Ok(()),
            Mood::AcceptsAfter(delay) => {
                tokio::time::sleep(delay).await;
                Ok(())
            }
            Mood::Refuses => Err(Undelivered::because("answered 500")),
            Mood::AsksToWait(wait) => {
                Err(Undelivered { retry_after: Some(wait), ..Undelivered::because("answered 429") })
            }
            Mood::Answers(status) => {
                tokio::time::sleep(Duration::from_secs(1)).await;
                Err(Undelivered::answered(status.try_into().unwrap()))
            }
            Mood::Hangs => pending().await,
        }
    }
}
