// The row browser. Its table, prefix and page are in the address, so links and Back work.

import { ask, byId, html, notify } from "./dom.js";
import * as format from "./format.js";
import { byInstance, explainAbsence, partsOf } from "./tables.js";

function drawBytes(bytes) {
  return format
    .runsOf(bytes)
    .map(({ escaped, text }) => (escaped ? html("span", { class: "escape" }, text) : text));
}

function aside(text) {
  return html("span", { class: "aside" }, text);
}

const SCALARS = {
  integer: (view) => view.getBigInt64(0),
  double: (view) => view.getFloat64(0),
  boolean: (view) => view.getBigInt64(0) !== 0n,
};

function drawValue({ type, bytes: digits, size }) {
  const bytes = format.bytesOfHex(digits);
  const view = new DataView(bytes.buffer);
  if (type in SCALARS) {
    return [html("span", { class: "scalar" }, String(SCALARS[type](view)))];
  }
  const drawn = drawBytes(bytes);
  if (bytes.length < size) {
    drawn.push(aside(`… ${format.size(size)} in all`));
  } else if (type === "bytes" && size === 8 && [0x00, 0xff].includes(bytes[0])) {
    drawn.push(aside(`${view.getBigInt64(0)} as a counter`));
  }
  return drawn;
}

function drawKey(row) {
  if (row.key_columns.length === 0) {
    return drawBytes(format.bytesOfHex(row.key));
  }
  return row.key_columns.map(({ name, value }) =>
    html("div", {}, html("span", { class: "faint" }, `${name} `), drawValue(value)),
  );
}

function drawCell(cell, isTyped) {
  const family = isTyped ? [] : html("span", { class: "faint" }, `${cell.family}:`);
  return [
    html("td", { class: "code" }, family, drawValue(cell.qualifier)),
    html("td", { class: "code value" }, drawValue(cell.value)),
    html("td", { class: "faint time" }, format.time(cell.micros)),
  ];
}

function drawRow(row) {
  const lines = row.cells.map((cell) => drawCell(cell, row.key_columns.length > 0));
  if (row.has_more || lines.length === 0) {
    const remark = row.has_more ? "More columns are not shown" : "No columns";
    lines.push([html("td", { class: "faint", colspan: 3 }, remark)]);
  }
  const key = html("th", { class: "code", scope: "row", rowspan: lines.length }, drawKey(row));
  lines[0].unshift(key);
  return html("tbody", {}, lines.map((cells) => html("tr", {}, cells)));
}

function base64Of(bytes) {
  return btoa(String.fromCharCode(...bytes));
}

function fillSearch(tables, table, prefix) {
  const option = ({ name }) => html("option", { value: name }, partsOf(name).id);
  const groups = [...byInstance(tables)].map(([instance, members]) =>
    html("optgroup", { label: instance }, members.map(option)),
  );
  const fields = byId("search").elements;
  fields.table.replaceChildren(...groups);
  fields.table.value = table;
  fields.prefix.value = prefix;
}

function showPage({ rows, next }, search) {
  const table = byId("found").querySelector("table");
  table.replaceChildren(table.tHead, ...rows.map(drawRow));
  const isEmpty = rows.length === 0 && next === null;
  notify("rows", isEmpty ? "No rows match." : "");
  byId("found").hidden = isEmpty;
  byId("next").hidden = next === null;
  if (next !== null) {
    const start = base64Of(format.bytesOfHex(next));
    byId("next").href = `#rows?${new URLSearchParams({ ...search, start })}`;
  }
}

export async function showRows(query) {
  const address = location.hash;
  byId("found").hidden = true;
  const catalog = await ask("catalog");
  const table = query.get("table") ?? catalog.tables[0]?.name;
  const prefix = query.get("prefix") ?? "";
  if (table === undefined) {
    notify("rows", explainAbsence(catalog));
    return;
  }
  if (location.hash === address) {
    fillSearch(catalog.tables, table, prefix);
  }
  const start = query.get("start") ?? "";
  const page = await ask("rows", { table, prefix: base64Of(format.bytesOfText(prefix)), start });
  // A slow answer must not replace that of a later search.
  if (location.hash === address) {
    showPage(page, { table, prefix });
  }
}
