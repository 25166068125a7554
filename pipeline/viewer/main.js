// The scene viewer; docs/viewer.md describes it. The page's address says what is to be shown.

import { open_pack } from "../include/asset_pack.js";
import { Camera } from "./camera.js";
import { control } from "./controls.js";
import { Level } from "./level.js";
import { LayerMenu, offer } from "./menus.js";
import { Problem, explained, tell } from "./problems.js";
import { Screen } from "./screen.js";
import { watch, watcher_at } from "./watcher.js";

const SAMPLE = "../../assets/built/game";
const RETRY = 1000; // milliseconds
const OPTIONS = { keep: false, timeout: 3 }; // nothing is kept, so the counts are those of a first visit

const find = (id) => document.getElementById(id);
const canvas = document.querySelector("canvas");
const [camera, screen, layers] = [new Camera(), new Screen(canvas), new LayerMenu(find("layers"))];
const query = new URLSearchParams(location.search);

let served = null; // under a watcher, the URL of each pack by its name
let level = null;
let loads = 0;

function choose(name, value) {
  if (value) query.set(name, value);
  else query.delete(name);
  history.replaceState(null, "", `?${query}`.replaceAll("%2F", "/").replaceAll("%3A", ":"));
}

const name_of = (key) => key.replace(/(\.meta)?\.store$/, "");

/** The pack that the address names; or else, of the watcher's, the first that has the scene, or any scene. */
async function open_wanted() {
  const name = query.get("pack") && name_of(query.get("pack")), scene = query.get("scene");
  if (!served) return { pack: await open_pack(query.get("pack") || SAMPLE, OPTIONS) };
  offer(find("packs"), [...served.keys()], name);
  find("packs").parentNode.hidden = find("packs").length < 2;
  if (!served.size) {
    throw new Problem("This project has built no pack. It needs a [[pack]] with `scenes` in assets.toml.");
  }
  if (name && !served.has(name)) throw new Problem(`This project has no pack '${name}'. Choose one from the menu.`);
  const open = async (name) => ({ name, pack: await open_pack(served.get(name), OPTIONS) });
  const opened = await Promise.all((name ? [name] : [...served.keys()]).map(open));
  const having = (test) => opened.find(({ pack }) => test(pack.scenes));
  return having((scenes) => scene && scenes.has(scene)) ?? having((scenes) => scenes.size) ?? opened[0];
}

/** Opens the pack afresh. Until the blobs near the camera have come, frames draw the old level. */
async function load() {
  const turn = ++loads;
  try {
    const { name, pack } = await open_wanted();
    if (turn !== loads) return; // a later call has overtaken this one
    const wanted = query.get("scene") || pack.scenes.keys()[0];
    find("packs").value = name;
    offer(find("scenes"), pack.scenes.keys(), wanted);
    if (!wanted) throw new Problem("This pack has no scenes. Give its [[pack]] `scenes` in assets.toml.");
    if (!pack.scenes.has(wanted)) {
      throw new Problem(`This pack has no scene '${wanted}'. Choose one from the menu, or put its map back.`);
    }
    if (served) choose("pack", name);
    choose("scene", wanted);
    document.title = `${wanted} - Scene viewer`;

    const next = new Level(pack, pack.scenes.get(wanted));
    if (!level) measured(camera).enter(next.scene);
    await next.follow(camera);
    if (turn !== loads) return;
    level?.close();
    [level, camera.scene] = [next, next.scene];
    layers.offer(pack.layers(wanted));
    tell("pack", "");
    tell("drawing", "");
  } catch (error) {
    if (turn === loads) fail(error);
  }
}

/** Tries again after a while, unless only a new build can help and the watcher will tell of that. */
function fail(error) {
  tell("pack", explained(error));
  const turn = loads;
  if (!(served && error instanceof Problem)) setTimeout(() => turn === loads && load(), RETRY);
}

function leave() {
  level?.close();
  level = null;
  screen.clear();
  layers.offer([]);
}

const measured = (camera) => Object.assign(camera, { width: canvas.clientWidth || 1, height: canvas.clientHeight || 1 });

function show(id, text) {
  if (find(id).textContent !== text) find(id).textContent = text;
}

function frame(milliseconds) {
  requestAnimationFrame(frame);
  if (!level) return show("view", find("error").textContent ? "" : "Loading…");
  const drawn = level, { x, y, zoom, width, height } = measured(camera);
  level.follow(camera).catch((error) => level === drawn && fail(error));
  const choices = { layers: layers.chosen, outlines: find("outlines").checked };
  const view = { x, y, zoom, width, height, density: devicePixelRatio, arrivals: level.arrivals, ...choices };
  try {
    screen.update(level, view, milliseconds);
  } catch (error) {
    tell("drawing", explained(error));
  }
  const place = `Centre: ${Math.round(x)}, ${Math.round(y)}. Zoom: ${Number((zoom * 100).toPrecision(3))}%.`;
  show("view", screen.is_painting ? `${place} Drawing…` : place);
  const counts = { requests: level.pack.requests, bytes: level.pack.bytes_read, frames: screen.frames };
  for (const [id, count] of Object.entries(counts)) show(id, count.toLocaleString("en"));
}

function start() {
  const is_watchers_own = location.pathname.startsWith("/.pipeline/");
  if (!query.has("watch") && !is_watchers_own) return load();
  const url = watcher_at(query.get("watch") ?? location.origin);
  watch(url, (keys) => {
    served = new Map(keys.map((key) => [name_of(key), new URL(key.split("/").map(encodeURIComponent).join("/"), url)]));
    load();
  });
}

for (const name of ["pack", "scene"]) {
  find(`${name}s`).onchange = ({ target }) => {
    if (name === "pack") offer(find("scenes"), [], null);
    choose("scene", null);
    choose(name, target.value);
    leave();
    load();
  };
}
canvas.addEventListener("contextlost", () => {
  tell("canvas", "The browser has taken back the graphics memory. If the scene does not return, reload the page.");
});
canvas.addEventListener("contextrestored", () => {
  level?.bitmaps.release();
  screen.clear();
  tell("canvas", "");
});
control(camera, canvas);
requestAnimationFrame(frame);
try {
  tell("address", "");
  start();
} catch (error) {
  tell("address", explained(error));
}
