"""Tablestore's tables, and how Bigtable clients see them."""

import pytest
import tablestore
from google.api_core import exceptions
from ots import INVALID, TABLE, now_millis, refused

MISSING = "OTSObjectNotExist"


def test_a_table_is_created_described_and_deleted(ots):
    key = [("user", "STRING"), ("id", "INTEGER", tablestore.PK_AUTO_INCR), ("tag", "BINARY")]
    ots.create(key, time_to_live=100_000, max_version=3, max_time_deviation=500)
    ots.create(name="another")
    with refused("OTSObjectAlreadyExist"):
        ots.create()
    assert ots.list_table() == ("another", TABLE)

    description = ots.describe_table(TABLE)
    assert [column[:2] for column in description.table_meta.schema_of_primary_key] == [
        column[:2] for column in key
    ]
    options = description.table_options
    assert (options.time_to_live, options.max_version, options.max_time_deviation) == (
        100_000,
        3,
        500,
    )

    ots.delete_table(TABLE)
    assert ots.list_table() == ("another",)
    for call in (ots.describe_table, ots.delete_table, lambda _: ots.get("a"), ots.put):
        with refused(MISSING, "Requested table does not exist."):
            call(TABLE)


def test_a_table_that_is_created_again_is_empty(ots):
    ots.create()
    ots.put("a", ("n", 1))
    ots.delete_table(TABLE)
    ots.create()
    assert ots.get("a") is None


def test_instances_are_apart(ots, server, connect_ots):
    ots.create()
    assert connect_ots(server.http, "elsewhere").list_table() == ()


def test_an_update_changes_only_what_it_carries(ots):
    ots.create(max_version=3, time_to_live=100_000)
    throughput = tablestore.ReservedThroughput(tablestore.CapacityUnit(7, 8))
    ots.update_table(TABLE, reserved_throughput=throughput)
    updated = ots.update_table(TABLE, tablestore.TableOptions(None, 2, None))
    assert (updated.table_options.time_to_live, updated.table_options.max_version) == (100_000, 2)
    units = ots.describe_table(TABLE).reserved_throughput_details.capacity_unit
    assert (units.read, units.write) == (7, 8)


def test_new_limits_hide_versions_at_once(ots):
    ots.create(max_version=3)
    now = now_millis()
    ots.put("a", ("n", 1, now - 20_000_000), ("n", 2, now - 10_000_000), ("n", 3, now))
    ots.put("old", ("n", 1, now - 10_000_000))
    ots.update_table(TABLE, tablestore.TableOptions(-1, 2))
    assert [value for _, value, _ in ots.versions("a")] == [3, 2]
    ots.update_table(TABLE, tablestore.TableOptions(5_000, 2))
    assert [value for _, value, _ in ots.versions("a")] == [3]
    assert ots.get("old") is None
    assert ots.count_up("old") == 1


def test_a_table_may_forbid_updates(ots):
    ots.create(allow_update=False)
    ots.put("a", ("n", 1))
    with refused(INVALID, "does not allow UpdateRow"):
        ots.count_up("a")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"name": "1st"}, "Invalid table name: '1st'."),
        ({"name": "a/b"}, "Invalid table name: 'a/b'."),
        ({"name": "t" * 256}, "Invalid table name"),
        ({"key": []}, "must be in range: [1, 4]."),
        ({"key": [(name, "STRING") for name in "abcde"]}, "must be in range: [1, 4]."),
        ({"key": [("a", "STRING")] * 2}, "Duplicated primary key name: 'a'."),
        ({"key": [("表", "STRING")]}, "Invalid column name: '表'."),
        ({"key": [("a", "INTEGER", tablestore.PK_AUTO_INCR)]}, "AUTO_INCREMENT"),
        ({"time_to_live": 0}, "TimeToLive cannot be 0 or less than -1."),
        ({"max_version": 0}, "The maximum versions cannot be less than or equal to 0."),
    ],
)
def test_a_bad_table_is_refused(ots, arguments, message):
    with refused(INVALID, message):
        ots.create(**arguments)
    assert ots.list_table() == ()


def test_bigtable_clients_read_a_table_and_cannot_change_it(ots, node):
    ots.create([("user", "STRING"), ("id", "INTEGER")], max_version=2)
    ots.put([("user", "a\0"), ("id", 1)], ("n", -2), ("text", "hi"), ("yes", True), ("real", 1.0))
    name = f"projects/tablestore/instances/{ots.instance}/tables/{TABLE}"
    assert node.tables.get_table(name=name).column_families["cf"].gc_rule.max_num_versions == 2

    chunks = [
        chunk for response in node.stub.read_rows(table_name=name) for chunk in response.chunks
    ]
    assert chunks[0].row_key == b"a\0\xff\0\x01" + b"\x80\0\0\0\0\0\0\x01"
    assert {chunk.qualifier: chunk.value for chunk in chunks} == {
        b"n": b"\xff" * 7 + b"\xfe",
        b"real": b"\x01\x3f\xf0" + bytes(6),
        b"text": b"\x03hi",
        b"yes": b"\x02\x01",
    }

    deletion = [{"delete_from_row": {}}]
    drop = [{"id": "cf", "drop": True}]
    for change in (
        lambda: node.stub.mutate_row(table_name=name, row_key=b"a", mutations=deletion),
        lambda: node.tables.drop_row_range({"name": name, "delete_all_data_from_table": True}),
        lambda: node.tables.modify_column_families(name=name, modifications=drop),
        lambda: node.tables.delete_table(name=name),
    ):
        with pytest.raises(exceptions.FailedPrecondition, match="only through the Tablestore API"):
            change()


def test_a_protected_view_keeps_its_table(ots, node):
    ots.create()
    name = f"projects/tablestore/instances/{ots.instance}/tables/{TABLE}"
    view = {"subset_view": {"row_prefixes": [b""]}, "deletion_protection": True}
    node.tables.create_authorized_view(
        parent=name, authorized_view_id="kept", authorized_view=view
    ).result()
    with refused(INVALID, "protect"):
        ots.delete_table(TABLE)
    assert ots.list_table() == (TABLE,)
