// A feed keeps one route's reply current, and holds only a reply to what it is being asked now.
// It measures waits and never reads the date, so the browser's clock may be wrong.
import { Refusal, request } from "./api.js";
import { token } from "./place.js";

const POLL_MS = 500;
const TYPING_MS = 200; // questions that follow each other faster wait for the last
const LATE_MS = 4000; // without a byte
const RETRY_MS = 10000; // and then this long, before another connection is tried

const sleep = (ms) => new Promise((resolve) => setTimeout(resolve, ms));

let lastInLine = Promise.resolve();

/** A browser's windows share a few connections, and the sign of life must find one free. The daemon makes one
 * snapshot at a time in any case. */
const inTurn = (run) => (lastInLine = lastInLine.then(run));

let onNews = () => {};
export const onAnyNews = (listener) => (onNews = listener);

export class Feed {
  reply = null;
  /** A Refusal. */
  refusal = null;
  /** "late" or "broken", while the reply may be out of date. */
  trouble = null;

  #route;
  #patience;
  #subject = null;
  #path = null;
  #askedAt = -Infinity;
  #following = new AbortController();
  #watchdog = null;

  /** A costly feed has `patience`: it pauses for that many times as long as it last had to wait. */
  constructor(route, { patience = 0 } = {}) {
    this.#route = route;
    this.#patience = patience;
  }

  /** Other parameters drop the reply at once. Other `details`, such as the part of a picture, only renew it. */
  ask(parameters, details = {}) {
    const subject = `${token()} ${new URLSearchParams(parameters)}`;
    const asked = new URLSearchParams([...new URLSearchParams(parameters), ...Object.entries(details)]);
    const path = `${this.#route}?${asked}`;
    if (subject !== this.#subject) this.stop();
    if (path === this.#path) return this.reply;
    this.#following.abort();
    this.#following = new AbortController();
    [this.#subject, this.#path] = [subject, path];
    this.#follow(path, details, this.#following.signal);
    return this.reply;
  }

  stop() {
    this.#following.abort();
    this.reply = this.refusal = this.trouble = this.#subject = this.#path = null;
    return null;
  }

  /** The daemon has said that it is still at work, so a wait is no stall. */
  reassure() {
    this.#watchdog?.();
  }

  async #follow(path, details, left) {
    const hurried = performance.now() - this.#askedAt < TYPING_MS;
    this.#askedAt = performance.now();
    await sleep(hurried ? TYPING_MS : 0);
    for (let tag = null, urgent = true; !left.aborted;) {
      const start = performance.now();
      if (!document.hidden) {
        const renew = () => left.aborted || this.#fetch(path, { tag, urgent }, left);
        const news = await (tag ? inTurn(renew) : renew());
        if (left.aborted) return;
        if (news.reply) news.reply.details = details;
        Object.assign(this, { refusal: null, trouble: null }, news);
        // Past a refusal or a failure, what is held may not be the reply that the tag names.
        tag = news.trouble ? null : this.reply?.tag;
        urgent = false;
        onNews(this);
      }
      await sleep(Math.max(POLL_MS, this.#patience * (performance.now() - start)));
    }
  }

  /** What the feed's members become. */
  async #fetch(path, options, left) {
    const attempt = new AbortController();
    const giveUp = () => attempt.abort();
    let timer;
    const runLate = () => {
      if (left.aborted) return;
      timer = setTimeout(giveUp, RETRY_MS);
      this.trouble = "late";
      onNews(null);
    };
    const onProgress = () => {
      clearTimeout(timer);
      timer = setTimeout(runLate, LATE_MS);
    };
    left.addEventListener("abort", giveUp);
    this.#watchdog = onProgress;
    onProgress();
    try {
      const reply = await request(path, { ...options, token: token(), signal: attempt.signal, onProgress });
      return reply ? { reply } : {};
    } catch (error) {
      if (error instanceof Refusal) return { reply: null, refusal: error };
      return { trouble: attempt.signal.aborted ? "late" : "broken" };
    } finally {
      clearTimeout(timer);
      left.removeEventListener("abort", giveUp);
      if (this.#watchdog === onProgress) this.#watchdog = null;
    }
  }
}
