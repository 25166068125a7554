// asset_pack.js: reads a doit-assets pack, in a browser or in Node. No dependencies. MIT licence.
//
//     import { open_pack } from "./asset_pack.js";
//     const pack = await open_pack("assets/game");
//     await pack.prefetch(pack.keys_near("hall", 0, 0, 50));
//     const pixels = pack.blob(pack.pages.get("mobs").blob);
//
// asset_pack.d.ts documents the calls and the records.

// BEGIN derived by tools/pack_layout.py from the record definitions
export const VERSION = 1;
export const FINGERPRINT = 0x4e04ad290415e743n;
export const FLIP_X = 0x80000000;
export const FLIP_Y = 0x40000000;
export const FLIP_DIAGONAL = 0x20000000;
export const TURN_120 = 0x10000000;
export const TILE_MASK = 0x0fffffff;

// A type is a kind and a detail: an enum's members, a record's fields, or a table.
const FormType = ["enum", ["split", "hashed", "single"]];
const BlobKindType = ["enum", ["bytes", "rgba", "png", "ogg", "wav", "ttf", "woff2"]];
const CompressionType = ["enum", ["none", "lz4"]];
const SeqModeType = ["enum", ["loop", "once", "ping-pong"]];
const DefKindType = ["enum", ["sprite", "light", "tile"]];
const LayerKindType = ["enum", ["tiles", "integers", "stamps", "objects", "image", "group"]];
const OrientationType = ["enum", ["orthogonal", "isometric", "staggered", "hexagonal", "oblique"]];
const RenderOrderType = ["enum", ["right-down", "right-up", "left-down", "left-up"]];
const AxisType = ["enum", ["x", "y"]];
const ParityType = ["enum", ["odd", "even"]];
const ShapeType = ["enum", ["rectangle", "ellipse", "point", "polygon", "polyline", "text", "capsule"]];
const PropertyKindType = ["enum", ["text", "int", "float", "bool", "colour", "file", "object"]];
const HeaderType = ["record", [
  ["magic", 0, ["hash"]], ["version", 8, ["u32"]], ["checksum", 12, ["u32"]],
  ["fingerprint", 16, ["hash"]], ["id", 24, ["hash"]], ["blobs_size", 32, ["u64"]],
  ["meta_size", 40, ["u32"]], ["form", 44, FormType],
]];
const BlobType = ["record", [
  ["key", 0, ["text"]], ["kind", 4, BlobKindType], ["compression", 5, CompressionType],
  ["offset", 8, ["u64"]], ["stored_size", 16, ["u64"]], ["size", 24, ["u64"]],
  ["hash", 32, ["hash"]], ["checksum", 40, ["u32"]],
]];
const PageInfoType = ["record", [
  ["name", 0, ["text"]], ["w", 4, ["u32"]], ["h", 8, ["u32"]],
  ["blob", 12, ["ref", "blobs"]],
]];
const PointType = ["record", [
  ["x", 0, ["f32"]], ["y", 4, ["f32"]],
]];
const CellType = ["record", [
  ["key", 0, ["text"]], ["page", 4, ["ref", "pages"]], ["x", 8, ["u32"]],
  ["y", 12, ["u32"]], ["w", 16, ["u32"]], ["h", 20, ["u32"]],
  ["origin", 24, PointType], ["trim", 32, PointType], ["full_w", 40, ["u32"]],
  ["full_h", 44, ["u32"]], ["boxes", 48, ["list", "boxes"]],
]];
const SeqType = ["record", [
  ["name", 0, ["text"]], ["cells", 4, ["list", "cell_refs"]], ["fps", 12, ["f32"]],
  ["durations", 16, ["list", "durations"]], ["mode", 24, SeqModeType],
]];
const DefType = ["record", [
  ["name", 0, ["text"]], ["cell", 4, ["ref?", "cells"]], ["seq", 8, ["ref?", "seqs"]],
  ["kind", 12, DefKindType], ["class_name", 16, ["text"]], ["tile_offset", 20, PointType],
  ["tile_size", 28, PointType], ["shapes", 36, ["list", "shapes"]], ["properties", 44, ["list", "properties"]],
]];
const SceneType = ["record", [
  ["name", 0, ["text"]], ["w", 4, ["u32"]], ["h", 8, ["u32"]],
  ["origin", 12, PointType], ["world", 20, PointType], ["parallax_origin", 28, PointType],
  ["background", 36, ["u32"]], ["class_name", 40, ["text"]], ["uid", 44, ["text"]],
  ["blobs", 48, ["list", "blob_refs"]], ["properties", 56, ["list", "properties"]],
]];
const AnimType = ["record", [
  ["definition", 0, ["ref", "defs"]], ["action", 4, ["text"]], ["facing", 8, ["text"]],
  ["seq", 12, ["ref", "seqs"]],
]];
const BoxType = ["record", [
  ["x", 0, ["i32"]], ["y", 4, ["i32"]], ["w", 8, ["u32"]],
  ["h", 12, ["u32"]],
]];
const LayerType = ["record", [
  ["scene", 0, ["ref", "scenes"]], ["name", 4, ["text"]], ["order", 8, ["i32"]],
  ["parent", 12, ["i32"]], ["id", 16, ["u32"]], ["class_name", 20, ["text"]],
  ["kind", 24, LayerKindType], ["visible", 25, ["bool"]], ["repeat_x", 26, ["bool"]],
  ["repeat_y", 27, ["bool"]], ["offset", 28, PointType], ["parallax", 36, PointType],
  ["scale", 44, PointType], ["opacity", 52, ["f32"]], ["tint", 56, ["u32"]],
  ["blend", 60, ["text"]], ["orientation", 64, OrientationType], ["render_order", 65, RenderOrderType],
  ["stagger_axis", 66, AxisType], ["stagger_index", 67, ParityType], ["hex_side", 68, ["u32"]],
  ["skew", 72, PointType], ["tile_w", 80, ["u32"]], ["tile_h", 84, ["u32"]],
  ["first_column", 88, ["i32"]], ["first_row", 92, ["i32"]], ["columns", 96, ["u32"]],
  ["rows", 100, ["u32"]], ["bounds", 104, BoxType], ["blob", 120, ["ref?", "blobs"]],
  ["cell", 124, ["ref?", "cells"]], ["tiles", 128, ["list", "def_refs"]], ["properties", 136, ["list", "properties"]],
]];
const ObjectType = ["record", [
  ["scene", 0, ["ref?", "scenes"]], ["layer", 4, ["i32"]], ["id", 8, ["u32"]],
  ["name", 12, ["text"]], ["class_name", 16, ["text"]], ["uid", 20, ["text"]],
  ["shape", 24, ShapeType], ["visible", 25, ["bool"]], ["x", 28, ["f32"]],
  ["y", 32, ["f32"]], ["w", 36, ["f32"]], ["h", 40, ["f32"]],
  ["rotation", 44, ["f32"]], ["points", 48, ["list", "points"]], ["text", 56, ["text"]],
  ["properties", 60, ["list", "properties"]],
]];
const PlacedType = ["record", [
  ["scene", 0, ["ref", "scenes"]], ["order", 4, ["i32"]], ["definition", 8, ["ref", "defs"]],
  ["x", 12, ["f32"]], ["y", 16, ["f32"]], ["depth", 20, ["f32"]],
  ["layer", 24, ["i32"]], ["rotation", 28, ["f32"]], ["sx", 32, ["f32"]],
  ["sy", 36, ["f32"]], ["alpha", 40, ["f32"]], ["colour", 44, ["u32"]],
  ["visible", 48, ["bool"]], ["id", 52, ["u32"]], ["name", 56, ["text"]],
  ["class_name", 60, ["text"]], ["properties", 64, ["list", "properties"]],
]];
const BoundsType = ["record", [
  ["left", 0, ["f32"]], ["top", 4, ["f32"]], ["right", 8, ["f32"]],
  ["bottom", 12, ["f32"]],
]];
const NeedType = ["record", [
  ["scene", 0, ["ref", "scenes"]], ["bounds", 4, BoundsType], ["areas", 20, ["list", "areas"]],
  ["blobs", 28, ["list", "blob_refs"]],
]];
const PropertyType = ["record", [
  ["name", 0, ["text"]], ["kind", 4, PropertyKindType], ["text", 8, ["text"]],
  ["type_name", 12, ["text"]], ["integer", 16, ["i64"]], ["number", 24, ["f64"]],
]];
const StampType = ["record", [
  ["x", 0, ["i32"]], ["y", 4, ["i32"]], ["tile", 8, ["u32"]],
  ["alpha", 12, ["f32"]],
]];
const HEADER_SIZE = 48;
const TABLES = { // in the order of the file: each one's type, and the size of a row
  blobs: [BlobType, 48],
  pages: [PageInfoType, 16],
  cells: [CellType, 56],
  seqs: [SeqType, 28],
  defs: [DefType, 52],
  scenes: [SceneType, 64],
  anims: [AnimType, 16],
  layers: [LayerType, 144],
  objects: [ObjectType, 68],
  placed: [PlacedType, 72],
  needs: [NeedType, 36],
  properties: [PropertyType, 32],
  shapes: [ObjectType, 68],
  boxes: [BoxType, 16],
  points: [PointType, 8],
  areas: [BoundsType, 16],
  durations: [["u32"], 4],
  blob_refs: [["ref", "blobs"], 4],
  cell_refs: [["ref", "cells"], 4],
  def_refs: [["ref", "defs"], 4],
  text: [["u8"], 1],
};
// END derived

