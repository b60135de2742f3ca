"""Prints progress and figures, and keeps the figures in a file."""

import json
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from servers import BenchmarkError

FORMAT_VERSION = 1

Result = dict[str, Any]  # What one suite found, as JSON.


def show_progress(text: str) -> None:
    if sys.stderr.isatty():
        print(f"\r{text}\x1b[K\r", end="", file=sys.stderr, flush=True)


def show_line(text: str) -> None:
    show_progress("")
    print(text, flush=True)


def format_number(value: float) -> str:
    decimals = 2 if value < 10 else 1 if value < 100 else 0
    return f"{value:.{decimals}f}"


@dataclass(frozen=True)
class Target:
    bound: float
    is_least: bool

    def judge(self, value: float, unit: str) -> str:
        met = value >= self.bound if self.is_least else value <= self.bound
        side = "at least" if self.is_least else "at most"
        return f"{side} {self.bound:g}{unit}: {'met' if met else 'MISSED'}"


def at_least(bound: float) -> Target:
    return Target(bound, is_least=True)


def at_most(bound: float) -> Target:
    return Target(bound, is_least=False)


class Figures:
    """Single figures, each printed as it is added."""

    def __init__(self) -> None:
        self.listed: list[Result] = []

    def add(self, name: str, value: float, unit: str, target: Target | None = None) -> None:
        verdict = target.judge(value, unit) if target else ""
        self.listed.append({"name": name, "value": value, "unit": unit.strip(), "target": verdict})
        show_line(f"{name:<62}{format_number(value):>10}{unit:<10}{verdict}".rstrip())


def load_results(file: Path) -> dict[str, Result]:
    """By the suite's name."""
    if not file.exists():
        return {}
    try:
        contents = json.loads(file.read_text())
    except ValueError as error:
        raise BenchmarkError(f"{file} is not JSON: {error}") from error
    if not isinstance(contents, dict) or contents.get("version") != FORMAT_VERSION:
        raise BenchmarkError(f"{file} does not hold results of version {FORMAT_VERSION}")
    return contents["suites"]


def save_result(file: Path, suite: str, result: Result) -> None:
    """Replaces that suite's, and keeps the others'."""
    contents = {"version": FORMAT_VERSION, "suites": load_results(file) | {suite: result}}
    partial = file.with_name(f"{file.name}.partial")
    partial.write_text(json.dumps(contents, indent=1) + "\n")
    partial.replace(file)
