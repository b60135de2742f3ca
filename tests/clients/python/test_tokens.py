"""Consistency tokens."""

import pytest
from clusters import await_replication
from google.api_core import exceptions
from raw import Raw
from servers import wait_until

LOCAL = "data_boost_read_local_writes"
REMOTE = "standard_read_remote_writes"
KEYS = [b"row%04d" % number for number in range(1000)]


def generate(endpoint, name):
    return endpoint.tables.generate_consistency_token(name=name).consistency_token


def holds(endpoint, name, token, mode=REMOTE):
    request = {"name": name, "consistency_token": token, mode: {}}
    return endpoint.tables.check_consistency(request).consistent


@pytest.mark.parametrize("mode", [LOCAL, REMOTE])
def test_one_cluster_is_consistent_at_once(node, table_name, mode):
    Raw(node, table_name).load(KEYS)
    assert holds(node, table_name, generate(node, table_name), mode)


def test_a_token_that_is_not_this_tables_is_refused(node, instance, table_name):
    token = generate(node, table_name)
    for bad in (
        "",
        "junk",
        token[:-4],
        token + "AAAA",
        generate(node, node.create_table(instance)),
    ):
        with pytest.raises(exceptions.InvalidArgument):
            holds(node, table_name, bad)
    node.tables.delete_table(name=table_name)
    with pytest.raises(exceptions.NotFound):
        holds(node, table_name, token)
    with pytest.raises(exceptions.NotFound):
        generate(node, table_name)


def test_w23_a_token_covers_the_writes_of_every_cluster(
    deployment, connect, first, second, instance
):
    name = first.create_table(instance)
    Raw(first, name).load(KEYS[::2])
    Raw(second, name).load(KEYS[1::2])
    token = generate(first, name)
    wait_until(lambda: holds(second, name, token), "the token holds")
    for node in deployment.nodes:
        endpoint = connect(node["grpc"])
        assert Raw(endpoint, name).keys() == KEYS
        assert holds(endpoint, name, token)


@pytest.mark.parametrize(("up", "down"), [("cluster-1", "cluster-2"), ("cluster-2", "cluster-1")])
def test_a_token_is_false_until_an_absent_cluster_catches_up(
    deployment, connect, instance, up, down
):
    writer = connect(deployment.address(up))
    name = writer.create_table(instance)
    with deployment.outage(down):
        Raw(writer, name).load(KEYS)
        token = generate(writer, name)
        assert not holds(writer, name, token)
        assert holds(writer, name, token, LOCAL)
    reader = connect(deployment.address(down))
    wait_until(lambda: holds(reader, name, token), "the token holds")
    assert Raw(reader, name).keys() == KEYS


def test_a_token_outlives_the_cluster_that_made_it(deployment, connect, first, second, instance):
    name = first.create_table(instance)
    Raw(second, name).load(KEYS)
    token = generate(second, name)
    with deployment.outage("cluster-2"):
        pass
    restarted = connect(deployment.address("cluster-2", 1))
    await_replication(restarted, name)
    assert holds(restarted, name, token)
    assert Raw(first, name).keys() == KEYS
