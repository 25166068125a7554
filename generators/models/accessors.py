"""A glTF's accessors as arrays, and arrays as accessors."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from .glb import Json
from .gltf import COMPONENTS
from .model import INDICES, MESHOPT, VERTICES, Model

DTYPES = {5120: "|i1", 5121: "|u1", 5122: "<i2", 5123: "<u2", 5125: "<u4", 5126: "<f4"}
COMPONENT_TYPES = {dtype: number for number, dtype in DTYPES.items()}


def is_compressed(model: Model, index: int) -> bool:
    view = model.document["accessors"][index].get("bufferView")
    extensions = {} if view is None else model.document["bufferViews"][view].get("extensions", {})
    return any(name in extensions for name in MESHOPT)


def read(model: Model, index: int) -> NDArray[Any]:
    """A row for each element, in the type in which it is stored."""
    accessor = model.document["accessors"][index]
    width = COMPONENTS[accessor["type"]]
    if "bufferView" in accessor:
        values = _rows(model, accessor, accessor["count"], width, accessor["componentType"])
    else:
        values = np.zeros((accessor["count"], width), DTYPES[accessor["componentType"]])
    if sparse := accessor.get("sparse"):
        places = _rows(model, sparse["indices"], sparse["count"], 1, sparse["indices"]["componentType"])
        values = values.copy()
        values[places[:, 0]] = _rows(
            model, sparse["values"], sparse["count"], width, accessor["componentType"]
        )
    return values


def read_floats(model: Model, index: int) -> NDArray[np.float64]:
    values = read(model, index)
    scale = np.iinfo(values.dtype).max if model.document["accessors"][index].get("normalized") else 1
    return values.astype(np.float64) / scale


def add(model: Model, values: NDArray[Any], like: Json | None = None) -> int:
    """Rows are a vertex attribute, and a flat array is indices. `like` gives the accessor's other fields."""
    if values.ndim == 1:  # 65535 would restart a strip.
        values = values.astype("<u2" if values.max() < 65535 else "<u4")
        view, kind = model.add_view(values.tobytes(), target=INDICES), "SCALAR"
    else:  # Each row must start at a multiple of four bytes.
        size = values.shape[1] * values.itemsize
        rows = np.pad(values, ((0, 0), (0, -size % 4 // values.itemsize))) if size % 4 else values
        stride = {"byteStride": size + -size % 4} if size % 4 else {}
        view = model.add_view(rows.tobytes(), target=VERTICES, **stride)
        kind = f"VEC{values.shape[1]}" if values.shape[1] > 1 else "SCALAR"
    accessor = {key: value for key, value in (like or {}).items() if key not in ("sparse", "byteOffset")}
    accessor |= {"bufferView": view, "componentType": COMPONENT_TYPES[values.dtype.str]}
    if "min" in accessor or "max" in accessor:
        accessor |= {"min": [axis.min().item() for axis in values.T]}
        accessor |= {"max": [axis.max().item() for axis in values.T]}
    return model.add("accessors", accessor | {"count": len(values), "type": kind})


def _rows(model: Model, place: Json, count: int, width: int, component_type: int) -> NDArray[Any]:
    dtype = np.dtype(DTYPES[component_type])
    stride = model.document["bufferViews"][place["bufferView"]].get("byteStride") or width * dtype.itemsize
    data = model.view(place["bufferView"])
    return np.ndarray((count, width), dtype, data, place.get("byteOffset", 0), (stride, dtype.itemsize))
