// The one place from which the app sends anything.

const TIMEOUT_MS = 20_000;
const SLOWEST_BYTES_PER_MS = 5;

/** No signal, or a server that is busy or down. The same request may work later. */
export class Unreachable extends Error {}

/** The server's answer was no: an RFC 9457 problem document. */
export class Refusal extends Error {
  constructor(problem) {
    super(problem.detail);
    this.status = problem.status;
    this.code = problem.code;
  }
}

export async function call(method, path, { token, json } = {}) {
  const body = json && JSON.stringify(json);
  let response;
  let answer;
  try {
    response = await fetch(`/api/v1/phone/${path}`, {
      method,
      body,
      headers: {
        ...(body && { "Content-Type": "application/json" }),
        ...(token && { Authorization: `Bearer ${token}` }),
      },
      credentials: "omit",
      cache: "no-store",
      signal: AbortSignal.timeout(TIMEOUT_MS + Math.ceil((body?.length ?? 0) / SLOWEST_BYTES_PER_MS)),
    });
    // What is not JSON came from a proxy or a Wi-Fi login page, and acknowledges nothing.
    answer = response.status === 204 ? null : await response.json();
  } catch (cause) {
    if (response?.status === 413) throw new Refusal({ status: 413, code: "too_large", detail: "Too large." });
    throw new Unreachable("No answer.", { cause });
  }
  if (response.ok) return answer;
  if (response.status >= 500 || !answer?.code) throw new Unreachable(response.statusText);
  throw new Refusal(answer);
}
