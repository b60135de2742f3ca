"""Data directories that past releases wrote, with tests/releases/write.py, still open."""

import subprocess
from pathlib import Path

import ots
import pytest
import tablestore
from raw import Cell, Raw, add, int64
from servers import Server, running

ARCHIVES = sorted((Path(__file__).parents[2] / "releases").glob("*.tar.xz"))
INSTANCE = "projects/release/instances/sample"
ORDERS = f"{INSTANCE}/tables/orders"

LOGGED_CELL = Cell(b"log", "cf", b"q", 1000, b"only in the log")
ORDER_CELLS = [
    Cell(b"\x00\xff", "cf", b"\x00", 1000, b""),
    Cell(b"database", "cf", b"q", 1000, b"in the database"),
    Cell(b"large", "files", b"q", 1000, bytes(range(251)) * 5000),
    LOGGED_CELL,
    Cell(b"order-000", "cf", b"q", 1000, b"item 0"),
    Cell(b"order-003", "cf", b"q", 2000, b"changed"),
    *(Cell(b"order-%03d" % n, "cf", b"q", 1000, b"item %d" % n) for n in range(3, 500)),
    Cell(b"versions", "cf", b"q", 3000, b"v3"),
    Cell(b"versions", "cf", b"q", 2000, b"v2"),
]
THINGS = [
    (
        [("id", "a"), ("part", -1)],
        [
            ("blob", b"\x00\x01", 1000),
            ("count", -5, 1000),
            ("flag", True, 1000),
            ("ratio", 0.25, 1000),
            ("text", "again", 2000),
            ("text", "héllo", 1000),
        ],
    ),
    ([("id", "b"), ("part", 2)], [("count", 1, 1000)]),
]


def read_things(client):
    start, end = (
        [("id", bound), ("part", bound)] for bound in (tablestore.INF_MIN, tablestore.INF_MAX)
    )
    rows = client.get_range(ots.TABLE, "FORWARD", start, end, max_version=10)[2]
    return [(row.primary_key, row.attribute_columns) for row in rows]


def test_there_is_a_release_to_check():
    assert ARCHIVES


@pytest.mark.parametrize("archive", ARCHIVES, ids=lambda path: path.name)
def test_every_row_is_read_and_writing_goes_on(archive, tmp_path, connect, connect_ots):
    subprocess.run(["tar", "-xf", archive, "-C", tmp_path], check=True)
    for total in (42, 43):  # The second start reads what this release made of the directory.
        with running(Server, tmp_path) as server:
            node = connect(server.address)
            assert Raw(node, ORDERS).read() == ORDER_CELLS
            assert Raw(node, f"{ORDERS}/authorizedViews/recent").read() == [LOGGED_CELL]
            assert read_things(connect_ots(server.http, "sample")) == THINGS
            totals = Raw(node, f"{INSTANCE}/tables/totals")
            assert totals.read() == [
                Cell(b"day", "max", b"q", 0, int64(7)),
                Cell(b"day", "sum", b"q", 0, int64(total)),
            ]
            totals.mutate(b"day", add("sum", 1))
