"""Puts load on a server, and measures a turn."""

import json
import subprocess
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

from servers import BenchmarkError, Server
from usage import await_quiet

# Rowboat flushes its write buffer after 3 to 4 idle seconds.
IDLE_FLUSH_SECONDS = 4


@dataclass(frozen=True)
class Tally:
    operations: int
    elapsed_micros: int
    p50_micros: int
    p99_micros: int

    @staticmethod
    def parse(line: str) -> "Tally":
        fields = json.loads(line)
        return Tally(*(fields[name] for name in Tally.__dataclass_fields__))

    @property
    def per_second(self) -> float:
        return self.operations / self.elapsed_micros * 1e6


@dataclass(frozen=True)
class Turn:
    per_second: float
    p50_micros: float
    p99_micros: float
    cpu_micros: float  # Of all the server's processes, for each operation.


class Client(Protocol):
    @property
    def server(self) -> Server: ...

    @property
    def lasting_pids(self) -> list[int]:
        """Its own processes, if they work on between turns."""

    def run(self, workload: str, seconds: int) -> Tally: ...


def output_of(purpose: str, *command: object) -> str:
    run = subprocess.run(list(map(str, command)), check=False, capture_output=True, text=True)
    if run.returncode != 0:
        raise BenchmarkError(f"{purpose}: {(run.stderr or run.stdout).strip()}")
    return run.stdout


@dataclass(frozen=True)
class Load:
    """The load generator. Its --help explains the fields."""

    program: Path
    server: Server
    rows: int
    in_flight: int = 64
    connections: int = 4
    first_row: int = 0
    rate: int = 0

    @property
    def lasting_pids(self) -> list[int]:
        return []

    def run(self, workload: str, seconds: int = 1) -> Tally:
        options = {
            "driver": self.server.driver,
            "rows": self.rows,
            "in-flight": self.in_flight,
            "connections": self.connections,
            "first-row": self.first_row,
            "rate": self.rate,
            "seconds": seconds,
        }
        words = [f"--{name}={value}" for name, value in options.items() if value]
        purpose = f"{workload} on {self.server.name}"
        return Tally.parse(
            output_of(purpose, self.program, *words, workload, *self.server.endpoints)
        )


def take_turn(client: Client, workload: str, seconds: int, linger_seconds: int = 0) -> Turn:
    """The turn lasts until the server is quiet, and at least `linger_seconds` beyond the load."""
    cpu_before = client.server.cpu_seconds()
    tally = client.run(workload, seconds)
    time.sleep(linger_seconds)
    await_quiet(client.server.pids + client.lasting_pids)
    cpu_micros = (client.server.cpu_seconds() - cpu_before) / tally.operations * 1e6
    return Turn(tally.per_second, tally.p50_micros, tally.p99_micros, cpu_micros)