const NONE = 0xffffffff;
const BLOCK_SIZE = 1 << 20;
const VERBATIM = 0x80000000;
const FREE_GAP = 256;
const WIDEST_GAP = 1 << 20;
const FIRST_RANGE = 1 << 20; // of a single file, whose header says how much of it is metadata
const ATTEMPTS = 3;
const PARALLEL_REQUESTS = 6;
const ABSENT = [403, 404]; // S3 answers 403 for a file that it lacks
const BUSY = [408, 429, 500, 502, 503, 504];

const PROBLEMS = {
  "no-pack": "there is no such pack",
  "read": "cannot read the pack",
  "connection": "the connection failed",
  "server": "the server answered",
  "not-a-pack": "this is not a pack",
  "version": "the pack has another format version",
  "fingerprint": "the pack's layout fingerprint is not this reader's",
  "cut-short": "the pack is cut short",
  "damaged": "the pack is damaged",
  "mismatch": "the halves of the pack come from different builds",
  "no-blob": "the pack has no blob",
  "no-scene": "the pack has no scene",
  "not-resident": "prefetch it first: the blob is not resident",
};

export class PackError extends Error {
  constructor(code, path, detail = "", options = {}) {
    super(`${path}: ${PROBLEMS[code]} ${detail}`.trimEnd(), options);
    this.name = "PackError";
    this.code = code;
    this.transient = options.transient ?? false;
  }
}

