//! `payonce show`

use std::io::{self, Write, stderr, stdout};
use std::process::ExitCode;

use clap::Args;
use serde::Serialize;
use serde_json::{Value, json};

use super::output::Column::{self, Number, Text};
use super::output::{Table, cell, json_cell, json_line, printable, spread_parts};
use super::{FOUND_A_FAULT, Failure, Finished, Options, ending_with};
use crate::api::view::{ChangeView, GrantView, RecordView};
use crate::app::Readiness;
use crate::input::Invalid;
use crate::jobs::find::{Family, find, keys_of_provider_id};
use crate::ledger::{Key, KeySpace, Minor, Record};
use crate::providers;
use crate::service::Service;

const RELATIVES: &[Column] = &[
    Text("relation"),
    Text("id"),
    Text("kind"),
    Text("status"),
    Text("account"),
    Number("amount"),
    Text("created_at"),
];
const LEGS: &[Column] = &[
    Text("leg"),
    Text("account"),
    Number("amount"),
    Number("amount_refunded"),
    Text("description"),
];
const GRANT_CHANGES: &[Column] =
    &[Text("grant"), Number("balance_change"), Number("held_change"), Text("label")];
/// These come first, in this order, and the other fields follow by name.
const LEADING_FIELDS: [&str; 6] = ["id", "kind", "status", "account", "amount", "created_at"];

/// Show a record with its parent and children, or a change to an account
#[derive(Args)]
#[command(
    after_help = "Exits 1 if there is no such record.\n\nExample:\n  payonce show order-1042"
)]
pub(super) struct Show {
    /// The record's id, its idempotency key, or the provider's id for it
    id: String,

    /// Look for a key only here: NAME or api:NAME, provider:NAME, or system
    #[arg(long, value_name = "SPACE", value_parser = key_space)]
    key_space: Option<KeySpace>,

    /// Print a line of JSON for each match, in minor units
    #[arg(long)]
    json: bool,
}

fn key_space(text: &str) -> Result<KeySpace, Invalid> {
    match text.split_once(':') {
        None if text == "system" => Ok(KeySpace::system()),
        Some(("provider", name)) => Ok(KeySpace::provider(name)),
        Some(("api", name)) => KeySpace::api(name),
        _ => KeySpace::api(text),
    }
}

#[derive(Serialize)]
struct FamilyView {
    payment: RecordView,
    parent: Option<RecordView>,
    children: Vec<RecordView>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    legs: Vec<RecordView>,
    #[serde(skip_serializing_if = "Option::is_none")]
    grant: Option<GrantView>,
}

impl Show {
    pub(super) async fn run(self, options: &Options) -> Finished {
        let spaces = self.key_spaces(options).await?;
        let service = options.open(Readiness::Read).await?;
        let keys = self.keys_in(&spaces, &service).await?;
        let found = find(&service, self.id.parse().ok(), &keys).await?;

        if found.families.is_empty() {
            let spaces: Vec<_> = spaces.iter().map(KeySpace::as_str).collect();
            let advice = if found.in_progress {
                "A request has claimed this key and has no outcome yet. Look again, or resend it."
            } else {
                "To look elsewhere, pass --key-space or --settings. A provider's event may be \
                 parked: see `payonce parked list`."
            };
            let message = format!("No record matches `{}` in {}.", self.id, spaces.join(", "));
            let written = writeln!(stderr(), "{}\n{advice}", printable(&message));
            return ending_with(FOUND_A_FAULT, written);
        }
        let mut out = stdout().lock();
        for (index, family) in found.families.into_iter().enumerate() {
            if self.json
                && let Some(change) = ChangeView::of(&family.record.entry)
            {
                json_line(&mut out, &json!({"change": change}))?;
            } else if self.json {
                let view = FamilyView {
                    payment: family.record.into(),
                    parent: family.parent.map(RecordView::from),
                    children: family.children.into_iter().map(RecordView::from).collect(),
                    legs: family.legs.into_iter().map(RecordView::from).collect(),
                    grant: family.grant.as_ref().map(GrantView::from),
                };
                json_line(&mut out, &view)?;
            } else {
                write!(out, "{}", if index > 0 { "\n" } else { "" })?;
                describe(&mut out, &family)?;
            }
        }
        Ok(ExitCode::SUCCESS)
    }

    async fn key_spaces(&self, options: &Options) -> Result<Vec<KeySpace>, Failure> {
        if let Some(space) = &self.key_space {
            return Ok(vec![space.clone()]);
        }
        let mut spaces = vec![KeySpace::api_default(), KeySpace::system()];
        spaces.extend(providers::key_spaces());
        if let Some(settings) = options.settings_if_any().await? {
            spaces.extend(settings.key_spaces());
        }
        spaces.sort();
        spaces.dedup();
        Ok(spaces)
    }

