//! The first decline by a limit in its window is announced, by its own call, and no other is.

use std::rc::Rc;

use super::model::Model;
use super::promise::{Judgement, Promise};
use crate::simulation::history::{Event, History, Record, Write};

pub(super) const LIMIT_REACHED: &str = "limit.reached";

pub(super) fn announces(event: &Event, decline: &Record) -> bool {
    event.kind == LIMIT_REACHED && event.record.as_ref() == Some(decline)
}

pub(super) fn check_announcements(history: &History, states: &[Rc<Model<'_>>]) -> Judgement {
    let mut explained = 0;
    for call in &history.calls {
        let writes = &history.writes[call.clone()];
        for (index, write) in call.clone().zip(writes) {
            let Some(record) = write.records().first() else { continue };
            let Some(reached) = &record.details.limit else { continue };
            let is_announced =
                writes.iter().any(|it| matches!(it, Write::Announced(it) if announces(it, record)));
            let was_known = |writes: usize| {
                let account = states[writes].accounts.get(record.account());
                account.is_some_and(|it| it.has_announced(reached, record.created_at))
            };
            // A decline that announces nothing may rest on any moment of its request.
            let sent = history.possible_authors(record).map(|author| author.writes_before).min();
            let from = sent.filter(|_| !is_announced).unwrap_or(index);
            Promise::Announced.demands(is_announced != (from..=index).any(was_known), || {
                format!("write {index}: {record} is announced twice, or is stored without its {LIMIT_REACHED}")
            })?;
            explained += usize::from(is_announced);
        }
    }
    let stored = history.events().filter(|event| event.kind == LIMIT_REACHED).count();
    Promise::Announced.demands(stored == explained, || format!("a {LIMIT_REACHED} has no cause"))
}
