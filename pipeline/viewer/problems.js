// What is wrong, shown above the scene. Every message says what to do.

const current = new Map();

/** Each subject has one message at a time, which an empty text takes back. */
export function tell(subject, text) {
  current.set(subject, text);
  // While the watcher is away, that the pack cannot be read is no news.
  const shown = [...current].filter(([each, message]) => message && !(each === "pack" && current.get("watcher")));
  const element = document.getElementById("error"), whole = shown.map(([, message]) => message).join("\n\n");
  if (element.textContent !== whole) element.textContent = whole; // or a screen reader would repeat it
}

/** A problem whose message already says what to do. */
export class Problem extends Error {}

const ADVICE = {
  "no-pack": "Run `doit` to build it, or name another in this page's address with ?pack=URL.",
  "connection": "Its server has stopped or is silent: start it again. A server on another origin must allow CORS.",
  "server": "Look in the server's log.",
  "not-a-pack": "Let ?pack= name a file that [[pack]] wrote, such as game.meta.store.",
};

export function explained(error) {
  if (error instanceof Problem) return error.message;
  const advice = ADVICE[error.code] ?? "Build the pack again with `doit`, and check it with `doit-assets pack verify`.";
  return `Cannot show the scene: ${error.message}.\n${advice}`;
}
