"""Runs the README's examples as they are written, with the ports of this deployment."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

README = Path(__file__).parents[3] / "README.md"


def blocks(language):
    return re.findall(rf"^```{language}\n(.*?)^```", README.read_text(), re.DOTALL | re.MULTILINE)


def run_shell(script, deployment, directory):
    script = script.replace("127.0.0.1:8086", deployment.address("cluster-1"))
    script = script.replace("127.0.0.1:8095", deployment.address("cluster-2"))
    path = f"{Path(sys.executable).parent}:{os.environ['PATH']}"
    finished = subprocess.run(
        ["bash", "-ec", script],
        cwd=directory,
        env={**os.environ, "PATH": path, "HOME": str(directory)},
        capture_output=True,
        text=True,
        timeout=200,
        check=False,
    )
    assert finished.returncode == 0, finished.stderr
    return finished.stdout


def test_rows_loaded_in_one_cluster_are_all_read_in_the_other(deployment, tmp_path):
    for program in blocks("python"):
        (tmp_path / program.splitlines()[0].removeprefix("# ")).write_text(program)
    *commands, output = blocks("console")[0].splitlines()
    script = "\n".join(command.removeprefix("$ ") for command in commands)
    assert run_shell(script, deployment, tmp_path).strip() == output == "100000"


@pytest.mark.skipif(shutil.which("cbt") is None, reason="cbt, from the Cloud SDK, is not installed")
def test_cbt_creates_sets_waits_and_reads(deployment, tmp_path):
    script = next(block for block in blocks("sh") if "cbt" in block)
    assert '"Hello, world"' in run_shell(script, deployment, tmp_path)
