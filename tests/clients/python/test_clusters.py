"""`rowboat cluster`, on deployments that hold data and take writes."""

import tablestore
from clusters import await_replication, pin
from fleet import INSTANCE, Ledger, repeating
from ots import TABLE
from servers import wait_until

OTS_TABLE = f"projects/tablestore/instances/fleet/tables/{TABLE}"


def clusters(fleet, field):
    return {row["name"]: row[field] for row in fleet.json("cluster", "list")["clusters"]}


def test_a_deployment_moves_to_a_new_cluster(fleet, connect):
    fleet.found(east="a")
    east = connect(fleet.address("a"))
    ledger = Ledger(east)
    with repeating(ledger.writer(east)):
        fleet.configure(east="a", west="bcd")
        assert "no cluster named" in fleet.run("member", "add", "--node", "b", code=1)
        fleet.crash("cluster", "add", "--node", "b")
        fleet.join("b", command="cluster")
        fleet.join("cd")
        fleet.await_voters("abcd")
    assert clusters(fleet, "running") == {"east": 1, "west": 3}

    west = connect(fleet.address("c"))
    profile = pin(west, INSTANCE, "west")
    with repeating(ledger.writer(west, profile)):
        assert "move-home" in fleet.run("cluster", "remove", "east", code=1)
        with repeating(ledger.writer(east)):
            fleet.run("cluster", "move-home", "west")
        assert clusters(fleet, "home") == {"east": False, "west": True}
        fleet.run("cluster", "remove", "east")
        fleet.await_dismissal("a")
    assert clusters(fleet, "home") == {"west": True}
    assert ledger.read(west, profile) == ledger.rows


def test_a_dead_home_is_removed_and_added_again(fleet, connect):
    fleet.found(east="a", west="b", north="c")
    west, north = connect(fleet.address("b")), connect(fleet.address("c"))
    ledger = Ledger(connect(fleet.address("a")))
    await_replication(west, ledger.name)
    with repeating(ledger.writer(west), ledger.writer(north)):
        fleet.kill("a")
        wait_until(lambda: clusters(fleet, "leader")["east"] is None, "east is missed")
        assert "loses the writes" in fleet.run("cluster", "remove", "east", code=2)
        assert "east" in clusters(fleet, "home")
        fleet.run("cluster", "remove", "east", "--yes")
        assert clusters(fleet, "home") == {"west": True, "north": False}
        fleet.launch("a")
        fleet.await_dismissal("a")
        fleet.wipe("a")
        fleet.join("a", command="cluster")
    await_replication(north, ledger.name)
    east = connect(fleet.address("a"))
    assert ledger.read(east, pin(east, INSTANCE, "east")) == ledger.rows


def test_a_table_moves_with_exact_counters(fleet, connect_ots):
    fleet.found(east="a", west="b")
    clients = [connect_ots(fleet.http(name), "fleet") for name in "aabb"]
    clients[0].create()
    values = []

    def count(client):
        try:
            values.append(client.count_up("a"))
        except tablestore.OTSServiceError as error:
            assert error.code == "OTSPartitionUnavailable", error

    with repeating(*(lambda client=client: count(client) for client in clients)):
        for cluster in ("west", "east", "west"):
            fleet.run("cluster", "move-table", OTS_TABLE, cluster)
            (table,) = fleet.json("cluster", "list", "--tables")["tables"]
            assert table == {"name": OTS_TABLE, "cluster": cluster}
            wanted = len(values) + 10
            wait_until(lambda wanted=wanted: len(values) >= wanted, "the counter goes on")
    assert sorted(values) == list(range(1, len(values) + 1))
    assert "no Tablestore table" in fleet.run("cluster", "move-table", "x", "east", code=1)

    fleet.run("cluster", "remove", "west")
    fleet.await_dismissal("b")
    assert clients[0].count_up("a") == len(values) + 1
