"""What packaging/ derives from --help agrees with it, and its configuration is a valid one."""

import os
import re
import subprocess
from pathlib import Path

from secured import rowboat

PACKAGING = Path(__file__).parents[3] / "packaging"
OPTION = r"--[a-z][a-z-]*"


def helps():
    names = re.findall(r"^  (\w+)  ", rowboat(".", "--help"), re.MULTILINE)
    assert "serve" in names
    return {name: rowboat(".", name, "--help") for name in names}


def complete(*words):
    """What bash offers for the last word."""
    script = """
        source "$0"
        COMP_WORDS=("$@") COMP_CWORD=$(($# - 1))
        _rowboat "$1" "${@: -1}"
        echo "${COMPREPLY[@]}"
    """
    command = ["bash", "-c", script, PACKAGING / "completion.bash", os.environ["ROWBOAT"], *words]
    return subprocess.check_output(command, text=True).split()


def test_completion_offers_commands_actions_and_options():
    assert complete("se") == ["serve"]
    assert complete("principal", "") == ["add", "remove", "list", "--help"]
    assert complete("principal", "add", "me", "--k") == ["--kind"]
    assert complete("serve", "--config", "") == []
    for name, text in helps().items():
        usage = text.split("\n\n")[0]
        assert set(re.findall(OPTION, usage)) <= set(complete(name, "action", "--")), name


def test_the_man_page_keeps_every_word_of_the_help():
    command = [PACKAGING / "commands-to-man", os.environ["ROWBOAT"]]
    sections = subprocess.check_output(command, text=True).split(".SS ")[1:]
    for section, text in zip(sections, helps().values(), strict=True):
        lines = [line for line in section.splitlines()[1:] if not line.startswith(".")]
        plain = re.sub(r"\\(&|f[BR]|(?=-))", "", " ".join(lines))
        assert plain.split() == text.replace("`", "").split()[1:]


def test_the_annotated_configuration_works_with_its_security_section(tmp_path):
    text = (PACKAGING / "rowboat.conf").read_text()
    (tmp_path / "plain.conf").write_text(text)
    (tmp_path / "secure.conf").write_text(re.sub(r"^#(?=\S)", "", text, flags=re.MULTILINE))
    assert "no [security] section" in rowboat(tmp_path, "certs", "--config", "plain.conf", code=2)
    assert "node-1.crt" in rowboat(tmp_path, "certs", "--config", "secure.conf")


def test_output_that_is_lost_fails_the_command():
    with open("/dev/full", "w") as full:
        command = [os.environ["ROWBOAT"], "--version"]
        result = subprocess.run(
            command, stdout=full, stderr=subprocess.PIPE, text=True, check=False
        )
    assert result.returncode == 1
    assert "output could not be written" in result.stderr
