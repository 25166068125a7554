// Type declarations for asset_pack.js. A field that refers to another record holds its name, or "" for none.

// BEGIN derived by tools/pack_layout.py from the record definitions
export const VERSION: number;
export const FLIP_X: number;
export const FLIP_Y: number;
export const FLIP_DIAGONAL: number;
export const TURN_120: number;
export const TILE_MASK: number;
export const FINGERPRINT: bigint;

export type Form = "split" | "hashed" | "single";
export type BlobKind = "bytes" | "rgba" | "png" | "ogg" | "wav" | "ttf" | "woff2";
export type Compression = "none" | "lz4";
export type SeqMode = "loop" | "once" | "ping-pong";
export type DefKind = "sprite" | "light" | "tile";
export type LayerKind = "tiles" | "integers" | "stamps" | "objects" | "image" | "group";
export type Orientation = "orthogonal" | "isometric" | "staggered" | "hexagonal" | "oblique";
export type RenderOrder = "right-down" | "right-up" | "left-down" | "left-up";
export type Axis = "x" | "y";
export type Parity = "odd" | "even";
export type Shape = "rectangle" | "ellipse" | "point" | "polygon" | "polyline" | "text" | "capsule";
export type PropertyKind = "text" | "int" | "float" | "bool" | "colour" | "file" | "object";

/** The start of the metadata. An offset and a count follow it for each table. */
export interface Header {
  readonly magic: bigint;
  readonly version: number;
  /** XXH32 of the metadata after this field */
  readonly checksum: number;
  readonly fingerprint: bigint;
  /** pairs the halves */
  readonly id: bigint;
  readonly blobs_size: number;
  readonly meta_size: number;
  readonly form: Form;
}

/** Where a key's bytes lie. The writer makes these; keys with equal bytes share one place. */
export interface Blob {
  readonly key: string;
  readonly kind: BlobKind;
  readonly compression: Compression;
  /** from the start of the blobs half */
  readonly offset: number;
  readonly stored_size: number;
  /** once decoded */
  readonly size: number;
  /** the low half of XXH3-128 of the decoded bytes: names the content, for a game's own caches */
  readonly hash: bigint;
  /** XXH32 of the stored bytes: what readers check */
  readonly checksum: number;
}

/** A texture. */
export interface PageInfo {
  readonly name: string;
  readonly w: number;
  readonly h: number;
  readonly blob: string;
}

/** A position or a size. */
export interface Point {
  readonly x: number;
  readonly y: number;
}

/** A picture. Its transparent margins may be trimmed off; what is left is a rectangle of a page. */
export interface Cell {
  readonly key: string;
  readonly page: string;
  readonly x: number;
  readonly y: number;
  readonly w: number;
  readonly h: number;
  /** the point of the whole picture that is put at an instance's position */
  readonly origin: Point;
  /** where the rectangle's top left corner lies in the whole picture */
  readonly trim: Point;
  /** the whole picture's size; the rectangle's if not given */
  readonly full_w: number;
  readonly full_h: number;
  /** for collisions, in the whole picture */
  readonly boxes: readonly Box[];
}

/** Cells shown one after another. */
export interface Seq {
  readonly name: string;
  readonly cells: readonly string[];
  readonly fps: number;
  /** milliseconds for each cell, in place of `fps` */
  readonly durations: readonly number[];
  readonly mode: SeqMode;
}

/** Something that can be placed, or used as a tile. It shows `seq` if it has one, or else `cell`. */
export interface Def {
  readonly name: string;
  readonly cell: string;
  readonly seq: string;
  readonly kind: DefKind;
  readonly class_name: string;
  /** in a layer of tiles: moves the picture, after any flips */
  readonly tile_offset: Point;
  /** in a layer of tiles: the size to draw the whole picture at; 0, 0 for its own */
  readonly tile_size: Point;
  readonly shapes: readonly SceneObject[];
  readonly properties: readonly Property[];
}

