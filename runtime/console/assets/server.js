// The API, and the bar that says how the server and each answer have fared.

import { button } from "./aim.js";
import { $, element } from "./text.js";

export const sleep = (ms) => new Promise((resolve) => setTimeout(resolve, ms));

// api fails with a status if the console itself refused. With none, the request may
// or may not have arrived.
export async function api(path, { body, seconds = 4 } = {}) {
  const token = sessionStorage.getItem("token");
  const init = { headers: token ? { Authorization: `Bearer ${token}` } : {}, signal: AbortSignal.timeout(seconds * 1000) };
  if (body !== undefined) {
    Object.assign(init, { method: "POST", body });
    init.headers["Content-Type"] = "application/json";
  }
  const response = await fetch(`api/${path}`, init).catch((error) => {
    throw new Error(error.name === "TimeoutError" ? "The server does not respond." : "The server cannot be reached.");
  });
  // A proxy's reply may be anything, and must not read as an answer that was taken.
  const reply = await response.json().catch(() => null);
  if (response.ok && reply) return reply;
  const refused = response.status < 502 && reply?.error || response.status === 401;
  throw Object.assign(new Error(reply?.error ?? `The server replied with status ${response.status}.`), refused && { status: response.status });
}

const troubles = new Map(); // by what was being read

// report says that a part of the page is out of date, or with no error that it is not.
export function report(part, error) {
  if (error && error.status !== 401) troubles.set(part, error.message);
  else troubles.delete(part);
  const [first] = troubles.values();
  const text = first ? `${first} What this page shows may be out of date. It keeps trying.` : "";
  if ($("#trouble").textContent !== text) $("#trouble").textContent = text;
  document.body.classList.toggle("stale", Boolean(first));
}

const notices = new Map(); // by what they are about

// notify shows a notice until it is dismissed, or another comes about the same thing.
// One of success also gives way to the next of success.
export function notify(about, kind, ...content) {
  for (const [key, notice] of notices) {
    if (key === about || kind === "success" && notice.dataset.kind === kind) dismiss(key);
  }
  const notice = element("li", "notice", element("div", "", ...content), button("Dismiss", "Dismiss this notice", () => dismiss(about)));
  notice.dataset.kind = kind;
  notices.set(about, notice);
  $("#notices").prepend(notice);
}

function dismiss(about) {
  notices.get(about).remove();
  notices.delete(about);
}

// The page ends above the bar, so that the bar hides no button for good.
new ResizeObserver(() => {
  const height = `${$("#bar").offsetHeight + 24}px`;
  document.body.style.paddingBottom = height;
  document.documentElement.style.scrollPaddingBottom = height;
}).observe($("#bar"));
