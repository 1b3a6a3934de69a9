import asyncio
import subprocess
import sys
import threading

import httpx
import pytest

import payonce

USAGE = {"account": "a", "amount": 1, "currency": "USD"}


def never(payment, result):
    pytest.fail(f"{payment} was {result}")


def answered(status, code):
    body = {"code": code, "detail": "no", "payment": {}}
    return httpx.Response(
        200, json={"results": [{"status": status, "replayed": False, "body": body}]}
    )


def test_a_full_buffer_says_so(client):
    with client.buffer(on_unpaid=never, max_pending=1, interval=60) as usage:
        usage.add(key="1", **USAGE)
        with pytest.raises(payonce.BufferFull):
            usage.add(key="2", **USAGE)


def test_it_flushes_by_itself(client, server):
    server.replies, heard = [answered(402, "insufficient_funds")], threading.Event()
    with client.buffer(on_unpaid=lambda *_: heard.set(), interval=0.01) as usage:
        usage.add(key="1", **USAGE)
        assert heard.wait(5)


def test_large_payments_go_in_smaller_batches(client, server):
    with client.buffer(on_unpaid=never, interval=60) as usage:
        for number in range(150):
            usage.add(key=str(number), metadata={str(n): "x" * 500 for n in range(20)}, **USAGE)
    assert [len(request.content) < 2**20 for request in server.requests] == [True, True]


def test_a_refused_batch_is_kept(client, server):
    server.replies = [httpx.Response(401)]
    with client.buffer(on_unpaid=never, interval=60) as usage:
        usage.add(key="1", **USAGE)
        with pytest.raises(payonce.UnsettledUsage) as raised:
            usage.flush()
    assert isinstance(raised.value.__cause__, payonce.Refused)
    assert len(server.requests) == 2


def test_doubt_outlasts_a_flush(client, server):
    server.replies, heard = [*[httpx.ReadError("lost")] * 2, answered(403, "forbidden")], []
    with client.buffer(on_unpaid=lambda _, result: heard.append(result), interval=60) as usage:
        usage.add(key="1", **USAGE)
        with pytest.raises(payonce.UnsettledUsage):
            usage.flush()
    assert [type(result) for result in heard] == [payonce.Unsettled]


def test_a_callback_that_raises_loses_nothing(client, server):
    server.replies = [answered(402, "insufficient_funds")]
    buffer = client.buffer(on_unpaid=lambda *_: 1 / 0, interval=60)
    with pytest.raises(payonce.UnsettledUsage) as raised, buffer:
        buffer.add(key="1", **USAGE)
    assert [payment["idempotency_key"] for payment in raised.value.payments] == ["1"]


def test_a_callback_that_raises_holds_up_no_other_payment(server):
    def decline_the_first(request):
        is_first = b'"first"' in request.content
        return answered(402, "insufficient_funds") if is_first else server(request)

    http = httpx.Client(transport=httpx.MockTransport(decline_the_first))
    client = payonce.Client("http://payonce.test", "key", http=http)
    buffer = client.buffer(on_unpaid=lambda *_: 1 / 0, batch_size=1, interval=60)
    with pytest.raises(payonce.UnsettledUsage) as raised, buffer:
        for key in ("first", "second"):
            buffer.add(key=key, **USAGE)
    assert [payment["idempotency_key"] for payment in raised.value.payments] == ["first"]


def test_a_callback_that_would_never_run_is_refused(async_client):
    async def on_unpaid(payment, result):
        pass

    with pytest.raises(TypeError):
        async_client.buffer(on_unpaid=on_unpaid)


def test_a_block_that_never_ends_is_flushed_at_exit():
    program = f"""
import httpx, payonce
http = httpx.Client(transport=httpx.MockTransport(lambda r: print(r.url) or httpx.Response(401)))
client = payonce.Client("http://payonce.test", "key", http=http)
client.buffer(on_unpaid=print, interval=60).__enter__().add(key="1", **{USAGE})
"""
    run = subprocess.run([sys.executable, "-c", program], capture_output=True, check=False)
    assert b"/api/batches" in run.stdout
    assert b"UnsettledUsage" in run.stderr


def test_a_loop_that_shuts_down_flushes(async_client, server):
    async def work(inside):
        async with async_client.buffer(on_unpaid=never, interval=60) as usage:
            usage.add(key="1", **USAGE)
            inside.set()
            await asyncio.sleep(60)

    async def abandon():
        inside = asyncio.Event()
        task = asyncio.create_task(work(inside))
        await inside.wait()
        return task

    assert asyncio.run(abandon()).cancelled()
    assert len(server.requests) == 1
