// Building elements and asking the node. Strings only ever become text, never markup.

function fill(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    element.setAttribute(name, value);
  }
  element.append(...children.flat());
  return element;
}

export function html(tag, attributes = {}, ...children) {
  return fill(document.createElement(tag), attributes, children);
}

export function svg(tag, attributes = {}, ...children) {
  return fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

export function byId(id) {
  return document.getElementById(id);
}

// Shows a view's notice or, with no text, hides it.
export function notify(view, text = "") {
  const notice = byId(`${view}-notice`);
  notice.textContent = text;
  notice.hidden = text === "";
}

const PATIENCE_MILLIS = 5000;

// Throws an error that is fit to show. If the node refused, the error has the HTTP `code`.
export async function ask(page, query = {}) {
  // The document's own address may hold a password, which fetch() does not accept.
  const url = new URL(`console/${page}`, location.origin + location.pathname);
  url.search = new URLSearchParams(query);
  let response;
  try {
    response = await fetch(url, { signal: AbortSignal.timeout(PATIENCE_MILLIS) });
  } catch {
    throw new Error(`The node at ${location.host} does not answer.`);
  }
  if (!response.ok) {
    const text = (await response.text()).trim() || `The answer was HTTP ${response.status}.`;
    throw Object.assign(new Error(text), { code: response.status });
  }
  return response.json();
}
