//! A client of the API.

use std::time::Duration;

use reqwest::header::HeaderMap;
use reqwest::{Client, RequestBuilder};
use serde_json::{Value, json};

pub(crate) const DEV_KEY: &str = "local-dev-key";
/// For any settings that a test writes.
pub(crate) const KEY: &str = "key-of-the-tests";

pub(crate) fn usd(account: &str, amount: i64) -> Value {
    json!({"account": account, "amount": amount, "currency": "USD"})
}

/// Plain HTTP on loopback needs no proxy and no certificates.
pub(crate) fn client() -> Client {
    let builder = Client::builder().no_proxy().tls_certs_only([]);
    builder.timeout(Duration::from_secs(30)).build().unwrap()
}

#[derive(Clone)]
pub(crate) struct Api {
    client: Client,
    url: String,
    key: &'static str,
}

#[derive(Debug)]
pub(crate) struct Answer {
    pub(crate) status: u16,
    pub(crate) headers: HeaderMap,
    pub(crate) body: Value,
}

impl Api {
    pub(crate) fn at(url: &str, key: &'static str) -> Self {
        Self { client: client(), url: url.to_owned(), key }
    }

    pub(crate) fn request(&self, method: &str, path: &str) -> RequestBuilder {
        let url = format!("{}{path}", self.url);
        self.client.request(method.parse().unwrap(), url).bearer_auth(self.key)
    }

    pub(crate) async fn get(&self, path: &str) -> Answer {
        Answer::to(self.request("GET", path)).await.unwrap()
    }

    pub(crate) async fn post(&self, path: &str, key: &str, body: Value) -> Answer {
        self.try_post(path, key, body).await.unwrap()
    }

    /// For a server that may die meanwhile.
    pub(crate) async fn try_post(
        &self,
        path: &str,
        key: &str,
        body: Value,
    ) -> reqwest::Result<Answer> {
        let request = self.request("POST", path).header("idempotency-key", key);
        Answer::to(request.body(body.to_string())).await
    }

    pub(crate) async fn balance(&self, account: &str) -> i64 {
        let account = self.get(&format!("/api/accounts/{account}")).await.expect(200);
        account.body["balance"].as_i64().unwrap()
    }
}

impl Answer {
    pub(crate) async fn to(request: RequestBuilder) -> reqwest::Result<Self> {
        let response = request.send().await?;
        let (status, headers) = (response.status().as_u16(), response.headers().clone());
        let text = response.text().await?;
        let body = serde_json::from_str(&text).unwrap_or(Value::String(text));
        Ok(Self { status, headers, body })
    }

    #[track_caller]
    pub(crate) fn expect(self, status: u16) -> Self {
        assert_eq!(self.status, status, "{}", self.body);
        self
    }

    pub(crate) fn is_replay(&self) -> bool {
        self.headers.contains_key("idempotent-replayed")
    }
}
