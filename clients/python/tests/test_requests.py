import json
import logging
import pickle
import re
import traceback
from pathlib import Path

import httpx
import pytest
from conftest import API_KEY

import payonce

DESCRIPTION = json.loads((Path(__file__).parents[3] / "docs/openapi.json").read_text())
PAYMENT = {"key": "k", "account": "a", "amount": 1, "currency": "USD"}


@pytest.mark.parametrize("kind", [payonce.Client, payonce.AsyncClient])
def test_every_operation_is_a_method(kind):
    names = [o["operationId"] for verbs in DESCRIPTION["paths"].values() for o in verbs.values()]
    methods = [re.sub("([A-Z])", r"_\1", name).lower() for name in names]
    assert "pay" in methods
    assert [method for method in methods if not hasattr(kind, method)] == []


def test_every_schema_is_the_type_of_its_name():
    # The generator can give a schema's name to an inline object, and number the schema.
    for name, schema in DESCRIPTION["components"]["schemas"].items():
        if "properties" in schema:
            assert getattr(payonce.types, name).__annotations__.keys() == set(schema["properties"])


def test_an_id_stays_in_its_segment(client, server):
    client.get_account("a/../b?c#d")
    assert server.requests[0].url.raw_path == b"/api/accounts/a%2F..%2Fb%3Fc%23d"
    with pytest.raises(ValueError):
        client.get_account("..")


@pytest.mark.parametrize("key", [None, "", " a", "a ", "a,b", '"a"', "a\n", "é", "a" * 256])
def test_a_bad_key_is_not_sent(client, server, key):
    with pytest.raises(ValueError):
        client.pay(**PAYMENT | {"key": key})
    assert server.requests == []


@pytest.mark.parametrize("amount", [1.0, True])
def test_a_nested_amount_is_checked(client, amount):
    with pytest.raises(TypeError):
        client.transfer(key="k", from_="a", currency="USD", legs=[{"to": "b", "amount": amount}])


@pytest.mark.parametrize("status", [200, 201])
def test_a_page_from_a_gateway_is_no_success(client, server, status):
    server.replies = [httpx.Response(status, text="<html>")] * 2
    with pytest.raises(payonce.UnknownOutcome):
        client.pay(**PAYMENT)


@pytest.mark.parametrize("wait", ["3600", "Fri, 01 Jan 2100 00:00:00 GMT"])
def test_a_long_retry_after_ends_the_call(client, server, wait):
    server.replies = [httpx.Response(429, headers={"Retry-After": wait})]
    with pytest.raises(payonce.UnknownOutcome):
        client.pay(**PAYMENT)
    assert len(server.requests) == 1


def test_an_unanswered_read_is_unavailable(client, server):
    server.replies = [httpx.ReadError("lost")] * 2
    with pytest.raises(payonce.Unavailable):
        client.get_account("a")


def test_an_unknown_outcome_keeps_its_key_and_shows_no_secret(client, server, caplog):
    caplog.set_level(logging.DEBUG)
    server.replies = [httpx.ReadError("lost")] * 2
    with pytest.raises(payonce.UnknownOutcome) as raised:
        client.pay(**PAYMENT)
    assert not isinstance(raised.value, payonce.Refused)
    assert pickle.loads(pickle.dumps(raised.value)).key == "k"
    assert API_KEY not in f"{traceback.format_exception(raised.value)}{vars(client)}{caplog.text}"


def test_a_malformed_api_key_is_not_quoted():
    with pytest.raises(ValueError) as raised:
        payonce.Client("http://payonce.test", f"{API_KEY}\n")
    assert API_KEY not in str(raised.value)


def test_a_refusal_in_a_resent_batch_proves_nothing(client, server):
    problem = {"code": "forbidden", "detail": "no"}
    results = [{"status": 403, "replayed": False, "body": problem}]
    server.replies = [httpx.ReadError("lost"), httpx.Response(200, json={"results": results})]
    [result] = client.batch([{"type": "release", "hold": "h", "idempotency_key": "k"}])
    assert result == payonce.Unsettled("k", problem)
    assert not result
