"""Tablestore's reads: columns, versions, ranges and batches."""

import itertools
import random

import pytest
import tablestore
from ots import INVALID, TABLE, codes_of, compare, key_of, now_millis, put_item, refused, values_of
from tablestore import INF_MAX, INF_MIN
from tablestore.protobuf import table_store_filter_pb2 as filters


@pytest.fixture
def client(ots):
    ots.create(max_version=5)
    return ots


def load(client, keys, *cells):
    for start in range(0, len(keys), 200):
        items = [put_item(key, *cells) for key in keys[start : start + 200]]
        assert set(codes_of(client.write_batch(things=items)[TABLE])) == {"ok"}


def pages(client, start, end, direction="FORWARD", **options):
    """The keys of each page of a range."""
    start = key_of(start)
    while start is not None:
        _, start, rows, _ = client.get_range(TABLE, direction, start, key_of(end), **options)
        yield [tuple(value for _, value in row.primary_key) for row in rows]


@pytest.mark.parametrize(
    ("options", "columns"),
    [
        ({"columns_to_get": ["d", "b", "bb", "b", "z"]}, "bd"),
        ({"start_column": "b", "end_column": "d"}, "bc"),
        ({"columns_to_get": ["a", "c", "e"], "start_column": "b", "end_column": "e"}, "c"),
        ({"columns_to_get": ["id"]}, ""),
        ({"columns_to_get": ["z"]}, None),
        ({"time_range": (0, 1)}, ""),
        ({"columns_to_get": ["a"], "column_filter": compare("b", "EQUAL", 2)}, "a"),
    ],
)
def test_columns_are_selected(client, options, columns):
    client.put("row", *((name, 1) for name in "abcde"))
    row = client.get("row", **options)
    assert (None if row is None else "".join(row)) == columns


def test_columns_are_paged(client):
    now = now_millis()
    client.put("row", *((name, age, now - age) for name in "abcde" for age in range(2)))

    def paginate(request):
        page = filters.ColumnPaginationFilter(offset=1, limit=2).SerializeToString()
        whole = filters.Filter(type=filters.FT_COLUMN_PAGINATION, filter=page)
        request.filter = whole.SerializeToString()

    with client.amended(paginate):
        assert "".join(name for name, _, _ in client.versions("row")) == "bbcc"


def test_versions_are_selected(client):
    now = now_millis()
    client.put("a", *(("x", number, now + number) for number in range(7)))

    def values(**options):
        return [value for _, value, _ in client.versions("a", **options)]

    assert values() == [6, 5, 4, 3, 2]
    assert values(max_version=2) == [6, 5]
    assert values(max_version=None, time_range=(now + 3, now + 6)) == [5, 4, 3]
    assert values(max_version=1, time_range=(now + 3, now + 6)) == [5]
    assert values(max_version=None, time_range=now + 4) == [4]
    assert values(max_version=None, time_range=(0, now + 2)) == []
    with refused(INVALID, "No version condition is specified while querying row."):
        values(max_version=None)


def test_ranges_match_a_sorted_list(ots):
    names = ["text", "number", "blob"]
    ots.create(list(zip(names, ["STRING", "INTEGER", "BINARY"], strict=True)))
    domains = [
        ["", "\0", "\0\0", "a", "a\0", "é"],
        [-(2**63), -1, 0, 255, 2**63 - 1],
        [bytearray(value) for value in (b"", b"\0", b"\0\xff", b"\x01", b"\xff\xff")],
    ]
    keys = list(itertools.product(*domains))
    chance = random.Random(1)
    stored = sorted(chance.sample(keys, 100))

    def named(key):
        return list(zip(names, key, strict=True))

    def order(key):
        return [{INF_MIN: (-1,), INF_MAX: (1,)}[x] if isinstance(x, type) else (0, x) for x in key]

    load(ots, [named(key) for key in stored])
    for _ in range(100):
        start, end = (
            [chance.choice([*domain, INF_MIN, INF_MAX]) for domain in domains] for _ in "se"
        )
        if start == end:
            continue
        if order(start) < order(end):
            direction = "FORWARD"
            expected = [key for key in stored if order(start) <= order(key) < order(end)]
        else:
            direction = "BACKWARD"
            expected = [key for key in stored[::-1] if order(start) >= order(key) > order(end)]
        found = pages(ots, named(start), named(end), direction, limit=30)
        assert list(itertools.chain(*found)) == expected, (start, end)


@pytest.mark.parametrize(
    ("start", "end", "direction"),
    [("b", "a", "FORWARD"), ("a", "a", "FORWARD"), ("a", "b", "BACKWARD")],
)
def test_a_range_must_run_its_way(client, start, end, direction):
    with refused(INVALID, f"than end key in {direction}"):
        next(pages(client, start, end, direction))


def test_the_last_page_promises_no_more(client):
    load(client, list("abcde"))
    client.delete("e")
    assert list(pages(client, INF_MIN, INF_MAX, limit=2)) == [[("a",), ("b",)], [("c",), ("d",)]]


def test_a_page_ends_after_scanning_5000_rows(client):
    load(client, [f"{number:04}" for number in range(5001)], ("x", 1))
    last_only = compare("id", "EQUAL", "5000")
    assert list(pages(client, INF_MIN, INF_MAX, column_filter=last_only)) == [[], [("5000",)]]


def test_a_batch_is_answered_in_order(client):
    client.put("a", ("x", 1))
    client.put("b", ("x", 2))
    request = tablestore.BatchGetRowRequest()
    for table, keys in ((TABLE, ["b", "missing", 3, "a", "b"]), ("absent", ["a"]), ("none", [])):
        keys = [key_of(key) for key in keys]
        request.add(tablestore.TableInBatchGetRowItem(table, keys, max_version=1))
    response = client.batch_get_row(request)
    rows = response.get_result_by_table(TABLE)
    assert codes_of(rows) == ["ok", "ok", "OTSInvalidPK", "ok", "ok"]
    assert [row.row and values_of(row.row)["x"] for row in rows] == [2, None, None, 1, 2]
    assert codes_of(response.get_result_by_table("absent")) == ["OTSObjectNotExist"]


def test_a_response_has_a_limit(client):
    client.put("a", ("x", bytearray(1 << 20)))
    request = tablestore.BatchGetRowRequest()
    request.add(tablestore.TableInBatchGetRowItem(TABLE, [key_of("a")] * 65, max_version=1))
    with refused(INVALID, "would exceed 64 MiB"):
        client.batch_get_row(request)