/** A map or a level. */
export interface Scene {
  readonly name: string;
  readonly w: number;
  readonly h: number;
  /** the top left corner of its w x h; not 0, 0 where a map is infinite */
  readonly origin: Point;
  /** where it lies among other scenes */
  readonly world: Point;
  readonly parallax_origin: Point;
  /** a colour; 0 for none */
  readonly background: number;
  readonly class_name: string;
  readonly uid: string;
  /** others that it needs everywhere, such as music */
  readonly blobs: readonly string[];
  readonly properties: readonly Property[];
}

/** The sequence that a definition plays for an action and a facing. */
export interface Anim {
  readonly definition: string;
  readonly action: string;
  /** stored as text: 2 means "2" */
  readonly facing: string;
  readonly seq: string;
}

/** A rectangle of whole pixels. */
export interface Box {
  readonly x: number;
  readonly y: number;
  readonly w: number;
  readonly h: number;
}

/** One layer of a scene. A grid's tile stands on the bottom left corner of its place, as in Tiled. */
export interface Layer {
  readonly scene: string;
  readonly name: string;
  /** lowest is drawn first */
  readonly order: number;
  /** the `order` of its group; -1 for none */
  readonly parent: number;
  readonly id: number;
  readonly class_name: string;
  readonly kind: LayerKind;
  readonly visible: boolean;
  readonly repeat_x: boolean;
  readonly repeat_y: boolean;
  /** in the scene */
  readonly offset: Point;
  readonly parallax: Point;
  /** of an image */
  readonly scale: Point;
  readonly opacity: number;
  readonly tint: number;
  /** the editor's blend mode; empty for normal */
  readonly blend: string;
  readonly orientation: Orientation;
  readonly render_order: RenderOrder;
  readonly stagger_axis: Axis;
  readonly stagger_index: Parity;
  readonly hex_side: number;
  /** of an oblique grid: x for each row, y for each column */
  readonly skew: Point;
  /** the size of one place in the grid */
  readonly tile_w: number;
  readonly tile_h: number;
  /** the place of the blob's first value; not 0, 0 where a map is infinite */
  readonly first_column: number;
  readonly first_row: number;
  readonly columns: number;
  readonly rows: number;
  /** all that it draws, in the scene, for `keys_near`; empty for everywhere */
  readonly bounds: Box;
  readonly blob: string;
  readonly cell: string;
  /** the definitions that its blob's tiles stand for */
  readonly tiles: readonly string[];
  readonly properties: readonly Property[];
}

/** A shape in a scene, or a collision shape of a definition. */
export interface SceneObject {
  /** none for a definition's shape, which lies in its whole picture */
  readonly scene: string;
  /** a layer's `order` */
  readonly layer: number;
  readonly id: number;
  readonly name: string;
  readonly class_name: string;
  /** an identifier that is text, such as LDtk's iid */
  readonly uid: string;
  readonly shape: Shape;
  readonly visible: boolean;
  /** the top left corner, in the scene: the layer's offset is included */
  readonly x: number;
  readonly y: number;
  readonly w: number;
  readonly h: number;
  /** about x, y */
  readonly rotation: number;
  /** from x, y */
  readonly points: readonly Point[];
  readonly text: string;
  readonly properties: readonly Property[];
}

/** An instance of a definition: its picture is scaled, then turned, about its origin, which is at x, y. */
export interface Placed {
  readonly scene: string;
  /** within a layer, lowest is drawn first */
  readonly order: number;
  readonly definition: string;
  /** in the scene: the layer's offset is included */
  readonly x: number;
  readonly y: number;
  readonly depth: number;
  /** a layer's `order`; that layer's parallax, opacity, tint and visibility apply too */
  readonly layer: number;
  readonly rotation: number;
  /** negative flips */
  readonly sx: number;
  readonly sy: number;
  readonly alpha: number;
  readonly colour: number;
  readonly visible: boolean;
  readonly id: number;
  readonly name: string;
  readonly class_name: string;
  readonly properties: readonly Property[];
}