const TRANSIENT = { transient: true };
const encoder = new TextEncoder();
const decoder = new TextDecoder("utf-8", { ignoreBOM: true });
const viewOf = (bytes) => new DataView(bytes.buffer, bytes.byteOffset, bytes.length);

/** The first index below `count` for which `before` is false. */
function bisect(count, before) {
  let low = 0;
  while (low < count) {
    const middle = (low + count) >>> 1;
    if (before(middle)) low = middle + 1;
    else count = middle;
  }
  return low;
}

// ---- XXH32 and LZ4 ----

const P1 = 0x9e3779b1 | 0, P2 = 0x85ebca77 | 0, P3 = 0xc2b2ae3d | 0, P4 = 0x27d4eb2f, P5 = 0x165667b1;
const rotate = (value, bits) => (value << bits) | (value >>> (32 - bits));
const mix = (state, input, before, bits, after) => Math.imul(rotate(state + Math.imul(input, before), bits), after);

function xxh32(bytes) {
  const view = viewOf(bytes), size = bytes.length;
  let hash = P5, at = 0;
  if (size >= 16) {
    let a = (P1 + P2) | 0, b = P2, c = 0, d = -P1;
    for (; at + 16 <= size; at += 16) {
      a = mix(a, view.getInt32(at, true), P2, 13, P1);
      b = mix(b, view.getInt32(at + 4, true), P2, 13, P1);
      c = mix(c, view.getInt32(at + 8, true), P2, 13, P1);
      d = mix(d, view.getInt32(at + 12, true), P2, 13, P1);
    }
    hash = rotate(a, 1) + rotate(b, 7) + rotate(c, 12) + rotate(d, 18);
  }
  hash = (hash + size) | 0;
  for (; at + 4 <= size; at += 4) hash = mix(hash, view.getInt32(at, true), P3, 17, P4);
  for (; at < size; at++) hash = mix(hash, bytes[at], P5, 11, P1);
  hash = Math.imul(hash ^ (hash >>> 15), P2);
  hash = Math.imul(hash ^ (hash >>> 13), P3);
  return (hash ^ (hash >>> 16)) >>> 0;
}

/** Whether the block decodes to fill `out` exactly. Short runs are quicker by the byte than by a call. */
function lz4(input, out) {
  let at = 0, done = 0;
  while (at < input.length) {
    const token = input[at++];
    let length = token >> 4;
    if (length === 15) do length += input[at] ?? Infinity; while (input[at++] === 255);
    if (at + length > input.length || done + length > out.length) return false;
    if (length > 32) {
      out.set(input.subarray(at, (at += length)), done);
      done += length;
    } else while (length--) out[done++] = input[at++];
    if (at + 2 > input.length) break;
    const from = done - (input[at++] | (input[at++] << 8));
    length = (token & 15) + 4;
    if (length === 19) do length += input[at] ?? Infinity; while (input[at++] === 255);
    const end = done + length;
    if (from < 0 || from === done || end > out.length) return false;
    if (length <= 32) for (let source = from; done < end; ) out[done++] = out[source++];
    while (done < end) { // an overlapping match repeats
      const step = Math.min(done - from, end - done);
      out.copyWithin(done, from, from + step);
      done += step;
    }
  }
  return at === input.length && done === out.length;
}

/** A blob's bytes from those stored, or null if they are damaged. */
function decodeBlob(blob, stored) {
  if (xxh32(stored) !== blob.checksum) return null;
  if (blob.compression === "none") return stored.length === blob.size ? stored : null;
  const out = new Uint8Array(blob.size), view = viewOf(stored);
  let at = 0;
  for (let done = 0; done < out.length; done += BLOCK_SIZE) {
    if (at + 4 > stored.length) return null;
    const word = view.getUint32(at, true), block = out.subarray(done, done + BLOCK_SIZE);
    const input = stored.subarray(at + 4, (at += 4 + (word % VERBATIM)));
    if (word === VERBATIM + block.length) block.set(input);
    else if (word >= VERBATIM || !lz4(input, block)) return null;
  }
  return at === stored.length ? out : null;
}

// ---- The metadata: checked once, then decoded a record at a time ----

const NUMBERS = {
  u32: (view, at) => view.getUint32(at, true),
  i32: (view, at) => view.getInt32(at, true),
  u64: (view, at) => Number(view.getBigUint64(at, true)),
  i64: (view, at) => view.getBigInt64(at, true),
  hash: (view, at) => view.getBigUint64(at, true),
  f32: (view, at) => view.getFloat32(at, true),
  f64: (view, at) => view.getFloat64(at, true),
  bool: (view, at) => view.getUint8(at) !== 0,
};

const startsLike = (bytes, expected) => bytes.subarray(0, expected.length).every((byte, i) => byte === expected[i]);

/** What the blobs half of this build starts with. */
function markOf(header) {
  const mark = encoder.encode("DOITBLOB........");
  viewOf(mark).setBigUint64(8, header.id, true);
  return mark;
}

/** Reads the metadata and no more. */
async function readMetadata(stream, path) {
  const start = await stream.read(HEADER_SIZE);
  if (!start.length || !startsLike(start, encoder.encode("DOITPACK"))) throw new PackError("not-a-pack", path);
  if (start.length < HEADER_SIZE) throw new PackError("cut-short", path, "", TRANSIENT);
  const field = (wanted) => {
    const [, offset, [kind]] = HeaderType[1].find(([name]) => name === wanted);
    return NUMBERS[kind](viewOf(start), offset);
  };
  if (field("version") !== VERSION) throw new PackError("version", path, `(${field("version")})`);
  if (field("fingerprint") !== FINGERPRINT) throw new PackError("fingerprint", path);
  if (field("meta_size") > stream.end) {
    throw Object.assign(new PackError("cut-short", path, "", TRANSIENT), { needed: field("meta_size") });
  }
  const bytes = await stream.read(Math.max(0, field("meta_size") - HEADER_SIZE), [start]);
  if (bytes.length < field("meta_size")) throw new PackError("cut-short", path, "", TRANSIENT);
  return new Metadata(bytes, path);
}

