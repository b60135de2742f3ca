// The health of the deployment, asked for every second whichever view is shown.

import { ask, byId, html, notify } from "./dom.js";
import * as format from "./format.js";
import { History, linkName } from "./history.js";
import { LAG_LIMIT_MICROS, drawMap, roleOf } from "./map.js";
import { drawPlot } from "./plot.js";

const INTERVAL_MILLIS = 1000;
const UNAUTHORIZED = 401;
const FORBIDDEN = 403;

function* problemsOf(cluster) {
  if (cluster.leader === null) {
    yield { level: "bad", text: `${cluster.name} has no leader` };
  }
  for (const node of cluster.nodes) {
    if (node.role === "unreachable") {
      yield { level: "warning", text: `${node.name} is unreachable` };
    } else if (node.disk_full) {
      yield { level: "bad", text: `${node.name} has a full disk` };
    }
  }
  for (const link of cluster.replication) {
    if (link.lag_micros > LAG_LIMIT_MICROS) {
      const lag = format.duration(link.lag_micros);
      yield { level: "warning", text: `${link.to} is ${lag} behind ${cluster.name}` };
    }
  }
}

function showHealth(level, text) {
  const health = byId("health");
  health.className = `health ${level}`;
  // A screen reader announces every change.
  if (health.textContent !== text) {
    health.textContent = text;
  }
}

function showProblems(clusters) {
  const problems = clusters.flatMap((cluster) => [...problemsOf(cluster)]);
  problems.sort((left, right) => (right.level === "bad") - (left.level === "bad"));
  byId("problems").replaceChildren(
    ...problems.map(({ level, text }) => html("li", { class: level }, text)),
  );
  if (problems.length === 0) {
    showHealth("good", "Healthy");
  } else {
    showHealth(problems[0].level, format.count(problems.length, "problem"));
  }
}

function lagLines(clusters) {
  if (clusters.length === 2) {
    const [first, second] = clusters.map((cluster) => cluster.name);
    const names = [linkName(first, second), linkName(second, first)];
    return names.map((name) => ({ name, read: (sample) => sample.lagByLink.get(name) }));
  }
  const worst = ({ lagByLink }) => (lagByLink.size > 0 ? Math.max(...lagByLink.values()) : null);
  return [{ name: clusters.length > 1 ? "worst link" : "no other cluster", read: worst }];
}

function showPlots(clusters, samples) {
  drawPlot(byId("throughput"), samples, {
    title: "Throughput",
    format: format.brief,
    floor: 10,
    lines: [
      { name: "requests/s", read: (sample) => sample.rate },
      { name: "failures/s", read: (sample) => sample.faultRate, colour: "colour-bad" },
    ],
  });
  drawPlot(byId("latency"), samples, {
    title: "Latency",
    format: format.duration,
    floor: 1000,
    lines: [
      { name: "median", read: (sample) => sample.median },
      { name: "99th percentile", read: (sample) => sample.tail },
    ],
  });
  drawPlot(byId("lag"), samples, {
    title: "Replication lag",
    format: format.duration,
    floor: 100_000,
    lines: lagLines(clusters),
  });
}

function numberCell(number) {
  return html("td", { class: "number" }, number === undefined ? "–" : format.whole(number));
}

function nodeRow(node, cluster, sample) {
  const role = roleOf(node, cluster);
  return html(
    "tr",
    {},
    html("th", { scope: "row" }, node.name),
    html("td", {}, cluster.name),
    html("td", {}, html("span", { class: `tag ${role}` }, role)),
    [sample?.rateByNode.get(node.name), node.term, node.applied_index].map(numberCell),
    [node.grpc, node.http].map((address) => html("td", { class: "code faint" }, address)),
  );
}

// Replaces only the cells that differ, so that an address can be selected and copied.
function showNodes(clusters, sample) {
  const rows = clusters.flatMap((cluster) =>
    cluster.nodes.map((node) => nodeRow(node, cluster, sample)),
  );
  const body = byId("nodes");
  if (body.rows.length !== rows.length) {
    body.replaceChildren(...rows);
    return;
  }
  const oldCells = [...body.rows].flatMap((row) => [...row.cells]);
  for (const [index, cell] of rows.flatMap((row) => [...row.cells]).entries()) {
    if (!cell.isEqualNode(oldCells[index])) {
      oldCells[index].replaceWith(cell);
    }
  }
}

function showStatus(status, samples) {
  notify("overview");
  byId("live").hidden = false;
  byId("live").classList.remove("stale");
  showProblems(status.clusters);
  byId("map").replaceChildren(drawMap(status.clusters));
  showPlots(status.clusters, samples);
  showNodes(status.clusters, samples.at(-1));
}

function showFailure(error) {
  notify("overview", error.message);
  byId("live").classList.add("stale");
  if (error.code === FORBIDDEN) {
    showHealth("", "Health not shown");
  } else {
    showHealth("bad", "Disconnected");
  }
}

export async function watchDeployment() {
  const history = new History();
  for (;;) {
    try {
      const status = await ask("status");
      history.add(status, performance.now());
      showStatus(status, history.samples);
    } catch (error) {
      history.interrupt(performance.now());
      showFailure(error);
      if (error.code === UNAUTHORIZED || error.code === FORBIDDEN) {
        return; // A refusal stands, and asking again could prompt for a password every second.
      }
    }
    await new Promise((resolve) => setTimeout(resolve, INTERVAL_MILLIS));
  }
}
