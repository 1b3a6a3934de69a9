"""A payment's own statements, read from the store's source, as a script for pgbench."""

import re
import subprocess
from pathlib import Path

SOURCE = Path(__file__).parents[2] / "src/store/postgres/sql.rs"
TEXT = r'"([^"]*)"'

# Accounts of its own, because payonce would refuse to read the made-up ids that it leaves there.
ID, ACCOUNT, NOW, NULL = "'pay_' || :id", "'b' || :account", "now()", "NULL"
# pgbench would take the colon of `api:default` for a variable.
KEY = ["'api-default'", "'key-' || :id"]
PARAMETERS = {
    "CLAIM": [ID, "'owner'", NOW, NOW, "1", *KEY],
    "COMPLETE_KEY": [ID, "'owner'"],
    "LOCK_ACCOUNT": [ACCOUNT],
    "MOVE_BALANCE": [ACCOUNT, ":balance", "0", "1", NOW, ID],
    "INSERT_RECORD": [
        *[ID, *KEY, f"'{'f' * 64}'", "'debit'", "'succeeded'", NULL],
        *[ACCOUNT, "1", "'USD'", "2", "-1", "0", *[NULL] * 8],
        *["'default'", f"'req_{'0' * 24}'", NULL, "'{}'", NOW, "1"],
    ],
}


def statements(source: str, name: str) -> list[str]:
    value = source.split(f"const {name}: &str =")[1].split(";\n")[0]
    text = "".join(re.findall(TEXT, value))
    if "begin!" in value:
        text = re.findall(TEXT, source.split("macro_rules! begin")[1])[0] + text
    text = re.sub(r"\$(\d+)", lambda number: PARAMETERS[name][int(number[1]) - 1], text)
    return [" ".join(statement.split()) + ";" for statement in text.replace("\\", "").split(";")]


def script() -> str:
    """One pipeline for each round trip that the source's first comment lists."""
    source = SOURCE.read_text()
    lines = [r"\set id random(1, 9000000000000000000)", r"\set account random(0, 99)"]
    lines.append(r"\set balance random(100000000, 1000000000)")
    for round_trip in source.split("```")[1].splitlines()[1:-1]:
        names = re.findall(r"[A-Z_]+", round_trip)
        sent = [statement for name in names for statement in statements(source, name)]
        lines += [r"\startpipeline", *sent, r"\endpipeline"]
    return "\n".join(lines) + "\n"


def payments_per_second(url: str, clients: int, seconds: int) -> float:
    """In the extended protocol with unnamed statements, which is how payonce sends them."""
    command = ["pgbench", "--no-vacuum", "--protocol=extended", "--file=-", url]
    command += [f"--client={clients}", f"--time={seconds}"]
    result = subprocess.run(command, input=script(), stdout=subprocess.PIPE, text=True, check=True)
    return float(result.stdout.split("tps = ")[1].split()[0])
