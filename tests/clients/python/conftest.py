"""Fixtures. Run the tests with ROWBOAT set to the program's path."""

import contextlib
import os

# Google's libraries read these on import: no probing for a metadata server, and no proxy.
os.environ.update(NO_GCE_CHECK="true", no_grpc_proxy="127.0.0.1", GRPC_VERBOSITY="ERROR")

import pytest
from endpoint import Endpoint, instance_name, unique
from fleet import Fleet
from ots import Client
from servers import Deployment, Server, running


def pytest_addoption(parser):
    parser.addoption(
        "--increments", type=int, default=1280, help="how many to make while leaders are killed"
    )


@pytest.fixture(scope="session")
def server(tmp_path_factory):
    """One `rowboat serve`, which all tests share."""
    with running(Server, tmp_path_factory.mktemp("serve")) as started:
        yield started


@pytest.fixture
def own_server(tmp_path):
    """A `rowboat serve` that the test may stop and start."""
    with running(Server, tmp_path) as started:
        yield started


@pytest.fixture(scope="session")
def deployment(tmp_path_factory):
    """One `rowboat dev`, with two clusters of three nodes, which all tests share."""
    with running(Deployment, tmp_path_factory.mktemp("dev"), clusters=2, nodes=3) as started:
        yield started


@pytest.fixture
def fleet(tmp_path):
    """Nodes that the test configures, starts and stops."""
    with running(Fleet, tmp_path) as started:
        yield started


@pytest.fixture
def connect():
    """Makes an Endpoint for an address, and closes it after the test."""
    with contextlib.ExitStack() as stack:
        yield lambda address: stack.enter_context(contextlib.closing(Endpoint(address)))


@pytest.fixture
def node(server, connect):
    """Clients for `server`."""
    return connect(server.address)


@pytest.fixture
def first(deployment, connect):
    """Clients for a node of the deployment's cluster-1, the home of its catalog."""
    return connect(deployment.address("cluster-1"))


@pytest.fixture
def second(deployment, connect):
    """Clients for a node of the deployment's cluster-2."""
    return connect(deployment.address("cluster-2"))


@pytest.fixture
def instance():
    """The full name of an instance that nothing has used."""
    return instance_name(unique("instance"))


@pytest.fixture
def table_name(node, instance):
    """The full name of an empty table on `server`, with the family "cf"."""
    return node.create_table(instance)


@pytest.fixture
def table(node, table_name):
    """The data client's handle on that table."""
    return node.open(table_name)


@pytest.fixture
def connect_ots():
    """Makes a Tablestore client, and closes it after the test."""
    with contextlib.ExitStack() as stack:
        yield lambda *arguments, **options: stack.enter_context(
            contextlib.closing(Client(*arguments, **options))
        )


@pytest.fixture
def ots(server, connect_ots):
    """A Tablestore client for `server`, in an instance that nothing has used."""
    return connect_ots(server.http, unique("instance"))
