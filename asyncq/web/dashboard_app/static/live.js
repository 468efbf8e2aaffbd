// Keeps a page current by fetching it again. Everything else works without scripts.

const EVERY = 2000;
const main = document.querySelector("main[data-live]");
const toggle = document.getElementById("live");
const trouble = document.getElementById("trouble");

// The token must not stay in the history, nor a notice come back with each reload.
const address = new URL(location.href);
for (const name of ["token", "done", "n"]) address.searchParams.delete(name);
history.replaceState(null, "", address);

// Changes only what differs, so that focus, scrolling and open tracebacks stay as they are.
function patch(node, fresh) {
  if (node.isEqualNode(fresh)) return;
  if (node.nodeName !== fresh.nodeName || node.dataset?.key !== fresh.dataset?.key) {
    node.replaceWith(fresh);
  } else if (node.nodeType !== Node.ELEMENT_NODE) {
    node.nodeValue = fresh.nodeValue;
  } else {
    for (const name of new Set([...node.getAttributeNames(), ...fresh.getAttributeNames()])) {
      const value = fresh.getAttribute(name);
      if (name === "open" || value === node.getAttribute(name)) continue;
      if (value === null) node.removeAttribute(name);
      else node.setAttribute(name, value);
    }
    const children = [...node.childNodes];
    const wanted = [...fresh.childNodes];
    wanted.forEach((child, n) => (children[n] ? patch(children[n], child) : node.append(child)));
    for (const extra of children.slice(wanted.length)) extra.remove();
  }
}

const isOn = () => toggle.getAttribute("aria-pressed") === "true";

async function refresh() {
  if (isOn() && !document.hidden) {
    try {
      const response = await fetch(address, { signal: AbortSignal.timeout(10000) });
      const page = new DOMParser().parseFromString(await response.text(), "text/html");
      const fresh = page.querySelector("main[data-live]");
      if (fresh && isOn()) patch(main, fresh);
      trouble.hidden = Boolean(fresh);
    } catch {
      trouble.hidden = false;
    }
  }
  setTimeout(refresh, EVERY);
}

if (main) {
  toggle.hidden = false;
  toggle.addEventListener("click", () => toggle.setAttribute("aria-pressed", !isOn()));
  setTimeout(refresh, EVERY);
}
