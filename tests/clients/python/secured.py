"""A secured deployment, as its operator and its applications see it."""

import configparser
import contextlib
import json
import os
import subprocess
import types
from unittest import mock

import grpc
import ots
import requests
from google.oauth2 import credentials
from servers import PATIENCE_SECONDS, wait_until

INSTANCE = "projects/acme/instances/checks"
TABLE = f"{INSTANCE}/tables/orders"
VIEW = f"{TABLE}/authorizedViews/open"
OTS_INSTANCE = "projects/tablestore/instances/checks"
OTS_TABLE = f"{OTS_INSTANCE}/tables/{ots.TABLE}"
PAST = ("--expires", "2020-01-01T00:00:00Z")
ACCOUNT = ("--kind", "service-account")
ACCESS_KEY = ("--kind", "access-key")

PRINCIPALS = {
    "monitor": ("--monitor",),
    "instance-reader": ("--reader", INSTANCE),
    "instance-writer": ("--writer", INSTANCE),
    "table-admin": ("--admin", TABLE),
    "view-admin": ("--admin", VIEW),
    "expired": ("--admin", "deployment", *PAST),
    "account": (*ACCOUNT, "--admin", INSTANCE, "--expires", "30d"),
    "expired-account": (*ACCOUNT, "--admin", INSTANCE, *PAST),
    "ots-admin": (*ACCESS_KEY, "--admin", OTS_INSTANCE),
    "ots-reader": (*ACCESS_KEY, "--reader", OTS_INSTANCE),
    "ots-writer": (*ACCESS_KEY, "--writer", OTS_TABLE),
    "ots-view": (*ACCESS_KEY, "--admin", f"{OTS_TABLE}/authorizedViews/open"),
    "ots-expired": (*ACCESS_KEY, "--admin", OTS_INSTANCE, *PAST),
    "root": ("--admin", "deployment"),
}


def rowboat(directory, *arguments, code=0):
    """Runs a command to its end, and returns all that it printed."""
    result = subprocess.run(
        [os.environ["ROWBOAT"], *map(str, arguments)],
        cwd=directory,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        timeout=PATIENCE_SECONDS,
        check=False,
    )
    assert result.returncode == code, result.stdout
    return result.stdout


class Site(contextlib.ExitStack):
    """`directory` holds rowboat.conf and what it names. `publish` takes its credentials file to the
    nodes, and `read_logs` returns all that they have logged. Clients close with the site."""

    def __init__(self, directory, publish, read_logs):
        super().__init__()
        self.directory = directory
        self.publish = publish
        self.read_logs = read_logs
        self.authority = directory / "certs/ca.crt"
        config = configparser.ConfigParser()
        config.read(directory / "rowboat.conf")
        self.nodes = [config[name] for name in config.sections() if name.startswith("node")]

    def __enter__(self):
        trust = ("GRPC_DEFAULT_SSL_ROOTS_FILE_PATH", "REQUESTS_CA_BUNDLE")
        settings = dict.fromkeys(trust, str(self.authority)) | {"no_proxy": "*"}
        settings["no_grpc_proxy"] = ",".join(node["grpc"].split(":")[0] for node in self.nodes)
        self.enter_context(mock.patch.dict(os.environ, settings))
        self.enter_context(mock.patch("certifi.where", return_value=str(self.authority)))
        return self

    def run(self, *arguments, code=0):
        return rowboat(self.directory, *arguments, "--config", "rowboat.conf", code=code)

    def add(self, principals):
        """Returns once every node accepts the last one, which must have a token."""
        for name, options in principals.items():
            self.run("principal", "add", name, "--output", f"{name}.secret", *options)
        self.publish()
        self.await_code(self.secret(name), 200)

    def await_code(self, token, code):
        for node in self.nodes:
            wait_until(
                lambda node=node: self.get("/status", token, node).status_code == code,
                f"{node.name} answers {code}",
            )

    def secret(self, name):
        """A token, or the fields of a key file."""
        text = (self.directory / f"{name}.secret").read_text()
        return json.loads(text) if text.startswith("{") else text.strip()

    def get(self, path, token=None, node=None, headers=(), **options):
        headers = dict(headers) | ({"Authorization": f"Bearer {token}"} if token else {})
        url = f"https://{(node or self.nodes[0])['http']}{path}"
        return requests.get(url, headers=headers, timeout=PATIENCE_SECONDS, **options)

    def endpoint(self, token, node=0):
        """For raw calls."""
        tls = grpc.ssl_channel_credentials(self.authority.read_bytes())
        if token is not None:
            tls = grpc.composite_channel_credentials(tls, grpc.access_token_call_credentials(token))
        options = [("grpc.max_receive_message_length", -1)]
        channel = grpc.secure_channel(self.nodes[node]["grpc"], tls, options)
        return types.SimpleNamespace(channel=self.enter_context(channel))

    def options(self, node=0):
        """For the official clients, which export no metrics when they are given an endpoint."""
        return {"api_endpoint": self.nodes[node]["grpc"]}

    def client(self, kind, name, node=0, **arguments):
        """An official client with a principal's token."""
        token = credentials.Credentials(self.secret(name))
        client = kind(credentials=token, client_options=self.options(node), **arguments)
        return self.enter_context(client)

    def tablestore(self, name, node=0, instance="checks", changes=(), **options):
        key = self.secret(name) | dict(changes)
        address = f"https://{self.nodes[node]['http']}"
        client = ots.Client(
            address, instance, key["access_key_id"], key["access_key_secret"], **options
        )
        return self.enter_context(contextlib.closing(client))
