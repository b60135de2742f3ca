"""Tablestore's writes: rows, conditions, batches and generated keys."""

import pytest
import tablestore
from ots import (
    CONDITION_FAILED,
    EXPECT_EXIST,
    EXPECT_NOT_EXIST,
    INVALID,
    TABLE,
    codes_of,
    combine,
    compare,
    delete_item,
    now_millis,
    only_if,
    put_item,
    refused,
    row_of,
    update_item,
)

MEBIBYTE = 1 << 20


@pytest.fixture
def client(ots):
    ots.create(max_version=5)
    return ots


def atomically(request):
    request.MergeFromString(b"\x18\x01")  # is_atomic, which this SDK lacks.


def test_every_type_comes_back(client):
    values = {"integer": -(2**63), "real": -0.5, "yes": True, "no": False, "text": "zaż\0ółć"}
    values |= {f"text{size}": "x" * size for size in range(10)}
    values |= {f"binary{size}": bytearray(size) for size in range(10)}
    values["large"] = bytearray(b"\xff" * 100_000)
    client.put("a", *values.items())
    stored = client.get("a")
    assert stored == values
    assert all(type(stored[name]) is type(value) for name, value in values.items())


def test_a_put_replaces_the_row_and_an_update_does_not(client):
    client.put("a", ("x", 1), ("y", 1))
    client.put("a", ("y", 2), ("z", 2))
    client.update("a", put=[("w", 3), ("w", 4)])
    assert [cell[:2] for cell in client.versions("a")] == [("w", 4), ("y", 2), ("z", 2)]
    client.delete("a")
    client.delete("a")
    assert client.get("a") is None


def test_one_version_is_replaced_or_deleted(client):
    now = now_millis()
    client.put("a", ("x", 1, now - 1), ("x", 2, now), ("x", 3, now + 1))
    client.update("a", put=[("x", 4, now - 1)], delete=[("x", None, now)])
    assert client.versions("a") == [("x", 3, now + 1), ("x", 4, now - 1)]


def test_a_row_exists_without_columns(client):
    client.put("bare")
    client.put("emptied", ("x", 1))
    client.update("emptied", delete_all=["x"])
    client.update("missing", delete_all=["x"])
    assert [client.get(key) for key in ("bare", "emptied", "missing")] == [{}, {}, None]
    client.delete("bare", EXPECT_EXIST)
    with refused(CONDITION_FAILED):
        client.put("emptied", condition=EXPECT_NOT_EXIST)


@pytest.mark.parametrize(
    ("condition", "holds"),
    [
        (compare("n", "EQUAL", 5), True),
        (compare("n", "NOT_EQUAL", 5), False),
        (compare("n", "GREATER_THAN", -6), True),
        (compare("n", "GREATER_THAN", 5), False),
        (compare("n", "GREATER_EQUAL", 5), True),
        (compare("n", "LESS_THAN", 5), False),
        (compare("n", "LESS_EQUAL", 5), True),
        (compare("n", "EQUAL", 5.0), False),
        (compare("n", "NOT_EQUAL", "5"), True),
        (compare("n", "LESS_THAN", "5"), False),
        (compare("n", "EQUAL", 4), False),
        (compare("n", "EQUAL", 4, latest_version_only=False), True),
        (compare("n", "EQUAL", 3, latest_version_only=False), False),
        (compare("real", "LESS_THAN", -1.0), True),
        (compare("text", "GREATER_THAN", "a"), True),
        (compare("id", "EQUAL", "a"), True),
        (compare("id", "EQUAL", "b"), False),
        (compare("absent", "EQUAL", 1), True),
        (compare("absent", "NOT_EQUAL", 1, pass_if_missing=False), False),
        (combine("NOT", compare("n", "EQUAL", 5)), False),
        (combine("AND", compare("text", "EQUAL", "ab"), compare("n", "EQUAL", 5)), True),
        (combine("AND", compare("n", "EQUAL", 5), compare("n", "EQUAL", 6)), False),
        (combine("OR", compare("n", "EQUAL", 6), compare("n", "EQUAL", 5)), True),
        (combine("OR", compare("n", "EQUAL", 6), compare("id", "EQUAL", "b")), False),
    ],
)
def test_conditions_and_filters_agree(client, condition, holds):
    now = now_millis()
    client.put("a", ("n", 4, now - 1), ("n", 5, now), ("real", -2.0), ("text", "ab"))
    assert bool(client.versions("a", column_filter=condition)) == holds
    rows = client.write_batch(things=[update_item("a", only_if(condition), put=[("done", 1)])])
    assert codes_of(rows[TABLE]) == ["ok" if holds else CONDITION_FAILED]
    assert ("done" in client.get("a")) == holds


