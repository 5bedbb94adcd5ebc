// Calls to the page's own server.

const SILENCE = 15_000;
const RETRY = 1000;
const SAVING = 60_000;

// Only this origin can read its storage, and the origin includes the port. All of its tabs share it.
const printed = new URLSearchParams(location.search).get("token");
if (printed) {
  localStorage.setItem("token", printed);
  history.replaceState(null, "", `/${location.hash}`);
}

async function call(path, options) {
  const headers = { Authorization: `Bearer ${localStorage.getItem("token")}`, ...options?.headers };
  const response = await fetch(path, { ...options, headers }).catch((error) => {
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

/** Saves a file under the name that the server gives it. A plain link could not send the token. */
export async function save(path, parameters) {
  const response = await call(address(path, parameters));
  const download = decodeURIComponent(response.headers.get("Content-Disposition").split("''")[1]);
  const href = URL.createObjectURL(await response.blob());
  Object.assign(document.createElement("a"), { href, download }).click();
  setTimeout(() => URL.revokeObjectURL(href), SAVING);
}

export async function post(path, body = {}, signal) {
  const headers = { "Content-Type": "application/json" };
  return (await call(path, { method: "POST", headers, body: JSON.stringify(body), signal })).json();
}

/** Hands over each server-sent event until the feed ends. An `EventSource` could not send the token. */
async function follow(signal, onEvent) {
  const reader = (await call("/api/events", { signal })).body.pipeThrough(new TextDecoderStream()).getReader();
  let rest = "";
  for (let read = await reader.read(); !read.done; read = await reader.read()) {
    const events = (rest + read.value).split("\n\n");
    rest = events.pop();
    for (const event of events) onEvent(JSON.parse(event.slice("data: ".length)));
  }
}

/**
 * Follows the server's feed. `onChange` gets the topics that changed, by name, and all of them after each connection.
 * `onStatus` gets "live", "lost", or "locked" when the server does not take our token.
 */
export function listen(onChange, onStatus) {
  let feed, timer;
  const after = (delay, action) => {
    clearTimeout(timer);
    timer = setTimeout(action, delay);
  };
  function hear(topics) {
    after(SILENCE, lost);
    onStatus("live");
    queueMicrotask(() => onChange(topics)); // so that a fault in drawing is reported, and not taken for a lost feed
  }
  function lost(failure) {
    onStatus(failure?.status === 401 ? "locked" : "lost");
    after(RETRY, connect);
  }
  async function connect() {
    feed?.abort();
    clearTimeout(timer);
    // A browser allows six connections to one server, so tabs that nobody looks at give theirs up.
    if (document.hidden) return;
    feed = new AbortController();
    const { signal } = feed;
    after(SILENCE, lost);
    const failure = await follow(signal, hear).catch((error) => error);
    if (!signal.aborted) lost(failure);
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
