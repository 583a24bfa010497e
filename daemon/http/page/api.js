// One request to the daemon.

/** The daemon answered, and said no. */
export class Refusal extends Error {
  constructor({ error, message }) {
    super(message);
    this.code = error;
  }
}

async function readBody(response, onProgress) {
  const chunks = [];
  const reader = response.body.getReader();
  for (let part; !(part = await reader.read()).done; onProgress()) chunks.push(part.value);
  const bytes = new Uint8Array(chunks.reduce((size, chunk) => size + chunk.length, 0));
  let end = 0;
  for (const chunk of chunks) {
    bytes.set(chunk, end);
    end += chunk.length;
  }
  return bytes;
}

/** JSON, which in a snapshot is followed by a newline and floats. */
function parse(bytes) {
  const floatsAt = bytes.indexOf("\n".charCodeAt(0)) + 1 || bytes.length;
  const head = JSON.parse(new TextDecoder().decode(bytes.subarray(0, floatsAt)));
  return floatsAt < bytes.length ? { ...head, floats: new Float32Array(bytes.buffer, floatsAt) } : head;
}

/** The reply with its `tag`, or null if the one with that tag still holds. */
export async function request(path, { token, tag, urgent, signal, onProgress }) {
  const headers = {
    Authorization: `Bearer ${encodeURIComponent(token)}`,
    ...(tag && { "If-None-Match": tag }),
    ...(urgent && { Prefer: "wait=0" }),
  };
  const response = await fetch(`/api/v1/${path}`, { signal, headers });
  if (response.status === 304) return null;
  const reply = parse(await readBody(response, onProgress));
  if (!response.ok) throw new Refusal(reply);
  return { ...reply, tag: response.headers.get("ETag") };
}
