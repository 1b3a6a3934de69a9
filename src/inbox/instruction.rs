//! Running an instruction, which is an API call under its sender's key, and belongs to no payment.

use super::case::{Case, Will};
use super::obstacle::{Obstacle, Stop};
use super::rows::Rows;
use super::{Inbox, Settlement, describe, earlier, kept};
use crate::ledger::operations::{Change, Instruction, Judged, Operation, Rejection, Reported};
use crate::ledger::{Amount, Entry, KeySpace, Kind, RowKey, Status};
use crate::providers::Effect;
use crate::telemetry::Metric;

impl Inbox<'_> {
    pub(super) async fn follow_instruction(
        &self,
        case: &Case<'_>,
        settlement: &mut Settlement,
    ) -> Result<(), Stop> {
        self.run_instruction(case, settlement).await.map_err(|stop| match stop {
            Stop::Blocked(it) => Obstacle { account: case.fact.account.clone(), ..it }.into(),
            stop => stop,
        })?;
        let Some((id, record)) = case.parked_id().zip(settlement.record.as_ref()) else {
            return Ok(());
        };
        let mut rows = Rows::new(KeySpace::system());
        rows.read(self.service, [&id], []).await?;
        rows.state_mut(&id).records.insert(record.id);
        self.save(&rows).await
    }

    async fn run_instruction(
        &self,
        case: &Case<'_>,
        settlement: &mut Settlement,
    ) -> Result<(), Stop> {
        let (fact, own_key, operators_key) =
            (case.fact, case.fact.key(), kept::operators_key(case.id));
        let mut rows = Rows::new(fact.space.clone());
        let by_hand =
            [operators_key.clone(), earlier::key_of_dismissal(fact)].map(|key| key.record_id());
        let records = by_hand.into_iter().chain([own_key.record_id()]).map(RowKey::Record);
        rows.read_more(self.service, records.chain(case.accounts())).await?;

        let own = rows.record(own_key.record_id());
        let settles_it = |record: &&Entry| {
            record.agrees_with(fact.fingerprint()) || own_key == fact.key_of_text()
        };
        if let Some(record) =
            own.filter(settles_it).or(by_hand.iter().find_map(|id| rows.record(*id)))
        {
            settlement.record = Some(record.clone());
            return Ok(());
        }
        let reported = |change| {
            Box::new(Reported {
                is_for_unused_time: false,
                is_correction: false,
                terms: fact.terms(),
                report: None,
                money: None,
                tax: None,
                change,
            })
        };
        let operation: Box<dyn Operation> = match (case.will, own, &fact.effect) {
            (Will::Dismiss(_), ..) => reported(Change::Dismissal(fact.kind())),
            (_, Some(other), _) if !case.is_despite_conflict() => {
                return Err(Stop::conflict(format!(
                    "it disagrees with {}, {}",
                    other.id,
                    describe(other)
                )));
            }
            (_, None, Effect::Instructed { instruction, .. }) => {
                Box::new(self.corrected(case, &rows, instruction.clone()).await?)
            }
            _ => {
                let lacking = || {
                    Stop::waiting(fact.awaits_operator.as_deref().unwrap_or("it names no account"))
                };
                let id = case.given_account().ok_or_else(lacking)?;
                let account =
                    rows.account(id).ok_or_else(|| Rejection::AccountNotFound(id.clone()))?;
                reported(Change::alone(fact.kind(), account, case.required_amount()?))
            }
        };
        let judged =
            Judged { operation, reason: case.reason(), side_rows: Vec::new(), premise: None };
        self.write(case, if own.is_some() { operators_key } else { own_key }, &judged, settlement)
            .await?;
        if !self.is_rehearsal
            && settlement.record.as_ref().is_some_and(|it| it.status == Status::Declined)
        {
            self.service.metrics().count(Metric::InstructionsDeclined);
        }
        Ok(())
    }

    async fn corrected(
        &self,
        case: &Case<'_>,
        rows: &Rows,
        mut instruction: Instruction,
    ) -> Result<Instruction, Stop> {
        case.admit()?;
        let run = &mut instruction.run;
        run.account = case.given_account().unwrap_or(&run.account).clone();
        let Some(account) = rows.account(&run.account) else { return Ok(instruction) };
        let deposit = (run.kind == Kind::Deposit).then(|| run.amount.minor());
        self.vet(case, account, deposit, case.parked_at).await?;
        // An operator's amount is in the account's own currency.
        if let Some(amount) = case.given_amount()?.and_then(|sum| Amount::try_from(sum).ok()) {
            (run.amount, run.currency) = (amount, account.currency.clone());
        }
        Ok(instruction)
    }
}
