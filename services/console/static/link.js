// The connection to the console service, and the state that it keeps up to date.

const SILENT_MS = 1200;
const GIVE_UP_MS = 5000;
const RETRY_MS = 500;
const STOP_TIMEOUT_MS = 2500;

export const state = { hello: null, latest: {}, series: {}, updates: 0 };

const waiting = new Map();
let socket, onChange;
let heardMs = -Infinity;
let openedMs = 0;
let calls = 0;

export const connected = () => performance.now() - heardMs < SILENT_MS;
export const isStale = (topic) => !connected() || state.latest.stale.includes(topic);
export const fresh = (topic) => (isStale(topic) ? null : state.latest[topic]);
export const rows = (series) => state.series[series] ?? [];

const token = () => localStorage.getItem("token") ?? "";

export function signIn(link) {
  localStorage.setItem("token", link.trim().split("#token=").at(-1));
  open();
}

export function connect(changed) {
  onChange = changed;
  const takeToken = () => {
    if (!location.hash.startsWith("#token=")) return false;
    signIn(location.hash);
    history.replaceState(null, "", "/");
    return true;
  };
  addEventListener("hashchange", takeToken);
  if (!takeToken()) open();
  setInterval(() => {
    if (connected() || state.hello?.access === "none") return;
    // A lost network closes nothing by itself.
    const patienceMs = socket.readyState === WebSocket.CLOSED ? RETRY_MS : GIVE_UP_MS;
    if (performance.now() - Math.max(heardMs, openedMs) > patienceMs) open();
    onChange();
  }, 250);
}

function open() {
  if (socket) {
    socket.onmessage = socket.onclose = null;
    socket.close();
    abandonCalls();
  }
  openedMs = performance.now();
  socket = new WebSocket(`${location.origin.replace("http", "ws")}/live`);
  socket.onopen = ({ target }) => target.send(token());
  socket.onclose = abandonCalls;
  socket.onmessage = ({ data }) => {
    const { hello, update, number, reply } = JSON.parse(data);
    if (hello) state.hello = hello;
    if (update) take(update);
    if (reply) waiting.get(number)?.(reply);
    onChange();
  };
}

function take({ whole, latest, series }) {
  if (whole) state.series = {};
  Object.assign(state.latest, latest);
  for (const [name, added] of Object.entries(series)) {
    const kept = (state.series[name] ??= []);
    kept.push(...added);
    kept.splice(0, kept.length - state.hello.kept[name]);
  }
  state.updates += 1;
  heardMs = performance.now();
  socket.send("read");
}

function abandonCalls() {
  const detail = "the connection was lost, so this may not have been done";
  for (const resolve of waiting.values()) resolve({ ok: false, detail });
}

export async function call(name, fields) {
  if (!connected() || socket.readyState !== WebSocket.OPEN) {
    return { ok: false, detail: "the console is not connected, so nothing was done" };
  }
  const number = ++calls;
  socket.send(JSON.stringify({ number, call: name, ...fields }));
  const reply = await new Promise((resolve) => waiting.set(number, resolve));
  waiting.delete(number);
  return reply;
}

/** Not on the live socket, so it neither needs that nor waits behind it. */
export async function sendStop() {
  try {
    const response = await fetch("/stop", {
      method: "POST",
      headers: { Authorization: `Bearer ${token()}` },
      priority: "high",
      signal: AbortSignal.timeout(STOP_TIMEOUT_MS),
    });
    return await response.json();
  } catch {
    return { ok: false, detail: "the console did not answer" };
  }
}
