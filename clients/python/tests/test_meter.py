import asyncio
import json
import time

import httpx
import pytest

import payonce

TERMS = {"key": "k", "account": "a", "amount": 10, "currency": "USD"}


def decline(code):
    return httpx.Response(402, json={"code": code, "detail": "no", "payment": {}})


def test_cancelling_twice_still_releases(async_client, server):
    async def work(inside):
        async with async_client.meter(**TERMS):
            inside.set()
            await asyncio.sleep(60)

    async def cancel_twice():
        inside = asyncio.Event()
        task = asyncio.create_task(work(inside))
        await inside.wait()
        for _ in range(2):
            task.cancel()
            await asyncio.sleep(0.001)
        await task

    with pytest.raises(asyncio.CancelledError):
        asyncio.run(cancel_twice())
    assert server.keys == ["k", "k:release"]


def test_charge_on_error_captures_what_was_used(client, server):
    with pytest.raises(KeyError), client.meter(**TERMS, charge_on_error=True) as meter:
        meter.use(3)
        raise KeyError
    assert server.keys == ["k", "k:capture"]
    assert json.loads(server.requests[-1].content) == {"amount": 3}


def test_a_failed_release_is_logged_and_hides_no_error(client, server, caplog):
    with pytest.raises(KeyError), client.meter(**TERMS):
        server.replies = [httpx.ReadError("lost")] * 2
        raise KeyError
    assert "not released" in caplog.text


def test_the_last_of_a_balance_can_be_used(client, server):
    with client.meter(**TERMS) as meter:
        server.replies = [decline("insufficient_funds")]
        meter.use(12)
    assert [json.loads(r.content)["amount"] for r in server.requests] == [10, 10, 2, 12]


def test_a_stopped_meter_stays_stopped(client, server):
    with client.meter(**TERMS) as meter:
        server.replies = [decline("insufficient_funds")]
        for amount in (50, 1):
            with pytest.raises(payonce.MeterDeclined):
                meter.use(amount)
    assert meter.used == 0


def test_a_blocked_loop_does_not_outlast_its_hold(async_client, server):
    async def work():
        async with async_client.meter(**TERMS, expires_in=1) as meter:
            server.replies = [decline("hold_not_open")]
            time.sleep(1)
            await meter.use(1)

    with pytest.raises(payonce.MeterDeclined, match="hold_not_open"):
        asyncio.run(work())


def test_a_resumed_call_extends_under_new_keys(client, server):
    hold = {"id": "pay_1", "kind": "hold"}
    server.replies = [httpx.Response(201, json=hold, headers={"Idempotent-Replayed": "true"})] * 2
    with client.meter(**TERMS) as meter:
        meter.use(11)
    assert server.keys == ["k", "k:resume-1", "k:resume-2", "k:more-2-1", "k:capture"]
