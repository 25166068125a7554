// A grid seen from so far away that each place is only a colour. One small image then stands for all its tiles.
import { TILE_MASK } from "../include/asset_pack.js";
import { channels } from "./colours.js";
import { basis, foot, span, tiles_of, value_colour, words } from "./scene.js";

const MAX_SPECK = 4; // in pixels of the canvas; a larger tile has detail worth drawing

/** Paints the layer if its places are that small, and says whether it has. `pen` measures in the scene. */
export function paint_overview(pen, { pack, bitmaps }, layer, area, scale, playing) {
  if (!layer.blob || !["tiles", "integers"].includes(layer.kind)) return false;
  const tiles = tiles_of(pack, layer, playing), place = Math.max(layer.tile_w, layer.tile_h);
  const sides = tiles.map(({ def, cell }) => Math.max(def.tile_size.x || cell.full_w, def.tile_size.y || cell.full_h));
  if ([place, ...sides].some((side) => side * scale > MAX_SPECK)) return false;

  const { across, down, surface } = basis(layer), { columns, rows } = span(layer, area, 0);
  const of_tile = (value) => bitmaps.mean(tiles[(value & TILE_MASK) - 1].cell, layer.tint, Math.abs(surface));
  const of_integer = (value) => channels(Number(value_colour(layer, value | 0))).map((share) => share * 255);
  const step = Math.max(1, Math.floor(1 / (place * scale))); // where several places share a pixel, one stands for them
  const image = image_of(layer, words(pack, layer), columns, rows, step, layer.kind === "tiles" ? of_tile : of_integer);
  if (!image) return true;

  const { left, bottom } = foot(layer, layer.first_column + columns.first, layer.first_row + rows.first);
  const centre = [layer.offset.x + left + layer.tile_w / 2, layer.offset.y + bottom - layer.tile_h / 2];
  pen.save();
  pen.imageSmoothingEnabled = place * scale < 1;
  pen.transform(...across, ...down, ...centre);
  pen.drawImage(image, -0.5, -0.5, columns.end - columns.first, rows.end - rows.first);
  pen.restore();
  return true;
}

/** A pixel for every `step`th place; null if there is none. */
function image_of(layer, data, columns, rows, step, colour_of) {
  const [width, height] = [columns, rows].map(({ first, end }) => Math.ceil((end - first) / step));
  if (width <= 0 || height <= 0) return null;
  const image = new ImageData(width, height), pixels = new Uint32Array(image.data.buffer), known = new Map([[0, 0]]);
  let at = 0;
  for (let row = rows.first; row < rows.end; row += step) {
    for (let column = columns.first; column < columns.end; column += step) {
      const value = data.getUint32(4 * (row * layer.columns + column), true);
      if (!known.has(value)) known.set(value, new Uint32Array(new Uint8ClampedArray(colour_of(value)).buffer)[0]);
      pixels[at++] = known.get(value);
    }
  }
  const canvas = new OffscreenCanvas(width, height);
  canvas.getContext("2d").putImageData(image, 0, 0);
  return canvas;
}
