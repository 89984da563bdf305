// Text from the server only ever becomes text nodes. The server has already
// escaped what would be invisible or would change direction.

const $ = (selector, root = document) => root.querySelector(selector);
const sleep = (ms) => new Promise((resolve) => setTimeout(resolve, ms));

const cards = new Map(); // by request id
let clockSkew = 0;

function element(tag, className, ...children) {
  const node = document.createElement(tag);
  node.className = className;
  node.append(...children);
  return node;
}

// marked highlights escapes. A backslash that is in the value comes doubled.
function marked(text) {
  const parts = text.split(/(\\(?:u[0-9a-f]{4}|U[0-9a-f]{8}|x[0-9a-f]{2}|.))/);
  const fragment = document.createDocumentFragment();
  parts.forEach((part, i) => fragment.append(i % 2 && !/^\\["\\]$/.test(part) ? element("mark", "", part) : part));
  return fragment;
}

async function api(path, body) {
  const token = sessionStorage.getItem("token");
  const headers = token ? { Authorization: `Bearer ${token}` } : {};
  const response = await fetch(`api/${path}`, body === undefined ? { headers } : {
    method: "POST",
    headers: { ...headers, "Content-Type": "application/json" },
    body: JSON.stringify(body),
  });
  // A proxy's reply may be anything, and must not read as an answer that was taken.
  const reply = await response.json().catch(() => null);
  if (response.ok && reply) return reply;
  throw Object.assign(new Error(reply?.error ?? `The server replied with status ${response.status}.`), { status: response.status });
}

function newCard({ id, request, summary, own }) {
  const card = $("#request").content.firstElementChild.cloneNode(true);
  card.dataset.id = id;
  card.dataset.expires = Date.parse(request.expires);
  card.setAttribute("aria-label", `${summary.tool} for ${summary.principal}`);
  for (const name of ["tool", "effect", "principal", "run"]) $(`.${name}`, card).append(marked(summary[name]));
  $(".effect", card).dataset.kind = summary.effect;
  for (const { rule, text } of summary.reasons ?? []) {
    $(".reasons", card).append(element("li", "", element("b", "data", rule), " ", element("span", "literal", marked(text))));
  }
  for (const { name, type, value } of summary.args ?? []) {
    $(".args", card).append(
      element("dt", "", element("span", "data", marked(name)), " ", element("small", "", type)),
      element("dd", "data", marked(value)));
  }
  for (const step of summary.history ?? []) $(".history", card).append(element("li", "data", step));
  if (own) {
    $(".answer", card).replaceChildren("This is your own request, so someone else must answer it.");
  } else {
    $(".approve", card).onclick = () => card.settling || answer(card, true);
    $(".deny", card).onclick = () => answer(card, false);
  }
  return card;
}

async function answer(card, approved) {
  if (card.dataset.busy) return;
  card.dataset.busy = "yes";
  try {
    await api(`requests/${card.dataset.id}/answer`, { approved, note: $(".note", card).value });
    $("#said").textContent = `${approved ? "Approved" : "Denied"} ${card.getAttribute("aria-label")}.`;
    await showDecisions();
  } catch (error) {
    (card.isConnected ? $(".failure", card) : $("#trouble")).textContent = error.message;
    delete card.dataset.busy;
  }
}

// settle holds back a card's Approve for a moment after the card has appeared or
// moved, so that a click meant for something else cannot land on it.
function settle(card) {
  const disable = (state) => $(".approve", card)?.setAttribute("aria-disabled", state);
  clearTimeout(card.settling);
  disable(true);
  card.settling = setTimeout(() => {
    card.settling = undefined;
    disable(false);
  }, 700);
}

function showRequests({ you, now, requests }) {
  clockSkew = Date.parse(now) - Date.now();
  const ids = new Set(requests.map((r) => r.id));
  let moved = false;
  for (const [id, card] of cards) {
    if (ids.has(id)) continue;
    // The focus goes to the next card, never to one of its buttons.
    if (card.contains(document.activeElement)) (card.nextElementSibling ?? $("#waiting")).focus();
    card.remove();
    cards.delete(id);
    moved = true;
  }
  for (const request of requests.filter((r) => !cards.has(r.id))) {
    cards.set(request.id, $("#requests").appendChild(newCard(request)));
    settle(cards.get(request.id));
  }
  if (moved) cards.forEach(settle);
  $("#you").textContent = `Signed in as ${you}`;
  $("#count").textContent = cards.size;
  $("#nothing").hidden = cards.size > 0;
  document.title = cards.size ? `(${cards.size}) Approvals` : "Approvals";
  showTimeLeft();
}

function showTimeLeft() {
  for (const card of cards.values()) {
    const seconds = Math.max(0, Math.floor((card.dataset.expires - Date.now() - clockSkew) / 1000));
    $(".left", card).textContent = `${Math.floor(seconds / 60)}:${String(seconds % 60).padStart(2, "0")} left`;
    $(".left", card).classList.toggle("soon", seconds < 30);
  }
}

const filters = () => new URLSearchParams(new FormData($("#filters"))).toString();
let decisionsShown;

async function showDecisions() {
  if ($("#content").hidden) return;
  const asked = filters();
  const reply = await api(`decisions?${asked}`).catch(() => null); // watch reports failures
  // Drawing the same rows again would clear a selection.
  if (!reply || asked !== filters() || JSON.stringify(reply) === decisionsShown) return;
  decisionsShown = JSON.stringify(reply);
  $("#decisions").replaceChildren(...reply.decisions.map((d) => {
    const verdict = element("span", "badge", d.verdict);
    verdict.dataset.kind = d.verdict;
    return element("li", "",
      element("time", "", new Date(d.time).toLocaleTimeString([], { hour12: false })), verdict,
      element("div", "",
        element("b", "data", marked(d.tool)),
        element("span", "literal", d.principal && ` for ${d.principal}`, d.by && `, answered by ${d.by}`),
        element("div", "data dim", marked(d.args)),
        element("div", "literal dim", marked(d.why))));
  }));
  $("#undecided").hidden = reply.decisions.length > 0;
}

function signIn() {
  $("#content").hidden = true;
  $("#signin").hidden = false;
  $("#you").textContent = "";
  $("#token").focus();
  return new Promise((resolve) => {
    $("#signin").onsubmit = (event) => {
      event.preventDefault();
      sessionStorage.setItem("token", $("#token").value.trim().replace(/[^ -~]/g, "?"));
      $("#token").value = "";
      resolve();
    };
  });
}

async function watch() {
  for (let version = ""; ;) {
    try {
      const reply = await api(`requests?after=${version}`);
      version = reply.version;
      $("#trouble").textContent = "";
      $("#signin").hidden = true;
      $("#content").hidden = false;
      showRequests(reply);
      showDecisions();
    } catch (error) {
      version = "";
      if (error.status === 401) {
        $("#trouble").textContent = sessionStorage.getItem("token") ? error.message : "";
        await signIn();
      } else {
        $("#trouble").textContent = `${error.status ? error.message : "The server cannot be reached."} This page may be out of date.`;
        await sleep(2000);
      }
    }
  }
}

// A token in the fragment never reaches a server's log, and leaves the address at once.
function takeToken() {
  if (!location.hash.startsWith("#token=")) return false;
  sessionStorage.setItem("token", location.hash.slice("#token=".length));
  history.replaceState(null, "", location.pathname);
  return true;
}

takeToken();
addEventListener("hashchange", () => takeToken() && location.reload());
$("#filters").oninput = showDecisions;
$("#filters").onsubmit = (event) => event.preventDefault();
setInterval(showTimeLeft, 1000);
setInterval(() => document.hidden || showDecisions(), 3000);
watch();
