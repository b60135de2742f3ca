"""Reads and writes through authorized views."""

import pytest
from clusters import pin
from google.api_core import exceptions
from google.cloud.bigtable import data
from raw import (
    DELETE_ROW,
    Raw,
    append,
    chain,
    delete_cells,
    delete_family,
    interleave,
    refused,
    set_cell,
)

FAMILIES = {"cf": {}, "open": {}, "secret": {}}
SUBSET = {
    "row_prefixes": [b"examplepetstore1"],
    "family_subsets": {
        "cf": {"qualifiers": [b"q"], "qualifier_prefixes": [b"order-phone"]},
        "open": {"qualifier_prefixes": [b""]},
    },
}
INSIDE, OUTSIDE = b"examplepetstore1#7", b"examplepetstore2"
VISIBLE = [set_cell(b"order-phone123", b"1"), set_cell(b"q", b"2"), set_cell(b"", b"3", 0, "open")]
HIDDEN = [set_cell(b"order-tablet"), set_cell(b"a"), set_cell(b"qq"), set_cell(family="secret")]


def create_view(endpoint, table_name, subset):
    operation = endpoint.tables.create_authorized_view(
        parent=table_name, authorized_view_id="view", authorized_view={"subset_view": subset}
    )
    return operation.result().name


@pytest.fixture
def whole(node, instance):
    return Raw(node, node.create_table(instance, FAMILIES, [b"apple", b"food", b"fool", b"good"]))


@pytest.fixture
def view(node, whole):
    return Raw(node, create_view(node, whole.name, SUBSET))


def test_w18_every_kind_of_write_lands_in_the_table(whole, view):
    view.mutate(INSIDE, set_cell(value=b"a"))
    view.load([INSIDE], set_cell(b"order-phone", b"b"))
    assert view.check(INSIDE, if_true=[set_cell(value=b"c", family="open")])
    view.modify(INSIDE, append(b"d", b"z", "open"))
    assert whole.values() == [b"b", b"a", b"c", b"d"]
    view.mutate(INSIDE, delete_cells(), delete_family("open"))
    assert whole.values() == [b"b"]


def test_w19_prefixes_bound_the_data_clients_writes(node, whole, view):
    table = node.open(view.name)
    table.mutate_row(b"examplepetstore1", data.SetCell("cf", b"order-phone123", b"v"))
    for key, qualifier in [(OUTSIDE, b"order-phone123"), (INSIDE, b"order-tablet")]:
        with pytest.raises(exceptions.PermissionDenied):
            table.mutate_row(key, data.SetCell("cf", qualifier, b"v"))
    assert table.read_row(b"examplepetstore1")[0].value == b"v"
    assert whole.values() == [b"v"]


@pytest.mark.parametrize(
    ("key", "mutation"),
    [
        (OUTSIDE, set_cell()),
        *((INSIDE, mutation) for mutation in HIDDEN),
        (INSIDE, set_cell(family="missing")),
        (INSIDE, delete_cells(b"a")),
        (INSIDE, delete_family("cf")),
        (INSIDE, DELETE_ROW),
    ],
)
def test_w20_a_write_that_reaches_outside_is_denied(whole, view, key, mutation):
    with refused("PERMISSION_DENIED"):
        view.mutate(key, set_cell(), mutation)
    with refused("PERMISSION_DENIED"):
        view.check(key, if_true=[mutation], if_false=[set_cell()])
    assert whole.read() == []


@pytest.mark.parametrize(("key", "rule"), [(OUTSIDE, append(b"x")), (INSIDE, append(b"x", b"a"))])
def test_w20_a_rule_that_reaches_outside_is_denied(view, key, rule):
    with refused("PERMISSION_DENIED"):
        view.modify(key, rule)


