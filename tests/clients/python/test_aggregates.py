"""Aggregate cells and idempotency tokens."""

import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from clusters import await_replication
from google.cloud.bigtable import data
from raw import (
    DELETE_ROW,
    Raw,
    add,
    aggregate_family,
    append,
    delete_cells,
    delete_family,
    increment,
    int64,
    merge,
    refused,
    set_cell,
)

FAMILIES = {
    "cf": {},
    "sum": aggregate_family("sum"),
    "min": aggregate_family("min_"),
    "max": aggregate_family("max_"),
    "hll": aggregate_family("hllpp_unique_count"),
    "hll-bytes": aggregate_family("hllpp_unique_count", "bytes_type"),
}

# ZetaSketch's state after the integers 1, 2 and 3.
SKETCH_OF_1_2_3 = bytes.fromhex("08701003180220088207121003180f2014320aacfc20eaa60debfea101")

TOKEN = {"token": b"12345678"}


@pytest.fixture
def raw(node, instance):
    return Raw(node, node.create_table(instance, FAMILIES))


@pytest.mark.parametrize(
    ("family", "inputs", "expected"),
    [
        ("sum", [3, 9, -2], 10),
        ("sum", [2**63 - 1, 1], -(2**63)),
        ("min", [3, 9], 3),
        ("min", [3, -9], -9),
        ("max", [-3, -9], -3),
        ("max", [-3, 9], 9),
    ],
)
def test_w6_inputs_combine(raw, family, inputs, expected):
    for number in inputs:
        raw.mutate(b"added", add(family, number))
        raw.mutate(b"merged", merge(family, int64(number)))
    raw.mutate(b"together", *(add(family, number) for number in inputs))
    assert raw.values() == [int64(expected)] * 3


def test_w6_a_sketch_has_zetasketchs_bytes(raw):
    raw.mutate(b"whole", *(add("hll", number) for number in (3, 1, 2)))
    assert raw.values() == [SKETCH_OF_1_2_3]


@pytest.mark.parametrize("count", [10, 30_000])
def test_merged_sketches_equal_the_sketch_of_all_inputs(raw, count):
    inputs = [add("hll-bytes", b"user-%d" % index) for index in range(count)]
    raw.mutate(b"a", *inputs[::2])
    raw.mutate(b"b", *inputs[1::2])
    raw.mutate(b"merged", *(merge("hll-bytes", state) for state in raw.values()))
    raw.mutate(b"whole", *inputs)
    a, b, merged, whole = raw.values()
    assert merged == whole and whole not in (a, b)


def test_the_data_client_adds(node, raw):
    table = node.open(raw.name)
    for number in (2, 5):
        table.mutate_row(b"key", data.AddToCell("sum", b"q", number, timestamp_micros=0))
    assert int(table.read_row(b"key")[0]) == 7


def test_each_timestamp_is_its_own_cell(raw):
    raw.mutate(b"key", add("sum", 1), add("sum", 2, timestamp=1000), add("sum", 4))
    assert raw.values() == [int64(2), int64(5)]


def test_a_merge_without_a_value_does_nothing(raw):
    raw.mutate(b"absent", merge("min", None), merge("hll", {}))
    raw.mutate(b"key", add("min", 3), merge("min", None))
    assert raw.values() == [int64(3)]


def test_an_add_without_a_value_adds_zero(raw):
    raw.mutate(b"key", add("sum", None))
    assert raw.values() == [int64(0)]


def test_a_merge_takes_the_raw_value_that_java_and_go_send(raw):
    raw.mutate(b"key", add("sum", 1), merge("sum", {"raw_value": int64(2)}))
    assert raw.values() == [int64(3)]


@pytest.mark.parametrize(
    "mutation",
    [
        set_cell(value=int64(1), family="sum"),
        add("cf", 1),
        merge("cf", int64(1)),
        merge("cf", None),
        add("sum", int64(1)),
        add("hll-bytes", 1),
        merge("sum", b"short"),
        merge("hll", b"not a sketch"),
        merge("hll-bytes", SKETCH_OF_1_2_3),
    ],
)
def test_w7_a_mutation_must_fit_its_familys_type(raw, mutation):
    with refused("INVALID_ARGUMENT", "Column family type mismatch"):
        raw.mutate(b"key", add("sum", 1), mutation)
    assert raw.read() == []


@pytest.mark.parametrize("rule", [increment(1, family="sum"), append(b"x", family="sum")])
def test_w7_rules_do_not_work_on_aggregates(raw, rule):
    with refused("INVALID_ARGUMENT", "Column family type mismatch"):
        raw.modify(b"key", rule)


@pytest.mark.parametrize("delete", [delete_cells(family="min"), delete_family("min"), DELETE_ROW])
def test_w7_a_delete_starts_the_cell_afresh(raw, delete):
    raw.mutate(b"key", add("min", 1))
    raw.mutate(b"key", delete, add("min", 7))
    assert raw.values() == [int64(7)]


