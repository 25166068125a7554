// Paints one frame of a level with a 2D canvas, which has every blend mode that Tiled has.

import { css } from "./colours.js";
import { draw_object } from "./objects.js";
import { paint_overview } from "./overview.js";
import { integers, parallax, pictures, shapes, value_colour } from "./scene.js";

const OUTSIDE = "#0008"; // dims what lies beyond the scene's edges

/** From the scene to the canvas, for a layer that is moved by `shift`. The scene's pixels start on whole ones. */
export function placement(view, shift = { x: 0, y: 0 }) {
  const scale = view.zoom * view.density;
  const x = Math.round((view.width * view.density) / 2 + (shift.x - view.x) * scale);
  const y = Math.round((view.height * view.density) / 2 + (shift.y - view.y) * scale);
  return { scale, x, y };
}

/** Yields after each thing that it draws, so that the caller can spread a large frame over time. */
export function* paint(pen, level, view, playing) {
  const { scene, pack } = level, { width, height } = pen.canvas;
  const edges = on_canvas(placement(view), scene.origin.x, scene.origin.y, scene.w, scene.h);
  pen.fillStyle = css(scene.background);
  pen.fillRect(...edges);

  for (const layer of pack.layers(scene.name)) {
    if (!view.layers.includes(layer.order) || (layer.blob && !pack.resident(layer.blob))) continue;
    const place = placement(view, parallax(scene, layer, view)), { scale, x, y } = place;
    const area = { left: -x / scale, top: -y / scale, right: (width - x) / scale, bottom: (height - y) / scale };
    pen.save();
    pen.globalAlpha = layer.opacity;
    pen.globalCompositeOperation = layer.blend === "add" ? "lighter" : layer.blend || "source-over";
    pen.imageSmoothingEnabled = scale < 1;
    pen.setTransform(scale, 0, 0, scale, x, y);
    if (!paint_overview(pen, level, layer, area, scale, playing)) yield* paint_layer(pen, level, layer, place, area, playing);
    pen.globalAlpha = layer.opacity;
    pen.setTransform(scale, 0, 0, scale, x, y);
    for (const object of layer.kind === "objects" ? shapes(pack, layer) : []) {
      if (view.outlines || object.shape === "text") yield draw_object(pen, object, 1 / view.zoom);
    }
    pen.restore();
  }

  pen.fillStyle = OUTSIDE;
  pen.beginPath();
  pen.rect(0, 0, width, height);
  pen.rect(...edges);
  pen.fill("evenodd");
}

function* paint_layer(pen, { pack, bitmaps }, layer, place, area, playing) {
  pen.resetTransform();
  if (layer.kind === "integers" && layer.blob) yield* paint_integers(pen, place, layer, integers(pack, layer, area));
  for (const picture of pictures(pack, layer, area, playing)) {
    pen.globalAlpha = layer.opacity * picture.alpha;
    for (const part of bitmaps.parts(picture.cell, layer.tint)) paint_part(pen, place, picture, part);
    yield;
  }
}

/** A rectangle with its edges on whole pixels, so that neighbours have no seam between them at any zoom. */
function on_canvas(place, x, y, w, h) {
  const [left, top] = [Math.round(place.x + x * place.scale), Math.round(place.y + y * place.scale)];
  const [right, bottom] = [Math.round(place.x + (x + w) * place.scale), Math.round(place.y + (y + h) * place.scale)];
  return [left, top, right - left, bottom - top];
}

function* paint_integers(pen, place, layer, places) {
  const colours = new Map();
  for (const { value, x, y, w, h } of places) {
    if (!colours.has(value)) colours.set(value, css(value_colour(layer, value)));
    pen.fillStyle = colours.get(value);
    yield pen.fillRect(...on_canvas(place, x, y, w, h));
  }
}

function paint_part(pen, place, { cell, origin, x, y, sx, sy, rotation }, part) {
  const is_upright = rotation % 90 === 0;
  const exactly = (ratio) => (is_upright ? Math.round(ratio) : ratio);
  const cos = exactly(Math.cos((rotation * Math.PI) / 180)), sin = exactly(Math.sin((rotation * Math.PI) / 180));
  const corner = (across, down) => {
    const dx = (cell.trim.x + part.x + across - origin.x) * sx, dy = (cell.trim.y + part.y + down - origin.y) * sy;
    const at = [place.x + (x + dx * cos - dy * sin) * place.scale, place.y + (y + dx * sin + dy * cos) * place.scale];
    return is_upright ? at.map(Math.round) : at; // as in `on_canvas`
  };
  const [[x0, y0], [x1, y1], [x2, y2]] = [corner(0, 0), corner(part.w, 0), corner(0, part.h)];
  pen.setTransform(x1 - x0, y1 - y0, x2 - x0, y2 - y0, x0, y0);
  pen.drawImage(part.bitmap, part.from_x, part.from_y, part.w, part.h, 0, 0, 1, 1);
}
