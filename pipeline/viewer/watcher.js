// Follows `doit-assets watch --serve`.
// It asks again and again. A browser opens only six connections to one server, and /.events would hold one for each tab.

import { Problem, tell } from "./problems.js";

const PAUSE = 200; // milliseconds between two questions
const PATIENCE = 4000;

/** The watcher's address, from a URL, a host and port, or a port alone. */
export function watcher_at(text) {
  const host = /^\d+$/.test(text) ? `${location.hostname}:${text}` : text;
  const url = host.includes("//") ? host : `http://${host}`;
  if (/^https?:\S+$/i.test(url) && URL.canParse(url)) return new URL("/", url);
  throw new Problem(`'${text}' is not a watcher's address. Write it as in ?watch=http://127.0.0.1:8000.`);
}

/** Calls `on_change` with the key of each pack, at first and whenever the bytes of one have changed. */
export async function watch(url, on_change) {
  const command = `\`doit-assets watch --serve ${url.port || 80}\``;
  for (let known = ""; ; await new Promise((resolve) => setTimeout(resolve, PAUSE))) {
    let status;
    try {
      status = await (await fetch(new URL("/.status", url), { signal: AbortSignal.timeout(PATIENCE) })).json();
    } catch (error) {
      const state = error.name === "TimeoutError" ? `The watcher at ${url} is silent` : `No watcher answers at ${url}`;
      tell("watcher", `${state}, so edits will not show. Run ${command} in your project; this page will then go on.`);
      tell("build", "");
      continue;
    }
    const { packs, errors, is_starting } = status;
    const is_waiting = is_starting && !Object.keys(packs).length;
    tell("watcher", is_waiting ? "The first build is running. The scene will appear when it has ended." : "");
    tell("build", errors.length ? `The last build failed. Mend this, and save again:\n${errors.join("\n")}` : "");
    if (known !== (known = JSON.stringify(packs))) on_change(Object.keys(packs));
  }
}
