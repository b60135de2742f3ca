"""The official clients, aimed at one node and at nothing else."""

import contextlib
import functools
import itertools
import os
import warnings
from unittest import mock

import grpc
from google.auth.credentials import AnonymousCredentials
from google.cloud import bigtable, bigtable_admin_v2, bigtable_v2
from google.cloud.bigtable.data import BigtableDataClient

PROJECT = "test-project"

_serial_numbers = itertools.count(1)


def unique(prefix):
    return f"{prefix}-{next(_serial_numbers)}"


def instance_name(instance_id):
    return f"projects/{PROJECT}/instances/{instance_id}"


class Endpoint:
    """`stub`, `tables` and `instances` are the generated clients; `channel` takes raw calls."""

    def __init__(self, address):
        self.address = address
        self._closers = contextlib.ExitStack()
        options = [("grpc.max_receive_message_length", -1), ("grpc.max_reconnect_backoff_ms", 100)]
        self.channel = self._closers.enter_context(grpc.insecure_channel(address, options))
        self.stub = self._generated(bigtable_v2.BigtableClient)
        self.tables = self._generated(bigtable_admin_v2.BigtableTableAdminClient)
        self.instances = self._generated(bigtable_admin_v2.BigtableInstanceAdminClient)

    def close(self):
        self._closers.close()

    @functools.cached_property
    def data(self):
        """The data client."""
        with self._emulator_mode():
            client = BigtableDataClient(project=PROJECT, credentials=AnonymousCredentials())
        return self._closers.enter_context(client)

    @functools.cached_property
    def classic(self):
        """The classic client, for data and administration."""
        with self._emulator_mode():
            client = bigtable.Client(PROJECT, AnonymousCredentials(), admin=True)
            assert client.table_data_client  # It reads the variable when it is first used.
        return client

    def create_table(self, instance, families=None, splits=(), **fields):
        """Returns the new table's name. `families` maps names to ColumnFamily fields."""
        request = {
            "parent": instance,
            "table_id": unique("table"),
            "table": {"column_families": {"cf": {}} if families is None else families, **fields},
            "initial_splits": [{"key": key} for key in splits],
        }
        return self.tables.create_table(request).name

    def open(self, name, app_profile_id=None):
        """The data client's handle on the table or authorized view with this full name."""
        ids = name.split("/")[3::2]
        opener = self.data.get_table if len(ids) == 2 else self.data.get_authorized_view
        return self._closers.enter_context(opener(*ids, app_profile_id=app_profile_id))

    def _generated(self, client):
        return client(transport=client.get_transport_class("grpc")(channel=self.channel))

    @contextlib.contextmanager
    def _emulator_mode(self):
        """This mode also turns off the export of metrics."""
        with (
            mock.patch.dict(os.environ, BIGTABLE_EMULATOR_HOST=self.address),
            warnings.catch_warnings(),
        ):
            warnings.filterwarnings("ignore", "Connecting to Bigtable emulator")
            yield