class Metadata {
  constructor(bytes, path) {
    Object.assign(this, { bytes, path, view: viewOf(bytes), tables: {} });
    this.header = this.decode(HeaderType, 0);
    this.expect(bytes.length >= HEADER_SIZE + 8 * Object.keys(TABLES).length);
    this.expect(xxh32(bytes.subarray(16)) === this.header.checksum);
    Object.entries(TABLES).forEach(([name, [type, size]], index) => {
      const offset = this.u32(HEADER_SIZE + 8 * index), count = this.u32(HEADER_SIZE + 8 * index + 4);
      this.expect(offset % 16 === 0 && offset + count * size <= bytes.length);
      this.tables[name] = { type, size, offset, count, decoded: new Map(), found: new Map() };
    });
    const { offset, count } = this.tables.text;
    this.expect(count > 0 && bytes[offset + count - 1] === 0);
    this.expect(this.header.blobs_size >= 16 && this.header.blobs_size < 2 ** 52);
  }

  expect(condition) {
    if (!condition) throw new PackError("damaged", this.path, "in its metadata");
  }

  u32(at) {
    return this.view.getUint32(at, true);
  }

  /** Decoded once, since a game asks for the same records in every frame. */
  record(table, index) {
    const { type, size, offset, decoded } = this.tables[table];
    if (!decoded.has(index)) {
      const record = this.decode(type, offset + index * size);
      this.expect(this.fits(table, record));
      decoded.set(index, record);
    }
    return decoded.get(index);
  }

  /** The sizes that this reader, and a game that draws from the records, rely on. */
  fits(table, record) {
    const named = (other, name) => {
      this.expect(this.find(other, name) >= 0);
      return this.record(other, this.find(other, name));
    };
    if (table === "blobs") {
      const { offset, stored_size, size, compression } = record;
      const most = stored_size * (compression === "lz4" ? 255 : 1);
      return offset + stored_size <= this.header.blobs_size && stored_size <= size && size <= most;
    }
    if (table === "pages") {
      const { kind, size } = named("blobs", record.blob);
      return kind !== "rgba" || record.w * record.h * 4 <= size;
    }
    if (table === "cells") {
      const page = named("pages", record.page);
      return record.x + record.w <= page.w && record.y + record.h <= page.h;
    }
    if (table === "seqs") return record.cells.length > 0 && [0, record.cells.length].includes(record.durations.length);
    if (table !== "layers" || !record.blob) return true;
    const { size } = named("blobs", record.blob);
    if (record.kind === "stamps") return size % 16 === 0;
    return !["tiles", "integers"].includes(record.kind) || record.columns * record.rows * 4 <= size;
  }

  decode([kind, detail], at) {
    if (kind === "record") {
      const record = {};
      for (const [name, offset, type] of detail) record[name] = this.decode(type, at + offset);
      return record;
    }
    if (kind in NUMBERS) return NUMBERS[kind](this.view, at);
    if (kind === "enum") return detail[this.bytes[at]] ?? this.expect(false);
    const value = this.u32(at);
    if (kind === "text") return this.string(value);
    if (kind === "ref?" && value === NONE) return "";
    const { type, size, offset, count } = this.tables[detail];
    const length = kind === "list" ? this.u32(at + 4) : 1;
    this.expect(value + length <= count);
    if (kind !== "list") return this.string(this.firstField(detail, value));
    return Array.from({ length }, (_, index) => this.decode(type, offset + (value + index) * size));
  }

  text(position) {
    const { offset, count } = this.tables.text;
    this.expect(position < count);
    return this.bytes.subarray(offset + position, this.bytes.indexOf(0, offset + position));
  }

  string(position) {
    const { decoded } = this.tables.text;
    if (!decoded.has(position)) decoded.set(position, decoder.decode(this.text(position)));
    return decoded.get(position);
  }

  /** A named record's name, or an owned record's owner: what its table is sorted by. */
  firstField(table, index) {
    return this.u32(this.tables[table].offset + index * this.tables[table].size);
  }

  /** An index, or -1. Names are sorted by their UTF-8 bytes, which is not how JavaScript compares strings. */
  find(table, name) {
    const { count, found } = this.tables[table];
    if (found.has(name)) return found.get(name);
    const wanted = encoder.encode(name);
    const index = bisect(count, (middle) => {
      const other = this.text(this.firstField(table, middle));
      const differs = wanted.findIndex((byte, i) => byte !== other[i]);
      return differs >= 0 && (other[differs] ?? -1) < wanted[differs];
    });
    if (index === count || this.string(this.firstField(table, index)) !== name) return -1;
    found.set(name, index);
    return index;
  }

  owned(table, owner) {
    const { count, found } = this.tables[table];
    if (!found.has(owner)) {
      const first = bisect(count, (index) => this.firstField(table, index) < owner);
      const length = bisect(count, (index) => this.firstField(table, index) <= owner) - first;
      found.set(owner, Object.freeze(Array.from({ length }, (_, index) => this.record(table, first + index))));
    }
    return found.get(owner);
  }
}

