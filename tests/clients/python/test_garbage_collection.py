"""Garbage collection rules. Rowboat hides a condemned cell at once, so no test waits for it."""

import time
from datetime import timedelta

import pytest
from clusters import await_replication
from google.api_core import exceptions
from google.cloud.bigtable_admin_v2 import types
from raw import Raw, set_cell

HOUR = 3600 * 1_000_000
NEWEST = {"max_num_versions": 1}
THREE = {"max_num_versions": 3}
RECENT = {"max_age": timedelta(minutes=90)}


def union(*rules):
    return {"union": {"rules": rules}}


def intersection(*rules):
    return {"intersection": {"rules": rules}}


def write_ages(table, *ages):
    """Writes one version for each age in hours, with the age as its value."""
    now = int(time.time()) * 1_000_000
    table.mutate(b"row", *(set_cell(value=b"%d" % age, timestamp=now - age * HOUR) for age in ages))


def ages(table):
    return [int(value) for value in table.values()]


def set_rule(endpoint, name, rule, **options):
    modification = {"id": "cf", "update": {"gc_rule": rule}}
    endpoint.tables.modify_column_families(
        {"name": name, "modifications": [modification], **options}
    )


@pytest.mark.parametrize(
    ("rule", "kept"),
    [
        ({}, 5),
        (THREE, 3),
        (RECENT, 2),
        (union(THREE, RECENT), 2),
        (union(NEWEST, RECENT), 1),
        (intersection(THREE, RECENT), 3),
        (intersection(NEWEST, RECENT), 2),
        (union(THREE, intersection(NEWEST, RECENT)), 2),
        (intersection(NEWEST, {}), 5),
        (intersection(), 5),
    ],
)
def test_a_rule_keeps_the_newest_versions(node, instance, rule, kept):
    name = node.create_table(instance, {"cf": {"gc_rule": rule}})
    assert node.tables.get_table(name=name).column_families["cf"].gc_rule == types.GcRule(rule)
    write_ages(Raw(node, name), 3, 0, 4, 1, 2)
    assert ages(Raw(node, name)) == list(range(kept))


def test_a_changed_rule_applies_to_what_is_there(node, table_name):
    table = Raw(node, table_name)
    write_ages(table, 2, 3)
    set_rule(node, table_name, NEWEST)
    assert ages(table) == [2]
    set_rule(node, table_name, RECENT)
    assert table.keys() == []
    assert not table.check(b"row", if_true=[set_cell()])


def test_versions_from_two_clusters_count_together(first, second, instance):
    name = first.create_table(instance, {"cf": {"gc_rule": THREE}})
    write_ages(Raw(first, name), 0, 2, 4)
    write_ages(Raw(second, name), 1, 3, 5)
    await_replication(first, name)
    assert ages(Raw(first, name)) == ages(Raw(second, name)) == [0, 1, 2]


@pytest.mark.parametrize(
    ("rule", "cause"),
    [
        ({"max_num_versions": 0}, "max_num_versions"),
        (union({"max_num_versions": -1}), "max_num_versions"),
        ({"max_age": timedelta(microseconds=999)}, "max_age"),
        ({"max_age": timedelta(days=-1)}, "max_age"),
        ({"max_age": timedelta(days=4_000_000)}, "max_age"),
        (union(*[NEWEST] * 125), "500 bytes"),
    ],
)
def test_a_bad_rule_is_refused(node, table_name, rule, cause):
    with pytest.raises(exceptions.InvalidArgument, match=cause):
        set_rule(node, table_name, rule)


def test_a_replicated_age_limit_grows_by_90_days_at_most(first, instance):
    name = first.create_table(instance, {"cf": {"gc_rule": {"max_age": timedelta(days=1)}}})
    for rule in ({"max_age": timedelta(days=92)}, {}, THREE):
        with pytest.raises(exceptions.FailedPrecondition, match="90 days"):
            set_rule(first, name, rule)
    set_rule(first, name, {"max_age": timedelta(days=91)})
    set_rule(first, name, {}, ignore_warnings=True)
    assert first.tables.get_table(name=name).column_families["cf"].gc_rule == types.GcRule()
