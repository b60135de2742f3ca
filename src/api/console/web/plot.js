// A plot of the recent past, with the latest values above it.

import { html, svg } from "./dom.js";
import { WINDOW_MILLIS } from "./history.js";

const WIDTH = 360;
const HEIGHT = 132;
const [LEFT, RIGHT, TOP, BOTTOM] = [50, WIDTH - 4, 8, HEIGHT - 20];

// A young plot spreads what it has over a shorter time.
const SPANS_MILLIS = [WINDOW_MILLIS / 4, WINDOW_MILLIS / 2, WINDOW_MILLIS];

// A round number, no lower than `value`, whose half is round too.
function ceiling(value) {
  const power = 10 ** Math.floor(Math.log10(value));
  return power * [1, 2, 4, 6, 8, 10].find((step) => step * power >= value);
}

// Splits the samples wherever one has no value.
function stretchesOf(samples, read) {
  const stretches = [[]];
  for (const sample of samples) {
    const value = read(sample) ?? null;
    if (value === null) {
      stretches.push([]);
    } else {
      stretches.at(-1).push({ time: sample.time, value });
    }
  }
  return stretches.filter((stretch) => stretch.length > 0);
}

function drawStretch(stretch, x, y) {
  const points = stretch.map(({ time, value }) => `${x(time)},${y(value)}`).join(" ");
  const [start, end] = [x(stretch[0].time), x(stretch.at(-1).time)];
  return [
    svg("polygon", { points: `${start},${BOTTOM} ${points} ${end},${BOTTOM}` }),
    // The last point is repeated so that a lone one shows as a dot.
    svg("polyline", { points: `${points} ${end},${y(stretch.at(-1).value)}` }),
  ];
}

function drawAxes(top, span, y, format) {
  const levels = [0, top / 2, top].flatMap((level) => [
    svg("line", { x1: LEFT, x2: RIGHT, y1: y(level), y2: y(level) }),
    svg("text", { x: LEFT - 8, y: y(level) + 3.5, "text-anchor": "end" }, format(level)),
  ]);
  return [
    ...levels,
    svg("text", { x: LEFT, y: HEIGHT - 4 }, `${span / 1000} s ago`),
    svg("text", { x: RIGHT, y: HEIGHT - 4, "text-anchor": "end" }, "now"),
  ];
}

function colourOf(line, index) {
  return line.colour ?? `colour-${index}`;
}

function drawLines(samples, { title, lines, format, floor }) {
  const now = samples.at(-1)?.time ?? 0;
  const age = now - (samples[0]?.time ?? now);
  const span = SPANS_MILLIS.find((span) => span >= age) ?? WINDOW_MILLIS;
  const shown = samples.filter((sample) => now - sample.time <= span);
  const values = lines.flatMap((line) => shown.map((sample) => line.read(sample) ?? 0));
  const top = ceiling(Math.max(floor, ...values));
  const x = (time) => RIGHT - ((RIGHT - LEFT) * (now - time)) / span;
  const y = (value) => BOTTOM - ((BOTTOM - TOP) * value) / top;
  const drawn = lines.map((line, index) =>
    svg(
      "g",
      { class: colourOf(line, index) },
      stretchesOf(shown, line.read).flatMap((stretch) => drawStretch(stretch, x, y)),
    ),
  );
  const attributes = { viewBox: `0 0 ${WIDTH} ${HEIGHT}`, role: "img", "aria-label": title };
  return svg("svg", attributes, drawAxes(top, span, y, format), drawn);
}

function drawLegend(latest, { lines, format }) {
  const entries = lines.map((line, index) => {
    const value = latest === undefined ? null : (line.read(latest) ?? null);
    return html(
      "li",
      { class: colourOf(line, index) },
      html("b", {}, value === null ? "–" : format(value)),
      html("span", {}, line.name),
    );
  });
  return html("ul", { class: "legend" }, entries);
}

// A plot has a `title`, a `format` for its values, the least height of its axis as `floor`, and
// `lines`. A line has a `name`, a `read(sample)` and perhaps a `colour`.
export function drawPlot(figure, samples, plot) {
  figure.replaceChildren(
    html("figcaption", {}, plot.title),
    drawLegend(samples.at(-1), plot),
    drawLines(samples, plot),
  );
}
