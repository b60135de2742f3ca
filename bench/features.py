"""Times each feature of the data service on one input and on another ten times its size.

Each run has a fresh node on loopback. The client's time includes Python's; the verdict rests on the
server's processor time and peak memory. The exit status is 1 if either grows faster than the job.
"""

import argparse
import contextlib
import os
import sys
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

os.environ.update(NO_GCE_CHECK="true", no_grpc_proxy="127.0.0.1", GRPC_VERBOSITY="ERROR")
sys.path.append(str(Path(__file__).parent.parent / "tests/clients/python"))

from endpoint import Endpoint, instance_name
from raw import (
    DELETE_ROW,
    MIB,
    Raw,
    add,
    aggregate_family,
    append,
    chain,
    delete_cells,
    increment,
    interleave,
    set_cell,
)
from servers import Launcher, Server

FAMILIES = {"cf": {}, "sum": aggregate_family("sum"), "hll": aggregate_family("hllpp_unique_count")}
BATCH_SIZE = 100_000
REPEATS = 1000

# A measurement may exceed its share by this much, for noise, caches and logarithms.
TOLERANCE = 2.0
# Less than this counts as this much.
LEAST_SECONDS = 0.02
LEAST_MEBIBYTES = 8.0

Action = Callable[[Raw], object]
Preparation = Callable[[Raw, int], Action]  # Fills the table, and returns what to time.
Mutations = Callable[[int], list[dict]]


@dataclass(frozen=True)
class Feature:
    name: str
    size: int  # Of the larger input.
    prepare: Preparation
    growth: int = 10  # 1 if only the data grows, and not what is asked of it.


@dataclass(frozen=True)
class Cost:
    client_seconds: float
    server_seconds: float
    mebibytes: float


def names(count: int) -> list[bytes]:
    return [b"%08d" % index for index in range(count)]


def in_batches(items: list, send: Callable[[list], object]) -> None:
    for start in range(0, len(items), BATCH_SIZE):
        send(items[start : start + BATCH_SIZE])


def write_row(raw: Raw, mutations: list[dict]) -> None:
    """Reads the row as well, so that no work is put off until later."""
    in_batches(mutations, lambda batch: raw.mutate(b"row", *batch))
    scan(raw)


def columns(count: int) -> list[dict]:
    return [set_cell(name) for name in names(count)]


def versions(count: int) -> list[dict]:
    return [set_cell(timestamp=index * 1000) for index in range(count)]


