//! Each function's calls on the wire, against its role in the template.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use super::support::{Functions, SECRET_ARN, Template, each, tour};
use crate::store::dynamodb::TablePrefix;

/// One action on one resource, as IAM sees it.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
struct Access {
    action: String,
    resource: String,
    only_in_transactions: bool,
}

fn access(action: &str, resource: &str, only_in_transactions: bool) -> Access {
    Access { action: action.to_owned(), resource: resource.to_owned(), only_in_transactions }
}

/// Panics on anything that it does not understand, which might grant more than it reports.
fn granted(template: &Template, function: &str) -> BTreeSet<Access> {
    let role = template.properties(function)["Role"].as_str().unwrap();
    let role = template.properties(role.trim_start_matches('<').trim_end_matches(".Arn>"));
    let parts: Vec<_> = role.as_object().unwrap().keys().collect();
    assert_eq!(parts, ["AssumeRolePolicyDocument", "Policies"]);
    let in_transactions = json!({
        "ForAnyValue:StringEquals": {"dynamodb:EnclosingOperation": ["TransactWriteItems"]}
    });

    let mut grants = BTreeSet::new();
    let policies = each(&role["Policies"]).iter();
    for statement in policies.flat_map(|policy| each(&policy["PolicyDocument"]["Statement"])) {
        let known = ["Sid", "Effect", "Action", "Resource", "Condition"];
        assert!(statement.as_object().unwrap().keys().all(|key| known.contains(&key.as_str())));
        assert_eq!(statement["Effect"], "Allow");
        let condition = statement.get("Condition");
        assert!(condition.is_none_or(|condition| *condition == in_transactions), "{statement}");
        for action in each(&statement["Action"]) {
            for resource in each(&statement["Resource"]) {
                let (action, resource) = (action.as_str().unwrap(), resource.as_str().unwrap());
                grants.insert(access(action, resource, condition.is_some()));
            }
        }
    }
    grants
}

/// The least that allows the calls since the last look.
fn needed(template: &Template, function: &str, functions: &Functions) -> BTreeSet<Access> {
    let tables = template.all("AWS::DynamoDB::Table");
    let resource = |request: &Value| {
        let table = tables.iter().find(|(_, table)| table["TableName"] == request["TableName"]);
        let index = request["IndexName"].as_str().map(|index| format!("/index/{index}"));
        format!("<{}.Arn>{}", table.unwrap().0, index.unwrap_or_default())
    };

    let mut needs = BTreeSet::new();
    for call in functions.tap.take_calls() {
        let request: Value = serde_json::from_slice(&call.body).unwrap();
        let action = format!("dynamodb:{}", call.operation);
        if request.get("TableName").is_some() {
            needs.insert(access(&action, &resource(&request), false));
        }
        for (table, _) in request["RequestItems"].as_object().into_iter().flatten() {
            needs.insert(access(&action, &resource(&json!({"TableName": table})), false));
        }
        for part in each(&request["TransactItems"]) {
            let (kind, write) = part.as_object().unwrap().iter().next().unwrap();
            needs.insert(access(&format!("dynamodb:{kind}Item"), &resource(write), true));
        }
    }
    for call in functions.secret.take_calls() {
        assert_eq!(call.secret, SECRET_ARN);
        let secret = template.variable(function, "PAYONCE_SETTINGS").unwrap();
        needs.insert(access(&format!("secretsmanager:{}", call.operation), secret, false));
    }
    // Lambda itself makes these calls, in the function's name.
    let logs = template.properties(function)["LoggingConfig"]["LogGroup"].as_str().unwrap();
    for action in ["logs:CreateLogStream", "logs:PutLogEvents"] {
        needs.insert(access(action, &logs.replace('>', ".Arn>"), false));
    }
    let triggers = template.properties(function)["Events"].as_object().unwrap().values();
    for stream in triggers.filter_map(|trigger| trigger["Properties"]["Stream"].as_str()) {
        for action in ["DescribeStream", "GetRecords", "GetShardIterator"] {
            needs.insert(access(&format!("dynamodb:{action}"), stream, false));
        }
        // IAM matches this action to no narrower resource.
        needs.insert(access("dynamodb:ListStreams", "*", false));
    }

    let anywhere = |need: &Access| needs.contains(&access(&need.action, &need.resource, false));
    needs.iter().filter(|need| !(need.only_in_transactions && anywhere(need))).cloned().collect()
}

#[tokio::test(start_paused = true)]
async fn each_role_allows_every_call_of_its_function_and_nothing_more() {
    let template = Template::of_stack(TablePrefix::DEFAULT);
    let functions = Functions::start().await;

    tour::of_the_api(&functions).await;
    let api = needed(&template, "ApiFunction", &functions);
    tour::of_the_console(&functions).await;
    let console = needed(&template, "ConsoleFunction", &functions);
    tour::of_the_sweeper(&functions).await;
    let sweeper = needed(&template, "SweeperFunction", &functions);

    let mut differences = Vec::new();
    for (function, needs) in
        [("ApiFunction", api), ("ConsoleFunction", console), ("SweeperFunction", sweeper)]
    {
        let grants = granted(&template, function);
        differences.extend(needs.difference(&grants).map(|a| format!("{function} lacks {a:?}")));
        differences.extend(grants.difference(&needs).map(|a| format!("{function} wastes {a:?}")));
    }
    assert!(differences.is_empty(), "{}", differences.join("\n"));
}

#[test]
fn no_function_may_delete_a_record_or_write_one_outside_a_transaction() {
    let template = Template::of_stack(TablePrefix::DEFAULT);
    let allowed = BTreeSet::from([
        access("dynamodb:BatchGetItem", "<PaymentsTable.Arn>", false),
        access("dynamodb:ConditionCheckItem", "<PaymentsTable.Arn>", true),
        access("dynamodb:GetItem", "<PaymentsTable.Arn>", false),
        access("dynamodb:PutItem", "<PaymentsTable.Arn>", true),
    ]);
    for (function, _) in template.all("AWS::Serverless::Function") {
        let mut grants = granted(&template, function);
        grants.retain(|grant| {
            grant.resource == "<PaymentsTable.Arn>" && grant.action != "dynamodb:Scan"
        });
        assert_eq!(grants, allowed, "{function}");
    }
}