function recordsOf(metadata, table) {
  const size = metadata.tables[table].count;
  const keys = () => Array.from({ length: size }, (_, index) => metadata.string(metadata.firstField(table, index)));
  const values = () => Array.from({ length: size }, (_, index) => metadata.record(table, index));
  const has = (name) => metadata.find(table, name) >= 0;
  const get = (name) => (has(name) ? metadata.record(table, metadata.find(table, name)) : undefined);
  return { size, keys, values, has, get };
}

// ---- Where bytes come from ----

/** Bytes of a file, in order, from `position` up to `end`. `next` gives a piece, or nothing at the end. */
class Stream {
  constructor(source, position, end, next, close = () => {}) {
    Object.assign(this, { source, position, end, next, close, held: new Uint8Array(0) });
  }

  async piece(size) {
    while (!this.held.length) {
      const next = await this.next(size);
      if (!next) return null;
      this.source.bytes_read += next.length;
      this.held = next;
    }
    const piece = this.held.subarray(0, size);
    this.held = this.held.subarray(piece.length);
    this.position += piece.length;
    return piece;
  }

  /** Fewer than `size` only at the end. It gathers pieces first, so that a damaged size costs no memory. */
  async read(size, pieces = []) {
    for (let piece; size > 0 && (piece = await this.piece(size)); size -= piece.length) pieces.push(piece);
    const bytes = new Uint8Array(pieces.reduce((sum, piece) => sum + piece.length, 0));
    pieces.reduce((at, piece) => (bytes.set(piece, at), at + piece.length), 0);
    return bytes;
  }

  async skipTo(position) {
    while (this.position < position && (await this.piece(position - this.position)));
  }
}

class Disk {
  requests = 0;
  bytes_read = 0;
  attempts = 1;

  constructor(fs) {
    this.fs = fs;
  }

  attempt(path, action) {
    try {
      return action();
    } catch (cause) {
      throw new PackError("read", path, `(${cause.code ?? cause.message})`, { cause });
    }
  }

  readNow(start, size, file = this.file) {
    return this.attempt(this.path, () => {
      const bytes = new Uint8Array(size);
      let done = 0;
      for (let got = 1; got && done < size; done += got) {
        got = this.fs.readSync(file, bytes, done, Math.min(size - done, 1 << 30), start + done);
      }
      return bytes.subarray(0, done);
    });
  }

  stream(file, start, end, close) {
    this.requests++;
    const next = (size) => {
      const piece = this.readNow(start, Math.min(size, BLOCK_SIZE), file);
      start += piece.length;
      return piece.length ? piece : null;
    };
    return new Stream(this, start, end, next, close);
  }

  openFile(path) {
    if (!this.fs.existsSync(path)) return null;
    const file = this.attempt((this.path = path), () => this.fs.openSync(path));
    return this.stream(file, 0, Infinity, () => this.fs.closeSync(file));
  }

  /** Keeps the file open, so a pack that is rebuilt meanwhile still reads as the one opened. */
  attach(path, base, header) {
    this.file = this.attempt((this.path = path), () => this.fs.openSync(path));
    const mark = markOf(header);
    if (!startsLike(this.readNow(base, mark.length), mark)) throw new PackError("mismatch", path);
    if (this.fs.fstatSync(this.file).size < base + header.blobs_size) throw new PackError("cut-short", path);
  }

  openRange(start, end) {
    return this.stream(this.file, start, end);
  }

  close() {
    if (this.file !== undefined) this.fs.closeSync(this.file);
    this.file = undefined;
  }
}

/** A pack of one file that is already in memory. */
class Memory extends Disk {
  constructor(bytes, path) {
    super(null);
    Object.assign(this, { bytes, path });
  }

  readNow(start, size) {
    return this.bytes.slice(start, start + size);
  }
}

class Web {
  requests = 0;
  bytes_read = 0;
  attempts = ATTEMPTS;
  honours_range = false; // until an answer shows it
  compressed = false; // the server stores the blobs' file compressed
  ranges_fit = null; // whether ranges count the bytes that the metadata describes; null until an answer shows it

  constructor(query, options) {
    this.query = query; // sent, but kept out of errors: it may be a token
    this.timeout = options.timeout ?? 10;
    this.fetch = options.fetch ?? ((url, init) => fetch(url, init));
  }

  async get(url, init) {
    const controller = new AbortController();
    const patiently = async (action) => {
      const timer = setTimeout(() => controller.abort(), this.timeout * 1000);
      try {
        return await action();
      } catch (cause) {
        throw new PackError("connection", url, `(${cause.name})`, { cause, transient: true });
      } finally {
        clearTimeout(timer);
      }
    };
    this.requests++;
    const response = await patiently(() => this.fetch(url + this.query, { ...init, signal: controller.signal }));
    const reader = response.body?.getReader();
    const next = async () => (await patiently(() => reader?.read()))?.value;
    // Reading to the end keeps the connection, and lets the browser cache the response. Otherwise hang up.
    const close = () => (stream.position >= stream.end ? next() : Promise.resolve(reader?.cancel())).catch(() => {});
    const stream = new Stream(this, 0, Infinity, next, close);
    return [response, stream];
  }

  refuse(url, status) {
    return new PackError("server", url, `${status}`, { transient: BUSY.includes(status) });
  }

  async openFile(url, size) {
    const headers = size ? { Range: `bytes=0-${size - 1}` } : {};
    const [response, stream] = await this.get(url, { headers, cache: "no-cache" });
    if (response.status === 200) return stream;
    if (response.status === 206 && size) return Object.assign(stream, { end: size });
    await stream.close();
    if (ABSENT.includes(response.status)) return null;
    throw this.refuse(url, response.status);
  }

