// The password stays in this page's memory alone. The browser is never given it, and so cannot add
// it to a request that another site makes.
let authorization = "";

export class Refusal extends Error {
  /**
   * @param {number} status
   * @param {string} message
   */
  constructor(status, message) {
    super(message);
    this.status = status;
  }
}

/**
 * @param {string} user
 * @param {string} password
 */
export function logIn(user, password) {
  const pair = new TextEncoder().encode(`${user}:${password}`);
  authorization = `Basic ${btoa(String.fromCharCode(...pair))}`;
}

const REPLY_BYTES_MAX = 20e6;

/**
 * @param {string} path
 * @param {RequestInit} options
 * @returns {Promise<string>}
 */
async function request(path, options) {
  const headers = authorization ? { Authorization: authorization } : {};
  const reply = await fetch(path, { ...options, headers, credentials: "omit", cache: "no-store" });
  const reader = reply.body.pipeThrough(new TextDecoderStream()).getReader();
  let text = "";
  for (let piece; !(piece = await reader.read()).done; ) {
    text += piece.value;
    if (text.length > REPLY_BYTES_MAX) {
      await reader.cancel();
      throw new Refusal(0, "The result is over 20 MB, which is more than the console shows: add a LIMIT.");
    }
  }
  if (!reply.ok) throw new Refusal(reply.status, JSON.parse(text).error);
  return text;
}

/** @returns {Promise<any>} */
export const status = async () => JSON.parse(await request("status", { signal: AbortSignal.timeout(10000) }));

/**
 * Numbers come as the server wrote them, since ids do not fit a double.
 * @param {string} statements
 * @param {AbortSignal} [signal]
 * @returns {Promise<any[]>}
 */
export async function sql(statements, signal) {
  const body = new URLSearchParams({ mode: "raw", query: statements });
  const text = await request("sql", { method: "POST", body, signal });
  return JSON.parse(text, (_, value, context) =>
    typeof value === "number" ? (context?.source ?? `${value}`) : value,
  );
}
