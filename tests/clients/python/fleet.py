"""A deployment that changes shape, as its operator sees it, and a load to run meanwhile."""

import contextlib
import itertools
import json
import os
import shutil
import signal
import subprocess
import threading
from concurrent.futures import ThreadPoolExecutor

from endpoint import instance_name
from servers import PATIENCE_SECONDS, SANITIZER_REPORT, Process, is_serving, wait_until

INSTANCE = instance_name("fleet")
CONFIG = ("--config", "rowboat.conf")


class Fleet:
    """Nodes have names of one letter, so "abc" stands for three."""

    def __init__(self, directory, port):
        self.directory = directory
        self._port = port
        self._processes = {}

    def start(self):
        pass

    def stop(self):
        with contextlib.ExitStack() as stops:
            while self._processes:
                stops.callback(self._processes.popitem()[1].stop)

    def address(self, name, offset=0):
        return f"127.0.0.1:{self._port + 3 * (ord(name) - ord('a')) + offset}"

    def http(self, name):
        return self.address(name, 1)

    def configure(self, **clusters):
        sections = [
            f"[node {name}]\ncluster = {cluster}\ngrpc = {self.address(name)}\n"
            f"http = {self.http(name)}\npeer = {self.address(name, 2)}\n"
            for cluster, names in clusters.items()
            for name in names
        ]
        (self.directory / CONFIG[1]).write_text("".join(sections))

    def found(self, **clusters):
        self.configure(**clusters)
        self.serve("".join(clusters.values()))

    def launch(self, name):
        config = self.directory / CONFIG[1]
        log = self.directory / f"{name}.log"
        self._processes[name] = Process(log, "serve", "--config", config, "--node", name)

    def serve(self, names):
        for name in names:
            self.launch(name)
        for name in names:
            self._processes[name].wait_until(
                lambda name=name: is_serving(self.address(name)), f"{name} serves"
            )

    def kill(self, names):
        for name in names:
            self._processes.pop(name).kill()

    def wipe(self, names):
        for name in names:
            shutil.rmtree(self.directory / name)

    def await_dismissal(self, names):
        for name in names:
            assert "has been removed" in self._processes.pop(name).await_exit(1)

    def run(self, *arguments, code=0, stdin=subprocess.DEVNULL, config=CONFIG, under=()):
        """Returns the command's standard output, or its errors if it printed nothing else."""
        result = subprocess.run(
            [*under, os.environ["ROWBOAT"], *map(str, arguments), *config],
            cwd=self.directory,
            stdin=stdin,
            capture_output=True,
            text=True,
            timeout=PATIENCE_SECONDS,
            check=False,
        )
        assert result.returncode == code, result.stdout + result.stderr
        assert not SANITIZER_REPORT.search(result.stderr), result.stderr
        return result.stdout or result.stderr

    def crash(self, *arguments):
        """Has the kernel kill the command in the middle of writing a database."""
        limits = ("prlimit", "--fsize=100000", "--core=0")
        self.run(*arguments, code=-signal.SIGXFSZ, under=limits)

    def json(self, *arguments, code=0):
        return json.loads(self.run(*arguments, "--json", code=code))

    def members(self, field):
        return {row["name"]: row[field] for row in self.json("member", "list")["members"]}

    def await_voters(self, names):
        wanted = dict.fromkeys(names, "voter")
        wait_until(lambda: self.members("standing") == wanted, f"the voters are {names}")

    def join(self, names, command="member"):
        for name in names:
            assert f"--node {name}" in self.run(command, "add", "--node", name)
        self.serve(names)


@contextlib.contextmanager
def typing(text):
    """Yields a terminal at which the text has been typed."""
    keyboard, terminal = os.openpty()
    try:
        os.write(keyboard, f"{text}\n".encode())
        yield terminal
    finally:
        os.close(keyboard)
        os.close(terminal)


@contextlib.contextmanager
def repeating(*steps):
    """Runs each step over and over, on a thread of its own. An error fails the test."""
    stopping = threading.Event()

    def repeat(step):
        step()
        while not stopping.wait(0.002):
            step()

    with ThreadPoolExecutor(len(steps)) as pool:
        loops = [pool.submit(repeat, step) for step in steps]
        try:
            yield
        finally:
            stopping.set()
    for loop in loops:
        loop.result()


def set_cell(value):
    cell = {"family_name": "cf", "column_qualifier": b"q", "timestamp_micros": 0, "value": value}
    return {"set_cell": cell}


class Ledger:
    """A new table, and the rows of it that have been acknowledged."""

    def __init__(self, endpoint, row_count=3000):
        self.name = endpoint.create_table(INSTANCE)
        self.rows = {b"old-%05d" % number: b"%500d" % number for number in range(row_count)}
        self._numbers = itertools.count()
        entries = [{"row_key": key, "mutations": [set_cell(self.rows[key])]} for key in self.rows]
        for response in endpoint.stub.mutate_rows(table_name=self.name, entries=entries):
            assert not any(entry.status.code for entry in response.entries)

    def put(self, endpoint, key, value, profile=None):
        endpoint.stub.mutate_row(
            table_name=self.name, app_profile_id=profile, row_key=key, mutations=[set_cell(value)]
        )
        self.rows[key] = value

    def writer(self, endpoint, profile=None):
        """A step for repeating(), which adds a row."""
        return lambda: self.put(endpoint, b"new-%d" % next(self._numbers), b"value", profile)

    def read(self, endpoint, profile=None):
        responses = endpoint.stub.read_rows(table_name=self.name, app_profile_id=profile)
        return {chunk.row_key: chunk.value for page in responses for chunk in page._pb.chunks}
