"""Every row filter, from the wire to the cells. tests/model checks how they combine."""

import pytest
from endpoint import Endpoint, instance_name, unique
from google.cloud.bigtable import data
from google.cloud.bigtable.data import row_filters
from raw import Raw, chain, interleave, refused, set_cell

ALL = {"pass_all_filter": True}
NONE = {"block_all_filter": True}
SINK = {"sink": True}

# Each cell's value is its place in read order.
ROW = [
    set_cell(b"a", b"1", 3000),
    set_cell(b"a", b"2", 2000),
    set_cell(b"a", b"3", 1000),
    set_cell(b"b", b"4", 2000),
    set_cell(b"c\n\xff", b"5", 1000),
    set_cell(b"a", b"6", 1000, "other"),
]


def label(text):
    return {"apply_label_transformer": text}


def columns(family="cf", **bounds):
    return {"column_range_filter": {"family_name": family, **bounds}}


def condition(predicate, if_true=None, if_false=None):
    parts = {"predicate_filter": predicate, "true_filter": if_true, "false_filter": if_false}
    return {"condition": parts}


def value(pattern):
    return {"value_regex_filter": pattern}


def nested(depth):
    return ALL if depth == 1 else chain(ALL, nested(depth - 1))


@pytest.fixture(scope="module")
def tables(server):
    """Two tables that the tests only read: one with ROW, and one empty."""
    node = Endpoint(server.address)
    instance = instance_name(unique("instance"))
    full, empty = (Raw(node, node.create_table(instance, {"cf": {}, "other": {}})) for _ in "12")
    full.mutate(b"key", *ROW)
    yield full, empty
    node.close()


@pytest.mark.parametrize(
    ("row_filter", "expected"),
    [
        ({}, b"123456"),
        (ALL, b"123456"),
        (NONE, b""),
        ({"row_key_regex_filter": b"k.y"}, b"123456"),
        ({"row_key_regex_filter": b"ke"}, b""),
        ({"family_name_regex_filter": "other"}, b"6"),
        ({"family_name_regex_filter": "c.*|none"}, b"12345"),
        ({"family_name_regex_filter": "missing.*"}, b""),
        ({"column_qualifier_regex_filter": b"a"}, b"1236"),
        ({"column_qualifier_regex_filter": b".*"}, b"12346"),
        ({"column_qualifier_regex_filter": b"c\\C\\C"}, b"5"),
        ({"column_qualifier_regex_filter": b"c\\\n\xff"}, b"5"),
        (columns(), b"12345"),
        (columns(start_qualifier_open=b"a"), b"45"),
        (columns(start_qualifier_closed=b"a", end_qualifier_open=b"b"), b"123"),
        (columns(end_qualifier_closed=b"b"), b"1234"),
        ({"timestamp_range_filter": {"start_timestamp_micros": 1001}}, b"124"),
        ({"timestamp_range_filter": {"end_timestamp_micros": 2000}}, b"356"),
        (value(b"[24]"), b"24"),
        ({"value_range_filter": {"start_value_closed": b"2", "end_value_open": b"4"}}, b"23"),
        ({"value_range_filter": {"start_value_open": b"2", "end_value_closed": b"4"}}, b"34"),
        ({"value_bitmask_filter": {"mask": b"\x02"}}, b"236"),
        ({"value_bitmask_filter": {"mask": b"\x00\x00"}}, b""),
        ({"cells_per_row_offset_filter": 4}, b"56"),
        ({"cells_per_row_limit_filter": 2}, b"12"),
        ({"cells_per_column_limit_filter": 1}, b"1456"),
        (chain({"cells_per_row_offset_filter": 1}, {"cells_per_column_limit_filter": 1}), b"2456"),
        (interleave(value(b"[25]"), value(b"[12]")), b"1225"),
        (chain(interleave(ALL, ALL), {"cells_per_row_limit_filter": 3}), b"112"),
        (condition(value(b"6"), value(b"1"), value(b"2")), b"1"),
        (condition(value(b"7"), value(b"1"), value(b"2")), b"2"),
        (condition(value(b"7"), ALL), b""),
        (chain(interleave(ALL, chain(value(b"[12]"), SINK)), value(b"[23]")), b"1223"),
        (nested(20), b"123456"),
    ],
)
def test_a_filter_keeps_the_right_cells(tables, row_filter, expected):
    full, _ = tables
    assert b"".join(full.values(filter=row_filter)) == expected