  attach(url, base, header) {
    Object.assign(this, { path: url, base, size: base + header.blobs_size, mark: markOf(header) });
  }

  /** The whole file, if the server stores it compressed: it then counts ranges in those bytes, which is no use. */
  async openCompressed(cache) {
    const [{ status, headers }, stream] = await this.get(this.path, { cache });
    // Across origins a browser hides Content-Encoding, but not Content-Length.
    const plain = !headers.has("Content-Encoding") && headers.get("Content-Length") === `${this.size}`;
    if (status === 200 && !plain) {
      await stream.skipTo(this.base);
      if (startsLike(await stream.read(this.mark.length), this.mark)) return stream;
    }
    await stream.close();
    if (status === 200 && plain) return null;
    if (status === 200 || status === 416) throw new PackError("mismatch", this.path, "", TRANSIENT);
    throw this.refuse(this.path, status);
  }

  async openRange(start, end, failures, job) {
    const cache = failures ? "reload" : "default";
    // A browser may fail on a range of compressed bytes without showing the answer, so the last attempt checks too.
    const doubted = failures === this.attempts - 1 ? !this.ranges_fit : failures > 0 && this.ranges_fit === false;
    if (this.compressed || doubted) {
      const whole = await this.openCompressed(cache);
      this.compressed = Boolean(whole);
      this.ranges_fit = !whole;
      this.honours_range &&= !whole;
      if (whole) return whole;
      job.requests++;
    }
    const init = { headers: { Range: `bytes=${start}-${end - 1}` }, cache };
    const [{ status, headers }, stream] = await this.get(this.path, init);
    this.honours_range = status === 206;
    if (status === 200) return stream;
    // Across origins a browser may hide this header; the checksums then stand in for it.
    const range = headers.get("Content-Range") ?? `bytes ${start}-${end - 1}/*`;
    const [, first, last, size = "*"] = /^bytes (\d+)-(\d+)\/(\d+|\*)$/.exec(range) ?? [];
    const replaced = status === 416 || (size !== "*" && Number(size) !== this.size);
    if (replaced || size !== "*") this.ranges_fit = !replaced;
    if (status === 206 && !replaced && Number(first) <= start) {
      return Object.assign(stream, { position: Number(first), end: Number(last) + 1 });
    }
    await stream.close();
    if (replaced) throw new PackError("mismatch", this.path, "", TRANSIENT);
    if (status === 206) throw new PackError("server", this.path, "with another range than the one asked for");
    throw this.refuse(this.path, status);
  }

  close() {}
}

/** Waits before another attempt, or throws if it would not help or there have been enough in a row. */
async function pause(source, failures, error) {
  if (!error.transient || failures >= source.attempts) throw error;
  await new Promise((resolve) => setTimeout(resolve, 200 * (failures - 1)));
}

/** A single file is asked for a range, or the server would send blobs until we had hung up. */
async function fetchMetadata(source, path) {
  let size = path.endsWith(".meta.store") ? 0 : FIRST_RANGE;
  for (let failures = 1; ; failures++) {
    let stream;
    try {
      stream = await source.openFile(path, size);
      const metadata = stream && (await readMetadata(stream, path));
      if (metadata && metadata.header.form !== "single") stream.end = stream.position;
      return metadata;
    } catch (error) {
      size = error.needed ?? size;
      await pause(source, failures, error);
    } finally {
      await stream?.close();
    }
  }
}

async function locate(where, options) {
  const base = globalThis.document?.baseURI ?? globalThis.location?.href;
  const inNode = Boolean(globalThis.process?.versions?.node);
  if (/^https?:\/\//i.test(where) || (base && (!inNode || /^https?:/.test(base)))) {
    const url = new URL(where, base), query = url.search;
    url.search = url.hash = "";
    return [new Web(query, options), url.href];
  }
  const node = (name) => import(/* webpackIgnore: true */ /* @vite-ignore */ `node:${name}`);
  const path = where.startsWith("file:") ? (await node("url")).fileURLToPath(where) : where;
  return [new Disk(await node("fs")), path];
}

export async function open_pack(where, options = {}) {
  const [source, path] = await locate(String(where), options);
  const name = path.replace(/(\.meta)?\.store$/, "");
  for (const candidate of name === path ? [`${name}.meta.store`, `${name}.store`] : [path]) {
    const metadata = await fetchMetadata(source, candidate);
    if (!metadata) continue;
    const { form, id, meta_size } = metadata.header;
    const hash = form === "hashed" ? `.${id.toString(16).padStart(16, "0")}` : "";
    const base = form === "single" ? meta_size : 0;
    try {
      source.attach(base ? candidate : `${name}${hash}.blobs.store`, base, metadata.header);
    } catch (error) {
      source.close();
      throw error;
    }
    const keep = source instanceof Web && "indexedDB" in globalThis && (options.keep ?? true);
    const kept = keep ? new Kept(keep === true ? name : keep, source.timeout) : null;
    const pack = new PackReader(source, metadata, base, kept);
    kept?.forgetAllBut(() => pack.blobs.values());
    return pack;
  }
  throw new PackError("no-pack", path);
}

// ---- Blobs that a browser keeps between visits ----

const answerOf = (request) =>
  new Promise((resolve, reject) => {
    request.onsuccess = request.oncomplete = () => resolve(request.result);
    request.onerror = request.onabort = () => reject(request.error);
  });

