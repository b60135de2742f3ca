"""ReadRows, SampleRowKeys, and the calls around them."""

import itertools
import random
import socket
import struct
from types import SimpleNamespace

import grpc
import pytest
from clusters import pin
from google.api_core import exceptions
from google.cloud.bigtable import data
from google.cloud.bigtable_v2 import types
from raw import MIB, Raw, cells_of, refused, set_cell
from servers import PATIENCE_SECONDS

KEYS = [b"\x00", b"a", b"a\x00", b"ab", b"b", b"c", b"\x7f", b"\x80", b"\xff\xff"]
BLOCK_ALL = {"block_all_filter": True}

DATA, HEADERS, SETTINGS = 0, 1, 4  # Types of HTTP/2 frame.
END_STREAM, END_HEADERS = 1, 4  # Their flags.


def frame(kind, flags, stream, payload):
    return len(payload).to_bytes(3, "big") + struct.pack(">BBI", kind, flags, stream) + payload


def frames_of_call(address, path, request):
    """Makes one call over a bare socket. Returns each answering frame's type and whether it ends."""
    headers = {":method": "POST", ":scheme": "http", ":path": path, ":authority": address}
    headers |= {"content-type": "application/grpc", "te": "trailers"}
    block = "".join(f"\0{len(name):c}{name}{len(text):c}{text}" for name, text in headers.items())
    frames = []
    with socket.create_connection(address.split(":"), PATIENCE_SECONDS) as connection:
        connection.sendall(
            b"PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n"
            + frame(SETTINGS, 0, 0, b"")
            + frame(HEADERS, END_HEADERS, 1, block.encode())
            + frame(DATA, END_STREAM, 1, struct.pack(">BI", 0, len(request)) + request)
        )
        with connection.makefile("rb") as answer:
            while not frames or not frames[-1][1]:
                size, kind, flags, stream = struct.unpack(">3sBBI", answer.read(9))
                answer.read(int.from_bytes(size, "big"))
                if stream == 1:
                    frames.append((kind, bool(flags & END_STREAM)))
    return frames


def numbered(count):
    return [b"%06d" % index for index in range(count)]


def ranges(*bounds):
    return {"row_ranges": bounds}


@pytest.fixture(params=["own cluster", "other cluster"])
def open_table(request, instance):
    """Makes a table that is read from the node's own store, or through a node of another cluster."""
    is_local = request.param == "own cluster"
    endpoint = request.getfixturevalue("node" if is_local else "first")

    def make(splits=()):
        name = endpoint.create_table(instance, splits=splits)
        profile = "" if is_local else pin(endpoint, instance, "cluster-2")
        return Raw(endpoint, name, profile, reverse_scans=True, last_scanned_row_responses=True)

    return make


@pytest.fixture
def raw(open_table):
    return open_table()


def test_row_sets_choose_rows_in_either_direction(raw):
    raw.load(KEYS)
    for rows, expected in [
        (None, KEYS),
        ({}, KEYS),
        (ranges({}), KEYS),
        ({"row_keys": [b"c", b"missing", b"a", b"c"]}, [b"a", b"c"]),
        (ranges({"start_key_closed": b"a", "end_key_open": b"b"}), KEYS[1:4]),
        (ranges({"start_key_open": b"a", "end_key_closed": b"b"}), KEYS[2:5]),
        (ranges({"start_key_open": b"", "end_key_closed": b"a"}), KEYS[:2]),
        (ranges({"start_key_open": b"\x7f", "end_key_closed": b""}), KEYS[7:]),
        (ranges({"start_key_closed": b"a", "end_key_closed": b"a"}), [b"a"]),
        (ranges({"start_key_closed": b"a", "end_key_open": b"a"}), []),
        ({"row_keys": [b"b"], **ranges({"end_key_open": b"c"}, {"start_key_open": b"a"})}, KEYS),
    ]:
        assert [cell.key for cell in raw.read(rows=rows)] == expected
        assert raw.keys(rows=rows, reversed=True) == expected[::-1]
        assert raw.keys(rows=rows, rows_limit=2) == expected[:2]
        assert raw.keys(rows=rows, rows_limit=2, reversed=True) == expected[::-1][:2]


def test_a_long_read_neither_skips_nor_repeats_between_responses(raw):
    keys = numbered(6000)
    raw.load(keys, set_cell(value=b"x" * 500))
    responses = list(raw.call("ReadRows"))
    assert len(responses) > 2
    assert all(response.chunks[-1].commit_row for response in responses)
    assert [cell.key for cell in cells_of(responses)] == keys
    assert raw.keys(reversed=True, rows_limit=5000) == keys[::-1][:5000]
    chosen = random.Random(1).sample(keys, 2000)
    assert raw.keys(rows={"row_keys": chosen}) == sorted(chosen)
    assert raw.keys(rows={"row_keys": chosen}, reversed=True) == sorted(chosen)[::-1]


