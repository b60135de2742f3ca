"""`rowboat member`, on clusters that hold data and take writes."""

import contextlib
import http.client

from fleet import Ledger, repeating, typing
from servers import wait_until


def test_a_cluster_grows_and_shrinks_under_writes(fleet, connect):
    fleet.found(east="a")
    first = connect(fleet.address("a"))
    ledger = Ledger(first)
    with repeating(ledger.writer(first)):
        fleet.configure(east="abc")
        fleet.join("bc")
        fleet.await_voters("abc")
        fleet.configure(east="abcde")
        fleet.join("de")
        fleet.await_voters("abcde")
        assert fleet.json("member", "transfer-leader", "E")["leader"] == "e"
        assert fleet.members("role")["e"] == "leader"

    last = connect(fleet.address("d"))
    with repeating(ledger.writer(last)):
        for name in "eabc":  # The leader first, and then the founder.
            fleet.run("member", "remove", name)
            fleet.await_dismissal(name)
            assert "has been removed" in fleet.run("serve", "--node", name, code=2)
    fleet.await_voters("d")
    assert ledger.read(last) == ledger.rows
    assert "a node that stays" in fleet.run(
        "member", "remove", "d", "--http", fleet.http("d"), code=1
    )


def test_a_dead_node_is_replaced(fleet, connect):
    fleet.found(east="abc")
    endpoint = connect(fleet.address("b"))
    ledger = Ledger(endpoint)
    with repeating(ledger.writer(endpoint)):
        fleet.kill("a")
        wait_until(lambda: "leader" in fleet.members("role").values(), "there is a leader")
        assert "is not empty" in fleet.run("member", "add", "--node", "a", code=1)
        fleet.wipe("a")
        assert "remove it first" in fleet.run("member", "add", "--node", "a", code=1)
        assert "not a majority" in fleet.run("member", "remove", "c", code=1)
        assert "no node named" in fleet.run("member", "remove", "z", code=1)
        fleet.run("member", "remove", "a")
        fleet.join("a")
        fleet.await_voters("abc")
        fleet.kill("c")
        ledger.writer(endpoint)()
    assert ledger.read(connect(fleet.address("a"))) == ledger.rows


def test_a_lost_quorum_is_recovered(fleet, connect):
    fleet.found(east="abc")
    endpoint = connect(fleet.address("a"))
    ledger = Ledger(endpoint)
    fleet.run("member", "transfer-leader", "a")
    recover = ("member", "recover", "--node")
    assert "in use by another process" in fleet.run(*recover, "a", "--yes", code=1)
    fleet.kill("c")
    assert "no lost quorum" in fleet.run(*recover, "c", "--yes", code=1)
    assert "cannot tell" in fleet.run(*recover, "c", "--yes", "--http", fleet.address("a"), code=1)

    fleet.kill("b")
    assert "give --yes" in fleet.run(*recover, "c", code=2)  # "a" runs, but has no leader.
    fleet.kill("a")
    assert "give --yes" in fleet.run(*recover, "a", code=2)
    with typing("yes") as terminal:
        assert "nothing has changed" in fleet.run(*recover, "a", stdin=terminal, code=1)
    with typing("a") as terminal:
        fleet.run(*recover, "a", stdin=terminal)
    fleet.serve("a")
    with repeating(ledger.writer(connect(fleet.address("a")))):
        fleet.await_voters("a")
        fleet.launch("b")
        fleet.await_dismissal("b")
        fleet.wipe("bc")
        fleet.join("bc")
        fleet.await_voters("abc")
    assert ledger.read(connect(fleet.address("c"))) == ledger.rows


def test_a_failure_of_tls_is_not_a_lost_quorum(fleet):
    fleet.found(east="abc")
    fleet.kill("c")
    identity = fleet.directory / "c/identity"
    before = identity.read_bytes()
    (fleet.directory / "token").write_text("rowboat_0")  # With a token, the command speaks TLS.
    said = fleet.run("member", "recover", "--node", "c", "--yes", "--token-file", "token", code=1)
    assert f"cannot tell whether the node at {fleet.http('a')} has a leader" in said
    assert identity.read_bytes() == before


def test_malformed_admin_calls_are_refused(server):
    def post(body):
        with contextlib.closing(http.client.HTTPConnection(server.http)) as connection:
            connection.request("POST", "/admin", body)
            return connection.getresponse().read()

    invalid_argument = b"\x01\x03"
    calls = [bytes([1, call]) + rest for call in range(14) for rest in (b"\xff", b"\x09short")]
    for body in (b"", b"\x02\x08", b"\x01\x02\x03a b", *calls):
        assert post(body).startswith(invalid_argument), body
