// The cards of the requests. A card whose request has ended keeps its place and size
// while someone is at work, so that a click lands on the card that it was aimed at.

import { onAimedClick, settle } from "./aim.js";
import { api, notify, sleep } from "./server.js";
import { $, element, marked, prose } from "./text.js";

const stillFor = 4000;

const cards = new Map(); // by request id
let clockSkew = 0;
let lastActive = 0;

class Card {
  ended = false;
  busy = false;
  // tried is set once this person has gone to answer, so they are told the outcome.
  tried = false;

  constructor({ id, request, summary, own, waiter }) {
    Object.assign(this, { id, summary, waiter, expires: Date.parse(request.expires) });
    this.node = $("#request").content.firstElementChild.cloneNode(true);
    this.node.dataset.id = id;
    this.node.setAttribute("aria-label", `${summary.tool} for ${summary.principal}`);
    this.describe(request, summary);
    if (own) {
      this.find(".answer").replaceChildren("This is your own request, so someone else must answer it.");
      return;
    }
    this.offerMore(request, summary);
    for (const [name, approved] of [["Approve", true], ["Deny", false]]) {
      const control = this.find(`.${name.toLowerCase()}`);
      control.setAttribute("aria-label", `${name} ${summary.tool} for ${summary.principal}`);
      onAimedClick(control, () => this.answer(approved));
      // If the request ends before the release, there is no click.
      control.onpointerdown = () => { this.tried = true; };
    }
    onAimedClick(this.find(".outcome"), () => this.tell());
  }

  find(selector) { return $(selector, this.node); }

  describe(request, summary) {
    for (const name of ["tool", "effect", "principal", "run"]) this.find(`.${name}`).append(marked(summary[name]));
    this.find(".effect").dataset.kind = summary.effect;
    if (request.description) this.find(".description").append(prose(request.description));
    // A short name, such as "to", is a common word too. Data flow puts its argument after "in".
    const isName = (word) => word.length > 3 && summary.args?.some(({ name }) => name === word.replace(/^args\./, ""));
    request.asks.forEach((ask, i) => {
      const names = [ask.argument ? (word, before) => word === ask.argument && before === "in" : isName];
      this.find(".reasons").append(element("li", "", element("b", "data", marked(summary.reasons[i].rule)), " ", prose(ask.reason, names)));
    });
    for (const { name, type, value } of summary.args ?? []) {
      this.find(".args").append(
        element("dt", "", element("span", "data", marked(name)), " ", element("small", "", type)),
        element("dd", "data", marked(value)));
    }
    for (const step of summary.history ?? []) this.find(".history").append(element("li", "data", step));
  }

