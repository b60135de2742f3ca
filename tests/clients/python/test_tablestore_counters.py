"""Tablestore's atomic counters."""

from concurrent.futures import ThreadPoolExecutor

import pytest
from ots import (
    CONDITION_FAILED,
    EXPECT_EXIST,
    EXPECT_NOT_EXIST,
    INVALID,
    codes_of,
    compare,
    delete_item,
    now_millis,
    only_if,
    put_item,
    refused,
    returning,
    update_item,
    values_of,
)
from tablestore.protobuf.table_store_pb2 import RT_PK

HIGHEST = 2**63 - 1
LOWEST = -(2**63)


@pytest.fixture
def client(ots):
    ots.create(max_version=10)
    return ots


def test_an_image_count_stays_beside_the_images(client):
    def upload(image):
        absent = compare(image, "EQUAL", "", pass_if_missing=True)
        client.update("ada", only_if(absent), put=[(image, "800x600")], increment=[("count", 1)])

    def remove(image):
        present = compare(image, "NOT_EQUAL", "", pass_if_missing=False)
        client.update("ada", only_if(present), delete_all=[image], increment=[("count", -1)])

    upload("cat")
    upload("dog")
    with refused(CONDITION_FAILED):
        upload("dog")
    assert client.get("ada") == {"cat": "800x600", "dog": "800x600", "count": 2}
    remove("cat")
    with refused(CONDITION_FAILED):
        remove("cat")
    assert client.get("ada") == {"dog": "800x600", "count": 1}


def test_concurrent_increments_sum_exactly(client):
    def add(step):
        if step % 2:
            client.update("a", increment=[("n", step)])
        else:
            client.update("a", put=[("last", step)], increment=[("n", step)])

    with ThreadPoolExecutor(16) as pool:
        list(pool.map(add, range(400)))
    assert client.get("a")["n"] == sum(range(400))


def test_a_row_changes_as_one_unit(client):
    client.put("a", ("old", 1), ("text", "x"), ("m", 5))
    changes = {"put": [("new", 2)], "delete_all": ["old"]}
    with refused(INVALID):
        client.update("a", **changes, increment=[("m", 1), ("text", 1)])
    assert client.get("a") == {"old": 1, "text": "x", "m": 5}
    client.update("a", **changes, increment=[("m", 1), ("n", 2)])
    assert client.get("a") == {"new": 2, "text": "x", "m": 6, "n": 2}


def test_a_missing_row_or_column_counts_as_zero(client):
    assert client.count_up("a", "n", 7) == 7
    assert client.count_up("a", "m", -7) == -7
    client.update("a", delete_all=["n"])
    assert client.count_up("a", "n", 0) == 0


@pytest.mark.parametrize(
    "value", ["1", "7 bytes", "8 bytes!", bytearray(7), bytearray(8), 1.0, True]
)
def test_only_an_integer_is_incremented(client, value):
    client.put("a", ("n", value))
    with refused(INVALID, "not an INTEGER"):
        client.count_up("a")
    assert client.get("a") == {"n": value}


@pytest.mark.parametrize(("limit", "step"), [(HIGHEST, 1), (LOWEST, -1)])
def test_a_counter_never_wraps(client, limit, step):
    client.put("a", ("n", limit - step))
    assert client.count_up("a", step=step) == limit
    with refused(INVALID, "overflow"):
        client.count_up("a", step=step)
    assert client.get("a") == {"n": limit}


def test_new_values_are_returned_only_on_request(client):
    steps = [("z", 1), ("m", 2), ("a", 3)]
    assert client.update("row", increment=steps) is None
    with client.amended(returning("z", "a")):
        row = client.update("row", put=[("other", 1)], increment=steps)
    assert row.primary_key == [("id", "row")]
    assert values_of(row) == {"a": 6, "z": 2}


@pytest.mark.parametrize(
    "changes",
    [
        {"put": [("n", 1)], "increment": [("n", 1)]},
        {"increment": [("n", 1)], "put": [("n", 1)]},
        {"delete_all": ["n"], "increment": [("n", 1)]},
        {"increment": [("n", 1)], "delete": [("n", None, 5)]},
        {"increment": [("n", 1), ("n", 1)]},
        {"increment": [("n", 1, 5)]},
        {"increment": [("n", 1.0)]},
        {"increment": [("n", "1")]},
        {"increment": [("id", 1)]},
    ],
)
def test_a_malformed_increment_changes_nothing(client, changes):
    client.put("a", ("n", 10))
    with refused(INVALID):
        client.update("a", **changes)
    assert client.get("a") == {"n": 10}


@pytest.mark.parametrize(
    "amend", [returning("put"), returning("n", "absent"), returning("n", kind=RT_PK)]
)
def test_only_counters_are_returned(client, amend):
    with refused(INVALID), client.amended(amend):
        client.update("a", put=[("put", 1)], increment=[("n", 1)])
    assert client.get("a") is None


def test_a_batch_increments(client):
    client.put("b", ("n", 10))
    items = [update_item(key, increment=[("n", 5)]) for key in "ab"]
    assert codes_of(client.write_batch(things=items)["things"]) == ["ok", "ok"]
    assert [client.get(key) for key in "ab"] == [{"n": 5}, {"n": 15}]


def test_an_incremented_row_appears_once_in_a_batch(client):
    items = [
        put_item("a", ("m", 1)),
        put_item("b", ("m", 1)),
        update_item("a", increment=[("n", 1)]),
        update_item("b", put=[("m", 2)]),
        delete_item("a"),
    ]
    rows = client.write_batch(things=items)["things"]
    assert codes_of(rows) == [INVALID, "ok", INVALID, "ok", INVALID]
    assert [client.get(key) for key in "ab"] == [None, {"m": 2}]


def test_an_increment_adds_a_version_to_the_newest(client):
    past = now_millis() - 60_000
    client.put("a", ("n", 100, past), ("n", "older", past - 1))
    client.count_up("a")
    newest, *older = client.versions("a")
    assert newest[1] == 101 and newest[2] > past
    assert older == [("n", 100, past), ("n", "older", past - 1)]


def test_a_version_from_the_future_does_not_hide_an_increment(client):
    client.put("a", ("n", 100, now_millis() + 3_600_000))
    assert [client.count_up("a"), client.count_up("a")] == [101, 102]
    assert client.get("a") == {"n": 102}


def test_conditions_apply_to_increments(client):
    take_one = {"increment": [("stock", -1)]}
    with refused(CONDITION_FAILED):
        client.update("a", EXPECT_EXIST, **take_one)
    client.update("a", EXPECT_NOT_EXIST, increment=[("stock", 1)])
    in_stock = only_if(compare("stock", "GREATER_THAN", 0))
    client.update("a", in_stock, **take_one)
    with refused(CONDITION_FAILED):
        client.update("a", in_stock, **take_one)
    assert client.get("a") == {"stock": 0}
