// Keeps the canvas up to date. A frame is painted out of sight, and only when something in it has changed.

import { paint, placement } from "./painter.js";

// A frame that has more than this is painted over several turns, while the last one follows the camera.
const PICTURES_IN_A_TURN = 20_000;

export class Screen {
  frames = 0;
  #pen;
  #shown = null;
  #unfinished = null;

  constructor(canvas) {
    this.#pen = canvas.getContext("2d");
  }

  get is_painting() {
    return Boolean(this.#unfinished);
  }

  clear() {
    this.#shown?.bitmap.close();
    this.#shown = this.#unfinished = null;
    this.#pen.reset();
  }

  /** `view` is plain data that holds all else that the frame depends on. */
  update(level, view, milliseconds) {
    const description = JSON.stringify(view), last = this.#unfinished ?? this.#shown;
    const is_same = last?.level === level && last.description === description;
    const has_played = () => [...last.cells].some(([seq, cell]) => level.pack.cell_at(seq, milliseconds) !== cell);
    if (!is_same || (!this.#unfinished && has_played())) this.#begin(level, view, description, milliseconds);
    const frame = this.#unfinished;
    if (!frame) return;
    for (let count = 0; count < PICTURES_IN_A_TURN && this.#unfinished; count++) {
      if (frame.steps.next().done) this.#finish(frame);
    }
    if (this.#shown) this.#show(view);
  }

  #begin(level, view, description, milliseconds) {
    const canvas = new OffscreenCanvas(...[view.width, view.height].map((side) => Math.round(side * view.density)));
    const cells = new Map(); // what each sequence shows in this frame
    const playing = (seq) => cells.get(seq) ?? cells.set(seq, level.pack.cell_at(seq, milliseconds)).get(seq);
    const steps = paint(canvas.getContext("2d"), level, view, playing);
    this.#unfinished = { level, view, description, cells, canvas, steps };
  }

  #finish(frame) {
    this.#shown?.bitmap.close();
    this.#shown = { ...frame, bitmap: frame.canvas.transferToImageBitmap() };
    this.#unfinished = null;
    this.frames++;
  }

  #show(view) {
    const pen = this.#pen, then = placement(this.#shown.view), now = placement(view), scale = now.scale / then.scale;
    const { width, height } = (this.#unfinished ?? this.#shown).canvas;
    if (pen.canvas.width !== width || pen.canvas.height !== height) Object.assign(pen.canvas, { width, height });
    pen.reset();
    pen.setTransform(scale, 0, 0, scale, now.x - then.x * scale, now.y - then.y * scale);
    pen.drawImage(this.#shown.bitmap, 0, 0);
  }
}
