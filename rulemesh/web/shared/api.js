// Calls to the page's own server.

const SILENCE = 15_000;
const RETRY = 1000;

async function call(path, options) {
  const response = await fetch(path, options).catch((error) => {
    throw error.name === "AbortError" ? error : new Error("Rulemesh does not answer. Is it still running?");
  });
  if (response.ok) return response;
  const body = await response.json().catch(() => ({}));
  const message = body.error ?? "Something went wrong in Rulemesh. Its terminal has the details.";
  throw Object.assign(new Error(message), { status: response.status });
}

/** The path with those parameters that have a value. */
export function address(path, parameters = {}) {
  const given = Object.entries(parameters).filter(([, value]) => (value ?? "") !== "");
  return given.length ? `${path}?${new URLSearchParams(given)}` : path;
}

export const get = async (path, parameters, signal) => (await call(address(path, parameters), { signal })).json();

export const getBytes = async (path, parameters) => (await call(address(path, parameters))).arrayBuffer();

export const getText = async (path, parameters) => (await call(address(path, parameters))).text();

export async function post(path, body = {}, signal) {
  const headers = { "Content-Type": "application/json" };
  return (await call(path, { method: "POST", headers, body: JSON.stringify(body), signal })).json();
}

/**
 * Follows the server's feed. `onChange` gets the topics that changed, by name, and all of them after each connection.
 * `onStatus` gets "live", "lost", or "locked" when the server no longer takes our token.
 */
export function listen(onChange, onStatus) {
  let source, timer;
  const after = (delay, action) => {
    clearTimeout(timer);
    timer = setTimeout(action, delay);
  };
  async function lost() {
    source.close();
    after(RETRY, connect);
    const failure = await call("/", { method: "HEAD", signal: AbortSignal.timeout(RETRY) }).catch((error) => error);
    if (source.readyState !== EventSource.OPEN) onStatus(failure.status === 401 ? "locked" : "lost");
  }
  function connect() {
    source?.close();
    clearTimeout(timer);
    // A browser allows six connections to one server, so tabs that nobody looks at give theirs up.
    if (document.hidden) return;
    source = new EventSource("/api/events");
    source.onerror = lost;
    source.onmessage = (event) => {
      after(SILENCE, lost);
      onStatus("live");
      onChange(JSON.parse(event.data));
    };
  }
  document.addEventListener("visibilitychange", connect);
  connect();
}

/**
 * For reloading on every change. Calls merge while one is under way, and the next waits three times as long as the
 * last took, so that a page takes a quarter of its server's time at most. A user's own wish goes `{ now: true }`.
 */
export function paced(action) {
  let wanted, urgent, busy, wake;
  return async ({ now } = {}) => {
    wanted = true;
    urgent ||= now;
    if (urgent) wake?.();
    if (busy) return;
    busy = true;
    while (wanted) {
      wanted = urgent = false;
      const start = performance.now();
      await action().catch(reportError);
      await new Promise((resume) => {
        wake = resume;
        setTimeout(resume, urgent ? 0 : Math.min(3 * (performance.now() - start), 5000));
      });
    }
    busy = false;
  };
}
