"""Real rowboat processes on loopback. Any unclean exit or sanitizer report raises."""

import contextlib
import json
import os
import random
import re
import select
import signal
import socket
import subprocess
import time
import urllib.request
from pathlib import Path

import grpc

PATIENCE_SECONDS = 60
PORTS_PER_BLOCK = 128
SANITIZER_REPORT = re.compile(r"Sanitizer|runtime error:")


def wait_until(condition, what):
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not (result := condition()):
        assert time.monotonic() < deadline, f"gave up waiting until {what}"
        time.sleep(0.02)
    return result


def _listen(port):
    return socket.create_server(("127.0.0.1", port))


@contextlib.contextmanager
def reserved_ports():
    """Yields the first of a block of free ports. A listener below it keeps other tests away."""
    blocks = range(160 * PORTS_PER_BLOCK, 250 * PORTS_PER_BLOCK, PORTS_PER_BLOCK)
    for start in random.sample(blocks, len(blocks)):
        with contextlib.ExitStack() as claim:
            try:
                claim.enter_context(_listen(start))
                for port in range(start + 1, start + PORTS_PER_BLOCK):
                    _listen(port).close()
            except OSError:
                continue
            yield start + 1
            return
    raise RuntimeError("no block of loopback ports is free")


def is_serving(address):
    """Asks the standard health service, which says SERVING once the cluster has a leader."""
    with grpc.insecure_channel(address) as channel:
        try:
            check = channel.unary_unary("/grpc.health.v1.Health/Check")
            return check(b"", timeout=PATIENCE_SECONDS) == b"\x08\x01"
        except grpc.RpcError:
            return False


class Process:
    """One run of the program that $ROWBOAT names."""

    def __init__(self, log, *arguments):
        self._log = log
        command = [os.environ["ROWBOAT"], *map(str, arguments)]
        with log.open("ab") as output:
            self._child = subprocess.Popen(
                command, stdin=subprocess.DEVNULL, stdout=output, stderr=output
            )
        self.pid = self._child.pid

    def wait_until(self, condition, what):
        wait_until(lambda: self._child.poll() is not None or condition(), what)
        assert self._child.poll() is None, f"rowboat exited:\n{self._output()}"

    def kill(self):
        self._child.kill()
        self._child.wait()

    def stop(self):
        self._child.terminate()
        self.await_exit(0)

    def await_exit(self, expected_code):
        """Returns what the process has printed."""
        try:
            code = self._child.wait(PATIENCE_SECONDS)
        finally:
            self.kill()
        output = self._output()
        assert code == expected_code, f"exit {code}:\n{output}"
        assert not SANITIZER_REPORT.search(output), output
        return output

    def _output(self):
        return self._log.read_text(errors="replace")


class Server:
    """A bare `rowboat serve`."""

    def __init__(self, directory, port):
        self.address = f"127.0.0.1:{port}"
        self.http = f"127.0.0.1:{port + 1}"
        self._directory = directory

    def start(self):
        self.process = Process(
            self._directory / "serve.log",
            *("serve", "--data", self._directory / "data"),
            *("--listen", self.address, "--http", self.http),
        )
        self.process.wait_until(lambda: is_serving(self.address), "the node serves")

    def stop(self):
        self.process.stop()


class Deployment:
    """A `rowboat dev`. `nodes` is the contents of its nodes.json."""

    def __init__(self, directory, port, clusters, nodes):
        self._directory = directory
        self._data = Path(directory, "data")
        self._options = ("--port", port, "--clusters", clusters, "--nodes", nodes)
        self._restarted = {}

    def start(self):
        listing = self._data / "nodes.json"
        self.process = Process(
            self._directory / "dev.log", "dev", "--data", self._data, *self._options
        )
        self.process.wait_until(listing.exists, "every cluster has a leader")
        self.nodes = json.loads(listing.read_text())

    def stop(self):
        with contextlib.ExitStack() as stops:
            for process in (self.process, *self._restarted.values()):
                stops.callback(process.stop)

    def address(self, cluster, index=0):
        return self._members(cluster)[index]["grpc"]

    def leader(self, cluster):
        """Waits until the cluster has a leader, and returns its entry in `nodes`."""
        members = {node["name"]: node for node in self._members(cluster)}
        name = wait_until(lambda: self._status(cluster)["leader"], f"{cluster} has a leader")
        return members[name]

    def outage(self, cluster, spared=0):
        """Kills all but the first `spared` nodes of the cluster, and afterwards restarts them."""
        return self.without(self._members(cluster)[spared:])

    @contextlib.contextmanager
    def without(self, members):
        """Kills the nodes, and afterwards restarts them."""
        for node in members:
            self._kill(node)
        try:
            yield
        finally:
            for node in members:
                self._restart(node)
            for node in members:
                self._restarted[node["name"]].wait_until(
                    lambda node=node: is_serving(node["grpc"]), f"{node['name']} serves again"
                )

    def _status(self, cluster):
        without_proxy = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        with without_proxy.open(f"http://{self._members(cluster)[0]['http']}/status") as page:
            return next(item for item in json.load(page)["clusters"] if item["name"] == cluster)

    def _members(self, cluster):
        return [node for node in self.nodes if node["cluster"] == cluster]

    def _kill(self, node):
        if node["name"] in self._restarted:
            self._restarted.pop(node["name"]).kill()
            return
        # The node is dev's child, so only a pidfd can tell when it has gone.
        with open(os.pidfd_open(node["pid"])) as handle:
            signal.pidfd_send_signal(handle.fileno(), signal.SIGKILL)
            select.select([handle], [], [])

    def _restart(self, node):
        process = Process(
            self._directory / f"{node['name']}.log",
            *("serve", "--config", self._data / "rowboat.conf", "--node", node["name"]),
        )
        self._restarted[node["name"]] = process
        node["pid"] = process.pid


@contextlib.contextmanager
def running(kind, directory, **options):
    """Runs a Server or a Deployment on ports of its own."""
    with reserved_ports() as port:
        program = kind(directory, port, **options)
        try:
            program.start()
            yield program
        finally:
            program.stop()
