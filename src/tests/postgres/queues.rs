//! The parked table's paging, where requests alone never make times tie.

use std::time::Duration;

use crate::clock::Timestamp;
use crate::ledger::ParkedId;
use crate::store::Parked;
use crate::testing::{TestApp, on_every_store};

/// Three fall due in each second, and the first at the very start of time.
fn event(number: u8) -> Parked {
    Parked {
        id: ParkedId::of(&[&[number]]),
        source: "source".to_owned(),
        reason: "'; --".to_owned(),
        account: None,
        event: r#"{"z": 1.0, "a": "\u0000"}"#.to_owned(),
        body: "é 💶".to_owned(),
        parked_at: Timestamp::MAX,
        next_try: Timestamp::EPOCH.plus(Duration::from_secs((number / 3).into())),
        tries: u32::MAX,
    }
}

async fn parked_events_come_back_whole_and_once_each_however_pages_split_a_tie(app: TestApp) {
    let store = &app.protocol.store;
    let mut events: Vec<_> = (0..12).map(event).collect();
    for event in &events {
        assert!(store.park(event).await.unwrap());
        assert!(!store.park(&Parked { tries: 0, ..event.clone() }).await.unwrap());
    }
    let gone = events.remove(4);
    store.unpark(gone.id).await.unwrap();
    store.repark(&gone).await.unwrap();
    events.sort_by_key(|event| event.id.at(event.next_try));

    let now = event(8).next_try;
    let mut page = store.due_parked(now, None, 2).await.unwrap();
    let mut due = page.items;
    while let Some(after) = page.next {
        page = store.due_parked(now, Some(after), 2).await.unwrap();
        due.extend(page.items);
    }
    assert_eq!(due, events[..8].iter().map(|event| event.id).collect::<Vec<_>>());

    let mut page = store.all_parked(None, 2).await.unwrap();
    let mut all = page.items;
    while let Some(after) = page.next {
        page = store.all_parked(Some(after), 2).await.unwrap();
        all.extend(page.items);
    }
    all.sort_by_key(|event| event.id.at(event.next_try));
    assert_eq!(all, events);
}

on_every_store!(parked_events_come_back_whole_and_once_each_however_pages_split_a_tie);