def test_reversing_keeps_the_order_within_a_row(raw):
    raw.load([b"a", b"b"], set_cell(b"x"), set_cell(b"y"), set_cell(b"x", timestamp=2000))
    forward = raw.read()
    assert raw.read(reversed=True) == forward[3:] + forward[:3]


def test_the_limit_counts_rows_that_pass_the_filter(raw):
    raw.load(numbered(100))
    found = raw.keys(filter={"row_key_regex_filter": b".*7"}, rows_limit=3)
    assert found == [b"000007", b"000017", b"000027"]


def test_stats_count_what_was_seen_and_returned(raw):
    raw.load([b"a", b"b", b"c"], set_cell(b"x"), set_cell(b"y"))
    raw.mutate(b"b", set_cell(b"z", b"wanted"))
    stats = raw.stats(filter={"value_regex_filter": b"wanted"})
    counts = stats.read_iteration_stats
    assert (counts.rows_seen_count, counts.rows_returned_count) == (3, 1)
    assert (counts.cells_seen_count, counts.cells_returned_count) == (7, 1)
    assert stats.request_latency_stats.frontend_server_latency.ToNanoseconds() > 0
    assert raw.stats(rows={"row_keys": [b"missing"]}).HasField("read_iteration_stats")


@pytest.mark.parametrize("backwards", [False, True])
def test_a_scan_that_finds_little_reports_its_progress(raw, backwards):
    raw.load(numbered(20_000))
    sparse = {"row_key_regex_filter": b".*(00001|19998)"}
    keys = []
    for response in raw.call("ReadRows", filter=sparse, reversed=backwards):
        assert bool(response.chunks) != bool(response.last_scanned_row_key)
        keys += [chunk.row_key for chunk in response.chunks] or [response.last_scanned_row_key]
    assert len(keys) > 2
    assert keys == sorted(set(keys), reverse=backwards)


def test_progress_and_reversing_need_the_clients_flags(node, table_name):
    raw = Raw(node, table_name)
    raw.load(numbered(20_000))
    assert list(raw.call("ReadRows", filter=BLOCK_ALL)) == []
    with refused("UNIMPLEMENTED", "reverse_scans"):
        raw.read(reversed=True)


def test_a_row_past_four_mebibytes_is_split_between_responses(raw):
    value = random.Random(1).randbytes(9 * MIB)
    raw.load([b"a", b"c"])
    raw.mutate(b"b", set_cell(value=value))
    responses = list(raw.call("ReadRows"))
    assert max(response.ByteSize() for response in responses) < 4 * MIB
    assert [cell.value for cell in cells_of(responses)] == [b"v", value, b"v"]


def test_gos_client_gets_a_large_row_in_one_response(node, table_name):
    options = [("grpc.primary_user_agent", "grpc-go/1"), ("grpc.max_receive_message_length", -1)]
    with grpc.insecure_channel(node.address, options) as channel:
        raw = Raw(SimpleNamespace(channel=channel), table_name)
        raw.load([b"a", b"b"], set_cell(value=b"x" * 5 * MIB))
        assert [part.chunks[-1].commit_row for part in raw.call("ReadRows")] == [True, True]


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"rows": {"row_keys": [b""]}}, "Row keys must be non-empty"),
        ({"rows": ranges({"start_key_closed": b"b", "end_key_open": b"a"})}, "must be less than"),
        ({"rows": ranges({"start_key_open": b"a", "end_key_closed": b"a"})}, "must be less than"),
        ({"rows_limit": -1}, "rows_limit"),
    ],
)
def test_a_bad_read_is_refused(node, table_name, fields, message):
    with refused("INVALID_ARGUMENT", message):
        Raw(node, table_name).read(**fields)


def test_a_missing_table_is_not_found(node, table_name):
    missing = Raw(node, table_name + "-missing")
    for call in (missing.read, missing.sample):
        with refused("NOT_FOUND"):
            call()


def test_the_data_client_reads_by_key_range_and_shard(node, instance):
    name = node.create_table(instance, splits=[b"b"])
    table = node.open(name)
    assert table.read_rows(data.ReadRowsQuery()) == []
    Raw(node, name).load(KEYS)
    assert table.read_row(b"missing") is None
    assert table.row_exists(b"ab")
    query = data.ReadRowsQuery(row_ranges=data.RowRange(b"a", b"c"))
    shards = query.shard(table.sample_row_keys())
    assert len(shards) == 2
    assert sorted(row.row_key for row in table.read_rows_sharded(shards)) == KEYS[1:5]


def test_a_read_that_finds_nothing_sends_headers_before_its_trailers(node, table_name):
    """Node's client waits for them. Other clients cannot tell, so this looks at the frames."""
    request = types.ReadRowsRequest.serialize({"table_name": table_name})
    frames = frames_of_call(node.address, "/google.bigtable.v2.Bigtable/ReadRows", request)
    assert frames == [(HEADERS, False), (HEADERS, True)]


