// What the daemon says of its jobs twice a second, which is also the page's sign of life.
import { Feed } from "./feed.js";
import * as format from "./format.js";
import { valueIn, viewOf } from "./place.js";

export const jobsFeed = new Feed("jobs");
let roster = { tag: "", names: [] };

export const listingIn = (place) => ({
  match: place.get("filter")?.trim() ?? "",
  order: place.get("order") === "name" ? "name" : "activity",
});

/** The daemon decides what streams, by its own clock and the rule of `parityctl watch`. */
function activityOf(status, streams) {
  if (status.nonfinite) return { text: "NaN or Inf", kind: "fail" };
  if (status.torn) return { text: "torn push", kind: "fail" };
  if (status.sealed) return { text: "sealed", kind: "idle" };
  if (jobsFeed.trouble) return { text: "unknown", kind: "idle" };
  if (streams) return { text: "streaming", kind: "pass" };
  const time = status.idle_seconds === null ? "" : ` ${format.duration(status.idle_seconds)}`;
  return { text: `idle${time}`, kind: "idle" };
}

/** Null until the first reply. Each status gains `streams` and `activity`. */
export function askJobs(place) {
  if (jobsFeed.reply?.names) roster = { tag: jobsFeed.reply.roster, names: jobsFeed.reply.names };
  const wanted = viewOf(place) === "verdict" ? { limit: 0 } : listingIn(place);
  const sides = {
    ref: valueIn(place, "ref") ?? "",
    test: place.get("job") || (valueIn(place, "test") ?? ""),
  };
  const reply = jobsFeed.ask({}, { ...wanted, ...sides, roster: roster.tag });
  if (!reply) return null;
  const lively = (status) => {
    const streams = Object.hasOwn(reply.streaming, status.job) && !jobsFeed.trouble;
    return { ...status, streams, activity: activityOf(status, streams) };
  };
  const [listed, asked] = [reply.jobs.map(lively), reply.sides.map(lively)];
  return {
    version: reply.version,
    total: reply.total,
    matched: reply.matched,
    names: roster.names,
    /** Null while the reply is to another filter or order. */
    listed: Object.entries(wanted).every(([key, value]) => reply.details[key] === value) ? listed : null,
    statusOf: (name) => [...asked, ...listed].find(({ job }) => job === name),
  };
}