@pytest.mark.parametrize(
    ("key", "cells", "code", "message"),
    [
        (1, [], "OTSInvalidPK", "Validate PK type fail. Input: VT_INTEGER, Meta: VT_STRING."),
        ([("di", "a")], [], "OTSInvalidPK", "Validate PK name fail. Input: di, Meta: id."),
        ([("id", "a"), ("b", 1)], [], "OTSInvalidPK", "Validate PK size fail. Input: 2, Meta: 1."),
        (tablestore.INF_MIN, [], INVALID, "VT_INF_MIN is an invalid type for the primary key."),
        (tablestore.PK_AUTO_INCR, [], INVALID, "VT_AUTO_INCREMENT is an invalid type"),
        ("k" * 1025, [], INVALID, "exceeds the MaxLength:1024 with CurrentLength:1025."),
        ("a", [("#", 1)], INVALID, "Invalid column name: '#'."),
        ("a", [("id", "b")], INVALID, "Duplicated attribute column name with primary key"),
        ("a", [("x", float("nan"))], INVALID, "NaN"),
        ("a", [("x", 1, 1000)], INVALID, "Invalid timestamp. Cell:x."),
        ("a", [("x", 1, 2**62)], INVALID, "Timestamp must be in range"),
        ("a", [(f"c{n}", n) for n in range(1025)], INVALID, "limit count: 1024"),
        ("a", [("x", "v" * (2 * MEBIBYTE + 1))], INVALID, "exceeds the MaxLength:2097152"),
        ("a", [(name, "v" * 2 * MEBIBYTE) for name in "xy"], INVALID, "limit size: 4194304"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_bad_put_changes_nothing(client, key, cells, code, message):
    client.put("a", ("kept", 1))
    with refused(code, message):
        client.put(key, *cells)
    assert client.get("a") == {"kept": 1}


def test_a_condition_has_at_most_32_nodes(client):
    leaves = [compare("n", "EQUAL", 1)] * 31
    client.put("a", condition=only_if(combine("AND", *leaves)))
    with refused(INVALID, "The count of filter exceeds the max: 32."):
        client.put("a", condition=only_if(combine("NOT", combine("AND", *leaves))))


def test_capacity_is_counted_in_units_of_4_kib(client):
    consumed = client.put("a", ("x", "v" * 4092))
    assert (consumed.read, consumed.write) == (0, 1)
    consumed = client.put("a", ("x", "v" * 4093), condition=EXPECT_EXIST)
    assert (consumed.read, consumed.write) == (1, 2)
    assert client.get_row(TABLE, [("id", "a")])[0].read == 2


def test_the_rows_of_a_batch_fail_alone(client):
    client.create(name="others")
    client.put("gone", ("x", 1))
    rows = client.write_batch(
        things=[
            put_item("a", ("x", 1)),
            put_item("b", condition=EXPECT_EXIST),
            put_item(3),
            update_item("a", put=[("y", 2)]),
            delete_item("gone"),
        ],
        absent=[put_item("a")],
        others=[put_item("a")],
    )
    assert {name: codes_of(answers) for name, answers in rows.items()} == {
        "things": ["ok", CONDITION_FAILED, "OTSInvalidPK", "ok", "ok"],
        "absent": ["OTSObjectNotExist"],
        "others": ["ok"],
    }
    assert [client.get(key) for key in ("a", "b", "gone")] == [{"x": 1, "y": 2}, None, None]


@pytest.mark.parametrize(
    ("tables", "message"),
    [
        ({}, "No row is specified in BatchWriteRow."),
        ({TABLE: [put_item("a")], "others": []}, "No operation is specified for table: 'others'."),
        ({TABLE: [put_item("a")] * 201}, "Rows count exceeds the upper limit: 200."),
        ({TABLE: [put_item("a"), put_item("b", ("#", 1))]}, "Invalid column name"),
    ],
)
def test_a_malformed_batch_writes_nothing(client, tables, message):
    with refused(INVALID, message):
        client.write_batch(**tables)
    assert client.get("a") is None


def test_an_atomic_batch_is_all_or_nothing(ots):
    ots.create([("user", "STRING"), ("id", "INTEGER")])
    one, two, stranger = ([("user", user), ("id", n)] for user, n in [("a", 1), ("a", 2), ("b", 1)])

    def codes(second):
        first = update_item(one, increment=[("n", 1)])
        return codes_of(ots.write_batch(atomically, things=[first, second])[TABLE])

    assert codes(put_item(two, condition=EXPECT_EXIST)) == [CONDITION_FAILED] * 2
    assert codes(put_item(stranger)) == ["OTSDataOutOfRange"] * 2
    assert codes(put_item("short")) == ["OTSInvalidPK"] * 2
    assert ots.get(one) is None
    assert codes(put_item(two)) == ["ok"] * 2
    assert [ots.get(one), ots.get(two)] == [{"n": 1}, {}]


def test_generated_keys_rise_across_a_restart(own_server, connect_ots):
    client = connect_ots(own_server.http, "inbox")
    client.create([("user", "STRING"), ("id", "INTEGER", tablestore.PK_AUTO_INCR), ("z", "STRING")])
    placeholder = [("user", "ada"), ("id", tablestore.PK_AUTO_INCR), ("z", "last")]

    def append(number):
        row = row_of(placeholder, [("number", number)])
        return client.put_row(TABLE, row, return_type="RT_PK")[1].primary_key

    keys = [append(number) for number in range(5)]
    own_server.stop()
    own_server.start()
    client.close()
    keys += [append(number) for number in range(5, 10)]
    assert keys == sorted(keys)
    assert [client.get(key)["number"] for key in keys] == list(range(10))

    client.update(keys[0], EXPECT_EXIST, put=[("read", True)])
    with refused(INVALID, "EXPECT_EXIST"):
        client.put([("user", "ada"), ("id", 1), ("z", "")])
    with refused(INVALID, "cannot have a condition"):
        client.put(placeholder, condition=EXPECT_NOT_EXIST)
