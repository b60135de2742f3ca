"""The official Tablestore SDK, aimed at one node, with short forms of its calls."""

import contextlib
import time
from unittest import mock

import pytest
import tablestore
from tablestore.protobuf import table_store_pb2

TABLE = "things"
INVALID = "OTSParameterInvalid"
CONDITION_FAILED = "OTSConditionCheckFail"
IGNORE = tablestore.Condition("IGNORE")
EXPECT_EXIST = tablestore.Condition("EXPECT_EXIST")
EXPECT_NOT_EXIST = tablestore.Condition("EXPECT_NOT_EXIST")


def now_millis():
    return int(time.time() * 1000)


@contextlib.contextmanager
def refused(code, message=""):
    with pytest.raises(tablestore.OTSServiceError) as caught:
        yield
    assert caught.value.code == code, caught.value
    assert message in caught.value.message


def key_of(key):
    """A bare value stands for the one key column of most tests' table."""
    return key if isinstance(key, list) else [("id", key)]


def row_of(key, cells=None):
    return tablestore.Row(key_of(key), cells)


def values_of(row):
    return {name: value for name, value, _ in row.attribute_columns or ()}


def compare(column, comparator, value, **options):
    comparator = getattr(tablestore.ComparatorType, comparator)
    return tablestore.SingleColumnCondition(column, value, comparator, **options)


def combine(operator, *parts):
    whole = tablestore.CompositeColumnCondition(getattr(tablestore.LogicalOperator, operator))
    for part in parts:
        whole.add_sub_condition(part)
    return whole


def only_if(column_condition):
    return tablestore.Condition("IGNORE", column_condition)


def returning(*columns, kind=table_store_pb2.RT_AFTER_MODIFY):
    """For Client.amended(). This SDK has the message's fields, but no argument for them."""

    def amend(request):
        request.return_content.return_type = kind
        request.return_content.return_column_names.extend(columns)

    return amend


class Client(tablestore.OTSClient):
    def __init__(self, address, instance, key_id="rowboat", secret="rowboat", **options):
        url = address if "://" in address else f"http://{address}"
        super().__init__(url, key_id, secret, instance, enable_native=False, **options)
        self.instance = instance

    def close(self):
        self.connection.pool.clear()

    def amended(self, amend):
        """Passes each request message to `amend` before it is signed."""
        encode = self.protocol.encoder.encode_request

        def encode_and_amend(*arguments, **options):
            request = encode(*arguments, **options)
            amend(request)
            return request

        return mock.patch.object(self.protocol.encoder, "encode_request", encode_and_amend)

    def create(self, key=(("id", "STRING"),), name=TABLE, **options):
        throughput = tablestore.ReservedThroughput(tablestore.CapacityUnit(0, 0))
        meta = tablestore.TableMeta(name, list(key))
        self.create_table(meta, tablestore.TableOptions(**options), throughput)

    def put(self, key, *cells, condition=IGNORE):
        return self.put_row(TABLE, row_of(key, list(cells)), condition)[0]

    def update(self, key, condition=IGNORE, **changes):
        """The keywords are put, delete, delete_all and increment. Returns the returned row."""
        return self.update_row(TABLE, row_of(key, changes), condition)[1]

    def delete(self, key, condition=IGNORE):
        self.delete_row(TABLE, row_of(key), condition)

    def count_up(self, key, column="n", step=1):
        """Returns the counter's new value."""
        with self.amended(returning(column)):
            return values_of(self.update(key, increment=[(column, step)]))[column]

    def get(self, key, **options):
        """The row's newest values by name, or None."""
        row = self.get_row(TABLE, key_of(key), **options)[1]
        return row and values_of(row)

    def versions(self, key, max_version=100, **options):
        row = self.get_row(TABLE, key_of(key), max_version=max_version, **options)[1]
        return (row and row.attribute_columns) or []

    def write_batch(self, amend=lambda request: None, **tables):
        """Takes row items by table name. Returns the response's rows by table name."""
        request = tablestore.BatchWriteRowRequest()
        for name, items in tables.items():
            request.add(tablestore.TableInBatchWriteRowItem(name, items))
        with self.amended(amend):
            return self._request_helper("BatchWriteRow", request)


def put_item(key, *cells, condition=IGNORE):
    return tablestore.PutRowItem(row_of(key, list(cells)), condition)


def update_item(key, condition=IGNORE, **changes):
    return tablestore.UpdateRowItem(row_of(key, changes), condition)


def delete_item(key):
    return tablestore.DeleteRowItem(row_of(key), IGNORE)


def codes_of(rows):
    return ["ok" if row.is_ok else row.error_code for row in rows]
