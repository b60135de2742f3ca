"""The suite for two clusters: what replication costs, and how far it lags."""

import math
import os
import signal
import statistics
from argparse import Namespace
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass, replace

from loads import Load, output_of, take_turn
from report import Figures, Result, at_least, at_most, show_progress
from servers import Server, launching
from usage import await_quiet

TOKEN_COUNT = 40


def probe(options: Namespace, *arguments: object) -> list[float]:
    """The samples in milliseconds, sorted."""
    lines = output_of("probing", options.load.with_name("probe"), *arguments).split()
    return sorted(int(line) / 1000 for line in lines)


def await_consistency(options: Namespace, origin: Server) -> float:
    """Returns the seconds that it took."""
    return probe(options, "tokens", 1, origin.endpoints[0])[0] / 1000


@contextmanager
def frozen(server: Server) -> Iterator[None]:
    (pid,) = server.pids
    os.kill(pid, signal.SIGSTOP)
    try:
        yield
    finally:
        os.kill(pid, signal.SIGCONT)


@dataclass
class Trial:
    options: Namespace
    seconds: int
    origin: Load
    other: Server
    figures: Figures

    def catch_up(self) -> None:
        await_consistency(self.options, self.origin.server)
        await_quiet(self.origin.server.pids + self.other.pids)

    def measure_cost(self, lone: Load) -> float:
        """Returns the peak rate of writes to the origin."""
        show_progress("writing to a lone cluster and to one of two")
        rounds = []
        for seconds in [1] + [self.seconds] * self.options.rounds:
            rounds.append([take_turn(load, "write", seconds) for load in (lone, self.origin)])
            self.catch_up()
        del rounds[0]  # The warm-up.
        lone_cpu = statistics.median(alone.cpu_micros for alone, _ in rounds)
        ratio = statistics.median(paired.cpu_micros / alone.cpu_micros for alone, paired in rounds)
        peak = statistics.median(paired.per_second for _, paired in rounds)
        self.figures.add("CPU for a write in a lone cluster", lone_cpu, " µs")
        self.figures.add("CPU for a write at its origin, over that", ratio, "x", at_most(1.5))
        self.figures.add("Writes at peak load", peak, "/s")
        return peak

    def measure_lag(self, rate: int) -> None:
        show_progress("timing replication under load")
        seconds = self.seconds * self.options.rounds
        endpoints = self.origin.server.endpoints + self.other.endpoints
        with ThreadPoolExecutor() as threads:
            writes = threads.submit(replace(self.origin, rate=rate).run, "write", seconds)
            lags = probe(self.options, "lag", seconds, *endpoints)
        self.figures.add("Writes at half of that", writes.result().per_second, "/s")
        self.figures.add("Lag meanwhile, p50", statistics.median(lags), " ms")
        self.figures.add("Lag meanwhile, p99", lags[len(lags) * 99 // 100], " ms", at_most(20))
        self.catch_up()

    def measure_tokens(self) -> None:
        show_progress("timing tokens")
        waits = probe(self.options, "tokens", TOKEN_COUNT, *self.origin.server.endpoints)
        self.figures.add("A token when idle, p50", statistics.median(waits), " ms")
        self.figures.add(
            f"A token when idle, worst of {TOKEN_COUNT}", waits[-1], " ms", at_most(20)
        )

    def measure_drain(self) -> None:
        show_progress("writing a backlog")
        with frozen(self.other):
            backlog = self.origin.run("write", self.seconds * self.options.rounds)
        rate = backlog.operations / await_consistency(self.options, self.origin.server)
        self.figures.add(f"Writing a backlog of {backlog.operations:,}", backlog.per_second, "/s")
        self.figures.add("Draining it, over that", rate / backlog.per_second, "x", at_least(1))


@dataclass(frozen=True)
class Replication:
    rows: int = 10_000
    seconds: int = 2

    def __str__(self) -> str:
        return f"two 1-node clusters, {self.rows:,} rows, 64 writes in flight to one of them"

    def resized(self, options: Namespace) -> "Replication":
        return Replication(options.rows or self.rows, options.seconds or self.seconds)

    def run(self, options: Namespace) -> Result:
        with launching(options.data) as launcher:
            lone = Load(options.load, launcher.rowboat(options.rowboat, 1), self.rows)
            origin, other = launcher.clusters(options.rowboat, 2, 1, "bigtable")
            trial = Trial(options, self.seconds, replace(lone, server=origin), other, Figures())
            lone.run("fill")
            trial.origin.run("fill")
            peak = trial.measure_cost(lone)
            trial.measure_lag(math.ceil(peak / 2))
            trial.measure_tokens()
            trial.measure_drain()
        return {"figures": trial.figures.listed}
