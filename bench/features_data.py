"""The features of Bigtable's data API."""

import contextlib
import random
import time
from collections.abc import Callable

import grpc
from feature import (
    INSTANCE,
    REPEATS,
    Action,
    Feature,
    Preparation,
    Table,
    names,
    repeated,
    unprepared,
)
from google.cloud.bigtable_v2.types import PingAndWarmRequest
from raw import (
    DELETE_ROW,
    MIB,
    Raw,
    add,
    append,
    chain,
    delete_cells,
    increment,
    interleave,
    merge,
    set_cell,
)

BATCH_SIZE = 100_000
MANY = 300_000  # Of cells in a row or a column, or of rows.
SWEEP_INTERVAL_SECONDS = 5  # Garbage collection starts within this time.

Mutations = Callable[[int], list[dict]]
Amount = tuple[int, int]  # Of cells, and of bytes in their values.


def in_batches(items: list, send: Callable[[list], object]) -> None:
    for start in range(0, len(items), BATCH_SIZE):
        send(items[start : start + BATCH_SIZE])


def write_row(raw: Raw, mutations: list[dict]) -> Amount:
    """Reads the row as well, so that no work is put off until later."""
    in_batches(mutations, lambda batch: raw.mutate(b"row", *batch))
    return scan(raw)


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


def scan(raw: Raw, **fields: object) -> Amount:
    cell_count = byte_count = 0
    for response in raw.call("ReadRows", **fields):
        for chunk in response.chunks:
            cell_count += not chunk.value_size
            byte_count += len(chunk.value)
    return cell_count, byte_count


def scanning(times: int = 1, **fields: object) -> Action:
    return lambda raw: [scan(raw, **fields) for _ in range(times)]


def writing(make: Mutations) -> Preparation:
    def prepare(_: Raw, size: int) -> Action:
        mutations = make(size)
        return lambda raw: write_row(raw, mutations)

    return prepare


def with_row(make: Mutations, action: Action) -> Preparation:
    def prepare(raw: Raw, size: int) -> Action:
        in_batches(make(size), lambda batch: raw.mutate(b"row", *batch))
        return action

    return prepare


def with_rows(action: Action) -> Preparation:
    def prepare(raw: Raw, size: int) -> Action:
        in_batches(names(size), raw.load)
        return action

    return prepare


def write_rows(raw: Raw, count: int) -> None:
    for key in names(count):
        raw.mutate(key, set_cell())


def read_rows(raw: Raw) -> list[Amount]:
    return [scan(raw, rows={"row_keys": [key]}) for key in names(REPEATS)]


def sample_rows(raw: Raw) -> None:
    for _ in range(10):
        raw.sample()


def read_keys(raw: Raw, size: int) -> Action:
    raw.load(names(size))
    return scanning(rows={"row_keys": names(size)})


