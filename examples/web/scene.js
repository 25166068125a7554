// What a scene shows at one moment, back to front. docs/pack-scenes.md has the rules that this follows.
// There is no camera, so parallax plays no part.

import { FLIP_DIAGONAL, FLIP_X, FLIP_Y, TILE_MASK, TURN_120 } from "../../pipeline/include/asset_pack.js";

/** Yields pictures: a cell whose point `origin` is at x, y, scaled by sx, sy and then turned about it. */
export function* pictures(pack, scene, time) {
  const cell_of = (definition, seq) => {
    const playing = seq || definition.seq;
    return pack.cells.get(playing ? pack.cell_at(playing, time) : definition.cell);
  };
  for (const layer of pack.layers(scene.name)) {
    if (!layer.visible) continue;
    const tiles = layer.tiles.map((name) => pack.defs.get(name)).map((def) => ({ def, cell: cell_of(def) }));
    let shown = [];
    if (layer.kind === "objects") shown = instances(pack, layer, cell_of);
    else if (layer.kind === "image" && layer.cell) shown = copies(scene, layer, pack.cells.get(layer.cell));
    else if (layer.kind === "tiles" && layer.blob) shown = grid(layer, tiles, words(pack, layer));
    else if (layer.kind === "stamps" && layer.blob) shown = stamps(layer, tiles, words(pack, layer));
    for (const { alpha = 1, rotation = 0, ...picture } of shown) {
      yield { ...picture, rotation, alpha: alpha * layer.opacity, tint: layer.tint };
    }
  }
}

function words(pack, layer) {
  const bytes = pack.blob(layer.blob);
  return new DataView(bytes.buffer, bytes.byteOffset, bytes.length);
}

function* instances(pack, layer, cell_of) {
  for (const placed of pack.placed(layer.scene)) {
    if (placed.layer !== layer.order || !placed.visible) continue;
    // The sample's maps say what each sprite is doing. In a game, its own state would.
    const text = (name) => placed.properties.find((each) => each.name === name)?.text ?? "";
    const seq = pack.anim_of(placed.definition, text("action"), text("facing"));
    const cell = cell_of(pack.defs.get(placed.definition), seq);
    const { x, y, sx, sy, rotation, alpha } = placed;
    if (cell) yield { cell, origin: cell.origin, x, y, sx, sy, rotation, alpha };
  }
}

function* copies(scene, layer, cell) {
  function* places(repeats, offset, step, start, length) {
    if (!repeats) return yield offset;
    const first = offset + Math.floor((start - offset) / step) * step;
    for (let at = first; at < start + length; at += step) yield at;
  }
  const { x: sx, y: sy } = layer.scale;
  for (const y of places(layer.repeat_y, layer.offset.y, cell.full_h * sy, scene.origin.y, scene.h)) {
    for (const x of places(layer.repeat_x, layer.offset.x, cell.full_w * sx, scene.origin.x, scene.w)) {
      yield { cell, origin: { x: 0, y: 0 }, x, y, sx, sy };
    }
  }
}

function* stamps(layer, tiles, data) {
  for (let at = 0; at < data.byteLength; at += 16) {
    const value = data.getUint32(at + 8, true);
    const tile = tiles[(value & TILE_MASK) - 1];
    const left = data.getInt32(at, true);
    const bottom = data.getInt32(at + 4, true) + tile.cell.full_h;
    yield { ...standing(layer, tile, value, left, bottom), alpha: data.getFloat32(at + 12, true) };
  }
}

function* grid(layer, tiles, data) {
  const filled = [];
  for (let row = 0; row < layer.rows; row++) {
    for (let column = 0; column < layer.columns; column++) {
      const value = data.getUint32(4 * (row * layer.columns + column), true);
      if (!value) continue;
      filled.push({ row, value, ...foot(layer, layer.first_column + column, layer.first_row + row) });
    }
  }
  const across = layer.render_order.startsWith("left") ? -1 : 1;
  const down = layer.render_order.endsWith("up") ? -1 : 1;
  const by_rows = layer.orientation === "orthogonal" || layer.orientation === "oblique";
  filled.sort((a, b) => down * (by_rows ? a.row - b.row : a.bottom - b.bottom) || across * (a.left - b.left));
  for (const { value, left, bottom } of filled) {
    yield standing(layer, tiles[(value & TILE_MASK) - 1], value, left, bottom);
  }
}

/** The bottom left corner of a place in the grid, from the layer's offset. */
function foot(layer, column, row) {
  const { tile_w: w, tile_h: h, skew } = layer;
  if (layer.orientation === "isometric") {
    return { left: ((column - row - 1) * w) / 2, bottom: ((column + row + 2) * h) / 2 };
  }
  if (layer.orientation === "staggered" || layer.orientation === "hexagonal") {
    const shifted = (line) => (line + (layer.stagger_index === "even")) & 1;
    const slope = (size) => (size - layer.hex_side) >> 1;
    const step = (size) => slope(size) + layer.hex_side;
    return layer.stagger_axis === "x"
      ? { left: column * step(w), bottom: (2 * row + 2 + shifted(column)) * (h >> 1) }
      : { left: (2 * column + shifted(row)) * (w >> 1), bottom: (row + 1) * step(h) + slope(h) };
  }
  return { left: column * w + (row + 1) * skew.x, bottom: (row + 1) * h + column * skew.y };
}

/** A tile, flipped and turned about its centre, that stands on a corner. */
function standing(layer, { def, cell }, value, left, bottom) {
  let w = def.tile_size.x || cell.full_w;
  let h = def.tile_size.y || cell.full_h;
  let [flip_x, flip_y, rotation] = [value & FLIP_X, value & FLIP_Y, 0];
  const scale = { x: w / cell.full_w, y: h / cell.full_h };
  if (layer.orientation === "hexagonal") {
    rotation = (value & FLIP_DIAGONAL ? 60 : 0) + (value & TURN_120 ? 120 : 0);
  } else if (value & FLIP_DIAGONAL) {
    [flip_x, flip_y, rotation, w, h] = [flip_y, !flip_x, 90, h, w];
  }
  return {
    cell,
    origin: { x: cell.full_w / 2, y: cell.full_h / 2 },
    x: layer.offset.x + def.tile_offset.x + left + w / 2,
    y: layer.offset.y + def.tile_offset.y + bottom - h / 2,
    sx: flip_x ? -scale.x : scale.x,
    sy: flip_y ? -scale.y : scale.y,
    rotation,
  };
}
