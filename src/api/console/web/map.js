// The map: each cluster is a ring of nodes, and arrows between rings are replication.

import { svg } from "./dom.js";
import * as format from "./format.js";

const RING_RADIUS = 132;
const NODE_RADIUS = 19;
const CLUSTER_DISTANCE = 560; // Between the centres of neighbours.
const LANE_OFFSET = 18; // Keeps the two directions of a link apart.
const MARGIN = 16;
const LONGEST_LABEL = 14;

// A link that is further behind than this is a problem.
export const LAG_LIMIT_MICROS = 5e6;

function around(centre, radius, angle) {
  return { x: centre.x + radius * Math.cos(angle), y: centre.y + radius * Math.sin(angle) };
}

// The corners of a regular polygon, of which one alone is the centre.
function corners(centre, radius, count, firstAngle) {
  return Array.from({ length: count }, (_, index) =>
    around(centre, count === 1 ? 0 : radius, firstAngle + (2 * Math.PI * index) / count),
  );
}

function label(name, attributes) {
  const text = name.length > LONGEST_LABEL ? `…${name.slice(1 - LONGEST_LABEL)}` : name;
  return svg("text", attributes, text, svg("title", {}, name));
}

// A deposed leader may not know yet.
export function roleOf(node, cluster) {
  return node.role === "leader" && node.name !== cluster.leader ? "deposed" : node.role;
}

const SYMBOLS = {
  leader: "M-9 6 L-10 -5 L-4.5 0 L0 -8 L4.5 0 L10 -5 L9 6 Z",
  follower: "M-7 0 L-2 5 L7 -5",
  unreachable: "M-6 -6 L6 6 M6 -6 L-6 6",
  other: "M-7 0 h0 M0 0 h0 M7 0 h0",
};

function drawNode(node, cluster, place, centre) {
  const role = roleOf(node, cluster);
  const isOnTop = place.y < centre.y - 40;
  return svg(
    "g",
    { class: `node ${role}`, transform: `translate(${place.x} ${place.y})` },
    svg("circle", { r: NODE_RADIUS }, svg("title", {}, `${node.name}: ${role}`)),
    svg("path", { d: SYMBOLS[role] ?? SYMBOLS.other }),
    label(node.name, { y: isOnTop ? -NODE_RADIUS - 8 : NODE_RADIUS + 16 }),
  );
}

function drawRaftLinks(cluster, places) {
  const from = places[cluster.nodes.findIndex((node) => node.name === cluster.leader)];
  if (from === undefined) {
    return [];
  }
  return cluster.nodes.map((node, index) => {
    const to = places[index];
    return svg("line", { class: `raft ${node.role}`, x1: from.x, y1: from.y, x2: to.x, y2: to.y });
  });
}

// A name goes on the outside of the map, where there are no links.
function nameHeight(y) {
  return y < -1 ? y - RING_RADIUS - 14 : y + RING_RADIUS + 24;
}

function conditionOf({ leader, nodes }) {
  const upCount = nodes.filter((node) => node.role !== "unreachable").length;
  if (leader === null) {
    return ["bad", "no leader"];
  }
  return [upCount < nodes.length ? "warning" : "good", `${upCount} of ${nodes.length} up`];
}

function drawCluster(cluster, centre) {
  const places = corners(centre, 68, cluster.nodes.length, -Math.PI / 2);
  const [state, summary] = conditionOf(cluster);
  return svg(
    "g",
    { class: `cluster ${state}` },
    svg("circle", { class: "ring", cx: centre.x, cy: centre.y, r: RING_RADIUS }),
    drawRaftLinks(cluster, places),
    cluster.nodes.map((node, index) => drawNode(node, cluster, places[index], centre)),
    svg(
      "text",
      { class: "name", x: centre.x, y: nameHeight(centre.y) },
      cluster.name,
      svg("tspan", { dx: 8 }, summary),
    ),
  );
}

// `link` is missing if no node of the sending cluster answered.
function describeLink(link) {
  if (link === undefined) {
    return ["unknown", "unknown"];
  }
  if (link.records === 0) {
    return ["timely", "up to date"];
  }
  return [
    link.lag_micros > LAG_LIMIT_MICROS ? "late" : "timely",
    `${format.count(link.records, "record")}, ${format.duration(link.lag_micros)} behind`,
  ];
}

function drawLink(link, from, to, isLabelled) {
  const degrees = (Math.atan2(to.y - from.y, to.x - from.x) * 180) / Math.PI;
  const length = Math.hypot(to.x - from.x, to.y - from.y);
  const [start, end] = [RING_RADIUS + 12, length - RING_RADIUS - 12];
  const [state, text] = describeLink(link);
  const upright = `translate(${length / 2} -14) rotate(${Math.abs(degrees) > 90 ? 180 : 0})`;
  return svg(
    "g",
    {
      class: `link ${state}`,
      transform: `translate(${from.x} ${from.y}) rotate(${degrees}) translate(0 ${-LANE_OFFSET})`,
    },
    svg("title", {}, text),
    svg("path", { class: "shaft", d: `M${start} 0 H${end}` }),
    svg("path", { d: `M${end - 8} -6 L${end} 0 L${end - 8} 6` }),
    isLabelled || state === "late" ? svg("text", { transform: upright }, text) : [],
  );
}

function viewOf(centres) {
  const xs = centres.flatMap(({ x }) => [x - RING_RADIUS, x + RING_RADIUS]);
  const ys = centres.flatMap(({ y }) => [y - RING_RADIUS, y + RING_RADIUS, nameHeight(y)]);
  const [left, top] = [Math.min(...xs) - MARGIN, Math.min(...ys) - MARGIN];
  const [width, height] = [Math.max(...xs) + MARGIN - left, Math.max(...ys) + MARGIN - top];
  return { viewBox: `${left} ${top} ${width} ${height}`, width, height };
}

export function drawMap(clusters) {
  const count = clusters.length;
  const radius = CLUSTER_DISTANCE / 2 / Math.sin(Math.PI / Math.max(count, 2));
  // The first two lie side by side at the top.
  const centres = corners({ x: 0, y: 0 }, radius, count, -Math.PI / 2 - Math.PI / count);
  const links = clusters.flatMap((from, fromIndex) =>
    clusters.flatMap((to, toIndex) => {
      const link = from.replication.find((link) => link.to === to.name);
      return from === to ? [] : drawLink(link, centres[fromIndex], centres[toIndex], count <= 3);
    }),
  );
  return svg(
    "svg",
    { ...viewOf(centres), role: "img", "aria-label": "Map of clusters and nodes" },
    links,
    clusters.map((cluster, index) => drawCluster(cluster, centres[index])),
  );
}