def apply_rules(_: Raw, size: int) -> Action:
    rules = [increment(1, name) for name in names(size // 2)] + [append(b"x" * 10)] * (size // 2)
    return lambda raw: len(raw.modify(b"row", *rules))


def update_hot_cell(family: str) -> Preparation:
    def update(raw: Raw, first: int) -> Amount:
        raw.bulk((b"row", [add(family, first + step)]) for step in range(100))
        return scan(raw)

    return unprepared(lambda raw, size: [update(raw, first) for first in range(0, size, 100)])


def increment_hot_cell(raw: Raw) -> bytes:
    [cell] = raw.modify(b"row", increment(1))
    return cell.value


def use_tokens(_: Raw, size: int) -> Action:
    """Each is sent twice, and counts once."""
    entry = {"row_key": b"row", "mutations": [add("sum", 1)]}
    entries = [entry | {"idempotency": {"token": name}} for name in names(size // 2)] * 2
    return lambda raw: (raw.bulk_codes(entries), raw.values())


def check_row(raw: Raw) -> list[bool]:
    last_column = {"column_range_filter": {"family_name": "cf", "start_qualifier_closed": b"z"}}
    toggle = {"if_false": [set_cell(b"z")], "if_true": [delete_cells(b"z")]}
    return [raw.check(b"row", last_column, **toggle) for _ in range(REPEATS)]


def one_value(size: int) -> list[dict]:
    return [set_cell(value=bytes(size))]


def five_values(size: int) -> list[dict]:
    return [set_cell(name, bytes(size // 5)) for name in names(5)]


def large_values(count: int) -> list[tuple[bytes, list[dict]]]:
    return [(key, [set_cell(value=random.randbytes(MIB))]) for key in names(count)]


def write_large_values(_: Raw, size: int) -> Action:
    rows = large_values(size)
    return lambda raw: [raw.mutate(key, *mutations) for key, mutations in rows]


def read_large_values(raw: Table, size: int) -> Action:
    write_large_values(raw, size)(raw)
    return scanning()


def use_long_keys(_: Raw, size: int) -> Action:
    """The keys and the qualifier are as long as can be, and the keys differ only at the end."""
    keys = [name.rjust(4096, b"k") for name in names(size)]

    def write_and_read(raw: Raw) -> Amount:
        for start in range(0, size, 100):
            raw.load(keys[start : start + 100], set_cell(b"q" * 16384))
        return scan(raw)

    return write_and_read


def condemn_versions(table: Table) -> Amount:
    keep_one = {"id": "cf", "update": {"gc_rule": {"max_num_versions": 1}}}
    table.node.tables.modify_column_families(name=table.name, modifications=[keep_one])
    time.sleep(SWEEP_INTERVAL_SECONDS)
    return scan(table)


def drop_rows(table: Table) -> Amount:
    table.node.tables.drop_row_range({"name": table.name, "row_key_prefix": b"0"})
    return scan(table)


def ping(table: Table) -> None:
    table.node.stub.ping_and_warm(name=INSTANCE)


def open_connections(table: Table, count: int) -> None:
    request = PingAndWarmRequest.serialize({"name": INSTANCE})
    own_connection = [("grpc.use_local_subchannel_pool", 1)]
    with contextlib.ExitStack() as stack:
        for _ in range(count):
            channel = stack.enter_context(grpc.insecure_channel(table.node.address, own_connection))
            channel.unary_unary("/google.bigtable.v2.Bigtable/PingAndWarm")(request)


def merge_sketches(raw: Raw, size: int) -> Action:
    raw.mutate(b"source", *inputs("hll")(BATCH_SIZE))
    [dense] = raw.values()
    return lambda raw: write_row(raw, [merge("hll", dense)] * size)


MIXED_FILTER = chain(
    interleave({"value_regex_filter": b"[a-z]+"}, {"column_qualifier_regex_filter": b".*7"}),
    {"cells_per_column_limit_filter": 1},
)
ONE_COLUMN = {"column_qualifier_regex_filter": b"00005000"}
NO_VALUE = {"value_regex_filter": b".*[a-z][0-9]+.*"}
NEWEST = {"cells_per_column_limit_filter": 1}
TEN_ROWS = {"row_key_regex_filter": b"0000500.*[0-9]"}

DATA_FEATURES = [
    Feature("pings", 2000, repeated(ping)),
    Feature("connections", 1000, unprepared(open_connections)),
    Feature("lone writes", 2000, unprepared(write_rows)),
    Feature("lone increments", 2000, repeated(increment_hot_cell)),
    Feature("mutations in one row", 100_000, writing(columns)),
    Feature("sets and range deletes in one column", 100_000, writing(sets_and_deletes)),
    Feature("entries in one batch", 100_000, unprepared(lambda raw, size: raw.load(names(size)))),
    Feature("rules in one request", 100_000, apply_rules),
    Feature("bytes in one value", 100 * MIB, writing(one_value)),
    Feature("bytes in one request", 255 * MIB, writing(five_values)),
    Feature("bytes under one pattern", 100 * MIB, with_row(one_value, scanning(filter=NO_VALUE))),
    Feature("1 MiB values: write", 500, write_large_values),
    Feature("1 MiB values: read", 500, read_large_values),
    Feature("rows with long keys", 10_000, use_long_keys),
    Feature("idempotency tokens on one row", 100_000, use_tokens),
    Feature("sum inputs in one request", 100_000, writing(inputs("sum"))),
    Feature("HLL inputs in one request", 100_000, writing(inputs("hll"))),
    Feature("HLL merges in one request", 1000, merge_sketches),
    Feature("hot sum, read as it grows", 50_000, update_hot_cell("sum")),
    Feature("hot HLL, read as it grows", 50_000, update_hot_cell("hll")),
    Feature("columns: 100 reads", 5000, with_row(columns, scanning(100))),
    Feature("versions: 100 reads", 5000, with_row(versions, scanning(100))),
    Feature("wide row: write", MANY, writing(columns)),
    Feature("wide row: read", MANY, with_row(columns, scanning())),
    Feature("wide row: filter", MANY, with_row(columns, scanning(filter=MIXED_FILTER))),
    Feature(
        "wide row: one column",
        MANY,
        with_row(columns, scanning(REPEATS, filter=ONE_COLUMN)),
        growth=1,
    ),
    Feature("wide row: conditional write", MANY, with_row(columns, check_row), growth=1),
    Feature(
        "wide row: delete",
        MANY,
        with_row(columns, lambda raw: write_row(raw, [DELETE_ROW])),
    ),
    Feature("deep column: write", MANY, writing(versions)),
    Feature("deep column: condemn", MANY, with_row(versions, condemn_versions)),
    Feature(
        "deep column: newest",
        MANY,
        with_row(versions, scanning(REPEATS, filter=NEWEST)),
        growth=1,
    ),
    Feature("rows: scan", MANY, with_rows(scanning())),
    Feature("rows: reversed scan", MANY, with_rows(scanning(reversed=True))),
    Feature("rows: key prefix", MANY, with_rows(scanning(REPEATS, filter=TEN_ROWS)), growth=1),
    Feature("rows: lone reads", MANY, with_rows(read_rows), growth=1),
    Feature("rows: sample", MANY, with_rows(sample_rows)),
    Feature("rows: drop", MANY, with_rows(drop_rows)),
    Feature("keys in one read", 40_000, read_keys),
]
