// Shows the view that the address names: #overview, #tables or #rows?table=NAME.

import { byId, notify } from "./dom.js";
import { watchDeployment } from "./overview.js";
import { showRows } from "./rows.js";
import { showTables } from "./tables.js";

const VIEWS = new Map([
  ["overview", async () => {}], // It is always kept up to date.
  ["tables", showTables],
  ["rows", showRows],
]);

function route() {
  const address = location.hash;
  const [wanted, query] = address.slice(1).split("?");
  const view = VIEWS.has(wanted) ? wanted : "overview";
  for (const name of VIEWS.keys()) {
    byId(name).hidden = name !== view;
    document.querySelector(`nav [href="#${name}"]`).ariaCurrent = name === view ? "page" : null;
  }
  VIEWS.get(view)(new URLSearchParams(query)).catch((error) => {
    // A slow failure is not that of a later search.
    if (location.hash === address) {
      notify(view, error.message);
    }
  });
}

function search(event) {
  event.preventDefault();
  const address = `#rows?${new URLSearchParams(new FormData(byId("search")))}`;
  if (location.hash === address) {
    route();
  } else {
    location.hash = address;
  }
}

byId("search").addEventListener("submit", search);
byId("search").elements.table.addEventListener("change", search);
addEventListener("hashchange", route);
route();
watchDeployment();
