"""Runs the parts of the benchmark, and prints each one's table."""

import argparse
import os
import shutil
import subprocess
import sys
from importlib.metadata import version
from pathlib import Path

from . import commands, crowds, functions, load
from .engine import OPENING_BALANCE, Engine
from .functions import Samples
from .loopback import payonce_listening
from .report import draw, ratio, spread, table
from .runtime import SECRET_ARN, Peer, start
from .servers import LEDGER_SIZES, Servers
from .tls import Tls, issue

BENCHES = Path(__file__).parents[1]
PARTS = (
    "functions",
    "soak",
    "throughput",
    "overload",
    "import",
    "growth",
    "crowds",
    "commands",
    "models",
)


def make_peers(built: Path, tls: Tls) -> list[Peer]:
    payonce, floor = ([str(built / name / "bootstrap")] for name in ("payonce-api", "floor"))
    powertools = [sys.executable, "-m", "awslambdaric", "powertools_peer.handler"]
    python_path = {"PYTHONPATH": str(BENCHES / "peers")}
    return [
        Peer("payonce", payonce, "payonce-accounts", tls, {"PAYONCE_SETTINGS": SECRET_ARN}),
        Peer("Powertools", powertools, "peer-accounts", tls, python_path),
        Peer("floor", floor, "peer-accounts", tls),
    ]


def compare_functions(peers: list[Peer], engine: Engine, scratch: Path) -> None:
    cold = functions.cold_starts(peers, engine)
    cpu, memory = functions.warm_costs(peers, engine)
    in_turns = functions.cpu_taking_turns(peers, engine)
    batched = {**cpu, "payonce": functions.cpu_in_batches(peers[0], engine)}
    calls = [functions.store_calls(peer, engine) for peer in peers]
    killed = [functions.killed_after_debit(peer, engine) for peer in peers]
    measures = {
        "Start to first reply (ms)": cold,
        "CPU per payment (ms)": cpu,
        "Peak memory (MiB)": memory,
    }

    def row(title: str, samples: Samples) -> list[str]:
        cells = [spread(values, 3 if "CPU" in title else 1) for values in samples.values()]
        return [title, *cells, ratio(samples, "Powertools", "payonce")]

    table(
        ["", *(peer.name for peer in peers), "Powertools ÷ payonce"],
        *(row(title, samples) for title, samples in measures.items()),
        row("CPU per payment, taking turns (ms)", in_turns),
        row(f"CPU per payment, payonce in batches of {functions.BATCH_SIZE} (ms)", batched),
        ["Store calls, fresh and replayed", *(f"{c['fresh']}, {c['replayed']}" for c in calls), ""],
        ["Write units", *(call["write_units"] for call in calls), ""],
        ["Killed after its debit: retries get", *(str(k["retries"])[1:-1] for k in killed), ""],
        ["Killed after its debit: debits", *(outcome["debits"] for outcome in killed), ""],
        ["Zipped package (MiB)", *(f"{zipped(peer, scratch):.1f}" for peer in peers), ""],
    )
    draw(measures, BENCHES.parent / "docs/performance.svg")


def zipped(peer: Peer, scratch: Path) -> float:
    """Lambda's Python runtime brings boto3, so that package is the handler and Powertools."""
    folder = Path(peer.command[0]).parent
    if peer.name == "Powertools":
        library = next(Path(sys.prefix).glob("lib/*/site-packages/aws_lambda_powertools"))
        caches = shutil.ignore_patterns("__pycache__")
        folder = shutil.copytree(library, scratch / "package" / library.name, ignore=caches).parent
        shutil.copy(BENCHES / "peers/powertools_peer.py", folder)
    return os.path.getsize(shutil.make_archive(str(scratch / peer.name), "zip", folder)) / 2**20


def measure_functions(options: argparse.Namespace) -> None:
    peers = make_peers(options.functions, issue(options.scratch))
    with payonce_listening(options.payonce, "dynamodb") as address:
        engine = Engine(address)
        with start(peers[0], engine.forward) as function:
            account = {"id": "bench", "currency": "USD"}
            function.post("/api/accounts", account)
            deposit = {"account": "bench", "amount": OPENING_BALANCE, "currency": "USD"}
            function.post("/api/deposits", deposit)
        if "functions" in options.parts:
            compare_functions(peers, engine, options.scratch)
        if "soak" in options.parts:
            peaks = functions.soak(peers[0], engine)
            header = ["Payments by one process", *(f"{paid:,}" for paid in peaks)]
            table(header, ["Peak memory (MiB)", *(f"{peak:.1f}" for peak in peaks.values())])


def measure_throughput(servers: Servers) -> None:
    rows = [
        [title, spread(rates["payonce"], 0), spread(rates["99th percentile"], 1)]
        + [spread(rates["by hand"], 0), ratio(rates, "payonce", "by hand")]
        for title, rates in load.throughput(servers).items()
    ]
    table(["A second", "payonce", "99th percentile (ms)", "by hand", "payonce ÷ by hand"], *rows)