@pytest.mark.parametrize(
    "predicate",
    [
        {"family_name_regex_filter": "secret"},
        {"column_range_filter": {"family_name": "secret"}},
        chain({"family_name_regex_filter": "cf"}, {"column_qualifier_regex_filter": b"a"}),
    ],
)
def test_w20_a_predicate_that_names_outside_data_is_denied(view, predicate):
    with refused("PERMISSION_DENIED"):
        view.check(INSIDE, predicate, if_true=[set_cell()])


@pytest.mark.parametrize("predicate", [None, {"value_regex_filter": b"v"}, {"sink": True}])
def test_a_predicate_cannot_detect_hidden_cells(whole, view, predicate):
    whole.mutate(INSIDE, *HIDDEN)
    assert not view.check(INSIDE, predicate, if_true=[set_cell()])


def test_a_batch_entry_outside_fails_alone(whole, view):
    denied, allowed = view.bulk([(OUTSIDE, [set_cell()]), (INSIDE, [set_cell()])])
    assert (denied.code, allowed.code) == (7, 0)
    assert denied.message == (
        f"Cannot mutate from {view.name} because the mutation contains cells outside the "
        "Authorized View."
    )
    assert view.bulk_codes([(OUTSIDE, [set_cell()])]) == ["PERMISSION_DENIED"]
    assert whole.keys() == [INSIDE]


def test_reads_show_only_the_inside_and_filter_after_it(whole, view):
    whole.load([b"a", INSIDE, OUTSIDE], *VISIBLE, *HIDDEN)
    assert view.values() == [b"1", b"2", b"3"]
    assert view.values(filter={"cells_per_row_limit_filter": 1}) == [b"1"]
    assert (
        view.values(filter=interleave({"sink": True}, {"block_all_filter": True})) == view.values()
    )
    assert view.read(rows={"row_keys": [OUTSIDE]}) == []
    assert view.read(filter={"family_name_regex_filter": "secret"}) == []


def test_a_view_costs_the_callers_filter_no_depth(whole, view):
    whole.mutate(INSIDE, *VISIBLE)
    deepest = {"pass_all_filter": True}
    for _ in range(19):
        deepest = chain({"pass_all_filter": True}, deepest)
    assert len(view.read(filter=deepest)) == 3
    assert view.check(INSIDE, deepest, if_true=[set_cell()])


def test_a_view_may_list_more_columns_than_a_filter_has_parts(node, whole):
    qualifiers = [b"%05d" % number for number in range(24_000)]
    whole.mutate(INSIDE, *map(set_cell, qualifiers))
    subset = SUBSET | {"family_subsets": {"cf": {"qualifiers": qualifiers[::2]}}}
    view = Raw(node, create_view(node, whole.name, subset))
    assert [cell.qualifier for cell in view.read()] == qualifiers[::2]
    assert view.check(INSIDE, if_true=[set_cell(qualifiers[0])])


@pytest.mark.parametrize("empty", ["row_prefixes", "family_subsets"])
def test_an_empty_list_shows_nothing(node, whole, empty):
    whole.mutate(INSIDE, *VISIBLE)
    assert Raw(node, create_view(node, whole.name, SUBSET | {empty: None})).read() == []


def test_samples_stay_inside(node, whole):
    view = Raw(node, create_view(node, whole.name, SUBSET | {"row_prefixes": [b"foo"]}))
    assert [key for key, _ in view.sample()] == [b"food", b"fool", b"fop"]


def test_a_deleted_view_is_not_found(node, view):
    node.tables.delete_authorized_view(name=view.name)
    with refused("NOT_FOUND"):
        view.read()
    with refused("NOT_FOUND"):
        view.mutate(INSIDE, set_cell())


def test_a_view_holds_in_another_cluster(first, instance):
    name = first.create_table(instance, FAMILIES)
    profile = pin(first, instance, "cluster-2")
    Raw(first, name, profile).load([INSIDE, OUTSIDE], *VISIBLE, *HIDDEN)
    assert Raw(first, create_view(first, name, SUBSET), profile).values() == [b"1", b"2", b"3"]
