"""Runs the same workloads on Rowboat and a peer in turn, and prints the ratios."""

import argparse
import json
import signal
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path

from servers import BenchmarkError, Launcher, Server, find_emulator, find_etcd

WARM_UP_SECONDS = 1


@dataclass(frozen=True)
class Peer:
    name: str
    find: Callable[[], Path | None] | None  # None for Rowboat itself.
    start: Callable[[Launcher, Path, int], Server]


@dataclass(frozen=True)
class Suite:
    peer: Peer
    workloads: str
    nodes: int = 1
    rows: int = 10_000
    in_flight: int = 64
    connections: int = 4  # To each node, for gRPC.
    seconds: int = 1
    driver: str = "bigtable"  # The API through which Rowboat is driven.

    def __str__(self) -> str:
        return (
            f"{self.nodes}-node Rowboat and {self.peer.name}, {self.rows:,} rows, "
            f"{self.in_flight} in flight"
        )


EMULATOR = Peer("emulator", find_emulator, Launcher.emulator)
ETCD = Peer("etcd", find_etcd, Launcher.etcd)
OWN_GRPC = Peer("its own gRPC API", None, Launcher.rowboat)

SUITES = {
    "quick": Suite(EMULATOR, "write batch read scan"),
    "emulator": Suite(
        EMULATOR,
        "write write-10 conditional increment sum batch read ycsb-a scan filtered-scan",
        seconds=2,
    ),
    "large": Suite(EMULATOR, "write batch read ycsb-a scan", rows=1_000_000, seconds=10),
    "etcd-3": Suite(ETCD, "write write-10 conditional read ycsb-a scan batch", nodes=3, seconds=2),
    "etcd-1": Suite(ETCD, "write conditional read", in_flight=1, seconds=2),
    "tablestore": Suite(
        OWN_GRPC, "increment write read batch scan", connections=64, seconds=2, driver="tablestore"
    ),
}


@dataclass(frozen=True)
class Figures:
    per_second: float
    p50_micros: float
    p99_micros: float
    cpu_micros: float  # Of all the server's processes, for each operation.


Round = tuple[Figures, Figures]  # Rowboat's, then the peer's.


def show_progress(text: str) -> None:
    if sys.stderr.isatty():
        print(f"\r{text}\x1b[K\r", end="", file=sys.stderr, flush=True)


def measure(load: Path, suite: Suite, server: Server, workload: str, seconds: int) -> Figures:
    command = [str(load), f"--driver={server.driver}", f"--rows={suite.rows}"]
    command += [f"--in-flight={suite.in_flight}", f"--seconds={seconds}"]
    command += [f"--connections={suite.connections}", workload, *server.endpoints]
    cpu_before = server.cpu_seconds()
    run = subprocess.run(command, check=False, capture_output=True, text=True)
    if run.returncode != 0:
        raise BenchmarkError(f"{workload} on {server.name}: {run.stderr.strip()}")
    tally = json.loads(run.stdout)
    return Figures(
        per_second=tally["operations"] / tally["elapsed_micros"] * 1e6,
        p50_micros=tally["p50_micros"],
        p99_micros=tally["p99_micros"],
        cpu_micros=(server.cpu_seconds() - cpu_before) / tally["operations"] * 1e6,
    )


def alternate(
    options: argparse.Namespace, suite: Suite, servers: list[Server], workload: str
) -> list[Round]:
    def run(server: Server, stage: str, seconds: int) -> Figures:
        show_progress(f"{workload}: {stage} on {server.name}")
        return measure(options.load, suite, server, workload, seconds)

    for server in servers:
        run(server, "warming up", WARM_UP_SECONDS)
    rowboat, peer = servers
    seconds = options.seconds or suite.seconds
    stages = (f"round {number + 1} of {options.rounds}" for number in range(options.rounds))
    return [(run(rowboat, stage, seconds), run(peer, stage, seconds)) for stage in stages]


def print_row(name: str, cells: list[str]) -> None:
    show_progress("")
    print(f"{name:<14}" + "".join(f"{cell:>27}" for cell in cells), flush=True)


