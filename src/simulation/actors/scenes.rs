//! Clients who follow a script through the faults, to outcomes and races that need several steps in
//! a row. Chance alone takes dozens of histories to bring those together.

use std::time::Duration;

use futures_util::future::join_all;
use tokio::time::{Instant, sleep};

use super::fleet::Fleet;
use super::operators::act;
use crate::simulation::history::{
    AccountId, Answer, Ask, Deed, Expiry, Extent, FULL, Fact, LATE, Limits, LimitsSetting, News,
    Patch, Payment, Request, Return, SCRIPTED, Sale, Taking, WHOLE_ACCOUNT, Window,
};
use crate::simulation::simulated::Guard;
use crate::simulation::workload::Workload;

/// In seconds. A scene ends at a step that outlasts them.
const WAITS: [u64; 4] = [1, 1, 2, 4];
/// No step begins later, so that the worst weather does not make the longest histories.
const LONGEST: Duration = Duration::from_secs(40);

/// With a guard removed, only the race that needs it is played, over and over.
pub(crate) async fn scenes(fleet: &Fleet, workload: &Workload, removed: Option<Guard>) {
    let (stage, [dan, eve, fay, gus, hal, ida]) =
        (Stage { fleet, workload, ends_at: Instant::now() + LONGEST }, SCRIPTED);
    if let Some(guard) = removed {
        while Instant::now() < stage.ends_at {
            match guard {
                Guard::PlainFunds => stage.payments_of_the_same_funds(dan).await,
                Guard::ParentVersion => stage.refunds_of_one_payment(dan).await,
                Guard::LegVersions => stage.refunds_of_one_split(dan, eve).await,
                _ => return,
            };
        }
        return;
    }
    tokio::join!(biased;
        stage.holds_on_a_grant(dan),
        stage.cash_that_leaves(eve, fay),
        stage.disputes(gus),
        stage.top_up_by_a_grant(hal),
        stage.overage_paid_in_parts(ida),
        stage.payment_from_before_the_import(),
    );
}

struct Stage<'a> {
    fleet: &'a Fleet,
    workload: &'a Workload,
    ends_at: Instant,
}

