// Serve the repository's root with any static server, and open examples/web/.
// ?pack=URL and ?scene=NAME show another pack or scene.
// ?watch=http://127.0.0.1:8000 takes the pack from `doit-assets watch --serve 8000`, and reloads it on change.

import { open_pack } from "../../pipeline/include/asset_pack.js";
import { Renderer } from "./renderer.js";
import { pictures } from "./scene.js";

const query = new URLSearchParams(location.search);
const watcher = query.get("watch");
const pack_url = new URL(query.get("pack") ?? (watcher ? "game" : "../../assets/built/game"), watcher ?? location.href);
const renderer = new Renderer(document.querySelector("canvas"));
const menu = document.getElementById("scenes");
const show = (id, text) => (document.getElementById(id).textContent = text);

let level = null; // what frames draw: a pack, and one of its scenes whose blobs are all resident
let loads = 0;
let frames = 0;

/** Opens the pack afresh and enters a scene. Until that is done, frames draw the old level. */
export async function load(name = menu.value || query.get("scene")) {
  const turn = ++loads;
  try {
    const pack = await open_pack(pack_url);
    const scene = pack.scenes.get(name) ?? pack.scenes.values()[0];
    if (!scene) throw new Error("This pack has no scenes.");
    const keys = pack.keys_near(scene.name, 0, 0, -1);
    await pack.prefetch(keys);
    if (turn !== loads) return pack.close(); // a later call has overtaken this one

    renderer.enter(scene, pack.pages.values().filter((page) => keys.includes(page.blob)), pack);
    level?.pack.close();
    level = { pack, scene };
    menu.replaceChildren(...pack.scenes.keys().map((each) => new Option(each, each)));
    menu.value = scene.name;
    show("error", "");
  } catch (error) {
    if (turn === loads) show("error", error.message);
  }
}

function frame(milliseconds) {
  if (level) {
    renderer.draw(pictures(level.pack, level.scene, milliseconds));
    show("requests", level.pack.requests);
    show("bytes", level.pack.bytes_read.toLocaleString("en"));
    show("frames", ++frames);
  }
  requestAnimationFrame(frame);
}

menu.addEventListener("change", () => load());
if (watcher) {
  new EventSource(new URL("/.events", watcher)).onmessage = ({ data }) => {
    if (JSON.parse(data).some((key) => key.endsWith(".store"))) load();
  };
}
requestAnimationFrame(frame);
load();
