"""Times each feature on one input and on another ten times its size.

Each run has a fresh node on loopback. The exit status is 1 if the server's processor time or peak
memory grows faster than the job, or if the job keeps another client waiting for too long.
"""

import argparse
import contextlib
import os
import sys
import tempfile
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

os.environ.update(NO_GCE_CHECK="true", no_grpc_proxy="127.0.0.1", GRPC_VERBOSITY="ERROR")
sys.path.append(str(Path(__file__).parent.parent / "tests/clients/python"))

import grpc
from endpoint import Endpoint
from feature_list import FEATURES, Action, Feature, Table
from servers import PATIENCE_SECONDS, Launcher, Server

# A measurement may exceed its share by this much, for noise, caches and logarithms. Work of the
# next order would exceed it tenfold.
TOLERANCE = 3.0
# Less than this counts as this much.
LEAST_SECONDS = 0.05
LEAST_MEBIBYTES = 8.0

# The shortest silence after which followers start an election.
LONGEST_PAUSE_SECONDS = 0.6
PROBE_INTERVAL_SECONDS = 0.02

# A node is idle when it gets no more than one tick of processor time in this long.
QUIET_SECONDS = 0.5
TICK_SECONDS = 1 / os.sysconf("SC_CLK_TCK")


@dataclass(frozen=True)
class Cost:
    client_seconds: float
    server_seconds: float
    mebibytes: float
    pause_seconds: float


def loop_seconds(server: Server) -> float:
    """The processor time of the node's first thread, which runs its loop."""
    return int(Path(f"/proc/{server.pids[0]}/schedstat").read_text().split()[0]) / 1e9


def longest_pause(server: Server, finished: threading.Event) -> float:
    """The most processor time that the loop spends while another client waits for an answer."""
    longest = 0.0
    own_connection = [("grpc.use_local_subchannel_pool", 1)]
    with grpc.insecure_channel(server.endpoints[0], own_connection) as channel:
        check_health = channel.unary_unary("/grpc.health.v1.Health/Check")
        while not finished.wait(PROBE_INTERVAL_SECONDS):
            start = loop_seconds(server)
            check_health(b"", timeout=10 * PATIENCE_SECONDS)
            longest = max(longest, loop_seconds(server) - start)
    return longest


def wait_until_idle(server: Server) -> None:
    """So that flushes and sweeps count towards the job that caused them."""
    while True:
        before = server.cpu_seconds()
        time.sleep(QUIET_SECONDS)
        if round((server.cpu_seconds() - before) / TICK_SECONDS) <= 1:
            return


def time_action(action: Action, table: Table, server: Server) -> Cost:
    wait_until_idle(server)
    Path(f"/proc/{server.pids[0]}/clear_refs").write_text("5")  # Resets the peak to what is in use.
    memory, seconds, start = server.peak_mebibytes(), server.cpu_seconds(), time.monotonic()
    finished = threading.Event()
    with ThreadPoolExecutor() as threads:
        pause = threads.submit(longest_pause, server, finished)
        try:
            action(table)
            client_seconds = time.monotonic() - start
            wait_until_idle(server)
        finally:
            finished.set()
    return Cost(
        client_seconds=client_seconds,
        server_seconds=server.cpu_seconds() - seconds,
        mebibytes=server.peak_mebibytes() - memory,
        pause_seconds=pause.result(),
    )


def measure(program: Path, feature: Feature, size: int) -> Cost:
    with tempfile.TemporaryDirectory() as directory, contextlib.ExitStack() as stack:
        server = Launcher(stack, Path(directory)).rowboat(program, node_count=1)
        table = Table(stack.enter_context(contextlib.closing(Endpoint(server.endpoints[0]))))
        return time_action(feature.prepare(table, size), table, server)


def faults(small: Cost, large: Cost, growth: int) -> list[str]:
    allowed_seconds = max(small.server_seconds, LEAST_SECONDS) * growth * TOLERANCE
    allowed_memory = max(small.mebibytes, LEAST_MEBIBYTES) * growth * TOLERANCE
    checks = {
        "TIME GROWS TOO FAST": large.server_seconds > allowed_seconds,
        "MEMORY GROWS TOO FAST": large.mebibytes > allowed_memory,
        "BLOCKS": large.pause_seconds > LONGEST_PAUSE_SECONDS,
    }
    return [fault for fault, found in checks.items() if found]


def report(program: Path, feature: Feature) -> bool:
    small, large = (measure(program, feature, size) for size in (feature.size // 10, feature.size))
    found = faults(small, large, feature.growth)
    print(
        f"{feature.name:38}{feature.size:12,}"
        f"{small.client_seconds:9.2f}{large.client_seconds:7.2f}"
        f"{small.server_seconds:9.2f}{large.server_seconds:7.2f}"
        f"{small.mebibytes:7.0f}{large.mebibytes:5.0f}"
        f"{large.pause_seconds:9.2f}  {', '.join(found) or 'ok'}",
        flush=True,
    )
    return not found


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("rowboat", type=Path, help="the program, from an optimised build")
    parser.add_argument("--only", default="", help="run the features whose names have this text")
    options = parser.parse_args()
    chosen = [feature for feature in FEATURES if options.only in feature.name]
    if not chosen:
        parser.error(f"no feature's name has {options.only!r}")
    print(
        f"{'At a tenth, and at full size':38}{'size':>12}{'client s':>16}{'server s':>16}{'MiB':>12}"
        f"{'pause s':>9}"
    )
    failures = [feature for feature in chosen if not report(options.rowboat, feature)]
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main())
