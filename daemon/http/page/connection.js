// Whether what the page shows is current, and the way back to a daemon that has restarted.
import { byId, setText } from "./dom.js";
import { changed, here, noteRefusedToken } from "./place.js";

const LOOPBACK = /^(localhost|127(\.\d+){3}|\[::1\])$/;
const NEW_URL = "'parityctl dashboard' prints the URL to open, which changes when parityd restarts.";
const STATES = {
  locked: { kind: "fail", asksForUrl: true, notice: `This page needs the daemon's token. ${NEW_URL}` },
  "no daemon": { kind: "fail", asksForUrl: true, notice: `parityd does not answer. ${NEW_URL}` },
  stalled: {
    kind: "fail",
    notice:
      "parityd, or the connection to it, has stalled. The figures below are old. The page keeps trying.",
  },
  connecting: { kind: "idle" },
  waiting: { kind: "undecided" },
  live: { kind: "pass" },
};

function stateOf(feeds) {
  if (feeds.some(({ refusal }) => refusal?.code === "token")) return "locked";
  if (feeds.some(({ trouble }) => trouble === "broken")) return "no daemon";
  if (feeds.some(({ trouble }) => trouble === "late")) return "stalled";
  if (feeds.some(({ refusal }) => refusal)) return "waiting";
  return feeds.some(({ reply }) => reply) ? "live" : "connecting";
}

export function showConnection(feeds) {
  const name = stateOf(feeds);
  const { kind, notice = "", asksForUrl } = STATES[name];
  if (name === "locked") noteRefusedToken();
  byId("connection").className = `state ${kind}`;
  setText(byId("connection"), name);
  setText(byId("problem"), notice);
  byId("notice").hidden = !notice;
  byId("reconnect").hidden = !asksForUrl;
  document.querySelector("main").classList.toggle("stale", Boolean(notice));
}

const urlInput = byId("new-url");
urlInput.addEventListener("input", () => urlInput.setCustomValidity(""));
byId("reconnect").addEventListener("submit", (event) => {
  event.preventDefault();
  const url = new URL(urlInput.value);
  const token = new URLSearchParams(url.hash.slice(1)).get("token");
  if (url.protocol === "http:" && LOOPBACK.test(url.hostname) && token) {
    urlInput.value = "";
    location.assign(`${url.origin}/#${changed(here(), { token })}`);
  } else {
    urlInput.setCustomValidity("This is not a URL that 'parityctl dashboard' prints.");
    urlInput.reportValidity();
  }
});
