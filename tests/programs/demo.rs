//! `payonce demo`

use crate::support::Sandbox;

#[test]
fn the_demo_shows_three_failures_and_three_debits_on_one_screen_and_leaves_nothing() {
    let sandbox = Sandbox::new();

    let demo = sandbox.run(&["demo"]).expect(0);

    let screen = "\
The account starts with 100.00 USD. Each order costs 12.50.

1. The debit is written, and the store's reply is lost
   request         503 unavailable                  balance  87.50
   3 retries   3 x 201 pay_e891f6cf... (replayed)   balance  87.50

2. Requests with one key arrive at the same moment
   10 at once  1 x 201 pay_019dc5f8...              balance  75.00
               9 x 409 request_in_progress          balance  75.00
   retry           201 pay_019dc5f8... (replayed)   balance  75.00

3. The store fails before the debit is written
   request         503 unavailable                  balance  75.00
   retry           201 pay_0e2625cd...              balance  62.50
   retry           201 pay_0e2625cd... (replayed)   balance  62.50

Each order was paid exactly once: 100.00 became 62.50.
";
    assert_eq!(demo.stdout, screen);
    assert_eq!(demo.stderr, "");
    assert_eq!(sandbox.path().read_dir().unwrap().count(), 0);
}

#[test]
fn the_demo_touches_no_configured_store() {
    let sandbox = Sandbox::new().with("PAYONCE_STORE", "dynamodb");

    assert!(sandbox.run(&["demo"]).expect(0).stdout.ends_with("100.00 became 62.50.\n"));
}
