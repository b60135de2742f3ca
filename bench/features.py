"""The suite that times each feature: on one input and on another ten times its size, and beside
Google's emulator. Each run has a fresh server."""

import logging
import os
import signal
import sys
import threading
import time
from argparse import Namespace
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from dataclasses import asdict, dataclass
from pathlib import Path

os.environ.update(NO_GCE_CHECK="true", no_grpc_proxy="127.0.0.1", GRPC_VERBOSITY="NONE")
logging.disable(logging.WARNING)  # The Tablestore SDK's, about its missing native encoder.
sys.path.append(str(Path(__file__).parent.parent / "tests/clients/python"))

import grpc
from comparisons import Contrast
from endpoint import Endpoint
from feature import Action, Feature, Table
from features_admin import ADMIN_FEATURES
from features_data import DATA_FEATURES
from features_tablestore import TABLESTORE_FEATURES
from google.api_core.exceptions import GoogleAPICallError
from report import Result, format_number, show_line, show_progress
from servers import PATIENCE_SECONDS, BenchmarkError, Server, find_emulator, launching
from usage import await_quiet, first_thread_seconds, reset_peak_memory

# A measurement may exceed its share by this much, for noise, caches and logarithms. Work of the
# next order would exceed it tenfold.
TOLERANCE = 3.0
# Less than this counts as this much.
LEAST_CPU_MILLIS = 20.0
LEAST_MEBIBYTES = 8.0

LONGEST_PAUSE_MILLIS = 600  # The shortest silence after which followers start an election.
PROBE_INTERVAL_SECONDS = 0.05

# To prepare a job, and again to do it, the emulator gets twice Rowboat's time for both, and this.
GRACE_SECONDS = 1


class Skipped(Exception):
    """Why a job is not compared with the emulator."""


@dataclass
class Run:
    size: int
    answer: object = None
    elapsed_millis: float = 0
    cpu_millis: float = 0
    mebibytes: float = 0
    pause_millis: float = 0
    whole_seconds: float = 0  # With the preparation.


def longest_pause(server: Server, finished: threading.Event) -> float:
    """The most processor time that the loop spends while another client waits for an answer."""
    longest = 0.0
    own_connection = [("grpc.use_local_subchannel_pool", 1)]
    with grpc.insecure_channel(server.endpoints[0], own_connection) as channel:
        check_health = channel.unary_unary("/grpc.health.v1.Health/Check")
        while not finished.wait(PROBE_INTERVAL_SECONDS):
            start = first_thread_seconds(server.pids[0])
            check_health(b"", timeout=PATIENCE_SECONDS)
            longest = max(longest, first_thread_seconds(server.pids[0]) - start)
    return longest


@contextmanager
def watching_pauses(server: Server, run: Run) -> Iterator[None]:
    finished = threading.Event()
    with ThreadPoolExecutor() as threads:
        pause = threads.submit(longest_pause, server, finished)
        try:
            yield
        finally:
            finished.set()
    run.pause_millis = pause.result() * 1000


@contextmanager
def time_limit(seconds: float, server: Server, node: Endpoint, purpose: str) -> Iterator[None]:
    """At the limit, kills the server and closes the client, which would otherwise retry."""
    expired = threading.Event()

    def expire() -> None:
        expired.set()
        os.kill(server.pids[0], signal.SIGKILL)
        node.channel.close()

    timer = threading.Timer(seconds, expire)
    timer.start()
    try:
        yield
    finally:
        timer.cancel()
        timer.join()
        if expired.is_set():
            raise Skipped(f"the emulator takes over {seconds:.0f} s {purpose}")


@contextmanager
def skipping_refusals() -> Iterator[None]:
    try:
        yield
    except (grpc.RpcError, GoogleAPICallError) as error:
        call = error if isinstance(error, grpc.RpcError) else error.errors[0]
        raise Skipped(f"the emulator answers {call.code().name}") from error


def prepare(server: Server, node: Endpoint, feature: Feature, size: int) -> tuple[Action, Table]:
    show_progress(f"{feature.name}: {size:,} on {server.name}")
    table = Table(server, node)
    action = feature.prepare(table, size)
    await_quiet(server.pids)
    return action, table


def time_action(action: Action, table: Table, run: Run) -> None:
    server = table.server
    reset_peak_memory(server.pids[0])
    memory, cpu, start = server.peak_mebibytes(), server.cpu_seconds(), time.monotonic()
    run.answer = action(table)
    run.elapsed_millis = (time.monotonic() - start) * 1000
    await_quiet(server.pids)
    run.cpu_millis = (server.cpu_seconds() - cpu) * 1000
    run.mebibytes = server.peak_mebibytes() - memory


