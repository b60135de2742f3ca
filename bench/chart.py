"""Draws Rowboat's throughput over each peer's, as SVG.

Bars start at parity, on a logarithmic scale, so a loss looks as large as the same win. There is no
background, and the colours are middle tones, to suit light and dark pages alike."""

import math
from dataclasses import dataclass
from html import escape

from report import Result
from servers import BenchmarkError

# The suites in each column, with their titles.
COLUMNS = [
    {"emulator": "Google's emulator", "large": "Google's emulator"},
    {"etcd-3": "etcd, 3 nodes each", "etcd-1": "etcd", "cassandra": "Cassandra"},
]
TITLE = "Rowboat's throughput over each peer's"
LABELS = {
    "write": "Write 1 cell",
    "write-10": "Write 10 cells",
    "conditional": "Conditional write",
    "increment": "Hot increment",
    "sum": "Hot sum",
    "batch": "Write 100 rows",
    "read": "Read a row",
    "scan": "Scan",
    "filtered-scan": "Filtered scan",
}
TEXT, WIN, LOSS = "#737b85", "#2f81d6", "#d2691e"
COLUMN_WIDTH, LABEL_WIDTH, PLOT_WIDTH = 430, 120, 250
TOP, HEADING_HEIGHT, ROW_HEIGHT, BAR_HEIGHT = 44, 38, 19, 12


@dataclass(frozen=True)
class Panel:
    title: str
    detail: str
    ratios: dict[str, float]

    @staticmethod
    def of(title: str, result: Result) -> "Panel":
        workloads = result["workloads"].items()
        ratios = {
            LABELS.get(name, name.upper()): found["per_second"]["advantage"]
            for name, found in workloads
        }
        return Panel(title, f"{result['rows']:,} rows, {result['in_flight']} in flight", ratios)

    @property
    def height(self) -> int:
        return HEADING_HEIGHT + ROW_HEIGHT * len(self.ratios)


@dataclass(frozen=True)
class Axis:
    least: float
    most: float

    def place(self, ratio: float) -> float:
        share = math.log(ratio / self.least) / math.log(self.most / self.least)
        return LABEL_WIDTH + PLOT_WIDTH * share


def draw_bar(axis: Axis, top: int, label: str, ratio: float) -> str:
    left, right = sorted((axis.place(1), axis.place(ratio)))
    baseline = top + BAR_HEIGHT - 1
    figure = f"{ratio:.{2 if ratio < 1 else 1 if ratio < 10 else 0}f}×"
    return (
        f'<text y="{baseline}">{escape(label)}</text>'
        f'<rect x="{left:.1f}" y="{top}" width="{right - left:.1f}" height="{BAR_HEIGHT}" '
        f'fill="{WIN if ratio >= 1 else LOSS}"/>'
        f'<text x="{right + 6:.1f}" y="{baseline}" font-weight="600">{figure}</text>'
    )


def draw_panel(axis: Axis, panel: Panel, left: int, top: int) -> list[str]:
    bars = [
        draw_bar(axis, HEADING_HEIGHT + ROW_HEIGHT * index, label, ratio)
        for index, (label, ratio) in enumerate(panel.ratios.items())
    ]
    return [
        f'<g transform="translate({left} {top})">',
        (
            f'<text y="26"><tspan font-size="14" font-weight="600">{escape(panel.title)}</tspan>'
            f'<tspan dx="8">{escape(panel.detail)}</tspan></text>'
        ),
        *bars,
        f'<path d="M{axis.place(1):.1f} {HEADING_HEIGHT - 4}V{panel.height - 3}" stroke="{TEXT}"/>',
        "</g>",
    ]


def draw_chart(results: dict[str, Result]) -> str:
    columns = [
        [Panel.of(title, results[name]) for name, title in column.items() if name in results]
        for column in COLUMNS
    ]
    columns = [column for column in columns if column]
    if not columns:
        names = ", ".join(name for column in COLUMNS for name in column)
        raise BenchmarkError(f"there are no results to draw; first run some of {names}")
    ratios = [ratio for column in columns for panel in column for ratio in panel.ratios.values()]
    axis = Axis(min(1, *ratios), max(2, *ratios))

    shapes = []
    for index, column in enumerate(columns):
        top = TOP
        for panel in column:
            shapes += draw_panel(axis, panel, index * COLUMN_WIDTH, top)
            top += panel.height
    width = COLUMN_WIDTH * len(columns)
    height = TOP + max(sum(panel.height for panel in column) for column in columns)
    lines = [
        (
            f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" '
            f'viewBox="0 0 {width} {height}" role="img" fill="{TEXT}" font-size="13" '
            'font-family="system-ui, Helvetica, Arial, sans-serif">'
        ),
        f"<title>{TITLE}</title>",
        f'<text y="18" font-size="17" font-weight="600">{TITLE}</text>',
        '<text y="38">Bars start at 1×, on a logarithmic scale.</text>',
        *shapes,
        "</svg>",
    ]
    return "\n".join(lines) + "\n"
