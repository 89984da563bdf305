// The lists below the cards: switches, standing grants and recent calls.

import { button, settle } from "./aim.js";
import { api, notify, report } from "./server.js";
import { $, element, marked, prose, timeOf } from "./text.js";

// follow returns a function that reads a list, and draws it if it has changed.
// Drawing the same rows again would clear a selection.
function follow(part, path, draw) {
  let shown, asked = 0, answered = 0;
  return async () => {
    const turn = ++asked;
    try {
      const reply = await api(path());
      if (turn < answered) return;
      answered = turn;
      report(part);
      if (JSON.stringify(reply) !== shown) draw(reply);
      shown = JSON.stringify(reply);
    } catch (error) {
      if (turn > answered) report(part, error.status === 501 ? null : error);
    }
  };
}

// change makes a change, and reports whether it is known to have been made.
async function change(path, body, done) {
  try {
    await api(path, { body: JSON.stringify(body), seconds: 10 });
    notify("change", "success", prose(done));
    return true;
  } catch (error) {
    notify("change", "failure", prose(error.message), error.status ? " Nothing was changed." : " The change may have been made.");
    return false;
  } finally {
    showLists();
  }
}

const target = ({ kind, name }) => kind === "all" ? "everything" : `${kind} ${name}`;

const showSwitches = follow("switches", () => "switches", ({ disabled }) => {
  $("#switch").hidden = false;
  const banner = $("#off").offsetHeight;
  $("#off").replaceChildren(...disabled.length ? [prose(`Disabled: ${disabled.map(target).join(", ")}`)] : []);
  if ($("#off").offsetHeight !== banner) settle($("#content"));
  $("#switches").replaceChildren(...disabled.map((s) => element("li", "",
    element("div", "", element("b", "", prose(target(s))), " disabled by ", prose(s.by), ", ", timeOf(s.time), s.reason && element("div", "dim", prose(s.reason))),
    button("Enable", `Enable ${target(s)}`, () => change("switches/enable", { kind: s.kind, name: s.name }, `Enabled ${target(s)}.`)))));
  settle($("#switch"));
});

$("#disable").oninput = () => { $("#disable [name=name]").disabled = $("#disable [name=kind]").value === "all"; };
$("#disable").onsubmit = async (event) => {
  event.preventDefault();
  const s = Object.fromEntries([...new FormData($("#disable"))].map(([name, value]) => [name, value.trim()]));
  if (!await change("switches/disable", s, `Disabled ${target(s)}.`)) return;
  $("#disable").reset();
  $("#disable").oninput();
};

const showGrants = follow("grants", () => "grants", ({ grants }) => {
  $("#standing").hidden = !grants.length;
  $("#grants").replaceChildren(...grants.map((g) => element("li", "",
    element("div", "", element("b", "", prose(g.covers)), g.principal && " for ", prose(g.principal),
      element("div", "dim", "Rule ", prose(g.rule), ", granted by ", prose(g.by), ", ", timeOf(g.time))),
    button("Revoke", `Revoke the yes to ${g.covers}`, () => change(`grants/${g.id}/revoke`, {}, `Revoked the yes to ${g.covers}.`)))));
  settle($("#standing"), $("#switch"));
});

// folded shows long text in a box that scrolls, so that it can be read whole.
function folded(className, text, ...content) {
  const node = element("div", className, ...content);
  if (text.length > 400) {
    node.classList.add("long");
    node.tabIndex = 0;
  }
  return node;
}

function row(d) {
  const verdict = element("span", "badge", d.verdict);
  verdict.dataset.kind = d.verdict;
  return element("li", "", timeOf(d.time), verdict, element("div", "",
    element("b", "data", marked(d.tool)), d.principal && " for ", element("bdi", "", marked(d.principal)),
    d.sent_args && folded("dim", d.sent_args, "Sent as ", element("s", "data", marked(d.sent_args))),
    folded("data dim", d.args, marked(d.args)),
    element("div", "story", ...(d.raw.story ?? []).flatMap((sentence) => [prose(sentence), " "])),
    d.raw.note && folded("remark", d.raw.note, "Note: ", prose(d.raw.note))));
}

const filters = () => new URLSearchParams(new FormData($("#filters"))).toString();

const showDecisions = follow("decisions", () => `decisions?${filters()}`, ({ decisions, matches, dropped }) => {
  $("#decisions").replaceChildren(...decisions.map(row));
  $("#undecided").hidden = decisions.length > 0;
  $("#cut").textContent = (matches > decisions.length ? `These are the newest ${decisions.length} of ${matches} that match. ` : "") +
    (dropped ? "Older calls are only in the audit log." : "");
});

for (const [name, value] of new URLSearchParams(sessionStorage.getItem("filters") ?? "")) $("#filters").elements[name].value = value;
$("#filters").onsubmit = (event) => event.preventDefault();
$("#filters").oninput = () => {
  sessionStorage.setItem("filters", filters());
  showDecisions();
};

export function showLists() {
  if ($("#content").hidden) return;
  showSwitches();
  showGrants();
  showDecisions();
}