    async fn keys_in(&self, spaces: &[KeySpace], service: &Service) -> Result<Vec<Key>, Failure> {
        // A payment that is being posted has claimed its key, and has no record yet.
        let mut keys =
            Vec::from(providers::key_spaces().map(|space| providers::keys::paid(&space, &self.id)));
        if let Ok(id) = self.id.parse() {
            keys.extend(keys_of_provider_id(service, &id).await?);
        }
        keys.retain(|key| spaces.contains(&key.space));
        keys.extend(spaces.iter().map(|space| space.key(&self.id)));
        Ok(keys)
    }
}

fn describe(out: &mut impl Write, family: &Family) -> io::Result<()> {
    let mut fields = Table::new(&mut *out, &[Text("field"), Text("value")]);
    fields_of(family)?.into_iter().try_for_each(|field| fields.row(field))?;
    fields.finish()?;
    list_grant_changes(out, family)?;
    list_legs(out, family)?;
    list_relatives(out, family)
}

fn list_legs(out: &mut impl Write, Family { legs, .. }: &Family) -> io::Result<()> {
    if !legs.is_empty() {
        writeln!(out)?;
    }
    let mut table = Table::new(out, LEGS);
    for Record { entry, progress } in legs {
        let Some(moved) = &entry.movement else { continue };
        let major = |sum: Minor| moved.currency.in_major_units(sum.get());
        table.row([
            entry.id.to_string(),
            moved.account.to_string(),
            major(moved.amount),
            major(progress.amount_refunded),
            cell(entry.description.as_ref()),
        ])?;
    }
    table.finish()
}

fn list_grant_changes(
    out: &mut impl Write,
    Family { record, grants, .. }: &Family,
) -> io::Result<()> {
    let changes = &record.entry.details.grant_changes;
    let Some(moved) = record.entry.movement.as_ref().filter(|_| !changes.is_empty()) else {
        return Ok(());
    };
    writeln!(out)?;
    let major = |sum: Minor| moved.currency.in_major_units(sum.get());
    let mut table = Table::new(out, GRANT_CHANGES);
    for change in changes {
        let grant = grants.iter().find(|grant| grant.id == change.id);
        table.row([
            change.id.to_string(),
            major(change.balance_change),
            major(change.held_change),
            cell(grant.and_then(|grant| grant.label.as_ref())),
        ])?;
    }
    table.finish()
}

fn list_relatives(
    out: &mut impl Write,
    Family { parent, children, legs, .. }: &Family,
) -> io::Result<()> {
    let is_leg = |child: &Record| legs.iter().any(|leg| leg.entry.id == child.entry.id);
    let children: Vec<_> = children.iter().filter(|child| !is_leg(child)).collect();
    if parent.is_some() || !children.is_empty() {
        writeln!(out)?;
    }

    let mut relatives = Table::new(out, RELATIVES);
    let parent = parent.iter().map(|parent| ("parent", parent));
    for (relation, relative) in parent.chain(children.into_iter().map(|child| ("child", child))) {
        let (entry, moved) = (&relative.entry, relative.entry.movement.as_ref());
        relatives.row([
            relation.to_owned(),
            entry.id.to_string(),
            entry.kind.to_string(),
            relative.progress.status.to_string(),
            cell(moved.map(|moved| &moved.account)),
            cell(moved.map(|moved| moved.currency.in_major_units(moved.amount.get()))),
            entry.created_at.to_string(),
        ])?;
    }
    relatives.finish()
}

/// The API's fields that have a value, with sums in major units beside their currency.
fn fields_of(Family { record, grant, legs, .. }: &Family) -> io::Result<Vec<[String; 2]>> {
    let mut view = match ChangeView::of(&record.entry) {
        Some(change) => serde_json::to_value(change)?,
        None => serde_json::to_value(RecordView::from(record.clone()))?,
    };
    spread_parts(&mut view);
    if let Some(grant) = grant {
        view["grant_balance"] = grant.balance().into();
        view["grant_held"] = grant.held.get().into();
    }
    let own = record.entry.movement.as_ref().map(|moved| &moved.currency);
    let providers = record.entry.provider.as_ref().and_then(|details| details.currency.as_ref());
    let paid_in = record.price().map(|price| price.currency);
    let shown = |(name, value): (&String, &Value)| {
        let currency = match name.as_str() {
            // They have a table of their own.
            "grant_changes" => return None,
            "legs" if !legs.is_empty() => return None,
            "grant_priority" => None,
            "provider_amount" | "provider_tax" => providers,
            "price_amount" | "price_tax" => paid_in.as_ref(),
            _ => own,
        };
        let text = match (value.as_i64(), currency) {
            (Some(sum), Some(unit)) => format!("{} {unit}", unit.in_major_units(sum)),
            _ => json_cell(value),
        };
        (!text.is_empty()).then(|| [name.clone(), text])
    };
    let mut fields: Vec<_> = view.as_object().into_iter().flatten().filter_map(shown).collect();
    fields.sort_by_key(|[name, _]| {
        LEADING_FIELDS.iter().position(|leading| leading == name).unwrap_or(LEADING_FIELDS.len())
    });
    Ok(fields)
}
