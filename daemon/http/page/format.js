// Numbers as text. The daemon sends null for what is not known yet.

const STREAMING_SECONDS = 3;
const LEAST_PLAIN = 1e-6;
const MOST_PLAIN = 1e15;
const known = (format) => (value) => (Number.isFinite(value) ? format(value).replace("-", "−") : "–");
/** Only what would be a long row of zeros gets an exponent. */
const plain = (format) =>
  known((value) =>
    value && (Math.abs(value) < LEAST_PLAIN || Math.abs(value) >= MOST_PLAIN)
      ? value.toLocaleString("en", { notation: "scientific", maximumSignificantDigits: 3 }).toLowerCase()
      : format(value),
  );
const withSign = (format) => (value) => (value > 0 ? "+" : "") + format(value);

export const count = known((value) => value.toLocaleString("en"));
export const brief = known((value) => value.toLocaleString("en", { notation: "compact" }));
export const real = plain((value) =>
  Math.abs(value) < 1000 ? value.toPrecision(4) : count(Math.round(value)),
);
export const fixed = known((value) => (Math.abs(value) < MOST_PLAIN ? value.toFixed(2) : real(value)));
export const rounded = plain((value) => value.toLocaleString("en", { maximumSignificantDigits: 3 }));
export const percent = known((share) => `${rounded(100 * share)}%`);
export const signedPercent = withSign(percent);
export const signed = withSign(rounded);
export const size = ({ width, height }) => `${width} × ${height}`;
export const rgb = (values, format = real) => Array.from(values, (value) => format(value)).join("  ");

/** Of a result's figures: up to three channels of one layer. */
export const channelNames = (result) => result.channel_names ?? ["R", "G", "B"];
export const inLayer = (result) => (result.layer ? ` in ${result.layer}` : "");

export const duration = known((seconds) => {
  const units = [
    [31557600, "years"],
    [86400, "d"],
    [3600, "h"],
    [60, "min"],
  ];
  const [length, name] = units.find(([unit]) => seconds >= 1.5 * unit) ?? [1, "s"];
  return `${rounded(Math.max(1, Math.round(seconds / length)))} ${name}`;
});

/** What a job is doing, with a class for its colour. Slow batches get the time that their rate implies. */
export function activity(status) {
  if (status.nonfinite) return { text: "NaN or Inf", kind: "fail" };
  if (status.torn) return { text: "torn push", kind: "fail" };
  if (status.sealed) return { text: "sealed", kind: "idle" };
  if (status.last_push === null) return { text: "idle", kind: "idle" };
  const idle = Date.now() / 1000 - status.last_push;
  const batchSeconds = status.rate ? status.samples / status.batches / status.rate : 0;
  return idle < Math.max(STREAMING_SECONDS, 2 * batchSeconds)
    ? { text: "streaming", kind: "pass" }
    : { text: `idle ${duration(idle)}`, kind: "idle" };
}

export const noise = (status) =>
  status.running_averages ? `over ${percent(status.noise)}: running averages` : percent(status.noise);
export const rate = (status) => (activity(status).kind === "pass" ? rounded(status.rate) : "–");