class TestAStalledRead:
    """The table is larger than all the buffers between the store and the client."""

    ROW_COUNT = 600

    @pytest.fixture
    def raw(self, node, table_name):
        options = [("grpc.http2.bdp_probe", 0)]
        with grpc.insecure_channel(node.address, options) as channel:
            raw = Raw(SimpleNamespace(channel=channel), table_name)
            raw.load(numbered(self.ROW_COUNT), set_cell(value=b"x" * 50_000))
            yield raw

    def test_waits_for_its_client_and_lets_others_work(self, raw):
        stream = raw.call("ReadRows")
        first = next(stream)
        raw.mutate(b"written-meanwhile", set_cell())
        cells = cells_of(itertools.chain([first], stream))
        assert [cell.key for cell in cells] == [*numbered(self.ROW_COUNT), b"written-meanwhile"]

    def test_ends_when_cancelled(self, raw):
        stream = raw.call("ReadRows")
        next(stream)
        stream.cancel()
        assert raw.keys(rows_limit=1) == [b"000000"]

    def test_ends_at_its_deadline(self, raw):
        assert raw.call("ReadRows", timeout=0.2).code().name == "DEADLINE_EXCEEDED"
        assert raw.keys(rows_limit=1) == [b"000000"]

    def test_fails_if_its_table_is_deleted(self, node, raw):
        stream = raw.call("ReadRows")
        next(stream)
        node.tables.delete_table(name=raw.name)
        with refused("NOT_FOUND"):
            list(stream)


def test_an_empty_table_samples_as_its_end(raw):
    assert raw.sample() == [(b"", 0)]


def test_a_small_table_samples_as_its_splits(open_table):
    raw = open_table(splits=[b"m", b"f", b"t"])
    raw.load([b"a", b"g", b"z"])
    keys, offsets = zip(*raw.sample(), strict=True)
    assert keys == (b"f", b"m", b"t", b"")
    assert list(offsets) == sorted(offsets) and offsets[-1] > 0
    part = raw.sample(row_range={"start_key_closed": b"f", "end_key_open": b"p"})
    assert [key for key, _ in part] == [b"m", b"p"]


def test_a_large_table_samples_in_proportion_to_its_size(node, table_name):
    raw = Raw(node, table_name)
    raw.load(numbered(4000), set_cell(value=b"x" * 10_000))
    *inner, (end, size) = raw.sample()
    assert end == b"" and size == pytest.approx(40e6, rel=0.4)
    assert len(inner) >= 2 and inner == sorted(inner)
    assert all(offset == pytest.approx(int(key) * 10_000, rel=0.6) for key, offset in inner)


def test_ping_and_warm_needs_no_table(node, instance):
    assert node.stub.ping_and_warm(name=instance) == types.PingAndWarmResponse()
    with pytest.raises(exceptions.InvalidArgument):
        node.stub.ping_and_warm(name="not-an-instance")


def test_health_is_checked_and_watched(node):
    serving, unknown_service = b"\x08\x01", b"\x08\x03"
    check = node.channel.unary_unary("/grpc.health.v1.Health/Check")
    assert check(b"\x0a\x1bgoogle.bigtable.v2.Bigtable") == serving
    with refused("NOT_FOUND"):
        check(b"\x0a\x05other")
    for request, expected in [(b"", serving), (b"\x0a\x05other", unknown_service)]:
        stream = node.channel.unary_stream("/grpc.health.v1.Health/Watch")(request)
        assert next(stream) == expected
        stream.cancel()


def test_health_knows_its_services_without_a_leader(fleet, connect):
    fleet.configure(east="abc")
    fleet.launch("a")
    check = connect(fleet.address("a")).channel.unary_unary("/grpc.health.v1.Health/Check")
    with refused("NOT_FOUND"):
        check(b"\x0a\x05other", wait_for_ready=True, timeout=PATIENCE_SECONDS)


@pytest.mark.parametrize(
    "method",
    [
        "ExecuteQuery",
        "PrepareQuery",
        "ReadChangeStream",
        "GenerateInitialChangeStreamPartitions",
        "GetClientConfiguration",
        "OpenTable",
    ],
)
def test_other_methods_are_unimplemented(node, method):
    with refused("UNIMPLEMENTED"):
        list(node.channel.unary_stream(f"/google.bigtable.v2.Bigtable/{method}")(b""))


@pytest.mark.parametrize("method", ["ReadRows", "MutateRow", "MutateRows", "SampleRowKeys"])
def test_a_malformed_message_is_refused(node, method):
    with refused("INVALID_ARGUMENT", "Malformed"):
        list(node.channel.unary_stream(f"/google.bigtable.v2.Bigtable/{method}")(b"\x0a\x7fcut"))


def test_the_first_rows_of_a_long_local_read_come_early(node, table_name):
    raw = Raw(node, table_name)
    raw.load(numbered(200), set_cell(value=b"x" * 10_000))
    sizes = [response.ByteSize() for response in raw.call("ReadRows")]
    assert sizes[0] < 50_000 and max(sizes) > 500_000
