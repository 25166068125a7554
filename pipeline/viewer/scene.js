// Where a layer's pictures are at one moment, back to front. docs/pack-scenes.md has the rules that this follows.

import { FLIP_DIAGONAL, FLIP_X, FLIP_Y, TILE_MASK, TURN_120 } from "../include/asset_pack.js";

const UNNAMED_VALUE = 0x888888ff;

/**
 * Yields pictures: a cell whose point `origin` is at x, y, scaled by sx, sy and then turned about it.
 * Those far outside `area` may be left out. `playing(seq)` gives the key of the cell that a sequence now shows.
 */
export function* pictures(pack, layer, area, playing) {
  const tiles = tiles_of(pack, layer, playing);
  if (layer.kind === "objects") yield* instances(pack, layer, playing);
  else if (layer.kind === "image" && layer.cell) yield* copies(layer, pack.cells.get(layer.cell), area);
  else if (layer.kind === "tiles" && layer.blob) yield* grid(layer, tiles, words(pack, layer), area);
  else if (layer.kind === "stamps" && layer.blob) yield* stamps(layer, tiles, words(pack, layer));
}

/** Yields each place of a layer of integers that is near `area` and holds anything but 0. */
export function* integers(pack, layer, area) {
  for (const { value, left, bottom } of filled(layer, words(pack, layer), area, 0)) {
    const { offset, tile_w: w, tile_h: h } = layer;
    yield { value: value | 0, x: offset.x + left, y: offset.y + bottom - h, w, h };
  }
}

/** A layer's visible objects, less those that an instance stands for. */
export function shapes(pack, layer) {
  const pictured = new Set(pack.placed(layer.scene).map((placed) => placed.id));
  const is_pictured = ({ id }) => id && pictured.has(id);
  return pack.objects(layer.scene).filter((each) => each.layer === layer.order && each.visible && !is_pictured(each));
}

/** How far a layer is moved when the view's centre is at `camera`. */
export function parallax(scene, layer, camera) {
  const [x, y] = ["x", "y"].map((axis) => (camera[axis] - scene.parallax_origin[axis]) * (1 - layer.parallax[axis]));
  return { x, y };
}

export const property = (record, name) => record.properties.find((each) => each.name === name);

/** 0xRRGGBBAA, for a value of a layer of integers. */
export const value_colour = (layer, value) => property(layer, `@values.${value}.color`)?.integer ?? UNNAMED_VALUE;

function cell_of(pack, definition, playing, seq) {
  seq ||= definition.seq;
  return pack.cells.get(seq ? playing(seq) : definition.cell);
}

/** The definition of each of a layer's tiles, and the cell that it now shows. */
export function tiles_of(pack, layer, playing) {
  return layer.tiles.map((name) => pack.defs.get(name)).map((def) => ({ def, cell: cell_of(pack, def, playing) }));
}

export function words(pack, layer) {
  const bytes = pack.blob(layer.blob);
  return new DataView(bytes.buffer, bytes.byteOffset, bytes.length);
}

function* instances(pack, layer, playing) {
  for (const placed of pack.placed(layer.scene)) {
    if (placed.layer !== layer.order || !placed.visible) continue;
    // The sample's maps say what each sprite is doing. In a game, its own state would.
    const text = (name) => property(placed, name)?.text ?? "";
    const seq = pack.anim_of(placed.definition, text("action"), text("facing"));
    const cell = cell_of(pack, pack.defs.get(placed.definition), playing, seq);
    const { x, y, sx, sy, rotation, alpha } = placed;
    if (cell) yield { cell, origin: cell.origin, x, y, sx, sy, rotation, alpha };
  }
}

function* copies(layer, cell, area) {
  function* places(repeats, offset, step, start, end) {
    if (!repeats || step <= 0) return yield offset;
    for (let at = offset + Math.floor((start - offset) / step) * step; at < end; at += step) yield at;
  }
  const { x: sx, y: sy } = layer.scale;
  for (const y of places(layer.repeat_y, layer.offset.y, cell.full_h * sy, area.top, area.bottom)) {
    for (const x of places(layer.repeat_x, layer.offset.x, cell.full_w * sx, area.left, area.right)) {
      yield { cell, origin: { x: 0, y: 0 }, x, y, sx, sy, rotation: 0, alpha: 1 };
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

function* grid(layer, tiles, data, area) {
  const reach = ({ def: { tile_size, tile_offset }, cell }) =>
    Math.hypot(tile_size.x || cell.full_w, tile_size.y || cell.full_h) + Math.hypot(tile_offset.x, tile_offset.y);
  let places = filled(layer, data, area, tiles.reduce((most, tile) => Math.max(most, reach(tile)), 0));
  if (layer.orientation !== "orthogonal" && layer.orientation !== "oblique") {
    const [across, down] = directions(layer);
    places = [...places].sort((a, b) => down * (a.bottom - b.bottom) || across * (a.left - b.left));
  }
  for (const { value, left, bottom } of places) {
    yield standing(layer, tiles[(value & TILE_MASK) - 1], value, left, bottom);
  }
}

const directions = ({ render_order }) => [render_order.startsWith("left") ? -1 : 1, render_order.endsWith("up") ? -1 : 1];

/** The places that hold a value and may lie within `margin` of `area`, in the layer's `render_order`. */
function* filled(layer, data, area, margin) {
  const in_order = ({ first, end }, direction) =>
    Array.from({ length: end - first }, (_, index) => (direction > 0 ? first + index : end - 1 - index));
  const [across, down] = directions(layer), near = span(layer, area, margin), columns = in_order(near.columns, across);
  for (const row of in_order(near.rows, down)) {
    for (const column of columns) {
      const value = data.getUint32(4 * (row * layer.columns + column), true);
      if (value) yield { value, ...foot(layer, layer.first_column + column, layer.first_row + row) };
    }
  }
}

/** The columns and the rows, counted from the layer's first, that may lie within `margin` of `area`. */
export function span(layer, area, margin) {
  const corners = [area.left - margin, area.right + margin].flatMap((x) =>
    [area.top - margin, area.bottom + margin].map((y) => place_at(layer, x - layer.offset.x, y - layer.offset.y)),
  );
  const range = (places, count) => ({
    first: Math.max(0, Math.floor(Math.min(...places)) - 1),
    end: Math.min(count, Math.ceil(Math.max(...places)) + 2),
  });
  return {
    columns: range(corners.map(({ column }) => column - layer.first_column), layer.columns),
    rows: range(corners.map(({ row }) => row - layer.first_row), layer.rows),
  };
}

const cross = (a, b) => a[0] * b[1] - a[1] * b[0];

/** The way from a place to the next, and a place's surface. It measures over two places, after which a stagger repeats. */
export function basis(layer) {
  const zero = foot(layer, 0, 0), half_way = ({ left, bottom }) => [(left - zero.left) / 2, (bottom - zero.bottom) / 2];
  const [across, down] = [foot(layer, 2, 0), foot(layer, 0, 2)].map(half_way);
  return { across, down, surface: cross(across, down) };
}

/** The reverse of `foot`, to within a place. */
function place_at(layer, x, y) {
  const { across, down, surface } = basis(layer), zero = foot(layer, 0, 0), point = [x - zero.left, y - zero.bottom];
  return { column: cross(point, down) / surface, row: cross(across, point) / surface };
}

/** The bottom left corner of a place in the grid, from the layer's offset. */
export function foot(layer, column, row) {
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
    alpha: 1,
  };
}