impl Stage<'_> {
    async fn holds_on_a_grant(&self, account: AccountId) -> Option<()> {
        let world = &self.fleet.world;
        let remind_at = Some(world.start.minus(Duration::from_secs(300)));
        let expiry = Expiry::InSeconds(900);
        self.ask(Ask::Grant { account, amount: 40, priority: 50, expiry, remind_at, price: None })
            .await?;
        let (first, second) = (self.ask(hold(account, false)), self.ask(hold(account, false)));
        let (first, second) = tokio::join!(biased; first, second);
        let (hold, other) = (first?, second?);
        let part = |sum| {
            let taking = Taking::Amount(Some(sum));
            Ask::Capture { hold: other.clone(), taking, is_final: false, overdraw: false }
        };
        self.batch([
            Ask::Extend { hold: hold.clone(), amount: Some(5), seconds: None },
            part(11),
            part(3),
            Ask::Release { hold: other.clone() },
        ])
        .await;
        let limits = Limits::from([(world.pick(&Window::ALL)?, 1)]);
        let limits = Some(LimitsSetting { spender: WHOLE_ACCOUNT, limits });
        self.amend(Patch { account, limits, ..Patch::default() }).await?;
        let declined = self.ask(Ask::pay(account, 2, false)).await?;
        self.amend(Patch { account, frozen: Some(true), ..Patch::default() }).await?;
        let [beyond, nothing] = [30, 0].map(|sum| capture(&hold, Taking::Amount(Some(sum))));
        self.batch([beyond, nothing, Ask::Refund { debit: declined, amount: None }]).await;
        self.ask(Ask::Adjust { account, amount: -10 }).await.map(drop)
    }

    /// Grants and cash take turns to pay it, until the account cannot keep them all.
    async fn overage_paid_in_parts(&self, account: AccountId) -> Option<()> {
        let spenders = vec!["member:1".to_owned()];
        let debit = self.ask(Ask::Pay { account, amount: 40, overdraw: true, spenders }).await?;
        let parts = [Ask::grant(account, 5, Expiry::Never), Ask::Deposit { account, amount: 5 }];
        self.batch(parts.into_iter().cycle().take(6)).await;
        self.race(Ask::Refund { debit, amount: None }).await
    }

    /// The payee takes its money out before the payer asks for it back.
    async fn cash_that_leaves(&self, payer: AccountId, payee: AccountId) -> Option<()> {
        self.ask(Ask::Deposit { account: payer, amount: 10 }).await?;
        self.amend(Patch { account: payee, low_balance: Some(Some(5)), ..Patch::default() })
            .await?;
        let escrow = self.ask(hold(payer, true)).await?;
        let legs = Taking::Legs(vec![(payee, 4), (payee, 6)]);
        let transfer = self.ask(capture(&escrow, legs)).await?;
        let withdrawal = self.ask(Ask::Withdraw { account: payee, amount: 8 }).await?;
        let extent = Extent::AllThatIsLeft;
        let refund = Ask::RefundTransfer { transfer, extent, overdraw: false };
        // Only their order says which of the three refunds succeeds.
        let paid_back = Ask::RefundWithdrawal { withdrawal, amount: None };
        let too_much = Ask::Transfer { from: payer, to: FULL, amount: 999, overdraw: true };
        let transfer = Ask::Transfer { from: payer, to: payee, amount: 1, overdraw: true };
        let split = Ask::Split { from: payer, legs: vec![(payee, 1), (payee, 2)], overdraw: true };
        self.batch([refund.clone(), paid_back, refund.clone(), refund, too_much, transfer, split])
            .await;
        // These queue up at one instance, and so can cross the threshold in one commit.
        let to_and_fro = [Ask::Deposit { account: payee, amount: 8 }, Ask::pay(payee, 8, true)];
        let each = to_and_fro.into_iter().cycle().take(8).map(async |ask| {
            sleep(self.fleet.world.until_next_second()).await;
            self.fleet.send_retrying(|| 0, &self.workload.under_new_key(ask), &WAITS).await;
        });
        join_all(each).await;
        Some(())
    }

    /// The second payment asks for a top-up again only if the grant was a purchase.
    async fn top_up_by_a_grant(&self, account: AccountId) -> Option<()> {
        self.amend(Patch { account, low_balance: Some(Some(1_000)), ..Patch::default() }).await?;
        self.ask(Ask::pay(account, 1, true)).await?;
        let (expiry, price) = (Expiry::Never, self.fleet.world.pick(&[0, 5, 5]));
        self.ask(Ask::Grant { account, amount: 5, priority: 50, expiry, remind_at: None, price })
            .await?;
        self.ask(Ask::pay(account, 1, true)).await.map(drop)
    }

    async fn disputes(&self, account: AccountId) -> Option<()> {
        let (start, taken) = (self.fleet.world.start.seconds(), News::Returned(Return::Dispute));
        let period = Sale::Subscription { period_end: start + 900, is_older: true };
        let [first, second] = [0, 20].map(|earlier| News::Regained { earlier, part: 20 + earlier });
        let stories = [
            (period, vec![News::Invoiced, taken, News::Undone(Return::Dispute), News::Appealed]),
            (Sale::Paddle { tax: 9 }, vec![News::Paid, News::Returned(Return::Refund(9))]),
            (Sale::Stripe, vec![News::Paid, News::RefundedSoFar(30), taken, first, second]),
            // Its dispute comes when it has expired.
            (period, vec![News::Invoiced]),
        ];
        let each = stories.into_iter().map(async |(sale, story)| {
            let number = self.workload.next_serial();
            let payment = Payment { number, account, sale, collected: 60, paid_at: start };
            for news in story {
                self.send(self.workload.remember(Request::Deliver(Fact { payment, news }))).await;
            }
        });
        join_all(each).await;
        Some(())
    }

    /// Its refund comes first, and an operator posts each as soon as it is parked.
    async fn payment_from_before_the_import(&self) {
        sleep(Duration::from_secs(15)).await;
        let (number, paid_at) =
            (self.workload.next_serial(), self.fleet.world.start.seconds() - 600);
        let payment = Payment { number, account: LATE, sale: Sale::Stripe, collected: 60, paid_at };
        for (news, amount) in [(News::Returned(Return::Refund(30)), Some(30)), (News::Paid, None)] {
            let fact = Fact { payment, news };
            let answer = self.send(self.workload.remember(Request::Deliver(fact))).await;
            if let Some(id) = answer.as_ref().and_then(|it| it.body["parked"].as_str()) {
                let deed = Deed::Retry { names_account: true, names_payment: true, amount };
                act(self.fleet, id, fact, deed, false).await;
            }
        }
        // One from after the import needs no operator.
        let payment =
            Payment { number: self.workload.next_serial(), paid_at: paid_at + 1_200, ..payment };
        self.send(self.workload.remember(Request::Deliver(Fact { payment, news: News::Paid })))
            .await;
    }

    async fn payments_of_the_same_funds(&self, account: AccountId) -> Option<()> {
        self.ask(Ask::Deposit { account, amount: 10 }).await?;
        self.race(Ask::pay(account, 10, false)).await
    }

    async fn refunds_of_one_payment(&self, account: AccountId) -> Option<()> {
        self.ask(Ask::Deposit { account, amount: 10 }).await?;
        let debit = self.ask(Ask::pay(account, 10, false)).await?;
        self.race(Ask::Refund { debit, amount: None }).await
    }

    async fn refunds_of_one_split(&self, from: AccountId, to: AccountId) -> Option<()> {
        let legs = vec![(to, 4), (to, 6)];
        let transfer = self.ask(Ask::Split { from, legs, overdraw: true }).await?;
        let extent = Extent::AllThatIsLeft;
        self.race(Ask::RefundTransfer { transfer, extent, overdraw: true }).await
    }

    /// Under several keys. The rivals start about when the first commits, so that it lands between
    /// the reads of one.
    async fn race(&self, ask: Ask) -> Option<()> {
        let (world, weather) = (&self.fleet.world, &self.fleet.world.weather);
        let rival = async |_| {
            let round_trips = world.millis(..3 * weather.latency_ms.end());
            sleep(round_trips + world.millis(weather.transaction_ms.clone())).await;
            self.ask(ask.clone()).await
        };
        tokio::join!(biased; self.ask(ask.clone()), join_all((0..4).map(rival))).0.map(drop)
    }

    /// Gives the id of its record.
    async fn ask(&self, ask: Ask) -> Option<String> {
        let answer = self.send(self.workload.under_new_key(ask)).await?;
        answer.record()["id"].as_str().map(str::to_owned)
    }

    async fn batch(&self, asks: impl IntoIterator<Item = Ask>) {
        let with_key = |ask| (format!("k{}", self.workload.next_serial()), ask);
        let operations = Vec::from_iter(asks.into_iter().map(with_key));
        for part in Request::Batch(operations.clone()).parts() {
            self.workload.remember(part);
        }
        self.fleet.send_batch(|| self.fleet.any_instance(), operations, &WAITS).await;
    }

    async fn amend(&self, patch: Patch) -> Option<Answer> {
        let serial = self.workload.next_serial().to_string();
        self.send(Request::Amend(Patch { serial, ..patch })).await
    }

    async fn send(&self, request: Request) -> Option<Answer> {
        if Instant::now() > self.ends_at {
            return None;
        }
        self.fleet.send_retrying(|| self.fleet.any_instance(), &request, &WAITS).await
    }
}

fn hold(account: AccountId, cash_only: bool) -> Ask {
    let spenders = Vec::from_iter((!cash_only).then(|| "member:1".to_owned()));
    Ask::Hold { account, amount: 10, seconds: 900, cash_only, spenders }
}

fn capture(hold: &str, taking: Taking) -> Ask {
    let overdraw = matches!(taking, Taking::Amount(_));
    Ask::Capture { hold: hold.to_owned(), taking, is_final: true, overdraw }
}
