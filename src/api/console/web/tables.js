// Tables and app profiles, by instance.

import { ask, byId, html, notify } from "./dom.js";
import * as format from "./format.js";

// A name is projects/P/instances/I/KIND/ID.
export function partsOf(name) {
  const [, project, , instance, , id] = name.split("/");
  return { instance: `${project} / ${instance}`, id };
}

export function byInstance(resources) {
  return Map.groupBy(resources, (resource) => partsOf(resource.name).instance);
}

// Why the catalog has no tables, or lacks some that its reader may expect; otherwise empty.
export function explainAbsence({ tables, has_view_role: hasViewRole }) {
  if (hasViewRole) {
    return (
      "You have a role on an authorized view. The console shows only tables that you may read " +
      "in full, so read the view with a Bigtable client."
    );
  }
  return tables.length === 0 ? "There are no tables that you may read." : "";
}

// When garbage collection removes a cell.
function describeRule({ kind, limit, children }) {
  if (kind === "max_versions") {
    return `beyond ${format.count(limit, "version")}`;
  }
  if (kind === "max_age") {
    return `older than ${format.duration(limit)}`;
  }
  const parts = children.map((child) =>
    child.children.length > 1 ? `(${describeRule(child)})` : describeRule(child),
  );
  return parts.join(kind === "union" ? " or " : " and ") || "never";
}

function familyLine({ name, aggregator, gc_rule: rule }) {
  const removal = describeRule(rule);
  return html(
    "div",
    { class: "family" },
    html("span", { class: "code" }, name),
    aggregator === null ? [] : html("span", { class: "tag" }, aggregator),
    html("span", { class: "faint" }, removal === "never" ? "keeps all" : `drops ${removal}`),
  );
}

function tableRow(table) {
  const address = `#rows?${new URLSearchParams({ table: table.name })}`;
  return [
    html("a", { href: address }, partsOf(table.name).id),
    table.families.map(familyLine),
    table.owner === null ? "Bigtable" : `Tablestore, in ${table.owner}`,
    html("span", { class: "faint" }, format.time(table.create_micros).slice(0, -7)),
  ];
}

const ROUTINGS = { single: "Single cluster", multi: "Multi-cluster", affinity: "Row affinity" };

function profileRow({ name, routing, transactions, description }) {
  return [
    partsOf(name).id,
    `${ROUTINGS[routing.kind]}: ${routing.clusters.join(", ") || "any"}`,
    transactions ? "Allowed" : "Not allowed",
    html("span", { class: "faint" }, new TextDecoder().decode(format.bytesOfHex(description))),
  ];
}

function grid(headings, rows) {
  if (rows.length === 0) {
    return [];
  }
  const drawRow = ([first, ...rest]) =>
    html("tr", {}, html("th", { scope: "row" }, first), rest.map((cell) => html("td", {}, cell)));
  return html(
    "table",
    {},
    html("thead", {}, html("tr", {}, headings.map((heading) => html("th", {}, heading)))),
    html("tbody", {}, rows.map(drawRow)),
  );
}

function instanceCard(name, tables = [], profiles = []) {
  return html(
    "article",
    { class: "card" },
    html("h2", {}, name),
    grid(["Table", "Column families", "API", "Created (UTC)"], tables.map(tableRow)),
    grid(["App profile", "Routing", "Transactions", "Description"], profiles.map(profileRow)),
  );
}

export async function showTables() {
  const catalog = await ask("catalog");
  const [tables, profiles] = [catalog.tables, catalog.app_profiles].map(byInstance);
  const names = [...new Set([...tables.keys(), ...profiles.keys()])].sort();
  notify("tables", explainAbsence(catalog));
  byId("instances").replaceChildren(
    ...names.map((name) => instanceCard(name, tables.get(name), profiles.get(name))),
  );
}
