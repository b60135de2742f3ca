"""The suites that give Rowboat and a peer the same work in turn."""

import math
import statistics
from argparse import Namespace
from collections.abc import Callable
from dataclasses import asdict, dataclass, replace
from pathlib import Path

from java import Ycsb, find_java, start_cassandra
from loads import IDLE_FLUSH_SECONDS, Client, Load, Turn, take_turn
from report import Result, at_least, format_number, show_line, show_progress
from servers import Launcher, Server, find_emulator, find_etcd, launching
from usage import Peak

WARM_UP_SECONDS = 1
READ_ONLY_WORKLOADS = {"read", "scan", "filtered-scan", "ycsb-c"}
SMALL_TABLE_ROWS = 10_000
HEADINGS = {
    "per_second": "operations a second",
    "p50_micros": "p50, µs",
    "p99_micros": "p99, µs",
    "cpu_micros": "CPU an operation, µs",
}


@dataclass(frozen=True)
class Peer:
    name: str
    find: Callable[[], Path | None] | None  # None for Rowboat itself.
    start: Callable[[Launcher, Path, int], Server]
    needs: str = ""


EMULATOR = Peer("Google's emulator", find_emulator, Launcher.emulator, "cbtemulator")
ETCD = Peer("etcd", find_etcd, Launcher.etcd, "etcd, or Go")
CASSANDRA = Peer("Cassandra", find_java, start_cassandra, "a JDK and Maven")
OWN_GRPC = Peer("its own gRPC API", None, Launcher.rowboat)


@dataclass(frozen=True)
class Contrast:
    """The median of the rounds' ratios, and the medians of the two sides."""

    advantage: float
    rowboat: float
    peer: float

    @staticmethod
    def of(pairs: list[tuple[float, float]], more_is_better: bool = False) -> "Contrast":
        ratios = [ours / theirs if more_is_better else theirs / ours for ours, theirs in pairs]
        return Contrast(*map(statistics.median, (ratios, *zip(*pairs, strict=True))))

    def __str__(self) -> str:
        return f"{self.advantage:.2f}x ({format_number(self.rowboat)} / {format_number(self.peer)})"


def contrast_rounds(rounds: list[list[Turn]], field: str) -> Contrast:
    pairs = [(getattr(ours, field), getattr(theirs, field)) for ours, theirs in rounds]
    return Contrast.of(pairs, more_is_better=field == "per_second")


def print_row(name: str, cells: list[str], remark: str = "") -> None:
    show_line(f"{name:<14}{''.join(f'{cell:>27}' for cell in cells)}   {remark}".rstrip())


def warm_up(clients: list[Client], workload: str, seconds: int = WARM_UP_SECONDS) -> None:
    for client in clients:
        show_progress(f"{workload}: preparing {client.server.name}")
        take_turn(client, workload, seconds)


