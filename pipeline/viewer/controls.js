// Moves the camera by keys, buttons, mouse and touch.

const STEP = 64; // pixels of the web page
const ACTIONS = [
  [["arrowleft", "a"], (camera) => camera.move(-STEP, 0)],
  [["arrowright", "d"], (camera) => camera.move(STEP, 0)],
  [["arrowup", "w"], (camera) => camera.move(0, -STEP)],
  [["arrowdown", "s"], (camera) => camera.move(0, STEP)],
  [["+", "="], (camera) => camera.zoom_by(Math.SQRT2)],
  [["-"], (camera) => camera.zoom_by(Math.SQRT1_2)],
  [["1"], (camera) => camera.zoom_by(1 / camera.zoom)],
  [["0"], (camera) => camera.show_whole()],
];
const action_of = (key) => ACTIONS.find(([keys]) => keys.includes(key.toLowerCase()))?.[1];

export function control(camera, canvas) {
  document.addEventListener("keydown", (event) => {
    const action = action_of(event.key);
    const is_taken = event.ctrlKey || event.metaKey || event.altKey || event.target.matches("select, #error");
    if (!action || is_taken) return;
    event.preventDefault();
    action(camera);
  });
  for (const button of document.querySelectorAll("[data-key]")) {
    button.onclick = () => action_of(button.dataset.key)(camera);
  }

  const from_centre = (event) => ({ x: event.offsetX - camera.width / 2, y: event.offsetY - camera.height / 2 });
  canvas.onwheel = (event) => {
    event.preventDefault();
    const { x, y } = from_centre(event);
    // A pinch on a touchpad arrives as small turns of the wheel with Ctrl held.
    const pixels = event.deltaY * (event.deltaMode ? 40 : event.ctrlKey ? 4 : 1);
    camera.move(event.deltaX, 0);
    camera.zoom_by(2 ** (-pixels / 400), x, y);
  };

  const held = new Map(); // where each finger, or the mouse, last was
  canvas.onpointerdown = (event) => {
    if (event.button) return;
    canvas.setPointerCapture(event.pointerId);
    held.set(event.pointerId, from_centre(event));
  };
  canvas.onpointerup = canvas.onpointercancel = (event) => held.delete(event.pointerId);
  canvas.onpointermove = (event) => {
    if (!held.has(event.pointerId)) return;
    const before = grip([...held.values()]);
    held.set(event.pointerId, from_centre(event));
    const now = grip([...held.values()]);
    camera.move(before.x - now.x, before.y - now.y);
    camera.zoom_by(now.spread / before.spread, now.x, now.y);
  };
}

/** The point between two fingers, and how far apart they are. */
function grip([one, other = one]) {
  const spread = Math.hypot(one.x - other.x, one.y - other.y) || 1;
  return { x: (one.x + other.x) / 2, y: (one.y + other.y) / 2, spread };
}