def measure_overload(servers: Servers) -> None:
    with payonce_listening(servers.payonce, "dynamodb") as address:
        os.environ["AWS_ENDPOINT_URL_DYNAMODB"] = f"http://{address}"
        stores = {
            "PostgreSQL": servers.new_database("overload"),
            "Embedded": servers.new_embedded("overload"),
            "`payonce dynamodb`": "dynamodb",
        }
        rates = {name: load.overload(servers, store) for name, store in stores.items()}
    table(
        ["Clients", *(f"{count:,}" for count in load.OVERLOAD_CLIENTS), "Last ÷ best"],
        *(
            [name, *(f"{rate:,.0f}" for rate in each), f"{each[-1] / max(each):.2f}×"]
            for name, each in rates.items()
        ),
    )


def measure_import(servers: Servers) -> None:
    stores = {"PostgreSQL": servers.new_database, "Embedded": servers.new_embedded}
    rows = [
        [name, spread([load.import_seconds(servers, new(f"import_{n}")) for n in range(3)], 1)]
        for name, new in stores.items()
    ]
    table([f"An import of {load.IMPORT_ROWS:,} rows", "Seconds"], *rows)
    table(["A dry run of", "CPU time, peak memory"], *commands.import_at_the_limit(servers).items())


def measure_growth(servers: Servers) -> None:
    small, large = map(str, LEDGER_SIZES)
    rows = []
    for store, new in {
        "embedded": servers.new_embedded,
        "PostgreSQL": servers.new_database,
    }.items():
        for call, times in servers.growth(new).items():
            cells = [spread(times[small], 2), spread(times[large], 2), ratio(times, large, small)]
            rows.append([f"A {call}, {store} (ms)", *cells])
    table(["Records", *(f"{size:,}" for size in LEDGER_SIZES), "Growth"], *rows)


def measure_crowds(servers: Servers) -> None:
    dues = {"Grants": crowds.give_grants, "Allowances": crowds.set_allowances}
    table(
        [f"{crowds.CROWD:,} due at once", "Seconds", "Payments' 99th percentile (ms)"],
        *(
            [name, *(f"{it:.1f}" for it in crowds.sweep(servers, due))]
            for name, due in dues.items()
        ),
    )
    audits = ([f"{n:,}", f"{crowds.audit_seconds(servers, n):.1f}"] for n in (1, crowds.CROWD))
    table([f"Accounts of {2 * crowds.CROWD:,} records", "Seconds to audit"], *audits)
    times, row_bytes = crowds.spenders(servers)
    rows = ([size, spread(times[size], 2), row_bytes[size]] for size in times)
    table(["Spenders", "A payment (ms)", "The account's row (bytes)"], *rows)


def measure_commands(servers: Servers) -> None:
    for store, new in {
        "PostgreSQL": servers.new_database,
        "Embedded": servers.new_embedded,
    }.items():
        ledgers = [*commands.LEDGERS, *[commands.LARGEST_ON_POSTGRES] * (store == "PostgreSQL")]
        columns = [commands.on_ledger(servers, new, size) for size in ledgers]
        sizes = (f"{size.records:,} records on {size.accounts:,}" for size in ledgers)
        rows = ([f"`{name}`", *(column[name] for column in columns)] for name in columns[0])
        table([store, *sizes], *rows)


def run_models() -> None:
    """The figures that come from simulated time, or from DynamoDB's billing rules."""
    options = ["--include-ignored", "--nocapture", "--test-threads=1"]
    tests = ["documented_rates", "sweep::rate", "cost::"]
    command = ["cargo", "test", "--locked", "--profile=quick", "--lib", "--", *options, *tests]
    subprocess.run(command, check=True)


def main() -> None:
    parser = argparse.ArgumentParser()
    for name in ("--payonce", "--functions", "--scratch"):
        parser.add_argument(name, type=Path, required=True)
    parser.add_argument("--postgres", required=True)
    parser.add_argument("parts", nargs="*", help=f"any of {', '.join(PARTS)}; by default all")
    options = parser.parse_args()
    options.parts = set(options.parts or PARTS)
    if not options.parts <= set(PARTS):
        parser.error(f"the parts are {', '.join(PARTS)}")

    libraries = ("aws-lambda-powertools", "boto3", "awslambdaric")
    print(f"Python {sys.version.split()[0]}", *(f"{n} {version(n)}" for n in libraries), sep=", ")
    servers = Servers(options.payonce, options.scratch, options.postgres)
    if options.parts & {"functions", "soak"}:
        measure_functions(options)
    if "throughput" in options.parts:
        measure_throughput(servers)
    if "overload" in options.parts:
        measure_overload(servers)
    if "import" in options.parts:
        measure_import(servers)
    if "growth" in options.parts:
        measure_growth(servers)
    if "crowds" in options.parts:
        measure_crowds(servers)
    if "commands" in options.parts:
        measure_commands(servers)
    if "models" in options.parts:
        run_models()


main()