def run_rowboat(options: Namespace, feature: Feature, size: int) -> Run:
    run, start = Run(size), time.monotonic()
    with launching(options.data) as launcher:
        server = launcher.rowboat(options.rowboat, node_count=1)
        node = launcher.stack.enter_context(closing(Endpoint(server.endpoints[0])))
        action, table = prepare(server, node, feature, size)
        with watching_pauses(server, run):
            time_action(action, table, run)
        run.whole_seconds = time.monotonic() - start
    return run


def run_emulator(options: Namespace, program: Path, feature: Feature, ours: Run) -> Run:
    run = Run(ours.size)
    with launching(options.data) as launcher:
        server = launcher.emulator(program, node_count=1)
        node = launcher.stack.enter_context(closing(Endpoint(server.endpoints[0])))
        seconds = 2 * ours.whole_seconds + GRACE_SECONDS
        with time_limit(seconds, server, node, "to prepare"), skipping_refusals():
            action, table = prepare(server, node, feature, ours.size)
        with time_limit(seconds, server, node, "to finish"), skipping_refusals():
            time_action(action, table, run)
    if run.answer != ours.answer:
        raise Skipped("the emulator answers differently")
    return run


def contrast_runs(ours: Run, theirs: Run) -> dict[str, Contrast]:
    if max(ours.cpu_millis, theirs.cpu_millis) < LEAST_CPU_MILLIS:
        raise Skipped("both are too quick to compare")
    return {
        "cpu_millis": Contrast.of([(ours.cpu_millis, theirs.cpu_millis)]),
        "elapsed_millis": Contrast.of([(ours.elapsed_millis, theirs.elapsed_millis)]),
    }


def faults(small: Run, large: Run, growth: int) -> list[str]:
    allowed_millis = max(small.cpu_millis, LEAST_CPU_MILLIS) * growth * TOLERANCE
    allowed_memory = max(small.mebibytes, LEAST_MEBIBYTES) * growth * TOLERANCE
    checks = {
        "CPU GROWS TOO FAST": large.cpu_millis > allowed_millis,
        "MEMORY GROWS TOO FAST": large.mebibytes > allowed_memory,
        "BLOCKS": large.pause_millis > LONGEST_PAUSE_MILLIS,
    }
    return [fault for fault, found in checks.items() if found]


def print_row(name: str, own: list[str], contrasts: list[str], remarks: list[str]) -> None:
    cells = [f"{cell:>12}" for cell in own] + [f"{cell:>24}" for cell in contrasts]
    show_line(f"{name:<36}{''.join(cells)}   {'; '.join(remarks)}".rstrip())


def time_feature(options: Namespace, emulator: Path | None, feature: Feature) -> Result:
    small, large = (run_rowboat(options, feature, feature.size // share) for share in (10, 1))
    remarks, contrasts = faults(small, large, feature.growth), {}
    if emulator:
        try:
            contrasts = contrast_runs(large, run_emulator(options, emulator, feature, large))
        except Skipped as reason:
            remarks.append(f"skipped: {reason}")
    figures = {
        "tenth_cpu_millis": small.cpu_millis,
        "cpu_millis": large.cpu_millis,
        "mebibytes": large.mebibytes,
        "pause_millis": large.pause_millis,
    }
    own = [f"{feature.size:,}", *map(format_number, figures.values())]
    print_row(feature.name, own, list(map(str, contrasts.values())), remarks)
    against = {name: asdict(found) for name, found in contrasts.items()}
    return {
        "size": feature.size,
        **figures,
        "emulator": against,
        "remarks": remarks,
    }


def time_features(options: Namespace) -> Result:
    emulator = find_emulator()
    jobs: list[tuple[Feature, Path | None]] = [
        *((feature, emulator) for feature in DATA_FEATURES + ADMIN_FEATURES),
        *((feature, None) for feature in TABLESTORE_FEATURES),
    ]
    jobs = [(feature, peer) for feature, peer in jobs if options.feature in feature.name]
    if not jobs:
        raise BenchmarkError(f"no feature's name has {options.feature!r}")
    if emulator is None:
        print("skipped: Google's emulator needs cbtemulator; see bench/README.md")
    own = ["size", "a tenth, ms", "CPU, ms", "MiB", "pause, ms"]
    print_row("", own, ["CPU, ms", "elapsed, ms"], [])
    return {
        "features": {feature.name: time_feature(options, peer, feature) for feature, peer in jobs}
    }
