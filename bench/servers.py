"""Starts Rowboat and its peers on loopback, and reads what they use from /proc."""

import json
import os
import shutil
import socket
import subprocess
import time
import urllib.request
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path

LOOPBACK = "127.0.0.1"
FIRST_PORT = 18100  # Below the ports that the kernel gives to clients.
PORTS_PER_SERVER = 16
PATIENCE_SECONDS = 60


class BenchmarkError(Exception):
    """Something that makes the figures worthless."""


@dataclass
class Server:
    """The processes of one running system."""

    name: str
    driver: str
    endpoints: list[str]
    pids: list[int]

    def cpu_seconds(self) -> float:
        ticks = 0
        for pid in self.pids:
            after_name = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
            user, system = after_name[11:13]
            ticks += int(user) + int(system)
        return ticks / os.sysconf("SC_CLK_TCK")

    def peak_mebibytes(self) -> float:
        """The resident memory of each process at its highest, added up."""
        statuses = (Path(f"/proc/{pid}/status").read_text() for pid in self.pids)
        return sum(int(status.partition("VmHWM:")[2].split()[0]) for status in statuses) / 1024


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
def running(command: list[str], log: Path) -> Iterator[subprocess.Popen[bytes]]:
    with log.open("ab") as output:
        process = subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=output, stderr=output)
    try:
        yield process
    finally:
        process.terminate()
        try:
            process.wait(PATIENCE_SECONDS)
        except subprocess.TimeoutExpired:
            process.kill()
            process.wait()


def etcd_is_healthy(endpoint: str) -> bool:
    without_proxy = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    try:
        with without_proxy.open(f"http://{endpoint}/health", timeout=5) as response:
            return json.load(response)["health"] == "true"
    except OSError:
        return False


class Launcher:
    """Starts servers whose files are in `directory`, and which stop when `stack` closes."""

    def __init__(self, stack: ExitStack, directory: Path) -> None:
        self.stack = stack
        self.directory = directory
        self.log = directory / "servers.log"
        self.port_blocks = free_port_blocks()
        self.processes: list[subprocess.Popen[bytes]] = []

    def spawn(self, *command: object) -> int:
        process = self.stack.enter_context(running([str(word) for word in command], self.log))
        self.processes.append(process)
        return process.pid

    def wait_until(self, ready: Callable[[], bool], name: str) -> None:
        deadline = time.monotonic() + PATIENCE_SECONDS
        while not ready():
            exited = any(process.poll() is not None for process in self.processes)
            if exited or time.monotonic() > deadline:
                raise BenchmarkError(f"{name} did not start:\n{self.log.read_text()}")
            time.sleep(0.05)

    def rowboat(self, program: Path, node_count: int, driver: str = "bigtable") -> Server:
        data = self.directory / f"rowboat-{driver}"
        shape = ["--clusters", 1, "--nodes", node_count]
        self.spawn(program, "dev", *shape, "--data", data, "--port", next(self.port_blocks))
        self.wait_until((data / "nodes.json").exists, "rowboat")
        nodes = json.loads((data / "nodes.json").read_text())
        endpoints = [node["http" if driver == "tablestore" else "grpc"] for node in nodes]
        return Server("rowboat", driver, endpoints, [node["pid"] for node in nodes])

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
        self.wait_until(lambda: all(map(etcd_is_healthy, endpoints)), "etcd")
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
