const tokenItem = "levee-token";

export class ApiError extends Error {
  /** @param {number} status 0 if there was no reply. @param {string} message */
  constructor(status, message) {
    super(message);
    this.status = status;
  }
}

export const hasToken = () => sessionStorage.getItem(tokenItem) !== null;

/** @param {string | null} token */
export function setToken(token) {
  if (token === null) sessionStorage.removeItem(tokenItem);
  else sessionStorage.setItem(tokenItem, token);
}

/** @param {string} path @param {RequestInit} options @param {number} seconds */
async function request(path, options, seconds) {
  const headers = new Headers(options.headers);
  let response;
  let text;
  try {
    const token = sessionStorage.getItem(tokenItem);
    if (token !== null) {
      // A header holds bytes, and fetch() refuses wider characters.
      const bytes = String.fromCharCode(...new TextEncoder().encode(token));
      headers.set("Authorization", `Bearer ${bytes}`);
    }
    const signal = AbortSignal.timeout(seconds * 1000);
    response = await fetch(`api/${path}`, { ...options, headers, signal, cache: "no-store" });
    text = await response.text();
  } catch (error) {
    const isLate = error instanceof DOMException && error.name === "TimeoutError";
    throw new ApiError(0, isLate ? `No reply within ${seconds} s.` : "The connection failed.");
  }
  let reply;
  try {
    reply = JSON.parse(text);
  } catch {
    // A proxy's error page.
  }
  if (response.ok && reply) return reply;
  const cause = reply?.error ?? `The reply has status ${response.status}, and is not Levee's.`;
  throw new ApiError(response.status, cause);
}

/** @type {(path: string, query?: Record<string, string>) => Promise<any>} */
export const get = (path, query) => request(query ? `${path}?${encode(query)}` : path, {}, 4);

/** @type {(path: string, body: object) => Promise<any>} */
export const post = (path, body) =>
  request(
    path,
    { method: "POST", body: JSON.stringify(body), headers: { "Content-Type": "application/json" } },
    30,
  );

/** @param {Record<string, string>} query */
const encode = (query) => String(new URLSearchParams(query)).replaceAll("+", "%20");

/** @param {unknown} error */
export const messageOf = (error) => (error instanceof Error ? error.message : String(error));
