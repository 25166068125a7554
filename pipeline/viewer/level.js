// One scene of an open pack, with the blobs near the camera resident.

import { Bitmaps } from "./bitmaps.js";

// In radii of the view. Blobs are fetched before they come into sight, and kept until they are well out of it.
const FETCHED = 1.5;
const KEPT = 4;

export class Level {
  arrivals = 0; // counts the times that blobs have come
  #keys = new Set(); // resident, or on their way
  #followed = "";

  constructor(pack, scene) {
    Object.assign(this, { pack, scene, bitmaps: new Bitmaps(pack) });
  }

  async follow({ x, y, radius }) {
    if (this.#followed === (this.#followed = [x, y, radius].join())) return;
    const near = (radii) => this.pack.keys_near(this.scene.name, x, y, radius * radii);
    const kept = new Set(near(KEPT));
    const far = [...this.#keys].filter((key) => !kept.has(key) && this.pack.resident(key));
    this.pack.release(far);
    this.bitmaps.release(far);
    far.forEach((key) => this.#keys.delete(key));

    const missing = near(FETCHED).filter((key) => !this.#keys.has(key));
    if (!missing.length) return;
    missing.forEach((key) => this.#keys.add(key));
    await this.pack.prefetch(missing);
    this.arrivals++;
  }

  close() {
    this.bitmaps.release();
    this.pack.close();
  }
}
