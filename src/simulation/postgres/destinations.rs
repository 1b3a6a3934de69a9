//! The destinations of outgoing events, as one HTTP server on loopback.

use std::sync::Arc;

use axum::Router;
use axum::body::Bytes;
use axum::routing::post;
use http::{HeaderMap, StatusCode};
use tokio::net::TcpListener;
use tokio::time::sleep;

use super::journal::Journal;
use crate::simulation::history::{DESTINATIONS, Fault, Post, short};
use crate::simulation::world::World;

/// Returns its URL, under which each destination has its name as its path.
pub(super) async fn serve(world: &Arc<World>, journal: &Arc<Journal>) -> String {
    let mut router = Router::new();
    for name in DESTINATIONS.map(|destination| destination.name) {
        let (world, journal) = (Arc::clone(world), Arc::clone(journal));
        let handler =
            async move |headers, body| receive(&world, &journal, name, headers, body).await;
        router = router.route(&format!("/{name}"), post(handler));
    }
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let url = format!("http://{}", listener.local_addr().unwrap());
    tokio::spawn(axum::serve(listener, router).into_future());
    url
}

async fn receive(
    world: &World,
    journal: &Journal,
    destination: &'static str,
    headers: HeaderMap,
    body: Bytes,
) -> StatusCode {
    let (body, sent_at) = (body.to_vec(), world.true_time());
    let writes_before = journal.catch_up().await;
    let post = Post { destination, headers, body, sent_at, writes_before, is_acknowledged: false };
    let target = format!("{} to {destination}", short(post.event()));
    let index = world.enter_post(post);

    let is_struck = world.is_stormy() && world.percent(world.weather.percent_of_posts);
    if is_struck && world.percent(50) {
        world.struck(Fault::PostRefused, target);
        return StatusCode::SERVICE_UNAVAILABLE;
    } else if is_struck {
        world.struck(Fault::PostSlow, target);
        sleep(world.millis(500..=3_000)).await;
    }
    if world.weather.is_dead(destination) {
        return StatusCode::NOT_FOUND;
    }
    world.acknowledge_post(index);
    StatusCode::OK
}
