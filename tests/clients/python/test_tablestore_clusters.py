"""Tablestore tables on several nodes and clusters."""

import contextlib
from concurrent.futures import ThreadPoolExecutor

import pytest
import tablestore
from clusters import await_replication, pin
from endpoint import unique
from ots import TABLE, codes_of, key_of, put_item, refused, values_of
from servers import Deployment, running

CLIENT_COUNT = 64
INCREMENTS_PER_KILL = 5000


@pytest.fixture
def clients(deployment, connect_ots):
    """One for each node, those of cluster-1 first, in an instance of their own."""
    instance = unique("instance")
    return [connect_ots(node["http"], instance) for node in deployment.nodes]


@pytest.mark.parametrize("creator", [0, -1])
def test_every_node_sees_one_counter(clients, creator):
    clients[creator].create()
    for total, client in enumerate(clients * 3):
        assert client.get("a") == ({"n": total} if total else None)
        assert client.count_up("a") == total + 1
    whole = key_of(tablestore.INF_MIN), key_of(tablestore.INF_MAX)
    for client in clients:
        rows = client.get_range(TABLE, "FORWARD", *whole)[2]
        assert [values_of(row) for row in rows] == [{"n": 3 * len(clients)}]
        with refused("OTSInvalidPK"):
            client.get(1)


def test_a_batch_spans_clusters(clients):
    clients[0].create(name="one")
    clients[-1].create(name="two")
    written = clients[1].write_batch(one=[put_item("a", ("x", 1))], two=[put_item("a", ("x", 2))])
    assert [codes_of(rows) for rows in written.values()] == [["ok"], ["ok"]]
    request = tablestore.BatchGetRowRequest()
    for name in ("one", "two"):
        request.add(tablestore.TableInBatchGetRowItem(name, [key_of("a")], max_version=1))
    rows = clients[-2].batch_get_row(request).get_succeed_rows()
    assert [values_of(row.row) for row in rows] == [{"x": 1}, {"x": 2}]


def test_a_token_covers_tablestore_writes(clients, second):
    clients[0].create()
    for _ in range(20):
        clients[0].count_up("a")
    instance = f"projects/tablestore/instances/{clients[0].instance}"
    name = f"{instance}/tables/{TABLE}"
    profile = pin(second, instance, "cluster-2")
    await_replication(second, name)
    (response,) = second.stub.read_rows(table_name=name, app_profile_id=profile)
    assert [int.from_bytes(chunk.value) for chunk in response.chunks] == [20]


def count_while_the_leader_dies(deployment, connect_ots, count, fatal_value):
    """Returns the counter's values. The client that is given `fatal_value` kills the leader."""
    leader = deployment.leader("cluster-1")
    survivors = [node["http"] for node in deployment.nodes if node is not leader]

    def work(number):
        values = []
        with contextlib.closing(connect_ots(survivors[number % 2], "counting")) as client:
            for _ in range(number, count, CLIENT_COUNT):
                values.append(client.count_up("hot"))
                if values[-1] == fatal_value:
                    outage.enter_context(deployment.without([leader]))
        return values

    with contextlib.ExitStack() as outage, ThreadPoolExecutor(CLIENT_COUNT) as pool:
        return [value for values in pool.map(work, range(CLIENT_COUNT)) for value in values]


def test_increments_stay_exact_while_leaders_are_killed(tmp_path, connect_ots, pytestconfig):
    total = pytestconfig.getoption("increments")
    kills = max(total // INCREMENTS_PER_KILL, 2)
    count = total // kills
    with running(Deployment, tmp_path, clusters=1, nodes=3) as deployment:
        connect_ots(deployment.nodes[0]["http"], "counting").create()
        values = []
        for _ in range(kills):
            halfway = len(values) + count // 2
            values += count_while_the_leader_dies(deployment, connect_ots, count, halfway)
        assert sorted(values) == list(range(1, count * kills + 1))
        for node in deployment.nodes:
            assert connect_ots(node["http"], "counting").get("hot") == {"n": count * kills}