/** One pack's blobs in IndexedDB, by their hashes. Storage that is full, forbidden or stuck only costs requests. */
class Kept {
  constructor(name, timeout) {
    Object.assign(this, { name, timeout });
    this.database = this.attempt(() => {
      const request = indexedDB.open("asset_pack", 1);
      request.onupgradeneeded = () => request.result.createObjectStore("blobs");
      return answerOf(request);
    });
    // An open connection would block a page that deletes the database.
    this.database.then((database) => database && (database.onversionchange = () => database.close()));
  }

  async attempt(action) {
    let timer;
    const late = new Promise((resolve) => (timer = setTimeout(resolve, this.timeout * 1000)));
    const result = await Promise.race([(async () => action())().catch(() => {}), late]);
    clearTimeout(timer);
    return result;
  }

  async use(mode, action) {
    const database = await this.database;
    const store = () => database.transaction("blobs", mode, { durability: "relaxed" }).objectStore("blobs");
    return database && this.attempt(() => action(store()));
  }

  /** The checksum tells one content's compressed bytes from its plain ones. */
  static id(blob) {
    return `${blob.hash.toString(16)}-${blob.checksum.toString(16)}`;
  }

  /** The stored bytes of each blob, or nothing. */
  async get(blobs) {
    const read = (store) => Promise.all(blobs.map((blob) => answerOf(store.get([this.name, Kept.id(blob)]))));
    return (await this.use("readonly", read)) ?? [];
  }

  put(blob, stored) {
    return this.use("readwrite", (store) => answerOf(store.put(stored, [this.name, Kept.id(blob)]).transaction));
  }

  /** So a pack never takes more room than one build of it. */
  forgetAllBut(blobs) {
    return this.use("readwrite", async (store) => {
      const keys = await answerOf(store.getAllKeys(IDBKeyRange.bound([this.name], [this.name, []])));
      const current = new Set(keys.length ? blobs().map(Kept.id) : []);
      for (const key of keys) if (!current.has(key[1])) store.delete(key);
    });
  }

  async close() {
    (await this.database)?.close();
  }
}

// ---- The pack ----

/** Bridges gaps, smallest first, while all that is wasted stays within a quarter of what is needed. */
function joinRanges(wants) {
  let spare = Math.floor(wants.reduce((sum, want) => sum + want.end - want.start, 0) / 4);
  const gaps = wants.slice(1).map((want, index) => [Math.max(0, want.start - wants[index].end), index]);
  const joined = [];
  for (const [gap, index] of gaps.sort((a, b) => a[0] - b[0])) {
    if (gap > Math.max(FREE_GAP, Math.min(spare, WIDEST_GAP))) break;
    spare -= gap;
    joined.push(index);
  }
  for (const want of wants) want.range_end = want.end;
  for (const index of joined.sort((a, b) => b - a)) wants[index].range_end = wants[index + 1].range_end;
}

class PackReader {
  #source;
  #metadata;
  #base;
  #kept;
  #resident = new Map();
  #arriving = new Map(); // for each key being fetched, a promise that settles when that is over

