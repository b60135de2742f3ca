"""Reads what processes use: processor time, memory and the disk."""

import ctypes
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Self

LIBC = ctypes.CDLL(None)
MEMORY_INTERVAL_SECONDS = 0.02
QUIET_SECONDS = 0.2
QUIET_SHARE_OF_A_CORE = 0.05
LONGEST_SETTLING_SECONDS = 120


def cpu_seconds(pid: int) -> float:
    """Of all the process's threads, living or not, to the nanosecond."""
    clock = ctypes.c_int()
    if LIBC.clock_getcpuclockid(pid, ctypes.byref(clock)) != 0:
        raise ProcessLookupError(f"process {pid} has ended")
    return time.clock_gettime(clock.value)


def first_thread_seconds(pid: int) -> float:
    """Its processor time. In Rowboat it runs the loop."""
    return int(Path(f"/proc/{pid}/schedstat").read_text().split()[0]) / 1e9


def reset_peak_memory(pid: int) -> None:
    """To what is in use now."""
    Path(f"/proc/{pid}/clear_refs").write_text("5")


def read_number(pid: int, file: str, field: str) -> int:
    words = Path(f"/proc/{pid}/{file}").read_text().partition(f"\n{field}:")[2].split()
    if not words:
        raise ProcessLookupError(f"process {pid} has ended")
    return int(words[0])


def mebibytes(pid: int, field: str) -> float:
    return read_number(pid, "status", field) / 1024


def bytes_read_from_disk(pid: int) -> int:
    return read_number(pid, "io", "read_bytes")


def has_busy_thread(pid: int) -> bool:
    """Whether one is running, or is waiting for a core or the disk."""
    for thread in Path(f"/proc/{pid}/task").iterdir():
        with suppress(FileNotFoundError, ProcessLookupError):
            if (thread / "stat").read_text().rpartition(")")[2].split()[0] in "RD":
                return True
    return False


def await_quiet(pids: list[int]) -> None:
    """Waits for flushes, compactions and garbage collection to end."""
    deadline = time.monotonic() + LONGEST_SETTLING_SECONDS
    while time.monotonic() < deadline:
        before = sum(map(cpu_seconds, pids))
        time.sleep(QUIET_SECONDS)
        share = (sum(map(cpu_seconds, pids)) - before) / QUIET_SECONDS / len(pids)
        if share < QUIET_SHARE_OF_A_CORE and not any(map(has_busy_thread, pids)):
            return
    raise TimeoutError(f"a server is still busy {LONGEST_SETTLING_SECONDS} s after its turn")


class Peak:
    """The highest that `sample` gives while the context lasts. The kernel keeps no such record of
    anonymous memory."""

    def __init__(self, sample: Callable[[], float]) -> None:
        self.value = 0.0
        self.sample = sample
        self.finished = threading.Event()
        self.thread = threading.Thread(target=self.watch)

    def watch(self) -> None:
        while not self.finished.wait(MEMORY_INTERVAL_SECONDS):
            with suppress(FileNotFoundError, ProcessLookupError):  # Between two runs of a node.
                self.value = max(self.value, self.sample())

    def __enter__(self) -> Self:
        self.thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self.finished.set()
        self.thread.join()
