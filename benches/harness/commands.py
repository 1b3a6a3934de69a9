"""The CPU time and peak memory of the commands that read a whole ledger or a whole file."""

import subprocess
from collections.abc import Callable
from datetime import UTC, datetime
from typing import NamedTuple

from .servers import Servers, fill, write_balances

MOST_IMPORTED_ROWS = 5_000_000


class Ledger(NamedTuple):
    records: int
    accounts: int


LEDGERS = (Ledger(10_000, 1), Ledger(100_000, 1), Ledger(100_000, 10_000))
# Copying it on the embedded store would take many minutes.
LARGEST_ON_POSTGRES = Ledger(1_000_000, 1)


class Usage(NamedTuple):
    cpu_seconds: float
    peak_mib: float

    def __str__(self) -> str:
        return f"{self.cpu_seconds:.1f} s, {self.peak_mib:,.0f} MiB"


def usage(servers: Servers, store: str, *arguments: str, exit_code: int = 0) -> Usage:
    """Through GNU time, since a child of this process would start with its peak memory."""
    figures = servers.scratch / "usage"
    command = ["/usr/bin/time", "--quiet", "--format=%U %S %M", f"--output={figures}"]
    command += [str(servers.payonce), *arguments, "--store", store]
    ended = subprocess.run(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True)
    if ended.returncode != exit_code:
        raise RuntimeError(f"{arguments} exited with {ended.returncode}: {ended.stderr}")
    user, system, kib = map(float, figures.read_text().split())
    return Usage(user + system, kib / 1024)


def on_ledger(servers: Servers, new_store: Callable[[str], str], size: Ledger) -> dict[str, Usage]:
    name = f"commands_{size.records}_{size.accounts}"
    store, accounts = new_store(name), [f"customer-{number}" for number in range(size.accounts)]
    with servers.serve(store) as address:
        servers.run("import", store, str(write_balances(servers.scratch, accounts)))
        fill(address, accounts, size.records - size.accounts)
    period = ["--from", "2000-01-01", "--to", datetime.now(UTC).isoformat()]
    commands = {
        "audit": [],
        "export": [],
        "statement": [accounts[0], "--csv"],
        "report": [*period, "--by", "account"],
        "revenue": [*period, "--by", "account"],
        "copy": ["--to", new_store(f"{name}_copy")],
    }
    return {name: usage(servers, store, name, *more) for name, more in commands.items()}


def import_at_the_limit(servers: Servers) -> dict[str, Usage]:
    store, usages = servers.new_database("largest_import"), {}
    servers.run("init", store)
    for rows, exit_code in ((MOST_IMPORTED_ROWS, 0), (MOST_IMPORTED_ROWS + 1, 1)):
        # Ids of this length bring the file just under its limit in bytes too.
        file = write_balances(servers.scratch, (f"{number:036}" for number in range(rows)))
        title = f"{rows:,} rows in {file.stat().st_size / 2**20:.0f} MiB"
        usages[title] = usage(servers, store, "import", str(file), "--dry-run", exit_code=exit_code)
    return usages
