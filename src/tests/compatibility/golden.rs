//! Ids and fingerprints. A change to an id would let every old key pay again, and a change to a
//! fingerprint would turn every old retry into a 422.
//!
//! The values were computed apart from this code: SHA-256 over parts that each start with their
//! length as 8 big-endian bytes.

use serde_json::{Value, json};

use crate::input::{Fields, FromFields, Invalid};
use crate::ledger::operations::{
    Adjustment, AmendAccount, Capture, Debit, Deposit, Expiration, Expiry, Hold, Opening,
    Operation, Refund, Release, Transfer, TransferRefund,
};
use crate::ledger::{Amendment, KeySpace, Note, RecordId};
use crate::testing::usd;

const ORDER_1042: &str = "pay_4cd51caec65d9d75e09f2ce05ffaca2c";

#[test]
fn payment_ids_never_change() {
    let ids = [
        KeySpace::api_default().key("order-1042").record_id(),
        KeySpace::api("partner").unwrap().key("order-1042").record_id(),
        KeySpace::provider("stripe").key("paid:pi_1").record_id(),
        opening().key().record_id(),
        Expiry { hold: ORDER_1042.parse().unwrap() }.key().record_id(),
        ORDER_1042.parse::<RecordId>().unwrap().leg(0),
    ];
    let golden = [
        ORDER_1042,
        "pay_d3eb75a459c0f0c4db18268eff0b386b",
        "pay_c4fbcd9fae219ec2f41c4339cb4131be",
        "pay_05f33091bde0c8355c6344bd2e819c3e",
        "pay_1412a58bf1db839972b4a36e379ca5cf",
        "pay_8a107231003f72e78fcabad18dc21560",
    ];
    assert_eq!(ids.map(|id| id.to_string()), golden);
}

#[test]
fn fingerprints_never_change() {
    let (id, plain) = (ORDER_1042.parse().unwrap(), || usd("demo", 1250));
    let noted = json!({
        "account": "demo", "amount": 1250, "currency": "USD", "overdraw": true,
        "description": "Café", "metadata": {"b": "2", "a": "1"},
    });
    let brief = json!({"account": "demo", "amount": 1250, "currency": "USD", "expires_in": 60});
    let moved = json!({"from": "a", "to": "b", "amount": 5, "currency": "usd/6"});
    let fee = json!({"account": "demo", "amount": -5, "currency": "USD", "description": "Fee"});
    let fingerprints = [
        fingerprint(plain(), Debit::read),
        fingerprint(noted, Debit::read),
        fingerprint(plain(), Deposit::read),
        fingerprint(plain(), Hold::read),
        fingerprint(brief, Hold::read),
        fingerprint(json!({"payment": id}), Refund::read),
        fingerprint(json!({"hold": id, "amount": 5}), Capture::read),
        fingerprint(json!({}), |_| Ok(Release { hold: id })),
        fingerprint(json!({}), |_| Ok(Expiry { hold: id })),
        fingerprint(moved, Transfer::read),
        fingerprint(fee, Adjustment::read),
        fingerprint(json!({}), |_| Ok(opening())),
    ];
    let golden = [
        "0cb4747e33a4b79b9f523b0e889bfe60562f800106189e6660a40212c5db29b1",
        "736e18969a8bb4e17ecdb621983c6514bc4c2370f0bb6f44ed5aa23862288de6",
        "44fa559350c251f51305f95f87811f8e542377913385af9817941373522c1a5a",
        "984b0653ac7dd7ad4b4318fc91590ee9552e009c8624f1bc78abc9952efceaae",
        "97fb01a3339a2377b549193bcedad08ec6d4562446add398c0b28c9eea56ceec",
        "66c12215bfa3d4565c584c80e00065044fd2c4376407bbae3e1b7bd791d1558c",
        "1df8b3a12ca82fe83147a9448346e5a1ff3ce08e4e3aae00dc16745538fa4a5e",
        "0d0e04286ba0f02526f948d4b27cfc24ef6963c7173b9d0357d0a0dc3ce1b67e",
        "37c07bdb46b6364b03dc4997bab243333cd436dc81b4359508d0ff11019926c5",
        "9efe2848f3cead4e0c83b1b75d497241608033fb51204e7bde1ee277255c4703",
        "f067ed97fcfe6405e7b403d11fbb38064329317891efff15095f8165558f4a6d",
        "0e2d533f9b755047e35bfa362e20d09c82e19525e1444121b538c62bbfa86b5d",
    ];
    assert_eq!(fingerprints, golden);
}

