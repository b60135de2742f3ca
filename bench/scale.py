"""The suites for a single node: when it is new, and as one table grows large."""

import math
import os
import statistics
import time
from argparse import Namespace
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from pathlib import Path

from loads import IDLE_FLUSH_SECONDS, Load
from report import Figures, Result, at_least, at_most, show_progress
from servers import LOOPBACK, BenchmarkError, Launcher, Server, answers_ok, launching
from usage import Peak, await_quiet, bytes_read_from_disk

START_COUNT = 9
ROW_BYTES = 114  # A key and a value.
SIZE_RATIO = 20  # Of the two tables whose writes are compared.
WARM_ROWS = 10_000
WARM_READS_PER_SECOND = 1000
SCANS_IN_FLIGHT = 4
BURST_SECONDS = 10  # Of batches: enough to fill the write buffers and the recent level.


class Node:
    """A bare `rowboat serve`, which can be stopped and started again."""

    def __init__(self, launcher: Launcher, program: Path) -> None:
        port = next(launcher.port_blocks)
        self.launcher = launcher
        self.program = program
        self.data = launcher.directory / "data"
        self.http = f"{LOOPBACK}:{port + 1}"
        self.server = Server("rowboat", "bigtable", [f"{LOOPBACK}:{port}"], [])

    def start(self) -> float:
        """Returns the seconds until the node says that it can serve a read."""
        addresses = ["--listen", self.server.endpoints[0], "--http", self.http]
        start = time.monotonic()
        pid = self.launcher.spawn(self.program, "serve", "--data", self.data, *addresses)
        self.server.pids = [pid]
        self.launcher.wait_until(lambda: answers_ok(self.http, "/readyz"), "rowboat", pause=0.001)
        return time.monotonic() - start

    def kill(self) -> None:
        process = self.launcher.processes.pop()
        process.kill()
        process.wait()

    def files(self) -> list[Path]:
        return [path for path in self.data.rglob("*") if path.is_file()]

    def restart_cold(self) -> None:
        """The kernel keeps the pages that a process has mapped, so the node must stop."""
        self.kill()
        for path in self.files():
            with path.open("rb") as file:
                os.fsync(file)
                os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)
        self.start()


@dataclass(frozen=True)
class Fresh:
    def __str__(self) -> str:
        return "a new node, with no data"

    def resized(self, options: Namespace) -> "Fresh":
        return self

    def run(self, options: Namespace) -> Result:
        waits, memories = [], []
        for _ in range(START_COUNT):
            with launching(options.data) as launcher:
                node = Node(launcher, options.rowboat)
                waits.append(node.start() * 1000)
                await_quiet(node.server.pids)
                memories.append(node.server.own_mebibytes())
        figures = Figures()
        name = f"From start to first answer, median of {START_COUNT}"
        figures.add(name, statistics.median(waits), " ms", at_most(50))
        figures.add("Own memory when idle", max(memories), " MiB", at_most(20))
        return {"figures": figures.listed}


def whole_thousands(rows: float) -> int:
    return max(round(rows / 1000), 1) * 1000


class Trial:
    """Measurements that share one growing table."""

    def __init__(self, node: Node, load: Path, slab_rows: int, seconds: int) -> None:
        self.node = node
        self.table = Load(load, node.server, rows=0)
        self.slab_rows = slab_rows
        self.seconds = seconds
        self.figures = Figures()

    def grow(self, rows: int) -> None:
        """Slab after slab, each in random order. One shuffle of all would take far longer."""
        while (filled := self.table.rows) < rows:
            show_progress(f"filling: {filled:,} of {rows:,} rows")
            slab = replace(self.table, first_row=filled, rows=min(self.slab_rows, rows - filled))
            slab.run("fill")
            self.table = replace(self.table, rows=filled + slab.rows)
        await_quiet(self.node.server.pids)

    def measure_writes(self, rows: int) -> float:
        self.grow(rows)
        show_progress(f"writing to {rows:,} rows")
        self.table.run("batch", BURST_SECONDS)  # So that the run gets no head start.
        rate = self.table.run("write", self.seconds).per_second
        self.figures.add(f"Random writes to {rows:,} rows", rate, "/s")
        return rate

    def measure_restarts(self, count: int) -> None:
        gigabytes = sum(path.stat().st_size for path in self.node.files()) / 1e9
        self.figures.add(f"Files for {self.table.rows:,} rows", gigabytes, " GB")
        waits = []
        for _ in range(count):
            show_progress("killing the node after a burst of writes")
            self.table.run("batch", BURST_SECONDS)
            self.node.kill()
            waits.append(self.node.start())
            replace(self.table, rate=WARM_READS_PER_SECOND).run("read", 1)  # The rows are there.
            await_quiet(self.node.server.pids)
        self.figures.add(f"Restart after kill -9, worst of {count}", max(waits), " s", at_most(2))

    def measure_cold_scans(self) -> None:
        show_progress("scanning the cold table")
        time.sleep(IDLE_FLUSH_SECONDS)  # Or else the restart would read the table, to flush.
        await_quiet(self.node.server.pids)
        self.node.restart_cold()
        (pid,) = self.node.server.pids
        warm = replace(self.table, rows=min(WARM_ROWS, self.table.rows))
        warm.run("read", 1)
        await_quiet([pid])

        paced = replace(warm, rate=WARM_READS_PER_SECOND)
        seconds = math.ceil(self.seconds / 6)  # Short, since scans make the table warm.
        self.figures.add(
            "Warm reads alone, p99", paced.run("read", seconds).p99_micros / 1000, " ms"
        )
        bytes_before = bytes_read_from_disk(pid)
        with ThreadPoolExecutor() as threads:
            scanner = replace(self.table, in_flight=SCANS_IN_FLIGHT)
            scans = threads.submit(scanner.run, "scan", seconds)
            p99_millis = paced.run("read", seconds).p99_micros / 1000
        megabytes = (bytes_read_from_disk(pid) - bytes_before) / 1e6
        if megabytes == 0:
            raise BenchmarkError("the scans read nothing from disk, so the table was not cold")
        self.figures.add("Cold scans of 1,000 rows", scans.result().per_second, "/s")
        self.figures.add("Read from disk for them", megabytes, " MB")
        self.figures.add("Warm reads meanwhile, p99", p99_millis, " ms", at_most(5))


@dataclass(frozen=True)
class Scale:
    rows: int = 20_000_000
    gigabytes: float = 5
    seconds: int = 30

    def __str__(self) -> str:
        return f"one node, as a table grows to {self.rows:,} rows and then {self.gigabytes:g} GB"

    def resized(self, options: Namespace) -> "Scale":
        return Scale(
            options.rows or self.rows,
            options.gigabytes or self.gigabytes,
            options.seconds or self.seconds,
        )

    def run(self, options: Namespace) -> Result:
        small_rows = whole_thousands(self.rows / SIZE_RATIO)
        with launching(options.data) as launcher:
            node = Node(launcher, options.rowboat)
            node.start()
            trial = Trial(node, options.load, small_rows, self.seconds)
            with Peak(node.server.own_mebibytes) as memory:
                small_rate = trial.measure_writes(small_rows)
                share = trial.measure_writes(self.rows) / small_rate
                trial.figures.add("The second over the first", share, "x", at_least(0.5))
                trial.grow(whole_thousands(self.gigabytes * 1e9 / ROW_BYTES))
                trial.measure_restarts(options.rounds)
                trial.measure_cold_scans()
        trial.figures.add("Own memory at its peak", memory.value, " MiB", at_most(256))
        return {"figures": trial.figures.listed}