  // offerMore adds the box that remembers a yes, and the fields that correct arguments.
  offerMore(request, summary) {
    const covers = summary.reasons.filter((reason) => reason.covers);
    this.find(".remember").hidden = !covers.length;
    this.find(".covers").append(marked(covers.map((reason) => `${reason.covers} (${reason.rule})`).join(", and ")));
    this.fields = (summary.args ?? []).flatMap(({ name, type, value }) => {
      if (!request.correctable?.includes(name)) return [];
      // Text is edited as it reads, unless it has characters that must stay escaped.
      const asText = type === "string" && !/\\[^n"\\]/.test(value.replaceAll("\\\\", ""));
      const field = element("textarea", "data");
      Object.assign(field, { name, rows: 1, dir: asText ? "auto" : "ltr", defaultValue: asText ? JSON.parse(value) : value });
      field.json = () => asText ? JSON.stringify(field.value) : field.value;
      this.find(".fields").append(element("label", "", element("span", "data", name, asText ? "" : " (JSON)"), field));
      return field;
    });
    this.find(".correct").hidden = !this.fields.length;
    this.find(".fields").oninput = () => {
      const corrected = this.corrected().length > 0;
      this.find(".approve").textContent = corrected ? "Approve corrected" : "Approve";
      this.find(".approve").setAttribute("aria-label", `${this.find(".approve").textContent} ${this.node.getAttribute("aria-label")}`);
      this.find(".remember input").disabled = corrected;
    };
  }

  corrected() { return this.fields?.filter((field) => field.value !== field.defaultValue) ?? []; }

  // body writes a correction as text, since JavaScript would round a long number.
  body(approved) {
    const corrected = approved ? this.corrected() : [];
    for (const field of corrected) {
      try {
        JSON.parse(field.json());
      } catch {
        throw Object.assign(new Error(`The correction of ${field.name} is not JSON.`), { status: 400 });
      }
    }
    const remember = approved && !corrected.length && this.find(".remember input").checked;
    const members = corrected.map((field) => `${JSON.stringify(field.name)}:${field.json()}`);
    return `{"approved":${approved},"remember":${remember},"note":${JSON.stringify(this.find(".note").value)},` +
      `"correction":${members.length ? `{${members.join(",")}}` : null}}`;
  }

  async answer(approved) {
    if (this.busy || this.ended) return;
    this.tried = this.busy = true;
    this.node.setAttribute("aria-busy", true);
    try {
      const entry = await api(`requests/${this.id}/answer`, { body: this.body(approved), seconds: 10 });
      this.taken = true;
      this.end(entry);
      await sleep(1000); // its call may have given up in that very moment
      const later = await api(`requests/${this.id}`).catch(() => entry);
      if (later.status === "abandoned") this.end(later);
    } catch (error) {
      if (error.status === 404 || error.status === 409) {
        await this.findOutcome();
      } else if (error.status) {
        notify(this.id, "failure", ...this.name(), ` Your answer was not taken. ${error.message}`);
      } else {
        this.unsure = true;
        notify(this.id, "failure", ...this.name(), ` ${error.message} Your answer may have arrived. If the request stays here once the server is back, it did not.`);
      }
    }
    this.busy = false;
    this.node.removeAttribute("aria-busy");
  }

  name() {
    const args = (this.summary.args ?? []).map(({ name, value }) => `${name} ${value.length > 40 ? `${value.slice(0, 40)}…` : value}`);
    return [element("b", "data", marked(this.summary.tool)), " for ", element("b", "data", marked(this.summary.principal)), " (", element("span", "data", marked(args.slice(0, 3).join(", "))), "):"];
  }

  // findOutcome asks what has become of a request that is no longer listed.
  async findOutcome() {
    this.close("This request is no longer waiting. Asking the server why…");
    this.asking = true;
    const entry = await api(`requests/${this.id}`).catch((error) => error.status === 404 ? { status: "gone" } : null);
    this.asking = false; // with no reply, tick asks again
    if (entry?.status === "pending") this.reopen();
    else if (entry) this.end(entry);
  }

  close(text) {
    if (!this.ended) this.endedAt = Date.now();
    this.ended = true;
    // The focus goes to the card, never to another's button.
    if (this.node.contains(document.activeElement)) this.node.focus({ preventScroll: true });
    this.node.classList.add("ended");
    this.find(".outcome").replaceChildren(prose(text));
    showCount();
  }

  // reopen is for a request whose process was silent for a while, and is back.
  reopen() {
    this.ended = false;
    this.entry = undefined;
    this.node.classList.remove("ended");
    settle(this.node);
  }

  end(entry) {
    this.entry = entry;
    this.close(this.outcome());
    this.find(".outcome").dataset.kind = entry.status;
    if (this.tried || this.find(".note")?.value || this.corrected().length) this.tell();
  }

  outcome() {
    const { status, by, remember, correction } = this.entry;
    switch (status) {
      case "approved":
        return `Approved by ${by}${correction ? ", with a correction" : ""}${remember ? ", and remembered" : ""}.${this.waiter ? "" : " It runs when the agent repeats the call."}`;
      case "denied": return `Denied by ${by}.`;
      case "abandoned": return `The call had gone when ${by} answered. Nothing ran.`;
    }
    return this.expires <= Date.now() + clockSkew + 1000 ? "It expired with no answer. Nothing ran." : "Its caller stopped waiting, or its process ended. Nothing ran.";
  }

  tell() {
    this.tried = true;
    if (!this.entry) return; // end will tell
    const { status, note: recorded = "" } = this.entry;
    const success = this.taken && status !== "abandoned";
    const note = this.find(".note")?.value;
    const unsent = this.taken ? [] : [...note && note !== recorded ? [note] : [], ...this.corrected().map((field) => `${field.name}: ${field.value}`)];
    notify(this.id, success ? "success" : "failure", ...this.name(), " ", prose(this.outcome()),
      !this.taken && !this.unsure && " No answer of yours was taken.",
      !this.taken && recorded && element("div", "", "The note on record: ", prose(recorded)),
      ...unsent.map((text) => element("div", "", "You had typed: ", prose(text))));
  }
}

export function showRequests({ now, requests }) {
  clockSkew = Date.parse(now) - Date.now();
  const ids = new Set(requests.map((request) => request.id));
  for (const card of cards.values()) {
    card.listed = ids.has(card.id);
    if (card.listed && card.entry?.status === "gone") card.reopen();
  }
  for (const request of requests.filter(({ id }) => !cards.has(id))) {
    const card = Object.assign(new Card(request), { listed: true });
    cards.set(card.id, card);
    $("#requests").append(card.node);
    settle(card.node, $("#standing"), $("#switch"));
  }
  showCount();
  tick();
}

function showCount() {
  const count = [...cards.values()].filter((card) => !card.ended).length;
  if ($("#count").textContent !== String(count)) $("#count").textContent = count;
  $("#nothing").hidden = cards.size > 0;
  document.title = count ? `(${count}) Approvals` : "Approvals";
}

function tick() {
  for (const card of cards.values()) {
    if ((card.ended || !card.listed) && !card.entry && !card.busy && !card.asking) card.findOutcome();
    const seconds = Math.max(0, Math.floor((card.expires - Date.now() - clockSkew) / 1000));
    if (!card.ended) card.find(".left").textContent = `${Math.floor(seconds / 60)}:${String(seconds % 60).padStart(2, "0")} left`;
    card.find(".left").classList.toggle("soon", seconds < 30);
    if (card.entry && !card.listed && Date.now() - Math.max(card.endedAt, lastActive) > stillFor) remove(card);
  }
}

function remove(card) {
  if (card.node === document.activeElement) (card.node.nextElementSibling ?? $("#waiting")).focus({ preventScroll: true });
  card.node.remove();
  cards.delete(card.id);
  settle($("#content"));
  showCount();
}

for (const type of ["pointermove", "pointerdown", "keydown", "wheel", "touchmove"]) {
  addEventListener(type, () => { lastActive = Date.now(); }, { passive: true });
}
setInterval(tick, 500);
