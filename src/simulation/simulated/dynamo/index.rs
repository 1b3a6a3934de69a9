//! Secondary indexes in which each item lags by its own amount.

use std::collections::BTreeMap;
use std::time::Duration;

use serde_json::{Value, json};
use tokio::time::Instant;

use crate::simulation::history::Fault;
use crate::simulation::world::{Table, World};
use crate::store::embedded::Reply;

/// Each item's versions, oldest first, with the time at which each shows. A deletion is `null`.
#[derive(Default)]
pub(super) struct Indexes(BTreeMap<(Table, String), Vec<(Instant, Value)>>);

impl Indexes {
    pub(super) fn follow(&mut self, id: (Table, String), item: Value, lag: Duration) {
        self.0.entry(id).or_default().push((Instant::now() + lag, item));
    }

    /// Answers the store's one shape of query: `#a = :partition AND #b BETWEEN :first AND :last`.
    pub(super) fn query(&self, query: &Value, world: &World) -> Reply {
        let words = query["KeyConditionExpression"].as_str().unwrap().split(' ');
        let names: Vec<_> = words.filter_map(|word| word.strip_prefix('#')).collect();
        let (partition, sort, values) = (names[0], names[1], &query["ExpressionAttributeValues"]);
        let range = values[":first"]["S"].as_str()..=values[":last"]["S"].as_str();
        let matches = |item: &&Value| {
            item[partition] == values[":partition"] && range.contains(&item[sort]["S"].as_str())
        };

        let (table, now) = (Table::of(query), Instant::now());
        let (mut items, mut stale) = (Vec::new(), false);
        for (_, versions) in self.0.iter().filter(|((its, _), _)| *its == table) {
            let shown = versions.iter().rfind(|(from, _)| *from <= now);
            let [shown, latest] = [shown, versions.last()]
                .map(|version| version.map(|(_, item)| item).filter(matches));
            stale |= shown != latest;
            items.extend(shown);
        }
        if stale {
            world.struck(Fault::StaleIndex, query["IndexName"].as_str().unwrap());
        }

        items.sort_by_key(|item| item[sort]["S"].as_str());
        if query["ScanIndexForward"] == false {
            items.reverse();
        }
        let limit = query["Limit"].as_u64().unwrap().try_into().unwrap();
        items.truncate(limit);
        let mut page = json!({"Items": items});
        if items.len() == limit {
            page["LastEvaluatedKey"] = json!({sort: items[limit - 1][sort]});
        }
        Reply { status: 200, body: page.to_string() }
    }
}
