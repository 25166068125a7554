// A pack's pages as bitmaps that a canvas can draw. A page may be larger than any GPU takes, so it is cut into pieces.

import { channels } from "./colours.js";

const PIECE = 2048;

export class Bitmaps {
  #pack;
  #by_blob = new Map();

  constructor(pack) {
    this.#pack = pack;
  }

  /** Yields the parts of a cell, each with its bitmap, its place in that, its place in the cell, and its size. */
  *parts(cell, tint) {
    const page = this.#pack.pages.get(cell.page);
    if (!this.#pack.resident(page.blob)) return;
    for (let top = cell.y - (cell.y % PIECE); top < cell.y + cell.h; top += PIECE) {
      for (let left = cell.x - (cell.x % PIECE); left < cell.x + cell.w; left += PIECE) {
        const [x, y] = [Math.max(cell.x, left), Math.max(cell.y, top)];
        const [w, h] = [Math.min(cell.x + cell.w, left + PIECE) - x, Math.min(cell.y + cell.h, top + PIECE) - y];
        const bitmap = this.#piece(page, left, top, tint);
        yield { bitmap, from_x: x - left, from_y: y - top, x: x - cell.x, y: y - cell.y, w, h };
      }
    }
  }

  /** The red, green, blue and alpha of a cell that is spread over a surface of so many pixels, each up to 255. */
  mean(cell, tint, surface) {
    const page = this.#pack.pages.get(cell.page), sums = [0, 0, 0, 0];
    if (!this.#pack.resident(page.blob)) return sums;
    const pixels = this.#pixels(page);
    for (let y = cell.y; y < cell.y + cell.h; y++) {
      for (let at = 4 * (y * page.w + cell.x), end = at + 4 * cell.w; at < end; at++) sums[at % 4] += pixels[at];
    }
    const straight = [...sums.slice(0, 3).map((sum) => (255 * sum) / (sums[3] || 1)), Math.min(sums[3] / surface, 255)];
    return channels(tint).map((share, channel) => share * straight[channel]);
  }

  /** Frees the bitmaps of these blobs, or of all. */
  release(keys = [...this.#by_blob.keys()]) {
    for (const key of keys) {
      this.#by_blob.get(key)?.forEach((bitmap) => bitmap.close());
      this.#by_blob.delete(key);
    }
  }

  #piece(page, left, top, tint) {
    if (!this.#by_blob.has(page.blob)) this.#by_blob.set(page.blob, new Map());
    const pieces = this.#by_blob.get(page.blob), name = `${left} ${top} ${tint}`;
    if (!pieces.has(name)) pieces.set(name, bitmap_of(this.#pixels(page), page, left, top, tint));
    return pieces.get(name);
  }

  #pixels(page) {
    if (this.#pack.blobs.get(page.blob).kind !== "rgba") throw new Error(`the page '${page.name}' is not RGBA`);
    return this.#pack.blob(page.blob);
  }
}

/** A page is premultiplied, and ImageData is not. */
function bitmap_of(pixels, page, left, top, tint) {
  const image = new ImageData(Math.min(PIECE, page.w - left), Math.min(PIECE, page.h - top));
  const { data, width, height } = image, [red, green, blue, opacity] = channels(tint);
  for (let row = 0, to = 0; row < height; row++) {
    for (let from = 4 * ((top + row) * page.w + left), end = from + 4 * width; from < end; from += 4, to += 4) {
      const straight = 255 / (pixels[from + 3] || 255);
      data[to] = pixels[from] * straight * red;
      data[to + 1] = pixels[from + 1] * straight * green;
      data[to + 2] = pixels[from + 2] * straight * blue;
      data[to + 3] = pixels[from + 3] * opacity;
    }
  }
  const canvas = new OffscreenCanvas(width, height);
  canvas.getContext("2d").putImageData(image, 0, 0);
  return canvas.transferToImageBitmap();
}
