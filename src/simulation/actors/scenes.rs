//! Clients who follow a script through the faults, to outcomes and races that need several steps in
//! a row. Chance alone takes dozens of histories to bring those together.

use futures_util::FutureExt;
use futures_util::future::join_all;
use tokio::time::sleep;

use super::fleet::Fleet;
use crate::simulation::history::{
    AccountId, Answer, Ask, Expiry, Extent, Fact, LATE, Limits, LimitsSetting, News, Patch,
    Payment, Request, Return, SCRIPTED, Sale, Taking, WHOLE_ACCOUNT, Window,
};
use crate::simulation::simulated::Guard;
use crate::simulation::workload::Workload;

/// In seconds. A scene ends at a step that outlasts them.
const WAITS: [u64; 4] = [1, 1, 2, 4];
const RACES_FOR_A_GUARD: usize = 10;

pub(crate) async fn scenes(fleet: &Fleet, workload: &Workload, removed: Option<Guard>) {
    let (stage, [dan, eve, fay, gus, hal]) = (Stage { fleet, workload }, SCRIPTED);
    if let Some(guard) = removed {
        for _ in 0..RACES_FOR_A_GUARD {
            match guard {
                Guard::PlainFunds => stage.payments_of_the_same_funds(dan).await,
                Guard::ParentVersion => stage.refunds_of_one_payment(dan).await,
                Guard::LegVersions => stage.refunds_of_one_split(dan, eve).await,
                _ => return,
            };
        }
        return;
    }
    let all = [
        stage.hold_on_a_grant(dan).boxed_local(),
        stage.cash_that_leaves(eve, fay).boxed_local(),
        stage.disputes(gus).boxed_local(),
        stage.top_up_by_a_grant(hal).boxed_local(),
        stage.refund_from_before_the_import().boxed_local(),
    ];
    // Each is left out of some histories, to save time.
    join_all(all.into_iter().filter(|_| fleet.world.percent(70))).await;
}

struct Stage<'a> {
    fleet: &'a Fleet,
    workload: &'a Workload,
}

impl Stage<'_> {
    async fn hold_on_a_grant(&self, account: AccountId) -> Option<()> {
        self.ask(Ask::grant(account, 40, Expiry::Never)).await?;
        let hold = self.ask(hold(account, false)).await?;
        self.ask(Ask::Extend { hold: hold.clone(), amount: Some(5), seconds: None }).await?;
        let limits = Limits::from([(self.fleet.world.pick(&Window::ALL)?, 1)]);
        let limits = Some(LimitsSetting { spender: WHOLE_ACCOUNT, limits });
        self.amend(Patch { account, limits, ..Patch::default() }).await?;
        self.ask(Ask::pay(account, 2, false)).await?;
        self.amend(Patch { account, frozen: Some(true), ..Patch::default() }).await?;
        for amount in [30, 0] {
            self.ask(capture(&hold, Taking::Amount(Some(amount)))).await?;
        }
        self.ask(Ask::Adjust { account, amount: -10 }).await.map(drop)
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
        // Only their order says that the first is declined and the last is not.
        self.batch([refund.clone(), Ask::RefundWithdrawal { withdrawal, amount: None }, refund])
            .await;
        // These queue up at one instance, and so can cross the threshold in one commit.
        let to_and_fro = [Ask::pay(payee, 8, true), Ask::Deposit { account: payee, amount: 8 }];
        let each = to_and_fro.into_iter().cycle().take(6).map(async |ask| {
            self.fleet.send(0, &self.workload.under_new_key(ask)).await;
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
            (Sale::Stripe, vec![News::Paid, taken, first, second]),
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

    /// The payment is told late, so an operator has time to post its refund without it.
    async fn refund_from_before_the_import(&self) -> Option<()> {
        let number =
            std::iter::repeat_with(|| self.workload.next_serial()).find(|it| it % 2 == 0)?;
        let paid_at = self.fleet.world.start.seconds() - 600;
        let payment = Payment { number, account: LATE, sale: Sale::Stripe, collected: 60, paid_at };
        let tell = |news| self.workload.remember(Request::Deliver(Fact { payment, news }));
        self.send(tell(News::Returned(Return::Refund(30)))).await;
        sleep(self.fleet.world.millis(15_000..20_000)).await;
        self.send(tell(News::Paid)).await.map(drop)
    }

    async fn payments_of_the_same_funds(&self, account: AccountId) -> Option<()> {
        self.ask(Ask::Deposit { account, amount: 10 }).await?;
        self.race(Ask::pay(account, 10, false)).await
    }

    async fn refunds_of_one_payment(&self, account: AccountId) -> Option<()> {
        let debit = self.ask(Ask::pay(account, 10, true)).await?;
        self.race(Ask::Refund { debit, amount: None }).await
    }

    async fn refunds_of_one_split(&self, from: AccountId, to: AccountId) -> Option<()> {
        let legs = vec![(to, 4), (to, 6)];
        let transfer = self.ask(Ask::Split { from, legs, overdraw: true }).await?;
        let extent = Extent::AllThatIsLeft;
        self.race(Ask::RefundTransfer { transfer, extent, overdraw: true }).await
    }

    /// Under several keys, and spread over the time of one commit, so that one lands between the
    /// reads of another.
    async fn race(&self, ask: Ask) -> Option<()> {
        let (world, weather) = (&self.fleet.world, &self.fleet.world.weather);
        let rival = async |_| {
            sleep(world.millis(..2 * weather.latency_ms.end() + weather.transaction_ms.end()))
                .await;
            self.ask(ask.clone()).await
        };
        join_all((0..5).map(rival)).await;
        Some(())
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
        self.fleet.send_retrying(|| self.fleet.any_instance(), &request, &WAITS).await
    }
}

fn hold(account: AccountId, cash_only: bool) -> Ask {
    Ask::Hold { account, amount: 10, seconds: 900, cash_only, spenders: Vec::new() }
}

fn capture(hold: &str, taking: Taking) -> Ask {
    Ask::Capture { hold: hold.to_owned(), taking, is_final: true, overdraw: false }
}
