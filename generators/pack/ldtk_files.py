"""The parts of LDtk's projects and levels that describe a game, as typed data."""

from typing import Annotated, Any

from msgspec import Meta, Struct, field

from .documents import Colour, Count, Fraction, Number, Size, Whole


class Camel(Struct, rename="camel"):
    """Its keys are in camel case."""


class TileRect(Camel):
    tileset_uid: int
    x: Whole
    y: Whole
    w: Count
    h: Count


class Field(Camel):
    identifier: str = field(name="__identifier")
    type: str = field(name="__type")
    value: Any = field(name="__value")


class Entity(Camel, kw_only=True):
    identifier: str = field(name="__identifier")
    pivot: tuple[Number, Number] = field(name="__pivot")
    tags: list[str] = field(name="__tags", default_factory=list)
    tile: TileRect | None = field(name="__tile", default=None)
    iid: str
    def_uid: int
    px: tuple[Whole, Whole]
    width: Count
    height: Count
    field_instances: list[Field]


class TileInstance(Camel, gc=False):
    px: tuple[Whole, Whole]
    src: tuple[Whole, Whole]
    f: Annotated[int, Meta(ge=0, le=3)] = 0
    a: Fraction = 1


class LayerInstance(Camel, kw_only=True):
    identifier: str = field(name="__identifier")
    type: str = field(name="__type")
    columns: Count = field(name="__cWid")
    rows: Count = field(name="__cHei")
    grid_size: Size = field(name="__gridSize")
    opacity: Fraction = field(name="__opacity")
    offset_x: Whole = field(name="__pxTotalOffsetX")
    offset_y: Whole = field(name="__pxTotalOffsetY")
    tileset_uid: int | None = field(name="__tilesetDefUid", default=None)
    layer_def_uid: Count
    iid: str = ""
    visible: bool = True
    int_grid_csv: list[Whole] = []
    auto_layer_tiles: list[TileInstance] = []
    grid_tiles: list[TileInstance] = []
    entity_instances: list[Entity] = []


class Backdrop(Camel):
    crop_rect: tuple[Number, Number, Number, Number]
    scale: tuple[Number, Number]
    top_left_px: tuple[Number, Number]


class Neighbour(Camel):
    dir: str
    level_iid: str


class Level(Camel):
    identifier: str
    iid: str
    px_wid: Count
    px_hei: Count
    world_x: Whole = 0
    world_y: Whole = 0
    world_depth: Whole = 0
    background: Colour = field(name="__bgColor", default="")
    backdrop: Backdrop | None = field(name="__bgPos", default=None)
    neighbours: list[Neighbour] = field(name="__neighbours", default_factory=list)
    bg_pos: str | None = None
    bg_rel_path: str | None = None
    external_rel_path: str | None = None
    field_instances: list[Field] = []
    layer_instances: list[LayerInstance] | None = None


class GridValue(Camel):
    value: Whole
    identifier: str | None = None
    color: Colour = ""
    group_uid: int = 0


class GridGroup(Camel):
    uid: int
    identifier: str | None = None


class LayerDefinition(Camel):
    uid: int
    parallax_factor_x: Number = 0
    parallax_factor_y: Number = 0
    parallax_scaling: bool = True
    tile_pivot_x: Number = 0
    tile_pivot_y: Number = 0
    int_grid_values: list[GridValue] = []
    int_grid_values_groups: list[GridGroup] = []


class EntityDefinition(Camel):
    uid: int
    tile_render_mode: str = "FitInside"
    tile_opacity: Fraction = 1


class CustomData(Camel):
    tile_id: Count
    data: str


class EnumTag(Camel):
    enum_value_id: str
    tile_ids: list[Count]


class TilesetDefinition(Camel):
    uid: int
    identifier: str
    tile_grid_size: Size
    columns: Count = field(name="__cWid")
    rel_path: str | None = None
    padding: Count = 0
    spacing: Count = 0
    tags: list[str] = []
    custom_data: list[CustomData] = []
    enum_tags: list[EnumTag] = []


class Definitions(Camel):
    layers: list[LayerDefinition]
    entities: list[EntityDefinition]
    tilesets: list[TilesetDefinition]


class World(Camel, kw_only=True):
    identifier: str = ""
    world_layout: str | None = None
    levels: list[Level]


class LdtkProject(World, kw_only=True):
    defs: Definitions
    worlds: list[World] = []
