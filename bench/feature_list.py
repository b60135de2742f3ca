"""What features.py times: for each feature, how to prepare a table and what to do with it."""

import random
import time
from collections.abc import Callable
from dataclasses import dataclass

from endpoint import Endpoint, instance_name, unique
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
    merge,
    set_cell,
)

INSTANCE = instance_name("bench")
FAMILIES = {"cf": {}, "sum": aggregate_family("sum"), "hll": aggregate_family("hllpp_unique_count")}
BATCH_SIZE = 100_000
REPEATS = 1000
SWEEP_INTERVAL_SECONDS = 5  # Garbage collection starts within this time.


class Table(Raw):
    """An empty table, and the node that has it."""

    def __init__(self, node: Endpoint) -> None:
        super().__init__(node, node.create_table(INSTANCE, FAMILIES), reverse_scans=True)
        self.node = node


Action = Callable[[Table], object]
Preparation = Callable[[Table, int], Action]  # Fills the table, and returns what to time.
Mutations = Callable[[int], list[dict]]


@dataclass(frozen=True)
class Feature:
    name: str
    size: int  # Of the larger input.
    prepare: Preparation
    growth: int = 10  # 1 if only the data grows, and not what is asked of it.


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

    def write_and_read(raw: Raw) -> None:
        for start in range(0, size, 100):
            raw.load(keys[start : start + 100], set_cell(b"q" * 16384))
        scan(raw)

    return write_and_read


def condemn_versions(table: Table) -> None:
    keep_one = {"id": "cf", "update": {"gc_rule": {"max_num_versions": 1}}}
    table.node.tables.modify_column_families(name=table.name, modifications=[keep_one])
    time.sleep(SWEEP_INTERVAL_SECONDS)
    scan(table)


def drop_rows(table: Table) -> None:
    table.node.tables.drop_row_range({"name": table.name, "row_key_prefix": b"0"})
    scan(table)


def manage_tables(_: Raw, size: int) -> Action:
    def create_use_and_delete(table: Table) -> None:
        node, instance = table.node, instance_name("crowded")
        for _ in range(size):
            Raw(node, node.create_table(instance)).mutate(b"row", set_cell())
        for listed in list(node.tables.list_tables({"parent": instance, "page_size": 10})):
            node.tables.delete_table(name=listed.name)

    return create_use_and_delete


def among_tables(table: Table, size: int) -> Action:
    for _ in range(size):
        table.node.create_table(instance_name("crowded"))
    return increment_hot_cell(table, REPEATS)


def create_view(table: Table, row_prefixes: list[bytes], **columns: list[bytes]) -> Raw:
    subset = {"row_prefixes": row_prefixes, "family_subsets": {"cf": columns}}
    operation = table.node.tables.create_authorized_view(
        parent=table.name,
        authorized_view_id=unique("view"),
        authorized_view={"subset_view": subset},
    )
    return Raw(table.node, operation.result().name)


def manage_views(_: Raw, size: int) -> Action:
    def create_and_list(table: Table) -> None:
        for prefix in names(size):
            create_view(table, [prefix], qualifiers=[b"q"])
        list(table.node.tables.list_authorized_views(parent=table.name))

    return create_and_list


def use_view_of_rows(table: Table, size: int) -> Action:
    view = create_view(table, names(size), qualifier_prefixes=[b""])
    return lambda _: (view.load(names(size)), scan(view))


def use_view_of_columns(table: Table, size: int) -> Action:
    view = create_view(table, [b""], qualifiers=names(size))
    return lambda _: write_row(view, columns(size))


def merge_sketches(raw: Raw, size: int) -> Action:
    raw.mutate(b"source", *inputs("hll")(BATCH_SIZE))
    [dense] = raw.values()
    return lambda raw: write_row(raw, [merge("hll", dense)] * size)


MIXED_FILTER = chain(
    interleave({"value_regex_filter": b"[a-z]+"}, {"column_qualifier_regex_filter": b".*7"}),
    {"cells_per_column_limit_filter": 1},
)
ONE_COLUMN = {"column_qualifier_regex_filter": b"00050000"}
NO_VALUE = {"value_regex_filter": b".*[a-z][0-9]+.*"}
NEWEST = {"cells_per_column_limit_filter": 1}
TEN_ROWS = {"row_key_regex_filter": b"0005000.*[0-9]"}

FEATURES = [
    Feature("mutations in one row", 100_000, writing(columns)),
    Feature("sets and range deletes in one column", 100_000, writing(sets_and_deletes)),
    Feature("entries in one batch", 100_000, load_rows),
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
    Feature("deep column: write", 1_000_000, writing(versions)),
    Feature("deep column: condemn", 1_000_000, with_row(versions, condemn_versions)),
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
    Feature("rows: drop", 1_000_000, with_rows(drop_rows)),
    Feature("keys in one read", 40_000, read_keys),
    Feature("tables: create, list and delete", 1000, manage_tables),
    Feature("tables: write to one of many", 1000, among_tables, growth=1),
    Feature("views: create and list", 10_000, manage_views),
    Feature("view: row prefixes", 40_000, use_view_of_rows),
    Feature("view: qualifiers", 40_000, use_view_of_columns),
]
