// Which part of a scene is seen. The camera is at the view's centre.

const MAX_ZOOM = 64;
const clamp = (value, least, most) => Math.min(Math.max(value, least), most);

export class Camera {
  x = 0;
  y = 0;
  zoom = 1; // pixels of the web page for one of the scene
  width = 1; // of the view, in pixels of the web page
  height = 1;
  scene = { origin: { x: 0, y: 0 }, w: 1, h: 1 };

  /** The zooms at which the scene just fits into the view, and just fills it. */
  get #zooms() {
    return [this.width / (this.scene.w || 1), this.height / (this.scene.h || 1)].sort((a, b) => a - b);
  }

  /** How far the view's corners are from the camera, in the scene. */
  get radius() {
    return Math.hypot(this.width, this.height) / 2 / this.zoom;
  }

  /** Shows all of a scene, or else the start of a long one, or the middle of one that is too large to read. */
  enter(scene) {
    this.scene = scene;
    this.show_whole();
    const [fits, fills] = this.#zooms;
    const is_long = fits < 1 && fills / fits > 3;
    if (is_long || fits < 0.1) this.zoom = clamp(fills, Math.max(fits, 0.5), 1);
    if (is_long && scene.w / this.width > scene.h / this.height) this.x = scene.origin.x + this.width / this.zoom / 2;
    else if (is_long) this.y = scene.origin.y + this.height / this.zoom / 2;
  }

  show_whole() {
    const [fits] = this.#zooms, { origin, w, h } = this.scene;
    this.zoom = fits < 2 ? fits : Math.min(Math.floor(fits), MAX_ZOOM); // a whole number keeps pixel art even
    [this.x, this.y] = [origin.x + w / 2, origin.y + h / 2];
  }

  /** By pixels of the web page. The camera stays over the scene, so that nobody can get lost. */
  move(right, down) {
    const { origin, w, h } = this.scene;
    this.x = clamp(this.x + right / this.zoom, origin.x, origin.x + w);
    this.y = clamp(this.y + down / this.zoom, origin.y, origin.y + h);
  }

  /** The point that is `right` and `down` of the view's centre stays where it is. */
  zoom_by(factor, right = 0, down = 0) {
    const before = this.zoom;
    this.zoom = clamp(before * factor, Math.min(this.#zooms[0], 1) / 2, MAX_ZOOM);
    this.move(right * (this.zoom / before - 1), down * (this.zoom / before - 1));
  }
}