def sets_and_deletes(count: int) -> list[dict]:
    deletes = [
        delete_cells(start=index * 2000, end=index * 2000 + 1000) for index in range(count // 2)
    ]
    return versions(count // 2) + deletes


def inputs(family: str) -> Mutations:
    return lambda count: [add(family, number) for number in range(count)]


def scan(raw: Raw, **fields: object) -> int:
    return sum(len(response.chunks) for response in raw.call("ReadRows", **fields))


def scanning(times: int = 1, **fields: object) -> Action:
    return lambda raw: [scan(raw, **fields) for _ in range(times)]


def writing(make: Mutations) -> Preparation:
    def prepare(_: Raw, size: int) -> Action:
        mutations = make(size)
        return lambda raw: write_row(raw, mutations)

    return prepare


def with_row(make: Mutations, action: Action) -> Preparation:
    def prepare(raw: Raw, size: int) -> Action:
        write_row(raw, make(size))
        return action

    return prepare


def with_rows(action: Action) -> Preparation:
    def prepare(raw: Raw, size: int) -> Action:
        in_batches(names(size), raw.load)
        scan(raw)
        return action

    return prepare


def load_rows(_: Raw, size: int) -> Action:
    return lambda raw: in_batches(names(size), raw.load)


def read_keys(raw: Raw, size: int) -> Action:
    raw.load(names(size))
    return scanning(rows={"row_keys": names(size)})


def apply_rules(_: Raw, size: int) -> Action:
    rules = [increment(1, name) for name in names(size // 2)] + [append(b"x" * 10)] * (size // 2)
    return lambda raw: raw.modify(b"row", *rules)


def update_hot_cell(family: str) -> Preparation:
    def update(raw: Raw, size: int) -> None:
        for number in range(0, size, 100):
            raw.bulk((b"row", [add(family, number + step)]) for step in range(100))
            scan(raw)

    return lambda _, size: lambda raw: update(raw, size)


def increment_hot_cell(_: Raw, size: int) -> Action:
    return lambda raw: [raw.modify(b"row", increment(1)) for _ in range(size)]


def use_tokens(_: Raw, size: int) -> Action:
    entry = {"row_key": b"row", "mutations": [add("sum", 1)]}
    entries = [entry | {"idempotency": {"token": name}} for name in names(size)]
    return lambda raw: raw.bulk(entries)


def check_row(raw: Raw) -> None:
    last_column = {"column_range_filter": {"family_name": "cf", "start_qualifier_closed": b"z"}}
    for _ in range(REPEATS):
        raw.check(b"row", last_column, if_false=[set_cell(b"z")], if_true=[delete_cells(b"z")])


MIXED_FILTER = chain(
    interleave({"value_regex_filter": b"[a-z]+"}, {"column_qualifier_regex_filter": b".*7"}),
    {"cells_per_column_limit_filter": 1},
)
ONE_COLUMN = {"column_qualifier_regex_filter": b"00050000"}
NEWEST = {"cells_per_column_limit_filter": 1}
TEN_ROWS = {"row_key_regex_filter": b"0005000.*[0-9]"}

FEATURES = [
    Feature("mutations in one row", 100_000, writing(columns)),
    Feature("sets and range deletes in one column", 100_000, writing(sets_and_deletes)),
    Feature("entries in one batch", 100_000, load_rows),
    Feature("rules in one request", 100_000, apply_rules),
    Feature("bytes in one value", 100 * MIB, writing(lambda size: [set_cell(value=bytes(size))])),
    Feature("idempotency tokens on one row", 100_000, use_tokens),
    Feature("sum inputs in one request", 100_000, writing(inputs("sum"))),
    Feature("HLL inputs in one request", 100_000, writing(inputs("hll"))),
    Feature("hot sum, read as it grows", 200_000, update_hot_cell("sum")),
    Feature("hot HLL, read as it grows", 200_000, update_hot_cell("hll")),
    Feature("hot increment", 10_000, increment_hot_cell),
    Feature("wide row: write", 1_000_000, writing(columns)),
    Feature("wide row: read", 1_000_000, with_row(columns, scanning())),
    Feature("wide row: filter", 1_000_000, with_row(columns, scanning(filter=MIXED_FILTER))),
    Feature(
        "wide row: one column",
        1_000_000,
        with_row(columns, scanning(REPEATS, filter=ONE_COLUMN)),
        growth=1,
    ),
    Feature("wide row: conditional write", 1_000_000, with_row(columns, check_row), growth=1),
    Feature(
        "wide row: delete",
        1_000_000,
        with_row(columns, lambda raw: write_row(raw, [DELETE_ROW])),
    ),
    Feature(
        "deep column: newest",
        1_000_000,
        with_row(versions, scanning(REPEATS, filter=NEWEST)),
        growth=1,
    ),
    Feature("rows: scan", 1_000_000, with_rows(scanning())),
    Feature("rows: reversed scan", 1_000_000, with_rows(scanning(reversed=True))),
    Feature("rows: key prefix", 1_000_000, with_rows(scanning(REPEATS, filter=TEN_ROWS)), growth=1),
    Feature(
        "rows: sample", 1_000_000, with_rows(lambda raw: [raw.sample() for _ in range(REPEATS)])
    ),
    Feature("keys in one read", 40_000, read_keys),
]


def time_action(action: Action, raw: Raw, server: Server) -> Cost:
    for pid in server.pids:
        Path(f"/proc/{pid}/clear_refs").write_text("5")  # Resets the peak to what is in use.
    memory, seconds, start = server.peak_mebibytes(), server.cpu_seconds(), time.monotonic()
    action(raw)
    return Cost(
        client_seconds=time.monotonic() - start,
        server_seconds=server.cpu_seconds() - seconds,
        mebibytes=server.peak_mebibytes() - memory,
    )


def measure(program: Path, feature: Feature, size: int) -> Cost:
    with tempfile.TemporaryDirectory() as directory, contextlib.ExitStack() as stack:
        server = Launcher(stack, Path(directory)).rowboat(program, node_count=1)
        node = stack.enter_context(contextlib.closing(Endpoint(server.endpoints[0])))
        raw = Raw(node, node.create_table(instance_name("bench"), FAMILIES), reverse_scans=True)
        return time_action(feature.prepare(raw, size), raw, server)


def keeps_pace(small: Cost, large: Cost, growth: int) -> bool:
    allowed_seconds = max(small.server_seconds, LEAST_SECONDS) * growth * TOLERANCE
    allowed_memory = max(small.mebibytes, LEAST_MEBIBYTES) * growth * TOLERANCE
    return large.server_seconds <= allowed_seconds and large.mebibytes <= allowed_memory


def report(program: Path, feature: Feature) -> bool:
    small, large = (measure(program, feature, size) for size in (feature.size // 10, feature.size))
    passed = keeps_pace(small, large, feature.growth)
    print(
        f"{feature.name:38}{feature.size:12,}"
        f"{small.client_seconds:9.2f}{large.client_seconds:7.2f}"
        f"{small.server_seconds:9.2f}{large.server_seconds:7.2f}"
        f"{small.mebibytes:7.0f}{large.mebibytes:5.0f}  {'ok' if passed else 'GROWS TOO FAST'}",
        flush=True,
    )
    return passed


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("rowboat", type=Path, help="the program, from an optimised build")
    parser.add_argument("--only", default="", help="run the features whose names have this text")
    options = parser.parse_args()
    chosen = [feature for feature in FEATURES if options.only in feature.name]
    if not chosen:
        parser.error(f"no feature's name has {options.only!r}")
    print(
        f"{'At a tenth, and at full size':38}{'size':>12}{'client s':>16}{'server s':>16}{'MiB':>12}"
    )
    failures = [feature for feature in chosen if not report(options.rowboat, feature)]
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main())