@pytest.mark.parametrize(
    "change",
    [
        {"input": {"string_value": "1"}},
        {"input": {"float_value": 1.0}},
        {"column_qualifier": {"bytes_value": b"q"}},
        {"column_qualifier": None},
        {"timestamp": {"int_value": 0}},
        {"timestamp": None},
        {"timestamp": {"raw_timestamp_micros": -1}},
        {"timestamp": {"raw_timestamp_micros": 1}},
    ],
)
def test_values_of_the_wrong_kind_are_refused(raw, change):
    for mutation in (add("sum", 1), merge("sum", int64(1))):
        with refused("INVALID_ARGUMENT"):
            raw.mutate(b"key", {kind: fields | change for kind, fields in mutation.items()})


def test_predicates_see_the_combined_value(raw):
    raw.mutate(b"key", add("sum", 2))
    raw.mutate(b"key", add("sum", 3))
    at_least_five = {"value_range_filter": {"start_value_closed": int64(5)}}
    assert raw.check(b"key", at_least_five, if_true=[add("sum", 10)])
    assert raw.values() == [int64(15)]


def test_a_token_applies_its_write_once(raw):
    entry = {"row_key": b"key", "mutations": [add("sum", 1)], "idempotency": TOKEN}
    raw.mutate(b"key", add("sum", 1), idempotency=TOKEN)
    raw.mutate(b"key", add("sum", 1), idempotency=TOKEN)
    assert raw.bulk_codes([entry, entry]) == ["OK", "OK"]
    raw.mutate(b"key", add("sum", 10), idempotency={"token": b"87654321"})
    raw.mutate(b"other", add("sum", 1), idempotency=TOKEN)
    assert raw.values() == [int64(11), int64(1)]


def test_a_failed_write_does_not_spend_its_token(raw):
    with refused("NOT_FOUND"):
        raw.mutate(b"key", add("missing", 1), idempotency=TOKEN)
    raw.mutate(b"key", add("sum", 1), idempotency=TOKEN)
    assert raw.values() == [int64(1)]


def test_a_short_or_lapsed_token_is_refused(raw):
    with refused("INVALID_ARGUMENT", "at least 8 bytes"):
        raw.mutate(b"key", add("sum", 1), idempotency={"token": b"short"})
    lapsed, fresh = (
        TOKEN | {"start_time": {"seconds": int(time.time()) - age}} for age in (901, 5)
    )
    with refused("FAILED_PRECONDITION"):
        raw.mutate(b"key", add("sum", 1), idempotency=lapsed)
    entries = [
        {"row_key": b"key", "mutations": [add(family, 1)], "idempotency": token}
        for family, token in [("sum", lapsed), ("missing", fresh), ("sum", fresh)]
    ]
    assert raw.bulk_codes(entries) == ["FAILED_PRECONDITION", "NOT_FOUND", "OK"]
    assert raw.values() == [int64(1)]


@pytest.mark.parametrize("crashes", [False, True])
def test_sums_and_tokens_survive_a_restart(own_server, connect, instance, crashes):
    node = connect(own_server.address)
    name = node.create_table(instance, FAMILIES)
    Raw(node, name).mutate(b"key", add("sum", 1), idempotency=TOKEN)
    node.close()
    if crashes:
        own_server.process.kill()
    else:
        own_server.stop()
    own_server.start()
    raw = Raw(connect(own_server.address), name)
    raw.mutate(b"key", add("sum", 1), idempotency=TOKEN)
    raw.mutate(b"key", add("sum", 10))
    assert raw.values() == [int64(11)]


def test_inputs_from_two_clusters_count_once_each(first, second, instance):
    name = first.create_table(instance, FAMILIES)
    sides = [Raw(first, name), Raw(second, name)]

    def write(number):
        sides[number % 2].mutate(b"key", *(add(family, number) for family in ("sum", "min", "max")))

    with ThreadPoolExecutor(8) as pool:
        list(pool.map(write, range(1, 201)))
    for number in (1, 2, 3):
        sides[number % 2].mutate(b"key", add("hll", number))
    await_replication(first, name)
    for side in sides:
        assert side.values() == [SKETCH_OF_1_2_3, int64(200), int64(1), int64(20100)]


def test_clusters_agree_after_deletes_race_with_adds(first, second, instance):
    name = first.create_table(instance, FAMILIES)
    adder, deleter = Raw(first, name), Raw(second, name)
    with ThreadPoolExecutor(4) as pool:
        writes = [(adder, add("sum", 1)), (adder, add("sum", 1)), (deleter, DELETE_ROW)] * 50
        list(pool.map(lambda write: write[0].mutate(b"key", write[1]), writes))
    await_replication(first, name)
    assert adder.read() == deleter.read()