  constructor(source, metadata, base, kept = null) {
    [this.#source, this.#metadata, this.#base, this.#kept] = [source, metadata, base, kept];
    this.header = metadata.header;
    for (const table of ["blobs", "pages", "cells", "seqs", "defs", "scenes"]) this[table] = recordsOf(metadata, table);
  }

  get requests() {
    return this.#source.requests;
  }

  get bytes_read() {
    return this.#source.bytes_read;
  }

  close() {
    this.#resident.clear();
    this.#source.close();
    this.#kept?.close();
  }

  layers(scene) {
    return this.#ofScene("layers", scene);
  }

  objects(scene) {
    return this.#ofScene("objects", scene);
  }

  placed(scene) {
    return this.#ofScene("placed", scene);
  }

  anims(definition) {
    return this.#metadata.owned("anims", this.#metadata.find("defs", definition));
  }

  anim_of(definition, action, facing = "") {
    return this.anims(definition).find((anim) => anim.action === action && anim.facing === `${facing}`)?.seq ?? "";
  }

  cell_at(seq, milliseconds) {
    const { cells, durations, fps, mode } = this.seqs.get(seq) ?? {};
    if (!cells) return "";
    const count = cells.length, timed = durations.length > 0;
    const steps = mode === "ping-pong" && count > 2 ? 2 * count - 2 : count;
    const frame = (step) => (step < count ? step : steps - step);
    const ticks = (step) => (timed ? durations[frame(step)] : 1);
    const time = timed ? milliseconds : (milliseconds * fps) / 1000;
    let tick = time > 0 ? Math.floor(Math.min(time, 2 ** 53)) : 0, total = 0, step;
    for (step = 0; step < steps; step++) total += ticks(step);
    if (mode !== "once" && total) tick %= total;
    for (step = 0; step + 1 < steps && tick >= ticks(step); step++) tick -= ticks(step);
    return cells[frame(step)];
  }

  keys_near(scene, x, y, radius) {
    const near = ({ left, top, right, bottom }) => {
      const dx = Math.max(left - x, 0, x - right), dy = Math.max(top - y, 0, y - bottom);
      return radius < 0 || dx * dx + dy * dy <= radius * radius;
    };
    const needs = this.#ofScene("needs", scene).filter((need) => near(need.bounds) && need.areas.some(near));
    const index = (key) => this.#metadata.find("blobs", key);
    return [...new Set(needs.flatMap((need) => need.blobs))].sort((a, b) => index(a) - index(b));
  }

  async prefetch(keys) {
    const blobs = [...new Set(keys)].map((key) => this.#blob(key));
    const others = () => blobs.map((blob) => this.#arriving.get(blob.key)).filter(Boolean);
    while (others().length) await Promise.all(others());

    const places = new Map(); // keys with equal bytes share one
    for (const blob of blobs.filter(({ key }) => !this.#resident.has(key))) {
      const start = this.#base + blob.offset, place = [start, blob.stored_size, blob.size, blob.checksum].join();
      if (!blob.size) this.#resident.set(blob.key, new Uint8Array(0));
      else if (places.has(place)) places.get(place).keys.push(blob.key);
      else places.set(place, { blob, start, end: start + blob.stored_size, keys: [blob.key] });
    }
    const wants = [...places.values()].sort((a, b) => a.start - b.start);
    const mine = wants.flatMap((want) => want.keys);
    const fetching = this.#fetchAll(wants);
    const over = fetching.catch(() => {}).then(() => mine.forEach((key) => this.#arriving.delete(key)));
    for (const key of mine) this.#arriving.set(key, over);
    await over;
    return fetching;
  }

  blob(key) {
    if (!this.#resident.has(key)) {
      const blob = this.#blob(key), source = this.#source;
      if (!blob.size) this.#resident.set(key, new Uint8Array(0));
      else if (!source.readNow) throw new PackError("not-resident", this.#metadata.path, `('${key}')`);
      else {
        source.requests++;
        source.bytes_read += blob.stored_size;
        this.#accept(blob, [key], source.readNow(this.#base + blob.offset, blob.stored_size));
      }
    }
    return this.#resident.get(key);
  }

  async open_blob(key) {
    await this.prefetch([key]);
    const source = new Memory(this.blob(key), key);
    const metadata = await readMetadata(source.openRange(0, Infinity), key);
    if (metadata.header.form !== "single") throw new PackError("read", key, "(it is half of one)");
    return new PackReader(source, metadata, metadata.header.meta_size);
  }

  resident(key) {
    return this.#resident.has(key);
  }

  release(keys) {
    for (const key of keys) this.#resident.delete(key);
  }

  /** Returns the requests made. They run side by side unless one turns out to bring the whole file. */
  async #fetchAll(wants) {
    if (this.#kept && wants.length) wants = await this.#takeKept(wants);
    joinRanges(wants);
    const source = this.#source;
    const job = { wants, next: 0, requests: 0, errors: [], helpers: null, saving: [] };
    const work = () => this.#work(job).catch((error) => job.errors.push(error));
    job.widen = () => {
      if (source.honours_range) job.helpers ??= Array.from({ length: PARALLEL_REQUESTS - 1 }, work);
    };
    const first = work();
    job.widen();
    await first;
    await Promise.all(job.helpers ?? []);
    await Promise.all(job.saving);
    if (job.errors.length) throw job.errors[0];
    return job.requests;
  }

  /** Makes resident what an earlier visit kept, if it is still sound, and returns the rest. */
  async #takeKept(wants) {
    const found = await this.#kept.get(wants.map((want) => want.blob));
    return wants.filter(({ blob, keys }, index) => {
      const bytes = found[index] instanceof Uint8Array && decodeBlob(blob, found[index]);
      if (bytes) this.#makeResident(keys, bytes);
      return !bytes;
    });
  }

  /** Takes the job's next range until there is none. After a failure, it asks only for what is missing. */
  async #work(job) {
    const source = this.#source, { wants } = job;
    while (job.next < wants.length && !job.errors.length) {
      let done = job.next, failures = 0;
      while (wants[job.next]?.range_end === wants[done].range_end) job.next++;
      for (let limit = job.next; done < limit; ) {
        let stream;
        try {
          job.requests++;
          stream = await source.openRange(wants[done].start, wants[done].range_end, failures, job);
          if (stream.end === Infinity && limit === job.next) limit = job.next = wants.length;
          job.widen();
          do {
            const { blob, keys, start } = wants[done];
            await stream.skipTo(start);
            const stored = await stream.read(blob.stored_size);
            this.#accept(blob, keys, stored);
            job.saving.push(this.#kept?.put(blob, stored));
            [done, failures] = [done + 1, 0];
          } while (done < limit && stream.position <= wants[done].start && wants[done].end <= stream.end);
        } catch (error) {
          await pause(source, ++failures, error);
        } finally {
          await stream?.close();
        }
      }
    }
  }

  #accept(blob, keys, stored) {
    const { path, readNow } = this.#source;
    if (stored.length < blob.stored_size) throw new PackError("cut-short", path, "", TRANSIENT);
    const bytes = decodeBlob(blob, stored);
    if (!bytes) throw new PackError("damaged", path, `in '${blob.key}'${readNow ? "" : ", or was replaced"}`, TRANSIENT);
    this.#makeResident(keys, bytes);
  }

  /** Each key gets its own buffer, since a game may hand one over, as decodeAudioData does. */
  #makeResident(keys, bytes) {
    keys.forEach((key, index) => this.#resident.set(key, index ? bytes.slice() : bytes));
  }

  #blob(key) {
    if (!this.blobs.has(key)) throw new PackError("no-blob", this.#metadata.path, `'${key}'`);
    return this.blobs.get(key);
  }

  #ofScene(table, scene) {
    if (!this.scenes.has(scene)) throw new PackError("no-scene", this.#metadata.path, `'${scene}'`);
    return this.#metadata.owned(table, this.#metadata.find("scenes", scene));
  }
}
