"""Runs the commands of docs/deployment.md as they are written, and then checks the result."""

import os
import re
import select
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pytest
from machines import HERE, NAMES, machines
from secured import Site
from security_checks import SecurityChecks, furnish
from servers import SANITIZER_REPORT, wait_until

PAGE = (HERE / "../../docs/deployment.md").read_text()
COMMANDS = "".join(re.findall(r"^```sh\n(.*?)^```", PAGE, re.DOTALL | re.MULTILINE))
# What the later commands of a session rely on.
DEFINITIONS = "".join(
    re.findall(r"^nodes=[^\n]*\n|^send\(\).*?^}\n", COMMANDS, re.DOTALL | re.MULTILINE)
)


class Workstation:
    def __init__(self, directory, machine_directory):
        self.directory = directory
        self.homes = [machine_directory / name / "var/rowboat" for name in NAMES]
        program = Path(os.environ["ROWBOAT"])
        shutil.copy(program, directory / "rowboat.deb")
        folders = (HERE / "bin", program.parent, Path(sys.executable).parent, "/usr/bin")
        self._environment = {
            "PATH": ":".join(map(str, folders)),
            "MACHINES": machine_directory,
            "NO_GCE_CHECK": "true",
        }

    def run(self, commands):
        command = ["bash", "-euo", "pipefail", "-c", commands]
        return subprocess.check_output(
            command, cwd=self.directory, env=self._environment, text=True, timeout=120
        )

    def publish(self):
        self.run(DEFINITIONS + 'for node in $nodes; do send "$node" credentials.json; done')

    def read_logs(self):
        return "".join((home / "log").read_text() for home in self.homes)

    def stop_nodes(self):
        for home in self.homes:
            with open(os.pidfd_open(int((home / "pid").read_text()))) as handle:
                signal.pidfd_send_signal(handle.fileno(), signal.SIGTERM)
                select.select([handle], [], [])
        assert not SANITIZER_REPORT.search(self.read_logs()), self.read_logs()


class TestBetweenMachines(SecurityChecks):
    @pytest.fixture(scope="class")
    @staticmethod
    def workstation(tmp_path_factory):
        directory = tmp_path_factory.mktemp("machines")
        with machines(directory):
            workstation = Workstation(tmp_path_factory.mktemp("workstation"), directory)
            workstation.transcript = workstation.run(COMMANDS)
            yield workstation
            workstation.stop_nodes()

    @pytest.fixture(scope="class")
    @staticmethod
    def site(workstation):
        with Site(workstation.directory, workstation.publish, workstation.read_logs) as site:
            furnish(site)
            yield site

    def test_the_page_ends_with_a_row_read_and_changes_taken_up(self, workstation, site):
        assert "\npaid\n" in workstation.transcript
        site.await_code((site.directory / "prometheus.token").read_text().strip(), 200)
        wait_until(lambda: "west-3: reloaded the certificates" in site.read_logs(), "it is renewed")

    def test_a_machine_holds_no_key_but_its_own(self, workstation):
        for home, name in zip(workstation.homes, NAMES, strict=True):
            keys = [path.name for path in (home / "../../etc").rglob("*.key")]
            assert keys == [name.replace(".db.internal", ".key")]