@dataclass(frozen=True)
class Comparison:
    peer: Peer
    targets: dict[str, float | None]  # For the throughput of each workload, over the peer's.
    nodes: int = 1
    rows: int = SMALL_TABLE_ROWS
    in_flight: int = 64
    connections: int = 4  # To each node, for gRPC.
    seconds: int = 2
    driver: str = "bigtable"  # The API through which Rowboat is driven.

    def __str__(self) -> str:
        return (
            f"{self.nodes}-node Rowboat and {self.peer.name}, {self.rows:,} rows, "
            f"{self.in_flight:,} in flight"
        )

    def resized(self, options: Namespace) -> "Comparison":
        chosen = options.workload or self.targets
        return replace(
            self,
            targets={name: target for name, target in self.targets.items() if name in chosen},
            rows=options.rows or self.rows,
            seconds=options.seconds or self.seconds,
        )

    def run(self, options: Namespace) -> Result | None:
        program = self.peer.find() if self.peer.find else options.rowboat
        if program is None:
            print(f"skipped: {self.peer.name} needs {self.peer.needs}; see bench/README.md")
            return None
        if not self.targets:
            print("skipped: it has none of the chosen workloads")
            return None
        with launching(options.data) as launcher:
            show_progress(f"starting {self.peer.name}")
            ours = launcher.rowboat(options.rowboat, self.nodes, self.driver)
            theirs = self.peer.start(launcher, program, self.nodes)
            with Peak(ours.own_mebibytes) as our_peak, Peak(theirs.own_mebibytes) as their_peak:
                clients = [self.connect(options, launcher, server) for server in (ours, theirs)]
                workloads = self.compare(clients, options)
        memory = Contrast.of([(our_peak.value, their_peak.value)])
        print_row("own peak MiB", [str(memory)])
        shape = {"rows": self.rows, "in_flight": self.in_flight, "seconds": self.seconds}
        return shape | {"workloads": workloads, "own_peak_mebibytes": asdict(memory)}

    def connect(self, options: Namespace, launcher: Launcher, server: Server) -> Client:
        if self.peer is CASSANDRA:
            return Ycsb(launcher, server, self.rows, self.in_flight)
        return Load(options.load, server, self.rows, self.in_flight, self.connections)

    def compare(self, clients: list[Client], options: Namespace) -> Result:
        warm_up(clients, "fill")
        if self.peer is CASSANDRA:
            for workload in self.targets:
                warm_up(clients, workload, math.ceil(options.java_warm_up / len(self.targets)))
        print_row("", list(HEADINGS.values()), "target")
        results = {}
        for workload, target in self.targets.items():
            rounds = self.alternate(clients, workload, options.rounds)
            contrasts = {field: contrast_rounds(rounds, field) for field in HEADINGS}
            advantage = contrasts["per_second"].advantage
            verdict = at_least(target).judge(advantage, "x") if target else ""
            print_row(workload, list(map(str, contrasts.values())), verdict)
            results[workload] = {field: asdict(contrast) for field, contrast in contrasts.items()}
        return results

    def alternate(self, clients: list[Client], workload: str, count: int) -> list[list[Turn]]:
        def run(client: Client, number: int, linger_seconds: int) -> Turn:
            show_progress(f"{workload}: round {number + 1} of {count} on {client.server.name}")
            return take_turn(client, workload, self.seconds, linger_seconds)

        if self.peer is not CASSANDRA:
            warm_up(clients, workload)
        ours, theirs = clients
        # Flushing a small table takes too little time to be worth the wait.
        flushes = self.rows > SMALL_TABLE_ROWS and workload not in READ_ONLY_WORKLOADS
        linger = IDLE_FLUSH_SECONDS if flushes else 0
        return [[run(ours, number, linger), run(theirs, number, 0)] for number in range(count)]


def targets(*groups: tuple[str, float | None]) -> dict[str, float | None]:
    return {name: target for names, target in groups for name in names.split()}


COMPARISONS = {
    "quick": Comparison(EMULATOR, targets(("write", 2), ("batch read", 3), ("scan", 5)), seconds=1),
    "emulator": Comparison(
        EMULATOR,
        targets(
            ("write write-10 conditional increment sum", 2),
            ("batch read ycsb-a", 3),
            ("scan filtered-scan", 5),
        ),
    ),
    "large": Comparison(
        EMULATOR,
        {"write": 2, "batch": 1.5, "read": 2, "ycsb-a": 3, "scan": 5},
        rows=1_000_000,
        seconds=10,
    ),
    "connections": Comparison(
        EMULATOR, targets(("write read", 1)), in_flight=1000, connections=1000, seconds=3
    ),
    "etcd-3": Comparison(
        ETCD,
        {
            "write": 4,
            "write-10": 3,
            "conditional": 4,
            "read": 3,
            "ycsb-a": 4,
            "scan": 2,
            "batch": 5,
        },
        nodes=3,
    ),
    "etcd-1": Comparison(ETCD, targets(("write conditional read", 2)), in_flight=1),
    "cassandra": Comparison(
        CASSANDRA, targets(("ycsb-a ycsb-b ycsb-c ycsb-d ycsb-e ycsb-f", 2)), rows=50_000
    ),
    "tablestore": Comparison(
        OWN_GRPC,
        targets(("increment write read batch scan", None)),
        connections=64,
        driver="tablestore",
    ),
}
