"""Writes a small data directory with the program that $ROWBOAT names, into a new archive."""

import contextlib
import sys
import tarfile
import tempfile
from pathlib import Path

import ots
from endpoint import Endpoint
from raw import DELETE_ROW, Raw, add, aggregate_family, delete_cells, set_cell
from servers import Server, reserved_ports, wait_until

INSTANCE = "projects/release/instances/sample"
ORDERS = f"{INSTANCE}/tables/orders"
TOTALS = f"{INSTANCE}/tables/totals"


def create_schema(node, things):
    for table_id, families in (
        ("orders", {"cf": {"gc_rule": {"max_num_versions": 2}}, "files": {}}),
        ("totals", {"sum": aggregate_family("sum"), "max": aggregate_family("max_")}),
    ):
        table = {"column_families": families}
        node.tables.create_table(parent=INSTANCE, table_id=table_id, table=table)
    subset = {"row_prefixes": [b"log"], "family_subsets": {"cf": {"qualifier_prefixes": [b""]}}}
    node.tables.create_authorized_view(
        parent=ORDERS, authorized_view_id="recent", authorized_view={"subset_view": subset}
    ).result()
    key = (("id", "STRING"), ("part", "INTEGER"))
    things.create(key, max_version=2, max_time_deviation=2**31 - 1)


def write_for_the_database(orders, totals, things):
    for number in range(500):
        orders.mutate(b"order-%03d" % number, set_cell(value=b"item %d" % number))
    orders.mutate(b"versions", *(set_cell(value=b"v%d" % n, timestamp=n * 1000) for n in (1, 2, 3)))
    orders.mutate(b"\x00\xff", set_cell(qualifier=b"\x00", value=b""))
    orders.mutate(b"large", set_cell(family="files", value=bytes(range(251)) * 5000))
    orders.mutate(b"order-001", DELETE_ROW)
    totals.mutate(b"day", add("sum", 30), add("sum", 10), add("max", 7))
    values = [("text", "héllo"), ("count", -5), ("ratio", 0.25), ("flag", True)]
    cells = [(*value, 1000) for value in (*values, ("blob", bytearray(b"\x00\x01")))]
    things.put([("id", "a"), ("part", -1)], *cells)
    orders.mutate(b"database", set_cell(value=b"in the database"))


def write_for_the_log(orders, totals, things):
    orders.mutate(b"log", set_cell(value=b"only in the log"))
    orders.mutate(b"order-002", delete_cells())
    orders.mutate(b"order-003", set_cell(value=b"changed", timestamp=2000))
    totals.mutate(b"day", add("sum", 2), add("max", 3))
    things.update([("id", "a"), ("part", -1)], put=[("text", "again", 2000)])
    things.put([("id", "b"), ("part", 2)], ("count", 1, 1000))


def fill(server, data):
    def database():
        return b"".join(path.read_bytes() for path in data.glob("rowboat.db*"))

    with (
        contextlib.closing(Endpoint(server.address)) as node,
        contextlib.closing(ots.Client(server.http, "sample")) as things,
    ):
        create_schema(node, things)
        tables = (Raw(node, ORDERS), Raw(node, TOTALS), things)
        write_for_the_database(*tables)
        wait_until(lambda: b"in the database" in database(), "the node has flushed")
        write_for_the_log(*tables)
        server.process.kill()
    assert b"only in the log" not in database()


def without_owner(entry):
    entry.uid = entry.gid = 0
    entry.uname = entry.gname = ""
    return entry


def main(archive_path):
    with tempfile.TemporaryDirectory() as directory, reserved_ports() as port:
        server = Server(Path(directory), port)
        try:
            server.start()
            fill(server, Path(directory, "data"))
        finally:
            server.process.kill()
        with tarfile.open(archive_path, "x:xz") as archive:
            archive.add(Path(directory, "data"), "data", filter=without_owner)


if __name__ == "__main__":
    main(*sys.argv[1:])
