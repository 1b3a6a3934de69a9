//! Importing into a ledger: once, again, and after an interruption.

use std::sync::Mutex;

use super::audited;
use crate::jobs::import::{Fault as FaultyLine, Plan, Sheet, plan};
use crate::testing::{COMMIT, Fault, TestApp, on_every_store};

const ROWS: &str = "alice,USD,12.50\nbob,USD,-70\ncarol,JPY,0\n";

async fn planned(app: &TestApp, rows: &str) -> Result<Plan, Vec<FaultyLine>> {
    let sheet =
        Sheet::read(format!("account,currency,balance\n{rows}").as_bytes(), Default::default());
    plan(&app.service, sheet.unwrap(), &|_| ()).await.unwrap()
}

async fn import(app: &TestApp, rows: &str) -> usize {
    planned(app, rows).await.unwrap().carry_out(&app.service, &|_| ()).await.unwrap()
}

async fn an_import_opens_each_account_once_whatever_has_happened_since(app: TestApp) {
    assert_eq!(import(&app, ROWS).await, 3);
    app.pay("order-1", "alice", 250).await.expect(201);

    let again = planned(&app, &format!("{ROWS}dave,USD,1")).await.unwrap();
    assert_eq!((again.new_accounts(), again.already_open), (1, 3));
    assert_eq!((again.totals["USD"].accounts, again.totals["USD"].balance), (3, -5_650));
    assert_eq!(again.carry_out(&app.service, &|_| ()).await.unwrap(), 1);

    for (account, balance) in [("alice", 1_000), ("bob", -7_000), ("carol", 0), ("dave", 100)] {
        assert_eq!(app.balance(account).await, balance);
    }
    let opening = &app.list("/api/payments?account=bob").await[0];
    assert_eq!((&opening["kind"], &opening["created_by"]), (&"opening".into(), &"import".into()));
    assert!(audited(&app).await.is_clean());
}

async fn conflicts_with_the_ledger_are_reported_with_the_files_own_faults(app: TestApp) {
    import(&app, ROWS).await;
    app.fund("erin", 0).await;

    let rows = "new,USD,1\nerin,USD,0\nfrank,USD,x\nalice,USD,12.51\nbob,EUR,-70\n";
    let faults = planned(&app, rows).await.unwrap_err();

    assert_eq!(faults.iter().map(|fault| fault.line).collect::<Vec<_>>(), [3, 4, 5, 6]);
    assert!(faults[0].cause.contains("`erin` exists, and no import opened it"));
    assert!(faults[2].cause.contains("`alice` was imported before, with 12.50 USD"));
    app.get("/api/accounts/new").await.expect(404);
}

async fn two_imports_at_once_open_each_account_once(app: TestApp) {
    let (first, second) = tokio::join!(import(&app, ROWS), import(&app, ROWS));

    assert_eq!(first + second, 3);
    assert_eq!(app.balance("alice").await, 1_250);
}

async fn an_account_opened_between_the_check_and_the_write_is_left_alone(app: TestApp) {
    let plan = planned(&app, ROWS).await.unwrap();
    app.fund("bob", 5).await;

    let stopped = plan.carry_out(&app.service, &|_| ()).await.unwrap_err().to_string();

    assert!(stopped.contains("line 3: the account `bob` already exists"), "{stopped}");
    assert_eq!(app.balance("bob").await, 5);
}

async fn an_import_takes_ids_with_a_bar_or_a_plus_and_names_itself(app: TestApp) {
    assert_eq!(import(&app, "auth0|64f1c2,USD,1\na+b@example.com,USD,2\n").await, 2);

    assert_eq!(
        (app.balance("auth0|64f1c2").await, app.balance("a+b@example.com").await),
        (100, 200)
    );
    assert_eq!(app.account("auth0|64f1c2").await["created_by"], "import");
    assert!(audited(&app).await.is_clean());
}

on_every_store!(
    an_import_takes_ids_with_a_bar_or_a_plus_and_names_itself,
    an_import_opens_each_account_once_whatever_has_happened_since,
    conflicts_with_the_ledger_are_reported_with_the_files_own_faults,
    two_imports_at_once_open_each_account_once,
    an_account_opened_between_the_check_and_the_write_is_left_alone,
);

/// One commit lands unheard, and then the store goes down with the other keys still claimed.
#[tokio::test(start_paused = true)]
async fn an_interrupted_import_is_finished_by_running_it_again() {
    let (app, tap) = TestApp::tapped().await;
    let plan = planned(&app, ROWS).await.unwrap();
    tap.once(COMMIT, Fault::LoseReply);
    tap.always(COMMIT, Fault::error(403, "AccessDeniedException"));
    let stopped = plan.carry_out(&app.service, &|_| ()).await.unwrap_err();
    assert!(stopped.to_string().contains("Run it again"));

    tap.heal();
    assert_eq!(import(&app, ROWS).await, 0);
    assert_eq!(plan.carry_out(&app.service, &|_| ()).await.unwrap(), 0);
    assert_eq!((app.balance("alice").await, tap.items("payments").len()), (1_250, 3));
}

#[tokio::test(start_paused = true)]
async fn progress_moves_during_the_check_and_ends_at_each_total() {
    let (app, _) = TestApp::tapped().await;
    import(&app, ROWS).await;
    let new: String = (0..100).map(|number| format!("new-{number},USD,1\n")).collect();
    let sheet = Sheet::read(
        format!("account,currency,balance\n{ROWS}{new}").as_bytes(),
        Default::default(),
    );
    let ticks = Mutex::new(Vec::new());
    let tick = |count| ticks.lock().unwrap().push(count);

    let plan = plan(&app.service, sheet.unwrap(), &tick).await.unwrap().unwrap();
    assert_eq!(std::mem::take(&mut *ticks.lock().unwrap()), [100, 3]);
    plan.carry_out(&app.service, &tick).await.unwrap();
    assert_eq!(*ticks.lock().unwrap(), [plan.new_accounts()]);
}
