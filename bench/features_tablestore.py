"""The features of Tablestore's API."""

import random
from collections.abc import Callable

import tablestore
from feature import REPEATS, Action, Feature, Preparation, Table
from google.protobuf.empty_pb2 import Empty
from ots import TABLE, Client, codes_of, compare, key_of, now_millis, put_item
from raw import MIB

ROWS_IN_A_WRITE = 200
ROWS_IN_A_READ = 100
COLUMNS_IN_A_WRITE = 1000
FIRST_KEY, LAST_KEY = key_of(tablestore.INF_MIN), key_of(tablestore.INF_MAX)

Job = Callable[[Client, int], object]


def job(timed: Job, first: Job | None = None) -> Preparation:
    def prepare(table: Table, size: int) -> Action:
        client = Client(table.server.http_endpoints[0], "bench")
        client.create(max_version=size)
        if first:
            first(client, size)
        return lambda _: timed(client, size)

    return prepare


def keys(count: int) -> list[str]:
    return [f"k{index:08}" for index in range(count)]


def slices(items: list, size: int) -> list[list]:
    return [items[start : start + size] for start in range(0, len(items), size)]


def use_lone_rows(client: Client, count: int) -> None:
    for key in keys(count):
        client.put(key, ("name", "value"))
        client.count_up(key)
        client.get(key)
        client.delete(key)


def write_batches(client: Client, count: int) -> None:
    for batch in slices(keys(count), ROWS_IN_A_WRITE):
        response = client.write_batch(**{TABLE: [put_item(key, ("n", 1)) for key in batch]})
        assert set(codes_of(response[TABLE])) == {"ok"}


def read_batches(client: Client, count: int) -> None:
    for batch in slices(keys(count), ROWS_IN_A_READ):
        request = tablestore.BatchGetRowRequest()
        request.add(
            tablestore.TableInBatchGetRowItem(TABLE, list(map(key_of, batch)), max_version=1)
        )
        assert client.batch_get_row(request).is_all_succeed()


def read_range(client: Client, **options: object) -> int:
    """Returns the number of rows."""
    start, count = FIRST_KEY, 0
    while start:
        _, start, rows, _ = client.get_range(TABLE, "FORWARD", start, LAST_KEY, **options)
        count += len(rows)
    return count


def read_all(client: Client, count: int) -> None:
    assert read_range(client) == count


def filter_all(client: Client, _: int) -> None:
    assert read_range(client, column_filter=compare("n", "GREATER_THAN", 1)) == 0


def compute_splits(client: Client, _: int) -> None:
    """The Python SDK lacks this call, so it is taught the name and given the request's bytes."""
    call, protocol = "ComputeSplitPointsBySize", client.protocol
    request = Empty.FromString(b"\x0a%c%b\x10\x01" % (len(TABLE), TABLE.encode()))
    protocol.api_list = [call]
    protocol.encoder.api_encode_map[call] = lambda: request
    protocol.decoder.api_decode_map[call] = lambda *_: (None, Empty())
    for _ in range(REPEATS):
        client._request_helper(call)


def use_large_values(client: Client, count: int) -> None:
    for key in keys(count):
        client.put(key, ("value", bytearray(random.randbytes(MIB))))
    read_all(client, count)


def write_columns(client: Client, count: int) -> None:
    for batch in slices(keys(count), COLUMNS_IN_A_WRITE):
        client.update("row", put=[(name, 1) for name in batch])


def use_wide_row(client: Client, count: int) -> None:
    write_columns(client, count)
    assert len(client.get("row")) == count


def use_one_column(client: Client, _: int) -> None:
    for _ in range(REPEATS):
        client.count_up("row")
        client.get("row", columns_to_get=["n"])


def write_versions(client: Client, count: int) -> None:
    """In one PutRow, because the SDK cannot encode an UpdateRow with many timestamps."""
    now = now_millis()
    client.put("row", *(("n", 1, version) for version in range(now - count, now)))


def manage_tables(client: Client, count: int) -> None:
    for name in keys(count):
        client.create(name=name)
    for name in client.list_table():
        client.describe_table(name)
        client.update_table(name, tablestore.TableOptions(None, 2, None))
        client.delete_table(name)


TABLESTORE_FEATURES = [
    Feature("Tablestore: lone rows", 500, job(use_lone_rows)),
    Feature("Tablestore: batch writes", 20_000, job(write_batches)),
    Feature("Tablestore: batch reads", 20_000, job(read_batches, write_batches)),
    Feature("Tablestore: range", 20_000, job(read_all, write_batches)),
    Feature("Tablestore: filtered range", 20_000, job(filter_all, write_batches)),
    Feature("Tablestore: split points", 20_000, job(compute_splits, write_batches)),
    Feature("Tablestore: 1 MiB values", 10, job(use_large_values)),
    Feature("Tablestore: wide row", 50_000, job(use_wide_row)),
    Feature(
        "Tablestore: one of many columns", 50_000, job(use_one_column, write_columns), growth=1
    ),
    Feature(
        "Tablestore: one of many versions", 1000, job(use_one_column, write_versions), growth=1
    ),
    Feature("Tablestore: tables", 500, job(manage_tables)),
]
