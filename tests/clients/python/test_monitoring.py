"""/metrics and the log. tests/console has promtool check the format."""

import re
import socket
import types

import grpc
from clusters import await_replication
from ots import CONDITION_FAILED, EXPECT_NOT_EXIST
from ots import refused as ots_refused
from pages import get, scrape
from raw import MIB, Raw, refused, set_cell
from servers import Deployment, Server, running, wait_until

LOG_LINE = re.compile(r"\d{4}-\d\d-\d\dT[\d:.]{12}Z (info|warning|error) node-\d: (.+)")


def events(log):
    return [LOG_LINE.fullmatch(line)[2] for line in log.read_text().splitlines()]


def test_grpc_calls_are_counted_once_by_method_and_code(server, node, table_name):
    raw = Raw(node, table_name)
    before = scrape(server.http)
    for _ in range(3):
        raw.mutate(b"key", set_cell())
    with refused("NOT_FOUND"):
        Raw(node, table_name + "-missing").mutate(b"key", set_cell())
    with refused("UNIMPLEMENTED"):
        node.channel.unary_unary("/chosen.by.Client/Anything")(b"")
    after = scrape(server.http)

    def rise(name, **labels):
        return after(name, protocol="grpc", **labels) - before(name, protocol="grpc", **labels)

    assert rise("requests_total", method="MutateRow") == 4
    assert rise("requests_total", method="MutateRow", code="NOT_FOUND") == 1
    assert rise("requests_total", method="other", code="UNIMPLEMENTED") == 1
    assert rise("request_duration_seconds_bucket", method="MutateRow", code="OK", le="+Inf") == 3
    assert rise("request_duration_seconds_sum", method="MutateRow", code="OK") > 0
    syncs = "raft_sync_duration_seconds_count"
    assert after(syncs) - before(syncs) >= 3
    assert "Anything" not in get(server.http, "/metrics").text


def test_an_abandoned_read_is_counted_as_cancelled(server, node, table_name):
    raw = Raw(node, table_name)
    raw.load([bytes([number]) for number in range(24)], set_cell(value=bytes(MIB)))
    labels = {"method": "ReadRows", "code": "CANCELLED"}
    before = scrape(server.http)("requests_total", **labels)
    small_window = [("grpc.http2.bdp_probe", 0)]
    with grpc.insecure_channel(server.address, small_window) as channel:
        stream = Raw(types.SimpleNamespace(channel=channel), table_name).call("ReadRows")
        next(stream)
        stream.cancel()
    wait_until(lambda: scrape(server.http)("requests_total", **labels) == before + 1, "it counts")


def test_tablestore_calls_are_counted(server, ots):
    ots.create()
    before = scrape(server.http)
    ots.put("a", ("x", 1))
    with ots_refused(CONDITION_FAILED):
        ots.put("a", ("x", 2), condition=EXPECT_NOT_EXIST)
    after = scrape(server.http)
    for code in ("OK", "ABORTED"):
        labels = {"protocol": "tablestore", "method": "PutRow", "code": code}
        assert after("requests_total", **labels) == before("requests_total", **labels) + 1


def test_a_write_moves_from_the_buffer_to_the_database(own_server, connect, instance):
    node = connect(own_server.address)
    Raw(node, node.create_table(instance)).mutate(b"key", set_cell(value=bytes(MIB)))
    metrics = scrape(own_server.http)
    assert metrics("write_buffer_bytes") > MIB or metrics("flush_duration_seconds_count") > 0
    assert metrics("node_info", node="node-1", cluster="cluster-1") == 1
    assert metrics("raft_is_leader") == metrics("raft_has_leader") == 1
    assert metrics("raft_last_index") >= metrics("raft_applied_index") > 0
    assert metrics("raft_last_term") == metrics("raft_term") > 0
    assert metrics("disk_free_bytes") > 0 and metrics("disk_full") == 0
    wait_until(lambda: scrape(own_server.http)("database_bytes") > MIB, "the value is stored")
    wait_until(lambda: scrape(own_server.http)("write_buffer_bytes") < MIB, "the buffer is empty")


def test_an_outage_shows_in_the_metrics_and_the_log(tmp_path, connect, instance):
    with running(Deployment, tmp_path, clusters=2, nodes=1) as deployment:
        http, first = deployment.nodes[0]["http"], connect(deployment.address("cluster-1"))
        log = tmp_path / "dev.log"
        table_name = first.create_table(instance)
        await_replication(first, table_name)  # Only a node that has been met can be missed.
        with deployment.outage("cluster-2"):
            Raw(first, table_name).mutate(b"key", set_cell())
            wait_until(lambda: "node-1: lost touch with node-2" in log.read_text(), "it is logged")
            wait_until(lambda: "connection refused" in log.read_text(), "the cause is logged")
            metrics = scrape(http)
            assert metrics("peer_up", peer="node-2") == 0
            assert metrics("replication_backlog_records", peer_cluster="cluster-2") > 0
            assert metrics("replication_lag_seconds", peer_cluster="cluster-2") > 0
        await_replication(first, table_name)
        wait_until(lambda: scrape(http)("peer_up", peer="node-2") == 1, "the peer is up")
        wait_until(lambda: scrape(http)("replication_lag_seconds") == 0, "the lag is gone")
        wait_until(lambda: "in touch with node-2 again" in log.read_text(), "it is logged")


def test_the_log_is_quiet_whatever_clients_do(tmp_path, connect, instance):
    directory = tmp_path / "two\nlines"
    directory.mkdir()
    with running(Server, directory) as server:
        node = connect(server.address)
        raw = Raw(node, node.create_table(instance))
        raw.load([str(number).encode() for number in range(1000)])
        with refused("INVALID_ARGUMENT"):
            raw.mutate(b"", set_cell())
        assert get(server.http, "/nothing").status_code == 404
        for address in (server.address, server.http):
            with socket.create_connection(address.split(":")) as connection:
                connection.sendall(b"no protocol that Rowboat speaks\r\n\r\n")
    first_words = [event.split()[0] for event in events(directory / "serve.log")]
    assert sorted(first_words) == ["leading", "serving", "stopping"]