def format_comparison(pairs: list[tuple[float, float]], more_is_better: bool = False) -> str:
    """The median of the rounds' ratios, then the medians of the two sides."""
    ratios = [ours / theirs if more_is_better else theirs / ours for ours, theirs in pairs]
    medians = (statistics.median(side) for side in zip(*pairs, strict=True))
    figures = " / ".join(f"{value:.{int(value < 100)}f}" for value in medians)
    return f"{statistics.median(ratios):.2f}x ({figures})"


def format_rounds(rounds: list[Round]) -> list[str]:
    return [
        format_comparison([(ours.per_second, theirs.per_second) for ours, theirs in rounds], True),
        format_comparison([(ours.p50_micros, theirs.p50_micros) for ours, theirs in rounds]),
        format_comparison([(ours.p99_micros, theirs.p99_micros) for ours, theirs in rounds]),
        format_comparison([(ours.cpu_micros, theirs.cpu_micros) for ours, theirs in rounds]),
    ]


def compare(options: argparse.Namespace, suite: Suite, servers: list[Server]) -> None:
    for server in servers:
        show_progress(f"filling {server.name}")
        measure(options.load, suite, server, "fill", suite.seconds)
    print_row("", ["operations a second", "p50, µs", "p99, µs", "CPU an operation, µs"])
    for workload in suite.workloads.split():
        if not options.workload or workload in options.workload:
            print_row(workload, format_rounds(alternate(options, suite, servers, workload)))
    ours, theirs = (server.peak_mebibytes() for server in servers)
    print_row("peak MiB", [format_comparison([(ours, theirs)])])


def run_suite(options: argparse.Namespace, name: str) -> None:
    suite = SUITES[name]
    print(f"\n{name}: {suite}", flush=True)
    peer_program = suite.peer.find() if suite.peer.find else options.rowboat
    if peer_program is None:
        print(f"skipped: {suite.peer.name} is not installed; see bench/README.md")
        return
    with ExitStack() as stack:
        directory = stack.enter_context(tempfile.TemporaryDirectory(dir=options.data))
        launcher = Launcher(stack, Path(directory))
        rowboat = launcher.rowboat(options.rowboat, suite.nodes, suite.driver)
        compare(options, suite, [rowboat, suite.peer.start(launcher, peer_program, suite.nodes)])


def positive(text: str) -> int:
    if int(text) < 1:
        raise ValueError(text)
    return int(text)


def parse_options() -> argparse.Namespace:
    listing = "".join(f"\n  {name:<10} {suite}" for name, suite in SUITES.items())
    parser = argparse.ArgumentParser(
        prog="scripts/bench",
        description=__doc__,
        epilog=f"suites:{listing}\n  all        each but quick",
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    workloads = SUITES["emulator"].workloads.split()
    add = parser.add_argument
    add("suites", nargs="*", default=["quick"], metavar="SUITE", help="quick by default")
    add("--workload", action="append", choices=workloads, metavar="NAME", help="only these")
    add("--rounds", type=positive, default=3, metavar="N", help="turns for each server (3)")
    add("--seconds", type=positive, metavar="N", help="length of a turn")
    add("--data", type=Path, required=True, metavar="DIR", help="a folder on the disk to test")
    add("--rowboat", type=Path, required=True, help=argparse.SUPPRESS)
    add("--load", type=Path, required=True, help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.suites == ["all"]:
        options.suites = [name for name in SUITES if name != "quick"]
    if unknown := [name for name in options.suites if name not in SUITES]:
        parser.error(f"there is no suite {unknown[0]}")
    return options


def main() -> None:
    options = parse_options()
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # So that the servers are stopped.
    print("Each cell is Rowboat's advantage, then (Rowboat / peer). Above 1x, Rowboat is better.")
    try:
        for name in options.suites:
            run_suite(options, name)
    except (BenchmarkError, OSError) as error:
        sys.exit(f"scripts/bench: {error}")
    except KeyboardInterrupt:
        sys.exit("scripts/bench: interrupted")


if __name__ == "__main__":
    main()
