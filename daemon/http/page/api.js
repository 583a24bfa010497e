// The URL's fragment holds the token and says what to show.

export const place = () => new URLSearchParams(location.hash.slice(1));

/** An array stands for a parameter that is repeated. */
const query = (parameters) =>
  new URLSearchParams(
    Object.entries(parameters).flatMap(([key, values]) => [values].flat().map((value) => [key, value])),
  );

export function linkTo(parameters = {}) {
  return `#${query({ token: place().get("token") ?? "", ...parameters })}`;
}

/** The daemon answered, and said no. */
export class Refusal extends Error {
  constructor({ error, message }) {
    super(message);
    this.code = error;
  }
}

async function get(route, parameters, signal, headers = {}) {
  const response = await fetch(`/api/v1/${route}?${query(parameters)}`, {
    signal,
    headers: { ...headers, Authorization: `Bearer ${encodeURIComponent(place().get("token"))}` },
  });
  if (response.status >= 400) throw new Refusal(await response.json());
  return response;
}

export async function listJobs(match, signal) {
  return (await get("jobs", { match }, signal)).json();
}

/** Returns a function that fetches the route's snapshot, or null if it is the same as the last one. */
export function follow(route, parameters) {
  let tag = null;
  return async (signal) => {
    const known = tag;
    tag = null;
    const response = await get(route, parameters, signal, known ? { "If-None-Match": known } : {});
    const buffer = await response.arrayBuffer();
    tag = response.headers.get("ETag");
    if (response.status === 304) return null;
    const floatsAt = new Uint8Array(buffer).indexOf("\n".charCodeAt(0)) + 1;
    const head = JSON.parse(new TextDecoder().decode(new Uint8Array(buffer, 0, floatsAt)));
    return { ...head, floats: new Float32Array(buffer, floatsAt) };
  };
}
