// Signing in, and keeping the page current.

import { showLists } from "./lists.js";
import { showRequests } from "./requests.js";
import { api, report, sleep } from "./server.js";
import { $ } from "./text.js";

// tokenIn takes a token, or a whole line or address that ends in one.
const tokenIn = (text) => text.split("#token=").at(-1).trim().replace(/[^ -~]/g, "?");

function signIn() {
  $("#refused").hidden = !sessionStorage.getItem("token");
  $("#content").hidden = $("#session").hidden = true;
  $("#signin").hidden = false;
  $("#token").focus();
  for (const part of ["requests", "switches", "grants", "decisions"]) report(part);
  return new Promise((resolve) => {
    $("#signin").onsubmit = (event) => {
      event.preventDefault();
      sessionStorage.setItem("token", tokenIn($("#token").value));
      $("#token").value = "";
      resolve();
    };
  });
}

async function watch() {
  for (let version = ""; ;) {
    try {
      const reply = await api(`requests?after=${version}`, { seconds: version ? 25 : 5 });
      version = reply.version;
      report("requests");
      $("#signin").hidden = true;
      $("#content").hidden = $("#session").hidden = false;
      $("#you").textContent = `Signed in as ${reply.you}`;
      $("#signout").hidden = !sessionStorage.getItem("token"); // else the application has signed them in
      showRequests(reply);
      showLists();
    } catch (error) {
      version = "";
      report("requests", error);
      await (error.status === 401 ? signIn() : sleep(1000));
    }
  }
}

// A token in the fragment never reaches a server's log, and leaves the address at once.
function takeToken() {
  if (!location.hash.startsWith("#token=")) return false;
  sessionStorage.setItem("token", tokenIn(location.hash));
  history.replaceState(null, "", location.pathname);
  return true;
}

takeToken();
addEventListener("hashchange", () => takeToken() && location.reload());
$("#signout").onclick = () => {
  sessionStorage.removeItem("token");
  location.reload();
};
// These reads also find out, within seconds, that the server hangs.
setInterval(() => document.hidden || showLists(), 2000);
watch();
