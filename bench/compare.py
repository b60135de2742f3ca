"""Measures Rowboat beside its peers and against its targets."""

import argparse
import math
import resource
import signal
import sys
from pathlib import Path

from chart import draw_chart
from comparisons import COMPARISONS, Comparison
from report import Result, load_results, save_result
from scale import Fresh, Scale
from servers import BenchmarkError
from two_clusters import Replication


class Features:
    def __str__(self) -> str:
        return "each call of both protocols at two sizes, and beside Google's emulator"

    def resized(self, options: argparse.Namespace) -> "Features":
        return self

    def run(self, options: argparse.Namespace) -> Result | None:
        from features import time_features  # No other suite needs the Python clients.

        return time_features(options)


SUITES: dict[str, Comparison | Features | Replication | Fresh | Scale] = {
    **COMPARISONS,
    "features": Features(),
    "replication": Replication(),
    "fresh": Fresh(),
    "scale": Scale(),
}


def positive(text: str) -> int:
    if int(text) < 1:
        raise ValueError(text)
    return int(text)


def thousands(text: str) -> int:
    if positive(text) % 1000 != 0:
        raise argparse.ArgumentTypeError(f"{text} is not a multiple of 1000")
    return int(text)


def size(text: str) -> float:
    if not 0 < float(text) < math.inf:
        raise ValueError(text)
    return float(text)


def parse_options() -> argparse.Namespace:
    listing = "".join(f"\n  {name:<12} {suite}" for name, suite in SUITES.items())
    parser = argparse.ArgumentParser(
        prog="scripts/bench",
        description=__doc__,
        epilog=f"suites:{listing}\n  all          each but quick",
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    workloads = sorted({name for suite in COMPARISONS.values() for name in suite.targets})
    add = parser.add_argument
    add("suites", nargs="*", metavar="SUITE", help="quick by default, or none with --chart")
    add("--workload", action="append", choices=workloads, metavar="NAME", help="only these")
    add("--feature", default="", metavar="TEXT", help="only those with this in their names")
    add("--rounds", type=positive, default=3, metavar="N", help="turns for each server (3)")
    add("--seconds", type=positive, metavar="N", help="length of a turn")
    add("--rows", type=thousands, metavar="N", help="rows in the table")
    add("--gigabytes", type=size, metavar="N", help="final size of the table in scale")
    add("--java-warm-up", type=positive, default=24, metavar="N", help="seconds on each side (24)")
    add("--data", type=Path, required=True, metavar="DIR", help="a folder on the disk to test")
    add("--results", type=Path, metavar="FILE", help="where to keep them (DIR/results.json)")
    add("--chart", type=Path, metavar="FILE", help="draw the kept results as SVG")
    add("--rowboat", type=Path, required=True, help=argparse.SUPPRESS)
    add("--load", type=Path, required=True, help=argparse.SUPPRESS)
    options = parser.parse_args()
    options.results = options.results or options.data / "results.json"
    if options.suites == ["all"]:
        options.suites = [name for name in SUITES if name != "quick"]
    elif not options.suites and not options.chart:
        options.suites = ["quick"]
    if unknown := [name for name in options.suites if name not in SUITES]:
        parser.error(f"there is no suite {unknown[0]}")
    return options


def run_suites(options: argparse.Namespace) -> None:
    load_results(options.results)  # A wrong file is refused now, and not after a long run.
    if any(name in (*COMPARISONS, "features") for name in options.suites):
        print("A cell is Rowboat's advantage, then (Rowboat / peer). Above 1x, Rowboat is better.")
    for name in options.suites:
        suite = SUITES[name].resized(options)
        print(f"\n{name}: {suite}", flush=True)
        if result := suite.run(options):
            save_result(options.results, name, {"description": str(suite)} | result)


def main() -> None:
    options = parse_options()
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # So that the servers are stopped.
    _, most_files = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (most_files, most_files))  # For 1,000 connections.
    try:
        run_suites(options)
        if options.chart:
            options.chart.write_text(draw_chart(load_results(options.results)), encoding="utf-8")
    except (BenchmarkError, OSError) as error:
        sys.exit(f"scripts/bench: {error}")
    except KeyboardInterrupt:
        sys.exit("scripts/bench: interrupted")


if __name__ == "__main__":
    main()