/** A part of a scene, edges included. They may be infinite. */
export interface Bounds {
  readonly left: number;
  readonly top: number;
  readonly right: number;
  readonly bottom: number;
}

/** Blobs that a scene needs in some areas. The writer derives these, and `keys_near` reads only them. */
export interface Need {
  readonly scene: string;
  /** encloses `areas` */
  readonly bounds: Bounds;
  readonly areas: readonly Bounds[];
  readonly blobs: readonly string[];
}

/** A typed value. Members of a class or a list are flattened to names such as `stats.hp` and `path.0`. */
export interface Property {
  readonly name: string;
  readonly kind: PropertyKind;
  readonly text: string;
  /** the editor's custom type or enumeration */
  readonly type_name: string;
  readonly integer: bigint;
  readonly number: number;
}

/** One tile in the blob of a layer of stamps. */
export interface Stamp {
  /** the tile's top left corner, from the layer's offset */
  readonly x: number;
  readonly y: number;
  readonly tile: number;
  readonly alpha: number;
}
// END derived

/** A table's records by name. `keys` and `values` are in the order of the names. */
export interface Records<Row> {
  readonly size: number;
  get(name: string): Row | undefined;
  has(name: string): boolean;
  keys(): string[];
  values(): Row[];
}

export interface PackReader {
  readonly header: Header;
  readonly blobs: Records<Blob>;
  readonly pages: Records<PageInfo>;
  readonly cells: Records<Cell>;
  readonly seqs: Records<Seq>;
  readonly defs: Records<Def>;
  readonly scenes: Records<Scene>;
  /** The round trips so far, the metadata's included. */
  readonly requests: number;
  readonly bytes_read: number;

  layers(scene: string): readonly Layer[];
  objects(scene: string): readonly SceneObject[];
  /** Sorted by layer, then by order. */
  placed(scene: string): readonly Placed[];
  anims(definition: string): readonly Anim[];
  /** The name of the sequence, or "" if the definition has no such animation. */
  anim_of(definition: string, action: string, facing?: string | number): string;
  /** The key of the cell that a sequence shows this long after its start; "" for no such sequence. */
  cell_at(seq: string, milliseconds: number): string;

  /** The blobs of all that lies within `radius` of a point, sorted. A negative radius is the whole scene. */
  keys_near(scene: string, x: number, y: number, radius: number): string[];
  /** Makes these blobs resident, and gives the round trips that it paid. Calls may overlap. */
  prefetch(keys: readonly string[] | ReadonlySet<string>): Promise<number>;
  /** A blob's bytes. From disk it is read if need be; from a server it must have been prefetched. */
  blob(key: string): Uint8Array;
  /** Fetches a blob that holds a pack, such as a tileset's spare tiles, and opens that. */
  open_blob(key: string): Promise<PackReader>;
  resident(key: string): boolean;
  /** Frees these blobs' memory. */
  release(keys: readonly string[] | ReadonlySet<string>): void;
  close(): void;
}

export interface Options {
  /** How many seconds a server may stay silent; 10 by default. */
  timeout?: number;
  /**
   * A browser keeps fetched blobs between visits, under the pack's address. `false` keeps none; a text names
   * the pack in place of its address, for one whose address changes with each release.
   */
  keep?: boolean | string;
  /** Used in place of the global `fetch`, for example to add credentials. */
  fetch?: (url: string, init: RequestInit) => Promise<Response>;
}

/** Reads the metadata of `game`, `game.meta.store` or `game.store`: a URL, or in Node also a path. */
export function open_pack(where: string | URL, options?: Options): Promise<PackReader>;

export class PackError extends Error {
  private constructor();
  readonly code:
    | "no-pack" | "read" | "connection" | "server" | "not-a-pack" | "version" | "fingerprint" | "cut-short"
    | "damaged" | "mismatch" | "no-blob" | "no-scene" | "not-resident";
}
