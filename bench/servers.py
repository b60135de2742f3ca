"""Starts Rowboat and its peers on loopback."""

import json
import os
import shutil
import socket
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass, field
from http import HTTPStatus
from http.client import HTTPConnection
from pathlib import Path
from typing import Any

import usage

LOOPBACK = "127.0.0.1"
FIRST_PORT = 18100  # Below the ports that the kernel gives to clients.
PORTS_PER_SERVER = 16
PATIENCE_SECONDS = 120


class BenchmarkError(Exception):
    """Something that makes the figures worthless."""


@dataclass
class Server:
    """The processes of one running system."""

    name: str
    driver: str
    endpoints: list[str]
    pids: list[int]
    http_endpoints: list[str] = field(default_factory=list)  # Of Rowboat's nodes.

    def cpu_seconds(self) -> float:
        return sum(map(usage.cpu_seconds, self.pids))

    def own_mebibytes(self) -> float:
        """Leaves out mapped files, which are the kernel's cache."""
        return sum(usage.mebibytes(pid, "RssAnon") for pid in self.pids)

    def peak_mebibytes(self) -> float:
        """The resident memory of each process at its highest, mapped files included."""
        return sum(usage.mebibytes(pid, "VmHWM") for pid in self.pids)


def can_bind(port: int) -> bool:
    try:
        socket.create_server((LOOPBACK, port)).close()
    except OSError:
        return False
    return True


def free_port_blocks() -> Iterator[int]:
    for first in range(FIRST_PORT, FIRST_PORT + 100 * PORTS_PER_SERVER, PORTS_PER_SERVER):
        if all(can_bind(port) for port in range(first, first + PORTS_PER_SERVER)):
            yield first
    raise BenchmarkError(f"no free ports from {FIRST_PORT} up")


@contextmanager
def running(command: list[object], log: Path, **overrides: Any) -> Iterator[subprocess.Popen[str]]:
    """`overrides` are arguments for Popen."""
    with log.open("ab") as output:
        streams: dict[str, Any] = {"stdin": subprocess.DEVNULL, "stdout": output, "stderr": output}
        process = subprocess.Popen(list(map(str, command)), text=True, **(streams | overrides))
    try:
        yield process
    finally:
        process.terminate()
        try:
            process.wait(PATIENCE_SECONDS)
        except subprocess.TimeoutExpired:
            process.kill()
            process.wait()


def accepts_connections(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex((LOOPBACK, port)) == 0


def answers_ok(endpoint: str, path: str) -> bool:
    with closing(HTTPConnection(endpoint, timeout=5)) as connection:
        try:
            connection.request("GET", path)
            return connection.getresponse().status == HTTPStatus.OK
        except OSError:
            return False


class Launcher:
    """Starts servers whose files are in `directory`, and which stop when `stack` closes."""

    def __init__(self, stack: ExitStack, directory: Path) -> None:
        self.stack = stack
        self.directory = directory
        self.log = directory / "servers.log"
        self.port_blocks = free_port_blocks()
        self.processes: list[subprocess.Popen[str]] = []

    def spawn(self, *command: object) -> int:
        process = self.stack.enter_context(running(list(command), self.log))
        self.processes.append(process)
        return process.pid

    def wait_until(self, ready: Callable[[], bool], name: str, pause: float = 0.05) -> None:
        deadline = time.monotonic() + PATIENCE_SECONDS
        while not ready():
            exited = any(process.poll() is not None for process in self.processes)
            if exited or time.monotonic() > deadline:
                raise BenchmarkError(f"{name} did not start:\n{self.log.read_text()}")
            time.sleep(pause)

    def clusters(self, program: Path, count: int, node_count: int, driver: str) -> list[Server]:
        """A deployment of Rowboat, as one server for each cluster."""
        port = next(self.port_blocks)
        data = self.directory / f"rowboat-{port}"
        shape = ["--clusters", count, "--nodes", node_count]
        self.spawn(program, "dev", *shape, "--data", data, "--port", port)
        self.wait_until((data / "nodes.json").exists, "rowboat")
        servers: dict[str, Server] = {}
        for node in json.loads((data / "nodes.json").read_text()):
            server = servers.setdefault(node["cluster"], Server("rowboat", driver, [], []))
            server.endpoints.append(node["http" if driver == "tablestore" else "grpc"])
            server.http_endpoints.append(node["http"])
            server.pids.append(node["pid"])
        return list(servers.values())

    def rowboat(self, program: Path, node_count: int, driver: str = "bigtable") -> Server:
        return self.clusters(program, 1, node_count, driver)[0]

    def emulator(self, program: Path, node_count: int) -> Server:
        assert node_count == 1
        port = next(self.port_blocks)
        pid = self.spawn(program, "-host", LOOPBACK, "-port", port)
        self.wait_until(lambda: f"running on {LOOPBACK}:{port}" in self.log.read_text(), "emulator")
        return Server("emulator", "bigtable", [f"{LOOPBACK}:{port}"], [pid])

    def etcd(self, program: Path, node_count: int) -> Server:
        first = next(self.port_blocks)
        endpoints = [f"{LOOPBACK}:{first + index}" for index in range(node_count)]
        peers = {
            f"etcd-{index}": f"http://{LOOPBACK}:{first + node_count + index}"
            for index in range(node_count)
        }
        pids = [
            self.spawn(program, *self.etcd_options(name, f"http://{endpoint}", peers))
            for name, endpoint in zip(peers, endpoints, strict=True)
        ]
        self.wait_until(lambda: all(answers_ok(at, "/health") for at in endpoints), "etcd")
        return Server("etcd", "etcd", endpoints, pids)

    def etcd_options(self, name: str, url: str, peers: dict[str, str]) -> list[str]:
        return [
            f"--name={name}",
            f"--data-dir={self.directory / name}",
            f"--listen-client-urls={url}",
            f"--advertise-client-urls={url}",
            f"--listen-peer-urls={peers[name]}",
            f"--initial-advertise-peer-urls={peers[name]}",
            "--initial-cluster=" + ",".join(f"{peer}={at}" for peer, at in peers.items()),
            f"--quota-backend-bytes={8 << 30}",  # The most that etcd recommends.
            "--log-level=error",  # It would otherwise log every slow request.
        ]


@contextmanager
def launching(parent: Path) -> Iterator[Launcher]:
    """Afterwards, stops the servers and deletes their files."""
    with ExitStack() as stack:
        yield Launcher(stack, Path(stack.enter_context(tempfile.TemporaryDirectory(dir=parent))))


def find_emulator() -> Path | None:
    """Looks on the PATH, and then in the Cloud SDK that holds `gcloud`."""
    folders = os.get_exec_path()
    if gcloud := shutil.which("gcloud"):
        folders.append(str(Path(gcloud).resolve().parents[1] / "platform" / "bigtable-emulator"))
    found = shutil.which("cbtemulator", path=os.pathsep.join(folders))
    return Path(found) if found else None


def find_etcd() -> Path | None:
    found = shutil.which("etcd")
    return Path(found) if found else None
