"""Writes `types.py` and `_operations.py` from docs/openapi.json: `generate.py [FOLDER]`.

It needs the tools in .ci/requirements/client-python.txt.
"""

import json
import keyword
import re
import subprocess
import sys
from pathlib import Path
from typing import Any

HERE = Path(__file__).resolve().parent
DESCRIPTION = HERE.parents[1] / "docs/openapi.json"
HEADER = "# Written by generate.py from docs/openapi.json. Do not edit.\n# ruff: noqa: E501"
# `_client.py` has these, since neither is one request with a JSON object's fields.
NOT_GENERATED = ("batch", "deliverWebhook")
PRIMITIVES = {"string": "str", "integer": "int", "boolean": "bool", "null": "None"}
IMPORTS = """
from collections.abc import AsyncIterator, Iterator
from typing import TypeAlias

from . import types
from ._outcomes import Declined, Succeeded
from ._requests import Request, checked_key, encode, segment
from ._transport import AsyncTransport, Transport
"""

Json = dict[str, Any]
description: Json = json.loads(DESCRIPTION.read_text())


def resolved(node: Json) -> Json:
    if "$ref" not in node:
        return node
    _, _, section, name = node["$ref"].split("/")
    return resolved(description["components"][section][name])


def type_of(schema: Json) -> str:
    if "$ref" in schema:
        return f"types.{schema['$ref'].rpartition('/')[2]}"
    if "title" in schema:
        return f"types.{schema['title']}"
    if cases := schema.get("oneOf") or schema.get("anyOf"):
        return " | ".join(map(type_of, cases))
    if isinstance(schema["type"], list):
        return " | ".join(type_of(schema | {"type": case}) for case in schema["type"])
    if schema["type"] == "array":
        return f"list[{type_of(schema['items'])}]"
    return PRIMITIVES[schema["type"]]


def json_schema(message: Json) -> Json:
    schema: Json = message["content"]["application/json"]["schema"]
    return schema


def identifier(name: str) -> str:
    return f"{name}_" if keyword.iskeyword(name) else name


def argument(name: str, schema: Json, is_required: bool) -> str:
    if is_required:
        return f"{identifier(name)}: {type_of(schema)}"
    return f"{identifier(name)}: {type_of(schema).removesuffix(' | None')} | None = None"


def mapping(names: list[str]) -> str:
    return "{" + ", ".join(f'"{name}": {identifier(name)}' for name in names) + "}"


def request_of(verb: str, path: str, operation: Json) -> tuple[list[str], str]:
    """The method's parameters, and the expression that makes a request of them."""
    parameters = [resolved(parameter) for parameter in operation.get("parameters", [])]
    positional = [f"{p['name']}: str" for p in parameters if p["in"] == "path"]
    template = re.sub(r"\{(\w+)\}", r"{segment(\1)}", path)
    named, parts = [], [f'"{verb.upper()}"', f'{"f" if positional else ""}"{template}"']
    if any(p["name"] == "Idempotency-Key" for p in parameters):
        named.append("key: str")
        parts.append("key=checked_key(key)")
    if query := [p for p in parameters if p["in"] == "query"]:
        named += [argument(p["name"], p["schema"], p.get("required", False)) for p in query]
        parts.append(f"query={mapping([p['name'] for p in query])}")
    if "requestBody" in operation:
        body = resolved(json_schema(operation["requestBody"]))
        required = body.get("required", [])
        optional = [name for name in body["properties"] if name not in required]
        fields = [name for name in required + optional if name != "idempotency_key"]
        named += [argument(name, body["properties"][name], name in required) for name in fields]
        parts.append(f"body=encode({mapping(fields)})")
    return positional + (["*", *named] if named else []), f"Request({', '.join(parts)})"


def method(verb: str, path: str, operation: Json, is_async: bool) -> str:
    name = re.sub("[A-Z]", lambda capital: f"_{capital[0].lower()}", operation["operationId"])
    parameters, request = request_of(verb, path, operation)
    replies = operation["responses"]
    reply = json_schema(resolved(replies[min(replies)]))
    fields = resolved(reply).get("properties", {})
    if "next_cursor" in fields:
        define, item = "def", type_of(fields["data"]["items"])
        gives = f"{'Async' if is_async else ''}Iterator[{item}]"
        lines = ["return self._pages(request)"]
    else:
        define, wait = ("async def", "await ") if is_async else ("def", "")
        plan, gives = "call", type_of(reply)
        if "402" in replies:
            plan, gives = "move", f"Succeeded[{gives}] | Declined"
        lines = [f"result: {gives} = {wait}self._run(self._policy.{plan}(request))"]
        lines.append("return result")
    signature = f"{define} {name}({', '.join(['self', *parameters])}) -> {gives}:"
    summary = f'"""{operation["summary"].rstrip(".")}."""'
    return "\n        ".join([f"    {signature}", summary, f"request = {request}", *lines])


def operations() -> str:
    batched = description["components"]["schemas"]["NewBatch"]["properties"]["operations"]["items"]
    lines = [HEADER, IMPORTS, f"BatchOperation: TypeAlias = {type_of(batched)}"]
    for prefix in ("", "Async"):
        lines.append(f"class {prefix}Operations({prefix}Transport):")
        lines += [
            method(verb, path, operation, is_async=bool(prefix))
            for path, verbs in description["paths"].items()
            for verb, operation in verbs.items()
            if operation["operationId"] not in NOT_GENERATED
        ]
    return "\n".join(lines)


def run(module: str, *arguments: str | Path) -> None:
    subprocess.run([sys.executable, "-m", module, *arguments], check=True)


def main() -> None:
    folder = Path(sys.argv[1]) if len(sys.argv) > 1 else HERE / "src/payonce"
    types, methods = folder / "types.py", folder / "_operations.py"
    run(
        "datamodel_code_generator",
        *("--input", DESCRIPTION, "--input-file-type", "openapi", "--output", types),
        *("--output-model-type", "typing.TypedDict", "--target-python-version", "3.10"),
        *("--naming-strategy", "definitions-first", "--use-title-as-name", "--strict-nullable"),
        *("--no-use-closed-typed-dict", "--formatters", "builtin", "--custom-file-header", HEADER),
    )
    methods.write_text(operations())
    ruff = ("--quiet", "--no-cache", "--config", str(HERE / "pyproject.toml"))
    run("ruff", "check", *ruff, "--select", "I", "--fix", types, methods)
    run("ruff", "format", *ruff, types, methods)


if __name__ == "__main__":
    main()
