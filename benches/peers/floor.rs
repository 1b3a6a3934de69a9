//! A minimal Rust function, on the libraries' defaults: it parses a payment and sends one transaction.
//! It has no idempotency, authentication, logging or metrics.

use aws_config::BehaviorVersion;
use aws_sdk_dynamodb::Client;
use aws_sdk_dynamodb::types::AttributeValue::{N, S};
use aws_sdk_dynamodb::types::{Put, TransactWriteItem, Update};
use lambda_http::{Error, Request, Response, service_fn};

#[derive(serde::Deserialize)]
struct Payment {
    account: String,
    amount: u64,
    currency: String,
}

async fn pay(dynamodb: &Client, request: Request) -> Result<Response<String>, Error> {
    let Payment { account, amount, currency } = serde_json::from_slice(request.body())?;
    let id = uuid::Uuid::new_v4().to_string();
    let record = Put::builder()
        .table_name("peer-payments")
        .item("id", S(id.clone()))
        .item("account", S(account.clone()))
        .item("amount", N(amount.to_string()))
        .item("currency", S(currency));
    let debit = Update::builder()
        .table_name("peer-accounts")
        .key("id", S(account))
        .update_expression("SET balance = balance - :amount")
        .condition_expression("balance >= :amount")
        .expression_attribute_values(":amount", N(amount.to_string()));
    dynamodb
        .transact_write_items()
        .transact_items(TransactWriteItem::builder().put(record.build()?).build())
        .transact_items(TransactWriteItem::builder().update(debit.build()?).build())
        .send()
        .await?;
    Ok(Response::builder().status(201).body(format!(r#"{{"id": "{id}"}}"#))?)
}

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<(), Error> {
    let dynamodb = Client::new(&aws_config::load_defaults(BehaviorVersion::v2026_12_14()).await);
    lambda_http::run(service_fn(|request| pay(&dynamodb, request))).await
}
