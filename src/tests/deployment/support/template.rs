//! `template.yaml` as JSON, with its references resolved for one stack.

use serde_json::{Map, Value, json};
use serde_norway::Value as Yaml;

/// A reference to a resource becomes `<Name>`, and one to its attribute `<Name.Arn>`.
pub(crate) struct Template(Value);

impl Template {
    pub(crate) fn of_stack(stack: &str) -> Self {
        let yaml = serde_norway::from_str(include_str!("../../../../template.yaml")).unwrap();
        Self(resolve(&yaml, stack))
    }

    pub(crate) fn resources(&self) -> &Map<String, Value> {
        self.0["Resources"].as_object().unwrap()
    }

    pub(crate) fn properties(&self, resource: &str) -> &Value {
        &self.resources()[resource]["Properties"]
    }

    /// Names and properties.
    pub(crate) fn all(&self, kind: &str) -> Vec<(&str, &Value)> {
        let found = self.resources().iter().filter(|(_, resource)| resource["Type"] == kind);
        let found: Vec<_> = found.map(|(name, r)| (name.as_str(), &r["Properties"])).collect();
        assert!(!found.is_empty(), "the template has no {kind}");
        found
    }

    /// What a function finds in its environment.
    pub(crate) fn variable(&self, function: &str, name: &str) -> Option<&str> {
        let scopes = [self.properties(function), &self.0["Globals"]["Function"]];
        scopes.iter().find_map(|scope| scope["Environment"]["Variables"][name].as_str())
    }
}

/// CloudFormation and IAM take one value in place of a list of one.
pub(crate) fn each(value: &Value) -> &[Value] {
    match value {
        Value::Null => &[],
        Value::Array(values) => values,
        one => std::slice::from_ref(one),
    }
}

fn resolve(yaml: &Yaml, stack: &str) -> Value {
    let reference = |name: &str| match name {
        "AWS::StackName" => stack.to_owned(),
        _ => format!("<{name}>"),
    };
    match yaml {
        Yaml::Sequence(items) => items.iter().map(|item| resolve(item, stack)).collect(),
        Yaml::Mapping(pairs) => {
            pairs.iter().map(|(key, item)| (key.as_str().unwrap(), resolve(item, stack))).collect()
        }
        Yaml::Tagged(call) if call.tag == "Ref" || call.tag == "GetAtt" => {
            reference(call.value.as_str().unwrap()).into()
        }
        Yaml::Tagged(call) if call.tag == "Sub" => {
            let mut pieces = call.value.as_str().unwrap().split("${");
            let start = pieces.next().unwrap().to_owned();
            let pieces = pieces.map(|piece| piece.split_once('}').unwrap());
            pieces.fold(start, |text, (name, rest)| text + &reference(name) + rest).into()
        }
        Yaml::Tagged(call) => json!({call.tag.to_string(): resolve(&call.value, stack)}),
        scalar => serde_json::to_value(scalar).unwrap(),
    }
}
