"""Each limit of the data service: the largest input works, and the next is refused."""

import base64
import os
import random
import signal
import time

import pytest
from google.rpc import error_details_pb2
from grpc_status import rpc_status
from pages import scrape
from raw import MIB, Raw, append, increment, int64, refused, set_cell

MAX_MUTATIONS = 100_000


@pytest.fixture
def raw(node, table_name):
    yield Raw(node, table_name)
    node.tables.delete_table(name=table_name)


def cells(count):
    return [set_cell(b"%d" % index) for index in range(count)]


def counts(raw):
    stats = raw.stats().read_iteration_stats
    return stats.rows_returned_count, stats.cells_returned_count


def test_w5_a_row_takes_100_000_mutations(raw):
    mutations = cells(MAX_MUTATIONS + 1)
    with refused("INVALID_ARGUMENT", "the limit is 100000"):
        raw.mutate(b"key", *mutations)
    raw.mutate(b"key", *mutations[1:])
    assert counts(raw) == (1, MAX_MUTATIONS)


def test_w12_each_conditional_list_takes_100_000_mutations(raw):
    mutations = cells(MAX_MUTATIONS + 1)
    for side in ("if_true", "if_false"):
        with refused("INVALID_ARGUMENT", "the limit is 100000"):
            raw.check(b"key", **{side: mutations})
    assert not raw.check(b"key", if_true=mutations[1:], if_false=mutations[1:])
    assert counts(raw) == (1, MAX_MUTATIONS)


@pytest.mark.parametrize("row_count", [1, 1000, MAX_MUTATIONS])
def test_w14_a_batch_takes_100_000_mutations_in_all(raw, row_count):
    mutations = cells(MAX_MUTATIONS // row_count)
    entries = [(b"%d" % index, mutations) for index in range(row_count)]
    with refused("INVALID_ARGUMENT", "the limit is 100000"):
        raw.bulk([*entries, (b"extra", [set_cell()])])
    assert raw.bulk_codes(entries) == ["OK"] * row_count
    assert counts(raw) == (row_count, MAX_MUTATIONS)


def test_a_batch_reports_100_000_failures_to_a_client_that_takes_4_mebibytes(raw):
    entry = {"row_key": b"key", "mutations": [set_cell(family="missing")]}
    responses = list(raw.call("MutateRows", entries=[entry] * MAX_MUTATIONS))
    assert sum(len(response.entries) for response in responses) == MAX_MUTATIONS
    assert max(response.ByteSize() for response in responses) < 4 * MIB


def test_a_row_takes_100_000_rules(raw):
    with refused("INVALID_ARGUMENT", "the limit is 100000"):
        raw.modify(b"key", *[increment(1)] * (MAX_MUTATIONS + 1))
    half = MAX_MUTATIONS // 2
    count, text = raw.modify(b"key", *[increment(1, b"count"), append(b"x", b"text")] * half)
    assert (count.value, text.value) == (int64(half), b"x" * half)


def test_keys_and_qualifiers_have_limits(raw):
    key, qualifier = b"k" * 4096, b"q" * 16384
    with refused("INVALID_ARGUMENT", "the limit is 4096"):
        raw.mutate(key + b"k", set_cell())
    with refused("INVALID_ARGUMENT", "the limit is 16384"):
        raw.mutate(key, set_cell(qualifier + b"q"))
    raw.mutate(key, set_cell(qualifier))
    assert [(cell.key, cell.qualifier) for cell in raw.read()] == [(key, qualifier)]


def test_a_value_has_at_most_100_mebibytes(node, raw):
    value = random.Random(1).randbytes(MIB) * 100
    with refused("INVALID_ARGUMENT", f"the limit is {100 * MIB}"):
        raw.mutate(b"key", set_cell(value=value + b"x"))
    raw.mutate(b"key", set_cell(value=value))
    with refused("FAILED_PRECONDITION"):
        raw.modify(b"key", append(b"x"))
    [cell] = node.open(raw.name).read_row(b"key", attempt_timeout=120, operation_timeout=120)
    assert len(cell.value) == len(value) and hash(cell.value) == hash(value)


def test_appends_to_a_large_cell_are_spread_over_entries_and_apply_once(server, raw):
    """Each result is the whole cell, so one entry for all of them could outgrow any limit."""
    raw.mutate(b"key", set_cell(value=bytes(MIB)))
    before = scrape(server.http)("raft_applied_index")
    request = {"row_key": b"key", "rules": [append(b"x")]}
    os.kill(server.process.pid, signal.SIGSTOP)
    try:
        calls = [raw.call("ReadModifyWriteRow", **request) for _ in range(80)]
        time.sleep(0.3)  # Lets them gather, so that they share a batch.
    finally:
        os.kill(server.process.pid, signal.SIGCONT)
    sizes = [len(response.row.families[0].columns[0].cells[0].value) for [response] in calls]
    assert sorted(sizes) == [MIB + count for count in range(1, 81)]
    assert scrape(server.http)("raft_applied_index") - before >= 80 // 16


def test_a_row_past_256_mebibytes_is_read_in_parts(raw):
    raw.load([b"a", b"z"])
    for qualifier in (b"1", b"2", b"3"):
        raw.mutate(b"large", set_cell(qualifier, bytes(86 * MIB)))
    stream = raw.call("ReadRows")
    assert next(stream).chunks[0].row_key == b"a"
    with refused("FAILED_PRECONDITION", "larger than 256 MiB") as caught:
        next(stream)
    info = error_details_pb2.ErrorInfo()
    assert rpc_status.from_call(caught.value).details[0].Unpack(info)
    assert info.reason == "LargeRowReadError"
    assert base64.b64decode(info.metadata["rowKeyBase64Encoded"]) == b"large"
    assert [len(part) for part in raw.values(filter={"cells_per_row_offset_filter": 2})] == [
        86 * MIB
    ]


def test_a_read_request_has_at_most_512_kibibytes(raw):
    assert raw.read(rows={"row_keys": [b"k" * 4000] * 130}) == []
    with refused("INVALID_ARGUMENT"):
        raw.read(rows={"row_keys": [b"k" * 4000] * 132})


def test_a_write_request_has_at_most_256_mebibytes(raw):
    with refused("INVALID_ARGUMENT"):
        raw.mutate(b"key", *[set_cell(value=bytes(64 * MIB))] * 4)
    assert raw.read() == []
