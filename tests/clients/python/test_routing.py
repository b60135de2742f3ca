"""Which cluster serves a request, as its app profile decides."""

import pytest
from clusters import await_replication, create_profile, pin
from raw import Raw, increment, int64, refused, set_cell

AFFINITY = {"multi_cluster_routing_use_any": {"row_affinity": {}}}


@pytest.fixture
def name(first, instance):
    return first.create_table(instance)


def test_an_unknown_profile_is_not_found(first, name):
    with refused("NOT_FOUND", "App profile not found"):
        Raw(first, name, "missing").read()


@pytest.mark.parametrize(
    "fields",
    [
        {"multi_cluster_routing_use_any": {}},
        {"multi_cluster_routing_use_any": {"cluster_ids": ["cluster-1"]}},
        {"single_cluster_routing": {"cluster_id": "cluster-1"}},
        AFFINITY,
    ],
)
def test_w13_transactions_need_a_profile_that_allows_them(first, instance, name, fields):
    table = Raw(first, name, create_profile(first, instance, "p", **fields))
    with refused("FAILED_PRECONDITION", "Single-row transactions are not allowed"):
        table.modify(b"row", increment(1))
    with refused("FAILED_PRECONDITION", "Single-row transactions are not allowed"):
        table.check(b"row", if_false=[set_cell()])
    assert table.read() == []


def test_data_boost_only_reads(first, instance, name):
    fields = {"single_cluster_routing": {"cluster_id": "cluster-1"}}
    profile = create_profile(first, instance, "p", data_boost_isolation_read_only={}, **fields)
    Raw(first, name).load([b"row"])
    with refused("FAILED_PRECONDITION", "read-only"):
        Raw(first, name, profile).mutate(b"other", set_cell())
    assert Raw(first, name, profile).keys() == [b"row"]


def test_a_single_cluster_profile_is_one_register_at_every_node(
    deployment, connect, first, instance, name
):
    profile = pin(first, instance, "cluster-2")
    tables = [Raw(connect(node["grpc"]), name, profile) for node in deployment.nodes]
    for count, writer in enumerate(tables, 1):
        assert writer.modify(b"row", increment(1))[0].value == int64(count)
        assert {reader.values()[0] for reader in tables} == {int64(count)}


def test_row_affinity_sends_a_key_to_one_cluster_from_anywhere(first, second, instance, name):
    profile = create_profile(first, instance, "p", **AFFINITY)
    for number in range(50):
        key = b"row%d" % number
        Raw(first, name, profile).mutate(key, set_cell())
        assert Raw(second, name, profile).keys(rows={"row_keys": [key]}) == [key]


def test_only_profiles_with_another_cluster_fail_over(deployment, first, instance, name):
    only_second = {"multi_cluster_routing_use_any": {"cluster_ids": ["cluster-2"]}}
    stuck = [pin(first, instance, "cluster-2"), create_profile(first, instance, "g", **only_second)]
    affine = Raw(first, name, create_profile(first, instance, "affine", **AFFINITY))
    keys = [b"row%02d" % number for number in range(20)]
    with deployment.outage("cluster-2"):
        for profile in stuck:
            with refused("UNAVAILABLE"):
                Raw(first, name, profile).read()
        with refused("UNAVAILABLE"):
            Raw(first, name, stuck[0]).mutate(b"refused", set_cell())
        for key in keys:
            affine.mutate(key, set_cell())
            assert affine.keys(rows={"row_keys": [key]}) == [key]
    await_replication(first, name)
    assert Raw(first, name, stuck[0]).keys() == keys


def test_a_node_whose_cluster_has_no_leader_fails_over(deployment, first, second, name):
    table = Raw(second, name)
    table.mutate(b"before", set_cell())
    await_replication(first, name)
    with deployment.outage("cluster-2", spared=1):
        assert table.keys() == [b"before"]
        table.mutate(b"during", set_cell())
        assert Raw(first, name).keys() == [b"before", b"during"]