def test_transformers_change_cells(tables):
    full, _ = tables
    both = interleave(chain({"strip_value_transformer": True}, label("bare")), label("whole-1"))
    cells = full.read(filter=chain(value(b"4"), both))
    assert sorted((cell.value, cell.labels) for cell in cells) == [
        (b"", ("bare",)),
        (b"4", ("whole-1",)),
    ]


@pytest.mark.parametrize(
    "row_filter",
    [
        chain(ALL),
        interleave(ALL),
        chain(label("a"), label("b")),
        condition(SINK, ALL),
        {"row_key_regex_filter": b""},
        {"family_name_regex_filter": "(?:cf)"},
        value(b"("),
        value(b"(a)\\1"),
        value(b"(?=a)"),
        {"cells_per_row_offset_filter": -1},
        {"cells_per_row_limit_filter": 0},
        {"cells_per_column_limit_filter": 0},
        {"row_sample_filter": 0.0},
        {"row_sample_filter": 1.0},
        {"row_sample_filter": float("nan")},
        {"strip_value_transformer": False},
        {"sink": False},
        {"pass_all_filter": False},
        {"block_all_filter": False},
        label(""),
        label("Upper"),
        label("x" * 16),
        {"value_bitmask_filter": {}},
        nested(21),
        value(b"x" * 20_480),
    ],
)
def test_a_bad_filter_is_refused_even_without_rows(tables, row_filter):
    _, empty = tables
    with refused("INVALID_ARGUMENT"):
        empty.read(filter=row_filter)
    with refused("INVALID_ARGUMENT"):
        empty.check(b"key", row_filter, if_false=[set_cell()])


@pytest.mark.parametrize("row_filter", [{"family_name_regex_filter": "gone"}, columns("gone")])
def test_a_filter_that_names_a_missing_family_is_not_found(tables, row_filter):
    full, _ = tables
    with refused("NOT_FOUND", "column family"):
        full.read(filter=chain(ALL, row_filter))


def test_a_filter_that_multiplies_cells_without_end_is_stopped(tables):
    full, _ = tables
    with refused("RESOURCE_EXHAUSTED", "copies"):
        full.read(filter=chain(*[interleave(ALL, ALL)] * 60))


def test_sampling_keeps_about_its_share_of_whole_rows(node, table_name):
    raw = Raw(node, table_name)
    raw.load([b"%d" % index for index in range(4000)], set_cell(b"a"), set_cell(b"b"))
    cells = raw.read(filter={"row_sample_filter": 0.25})
    assert len(cells) == 2 * len({cell.key for cell in cells})
    assert 750 < len(cells) / 2 < 1250  # Nine standard deviations.


def test_the_clients_exact_match_takes_every_byte(table):
    every_byte = bytes(range(256))
    table.mutate_row(b"a", data.SetCell("cf", b"q", every_byte))
    table.mutate_row(b"b", data.SetCell("cf", b"q", every_byte[:-1]))
    query = data.ReadRowsQuery(row_filter=row_filters.LiteralValueFilter(every_byte))
    assert [row.row_key for row in table.read_rows(query)] == [b"a"]


def test_a_key_prefix_seeks(node, table_name):
    raw = Raw(node, table_name)
    raw.load([b"%04d" % index for index in range(2000)])
    counts = raw.stats(filter={"row_key_regex_filter": b"123.*"}).read_iteration_stats
    assert counts.rows_seen_count == counts.rows_returned_count == 10


@pytest.mark.parametrize(
    "row_filter",
    [
        {"cells_per_row_limit_filter": 1},
        {"cells_per_column_limit_filter": 1},
        {"column_qualifier_regex_filter": b"z"},
        columns(start_qualifier_closed=b"z"),
    ],
)
def test_limits_and_columns_seek_within_a_row(node, table_name, row_filter):
    raw = Raw(node, table_name)
    raw.mutate(b"key", *(set_cell(timestamp=age * 1000) for age in range(2000)), set_cell(b"z"))
    counts = raw.stats(filter=row_filter).read_iteration_stats
    assert 0 < counts.cells_returned_count <= counts.cells_seen_count < 5
