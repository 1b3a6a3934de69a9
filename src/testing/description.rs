//! Holds the replies and the events of every test to the OpenAPI description.
//!
//! It is stricter than JSON Schema, in that a field which is not described is an error. Patterns
//! and lengths are left to Schemathesis.

use std::sync::LazyLock;

use http::Method;
use serde_json::Value;

pub(crate) static DESCRIPTION: LazyLock<Value> =
    LazyLock::new(|| serde_json::from_str(include_str!("../../docs/openapi.json")).unwrap());

pub(super) fn expect_described_reply(method: &Method, path: &str, status: u16, body: &Value) {
    let is_for = |route: &str| {
        let mut parts = route.split('/').zip(path.split('/'));
        route.split('/').count() == path.split('/').count()
            && parts.all(|(ours, sent)| ours == sent || ours.starts_with('{'))
    };
    let schema = if status >= 400 && body.is_object() {
        &DESCRIPTION["components"]["schemas"]["Problem"]
    } else {
        let mut routes = DESCRIPTION["paths"].as_object().unwrap().iter();
        let Some((_, route)) = routes.find(|(route, _)| is_for(route)) else { return };
        let reply = &route[method.as_str().to_lowercase()]["responses"][status.to_string()];
        &reply["content"]["application/json"]["schema"]
    };
    if body.is_object() {
        assert_eq!(conforms(schema, body), Ok(()), "{method} {path} {status}: {body}");
    }
}

pub(super) fn expect_described_event(body: &Value) {
    let post = &DESCRIPTION["webhooks"][body["type"].as_str().unwrap()]["post"];
    let its_own = &post["requestBody"]["content"]["application/json"]["schema"];
    for schema in [its_own, &DESCRIPTION["components"]["schemas"]["EventBody"]] {
        assert_eq!(conforms(schema, body), Ok(()), "{body}");
    }
}

pub(crate) fn conforms(schema: &Value, value: &Value) -> Result<(), String> {
    let described = described_fields(schema, value)?;
    // An object without any described field is one that may hold anything.
    match fields(value).find(|(name, _)| !described.is_empty() && !described.contains(name)) {
        Some((name, _)) => Err(format!("{name}: not described")),
        None => Ok(()),
    }
}

/// Checks the value, and lists those of its fields that the schema speaks of.
fn described_fields<'a>(schema: &Value, value: &'a Value) -> Result<Vec<&'a String>, String> {
    let chosen = schema.get("discriminator").map(|by| {
        let case = &value[by["propertyName"].as_str().unwrap()];
        &by["mapping"][case.as_str().unwrap_or_default()]
    });
    if let Some(reference) = chosen.or(schema.get("$ref")) {
        let pointer = reference.as_str().ok_or("no such case")?;
        return described_fields(DESCRIPTION.pointer(&pointer[1..]).unwrap(), value);
    }
    if !schema.is_object() || !fits(schema, value) {
        return Err(format!("{value} does not fit {schema}"));
    }

    let mut described = Vec::new();
    for part in items(&schema["allOf"]) {
        described.extend(described_fields(part, value)?);
    }
    for (union, most) in [("oneOf", 1), ("anyOf", usize::MAX)] {
        let tries = Vec::from_iter(items(&schema[union]).map(|it| described_fields(it, value)));
        if !tries.is_empty() && !(1..=most).contains(&tries.iter().flatten().count()) {
            return Err(format!("{union}: {tries:?}"));
        }
        described.extend(tries.into_iter().flatten().flatten());
    }
    for item in items(value) {
        conforms(&schema["items"], item)?;
    }
    for (name, field) in fields(value) {
        if let Some(its) = schema["properties"].get(name).or(schema.get("additionalProperties")) {
            conforms(its, field).map_err(|why| format!("{name}: {why}"))?;
            described.push(name);
        }
    }
    Ok(described)
}

fn fits(schema: &Value, value: &Value) -> bool {
    let type_name = match value {
        Value::Null => "null",
        Value::Bool(_) => "boolean",
        // Past 64 bits, serde_json reads an integer as a float.
        Value::Number(number) if number.as_f64().unwrap().fract() == 0.0 => "integer",
        Value::Number(_) => "number",
        Value::String(_) => "string",
        Value::Array(_) => "array",
        Value::Object(_) => "object",
    };
    let allows = |keyword, it: &Value| {
        schema.get(keyword).is_none_or(|one| one == it || items(one).any(|one| one == it))
    };
    let is_in_order =
        |low: &Value, high: &Value| low.as_f64().zip(high.as_f64()).is_none_or(|(a, b)| a <= b);
    allows("type", &type_name.into())
        && allows("enum", value)
        && (schema["format"] != "int64" || !value.is_number() || value.is_i64())
        && is_in_order(&schema["minimum"], value)
        && is_in_order(value, &schema["maximum"])
        && items(&schema["required"]).all(|name| value.get(name.as_str().unwrap()).is_some())
}

fn items(value: &Value) -> impl Iterator<Item = &Value> {
    value.as_array().into_iter().flatten()
}

fn fields(value: &Value) -> impl Iterator<Item = (&String, &Value)> {
    value.as_object().into_iter().flatten()
}
