// Numbers as text. The daemon sends null for what is not known yet.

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
export const corner = ({ x, y }) => `(${x}, ${y})`;
export const rgb = (values, format = real) => Array.from(values, (value) => format(value)).join("  ");

/** Of a result's figures: up to three channels of one layer. */
export const channelNames = (result) => result.channel_names ?? ["R", "G", "B"];

/** Maps each name to a label. One of over `most` letters loses its middle, unless it would then look like
 * another. */
export function shortNames(names, most) {
  const start = Math.floor(most / 3);
  const cut = (name) =>
    name.length > most ? `${name.slice(0, start)}…${name.slice(start + 1 - most)}` : name;
  const alike = Map.groupBy(names, cut);
  return new Map(names.map((name) => [name, alike.get(cut(name)).length > 1 ? name : cut(name)]));
}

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

export const noise = (status) =>
  status.running_averages ? `over ${percent(status.noise)}: running averages` : percent(status.noise);
export const rate = (status) => (status.streams ? rounded(status.rate) : "–");
