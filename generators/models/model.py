"""A model in memory: a glTF document and the bytes of its buffers."""

from dataclasses import dataclass, field
from pathlib import Path

from . import glb
from .glb import Bytes, Json

MESHOPT = ("EXT_meshopt_compression", "KHR_meshopt_compression")
EXTENSION_LISTS = ("extensionsUsed", "extensionsRequired")
VERTICES, INDICES, FLOAT = 34962, 34963, 5126
POINTS, LINES, TRIANGLES, STRIP, FAN = 0, 1, 4, 5, 6


@dataclass
class Model:
    path: Path
    document: Json = field(default_factory=lambda: {"asset": {"version": "2.0", "generator": "doit-assets"}})
    buffers: list[Bytes | None] = field(default_factory=list)  # None: one that a decompressor fills
    files: dict[Path, int] = field(default_factory=dict)  # the view that holds each embedded file

    def add(self, kind: str, item: Json) -> int:
        items = self.document.setdefault(kind, [])
        items.append(item)
        return len(items) - 1

    def add_buffer(self, data: Bytes) -> Json:
        """Returns the range that covers it."""
        self.buffers.append(data)
        index = self.add("buffers", {"byteLength": len(data)})
        return {"buffer": index, "byteOffset": 0, "byteLength": len(data)}

    def add_view(self, data: Bytes, **fields: int) -> int:
        return self.add("bufferViews", self.add_buffer(data) | fields)

    def add_file(self, path: Path) -> int:
        if path not in self.files:
            self.files[path] = self.add_view(path.read_bytes())
        return self.files[path]

    def use_extension(self, name: str, required: bool = False) -> None:
        for key in EXTENSION_LISTS[: 1 + required]:
            if name not in (names := self.document.setdefault(key, [])):
                names.append(name)

    def drop_extension(self, name: str, keys: tuple[str, ...] = EXTENSION_LISTS) -> None:
        for key in keys:
            if names := [each for each in self.document.pop(key, []) if each != name]:
                self.document[key] = names

    def primitives(self) -> list[Json]:
        return [primitive for mesh in self.document.get("meshes", []) for primitive in mesh["primitives"]]

    def ranges(self) -> list[Json]:
        """Every object that points into a buffer."""
        views = self.document.get("bufferViews", [])
        extensions = [view.get("extensions", {}) for view in views]
        return [*views, *(found[name] for found in extensions for name in MESHOPT if name in found)]

    def view(self, index: int) -> memoryview:
        view = self.document["bufferViews"][index]
        start = view.get("byteOffset", 0)
        return memoryview(self.buffers[view["buffer"]] or b"")[start : start + view["byteLength"]]

    def write(self, output: Path) -> None:
        """Join the buffers into one, without the bytes that nothing points to. This uses the model up."""
        by_buffer: list[list[Json]] = [[] for _ in self.buffers]
        for span in self.ranges():
            by_buffer[span["buffer"]].append(span)
        pieces: list[Bytes] = []
        size, unfilled = 0, []
        for data, spans, buffer in zip(
            self.buffers, by_buffer, self.document.get("buffers", []), strict=True
        ):
            if data is None:
                unfilled.append(buffer)
                for span in spans:
                    span["buffer"] = len(unfilled)
                continue
            for start, end, members in _runs(spans):
                for span in members:
                    span.update(buffer=0, byteOffset=size + span.get("byteOffset", 0) - start)
                padding = bytes(-(end - start) % 4)
                pieces += [memoryview(data)[start:end], padding]
                size += end - start + len(padding)
        self.document["buffers"] = [{"byteLength": size}, *unfilled]
        if not size:
            del self.document["buffers"]
        glb.write(output, self.document, pieces, self.path)


def _runs(spans: list[Json]) -> list[tuple[int, int, list[Json]]]:
    """Stretches of a buffer in which ranges overlap. Each starts at a multiple of 4, to keep alignment."""
    runs: list[tuple[int, int, list[Json]]] = []
    for span in sorted(spans, key=lambda span: span.get("byteOffset", 0)):
        offset = span.get("byteOffset", 0)
        start, end, members = runs.pop() if runs and offset < runs[-1][1] else (offset // 4 * 4, 0, [])
        members.append(span)
        runs.append((start, max(end, offset + span["byteLength"]), members))
    return runs
