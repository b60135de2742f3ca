"""The data service without a client library, which would hide bad input, codes and chunks."""

import base64
import collections
import contextlib
import struct

import grpc
import pytest
from google.cloud.bigtable_v2 import types

Cell = collections.namedtuple("Cell", "key family qualifier timestamp value labels", defaults=[()])

MIB = 1 << 20
SERVER_TIME = -1
DELETE_ROW = {"delete_from_row": {}}
TIMEOUT_SECONDS = 120


def int64(number):
    return struct.pack(">q", number)


def set_cell(qualifier=b"q", value=b"v", timestamp=1000, family="cf"):
    column = {"family_name": family, "column_qualifier": qualifier}
    return {"set_cell": {**column, "timestamp_micros": timestamp, "value": value}}


def delete_cells(qualifier=b"q", start=0, end=0, family="cf"):
    column = {"family_name": family, "column_qualifier": qualifier}
    span = {"start_timestamp_micros": start, "end_timestamp_micros": end}
    return {"delete_from_column": {**column, "time_range": span}}


def delete_family(family="cf"):
    return {"delete_from_family": {"family_name": family}}


def _aggregate_input(family, value, qualifier, timestamp):
    """`value` is a number, bytes, the fields of a Value, or None for no Value at all."""
    kind = {int: "int_value", bytes: "bytes_value"}.get(type(value))
    return {
        "family_name": family,
        "column_qualifier": {"raw_value": qualifier},
        "timestamp": {"raw_timestamp_micros": timestamp},
        "input": {kind: value} if kind else value,
    }


def add(family, value, qualifier=b"q", timestamp=0):
    return {"add_to_cell": _aggregate_input(family, value, qualifier, timestamp)}


def merge(family, value, qualifier=b"q", timestamp=0):
    return {"merge_to_cell": _aggregate_input(family, value, qualifier, timestamp)}


def append(value, qualifier=b"q", family="cf"):
    return {"family_name": family, "column_qualifier": qualifier, "append_value": value}


def increment(amount, qualifier=b"q", family="cf"):
    return {"family_name": family, "column_qualifier": qualifier, "increment_amount": amount}


def chain(*filters):
    return {"chain": {"filters": filters}}


def interleave(*filters):
    return {"interleave": {"filters": filters}}


def aggregate_family(aggregator, input_type="int64_type"):
    """The ColumnFamily fields of an aggregate."""
    encoding = {"int64_type": {"big_endian_bytes": {}}, "bytes_type": {"raw": {}}}[input_type]
    aggregate = {"input_type": {input_type: {"encoding": encoding}}, aggregator: {}}
    return {"value_type": {"aggregate_type": aggregate}}


@contextlib.contextmanager
def refused(code, message=""):
    """Expects a raw call to fail with the named status code."""
    with pytest.raises(grpc.RpcError) as caught:
        yield caught
    assert caught.value.code().name == code, caught.value.details()
    assert message in caught.value.details()


def cells_of(responses):
    """Assembles chunks into cells, holding them to the rules that the strictest clients apply."""
    cells = []
    cell = None
    row_is_open = False
    pieces = []
    for chunk in (chunk for response in responses for chunk in response.chunks):
        has_family, has_qualifier = chunk.HasField("family_name"), chunk.HasField("qualifier")
        if pieces:
            assert not (chunk.row_key or has_qualifier or chunk.timestamp_micros or chunk.labels)
        else:
            assert has_qualifier or not has_family
            assert not chunk.row_key if row_is_open else chunk.row_key and has_family
            assert not cells or chunk.row_key != cells[-1].key
            cell = Cell(
                chunk.row_key or cell.key,
                chunk.family_name.value if has_family else cell.family,
                chunk.qualifier.value if has_qualifier else cell.qualifier,
                chunk.timestamp_micros,
                b"",
                tuple(chunk.labels),
            )
        pieces.append(chunk.value)
        if not chunk.value_size:
            cells.append(cell._replace(value=b"".join(pieces)))
            pieces = []
        row_is_open = not chunk.commit_row
    assert not row_is_open and not pieces
    return cells


class Raw:
    """Calls on one table or authorized view. Keyword arguments become fields of the request."""

    def __init__(self, endpoint, name, profile="", **features):
        self.name = name
        self._channel = endpoint.channel
        field = "authorized_view_name" if "/authorizedViews/" in name else "table_name"
        self._names = {field: name, "app_profile_id": profile}
        flags = types.FeatureFlags.serialize(types.FeatureFlags(**features))
        self._metadata = [("bigtable-features", base64.urlsafe_b64encode(flags).decode())]

    def call(self, method, timeout=TIMEOUT_SECONDS, compression=None, **fields):
        """Returns the stream of responses, which has one for a unary method."""
        request = getattr(types, f"{method}Request").pb()(**{**self._names, **fields})
        send = self._channel.unary_stream(
            f"/google.bigtable.v2.Bigtable/{method}",
            response_deserializer=getattr(types, f"{method}Response").pb().FromString,
        )
        return send(request.SerializeToString(), timeout, self._metadata, compression=compression)

    def mutate(self, key, *mutations, **fields):
        [_] = self.call("MutateRow", row_key=key, mutations=mutations, **fields)

    def bulk(self, entries):
        """Takes (key, mutations) pairs or whole entries, and returns their statuses in order."""
        entries = [
            entry if isinstance(entry, dict) else {"row_key": entry[0], "mutations": entry[1]}
            for entry in entries
        ]
        results = [
            item for part in self.call("MutateRows", entries=entries) for item in part.entries
        ]
        results.sort(key=lambda result: result.index)
        assert [result.index for result in results] == list(range(len(entries)))
        assert all(result.HasField("status") for result in results)
        return [result.status for result in results]

    def bulk_codes(self, entries):
        names = {code.value[0]: code.name for code in grpc.StatusCode}
        return [names[status.code] for status in self.bulk(entries)]

    def load(self, keys, *mutations):
        """Gives every row the same mutations."""
        assert set(self.bulk_codes((key, mutations or [set_cell()]) for key in keys)) == {"OK"}

    def check(self, key, predicate=None, if_true=(), if_false=()):
        lists = {"true_mutations": if_true, "false_mutations": if_false}
        [response] = self.call(
            "CheckAndMutateRow", row_key=key, predicate_filter=predicate, **lists
        )
        return response.predicate_matched

    def modify(self, key, *rules):
        [response] = self.call("ReadModifyWriteRow", row_key=key, rules=rules)
        row = response.row
        return [
            Cell(row.key, family.name, column.qualifier, cell.timestamp_micros, cell.value)
            for family in row.families
            for column in family.columns
            for cell in column.cells
        ]

    def read(self, **fields):
        return cells_of(self.call("ReadRows", **fields))

    def keys(self, **fields):
        return list(dict.fromkeys(cell.key for cell in self.read(**fields)))

    def values(self, **fields):
        return [cell.value for cell in self.read(**fields)]

    def stats(self, **fields):
        *_, last = self.call("ReadRows", request_stats_view="REQUEST_STATS_FULL", **fields)
        return last.request_stats.full_read_stats_view

    def sample(self, **fields):
        return [(item.row_key, item.offset_bytes) for item in self.call("SampleRowKeys", **fields)]