#[test]
fn fingerprints_that_came_with_format_2_never_change() {
    let id = ORDER_1042.parse().unwrap();
    let granting = |grant: Value| {
        let body = json!({"account": "demo", "amount": 1250, "currency": "USD", "grant": grant});
        fingerprint(body, Deposit::read)
    };
    let amending = |body: Value, description: Option<&str>| {
        let body = body.to_string();
        let amendment = Amendment::read(&mut Fields::parse(body.as_bytes()).unwrap()).unwrap();
        let terms = AmendAccount { account: "demo".parse().unwrap(), amendment }.terms();
        let note = Note::described(description.map(str::to_owned)).unwrap();
        terms.with_note(&note).fingerprint().to_string()
    };
    let fingerprints = [
        granting(json!({"priority": 50})),
        granting(json!({"label": "promo", "priority": 7, "expires_in": 60})),
        granting(
            json!({"expires_at": "2027-01-01T00:00:00Z", "remind_at": "2026-12-31T00:00:00Z"}),
        ),
        fingerprint(json!({}), |_| Ok(Expiration::early(id))),
        fingerprint(json!({"hold": id, "amount": 0}), Capture::read),
        amending(json!({"frozen": false}), Some("Found")),
        amending(json!({"overdraft_limit": 5, "metadata": {"b": "2", "a": "1"}}), None),
    ];
    let golden = [
        "e92c8bd6a9ec64a66ec729817aec95838b3b0685fd883609f3d0f7523acb80ef",
        "9d9055c47c37cfdf963775e5745d2b4647a8e6f324d6ab7b16a6d11a85bb4b3d",
        "916f392c869d71a420fe0c856e853aace2609c999b71617c8d95d0bb342e13cc",
        "2a669377420cfdaca7d3ad0ee062f8d56271d4b2ba0cab79cd25337b741354ed",
        "1fc4e2dbfe9151ce8e4b8fe8fc48d9be25de97aad889eff046fea51de2953361",
        "53d1ae7fe0bf5e2ea5d3e7f20db290af93be10381de53e51412604a488181ab3",
        "2b9f5e02f141b9d020cd98577b3ea6f6a8625fdc683fe3a5a741613080d620a0",
    ];
    assert_eq!(fingerprints, golden);
}

#[test]
fn ids_and_fingerprints_of_splits_never_change() {
    let id: RecordId = ORDER_1042.parse().unwrap();
    let split = |overdraw: bool, last: Value| {
        let legs = json!([{"to": "b", "amount": 5}, last]);
        let body = json!({"from": "a", "currency": "USD", "legs": legs, "overdraw": overdraw});
        fingerprint(body, Transfer::read)
    };
    let refund = |body| fingerprint(body, TransferRefund::read);
    let found = [
        id.leg(1).to_string(),
        split(false, json!({"to": "c", "amount": 1})),
        split(true, json!({"to": "c", "amount": 1, "description": "Fee", "metadata": {"a": "1"}})),
        refund(json!({"transfer": id})),
        refund(json!({"transfer": id, "amount": 5, "overdraw": true})),
        refund(json!({"transfer": id, "legs": [{"id": id, "amount": 5}]})),
    ];
    let golden = [
        "pay_c832ac41fc88a2ea44bae758e3932504",
        "c2d3649de51ad0cca577005db54406f3f3f0283b8a331db0759a3a7de5d97a75",
        "32c9e60c197b8a0b52a4ce637f75771b00b4d106d1a72925d034210ffa429030",
        "7f584936345a3c161a45e74ccd816f752a2df7a282c5496c9b09d2b1cec4f8b0",
        "f34b0d4fce68512d66b8d5748ca82f6a3183d18199e184e321a247961dbf0741",
        "c46fbe1c39368ed417f9148c9e44513f054c9403da34bc750736a0594c95ed06",
    ];
    assert_eq!(found, golden);
}

fn opening() -> Opening {
    let (account, currency) = ("demo".parse().unwrap(), "USD".parse().unwrap());
    Opening::new(account, currency, "1250".parse().unwrap())
}

fn fingerprint<Op: Operation>(
    body: Value,
    read: impl FnOnce(&mut Fields<'_>) -> Result<Op, Invalid>,
) -> String {
    let body = body.to_string();
    let mut fields = Fields::parse(body.as_bytes()).unwrap();
    let note = Note::read(&mut fields).unwrap();
    read(&mut fields).unwrap().terms().with_note(&note).fingerprint().to_string()
}
