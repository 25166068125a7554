"""Blender files beside ninja starting Blender for each, and one material of a large OBJ."""

import itertools
import shutil
import subprocess
from pathlib import Path

import numpy as np
from PIL import Image

from tools.benchmark.harness import make_cold, project, report, timed

# Debian's Blender takes its libraries from the first Python on PATH, which must not be ours.
BLENDER = "PATH=/usr/bin:$PATH blender --background --factory-startup --python-exit-code 1"
MAKE = """
import bpy
for number in range(20):
    bpy.ops.wm.read_homefile(use_empty=True)
    bpy.ops.mesh.primitive_monkey_add(size=1 + number)
    bpy.ops.object.shade_smooth()
    bpy.context.object.modifiers.new("Smooth", "SUBSURF").levels = 2
    bpy.context.object.data.materials.append(bpy.data.materials.new("Skin"))
    bpy.ops.wm.save_as_mainfile(filepath=f"{FOLDER}/{number}.blend")
"""
COLUMNS = 400  # of the terrain's squares
EXPORT = "import bpy, sys\nbpy.ops.export_scene.gltf(filepath=sys.argv[-1], export_apply=True)\n"


def run(folder: Path) -> None:
    for rows in 250, 1250:
        material_edit(folder / f"obj{rows}", rows)
    if shutil.which("blender"):
        blender_files(folder / "blender")
    else:
        print("Blender files: skipped, as blender is not installed")


def blender_files(root: Path) -> None:
    source = project(root, '[[models]]\nfiles = ["*.blend"]\n')
    (root / "make.py").write_text(f"FOLDER = {str(source)!r}{MAKE}", "utf-8")
    (root / "export.py").write_text(EXPORT, "utf-8")
    subprocess.run(f"{BLENDER} --python make.py", shell=True, cwd=root, check=True, capture_output=True)
    ninja = f"rule export\n  command = {BLENDER.replace('$', '$$')} $in --python export.py -- $out\n"
    ninja += "".join(f"build out/{number}.glb: export assets/source/{number}.blend\n" for number in range(20))
    (root / "build.ninja").write_text(ninja, "utf-8")
    peer = timed(["ninja", "-j2"], root, repeat=1)
    ours = timed(["doit", "-n", "2"], root, lambda: make_cold(root))
    report("20 Blender files", ours, {"ninja -j2 with the same Blender": peer}, "(target: 2x)")


def material_edit(root: Path, rows: int) -> None:
    source = project(root, '[[models]]\nfiles = ["*.obj"]\n')
    write_terrain(source / "terrain.obj", COLUMNS, rows)
    Image.effect_mandelbrot((1024, 1024), (-2, -1.5, 1, 1.5), 100).convert("RGB").save(source / "ground.png")
    shininess = itertools.count(1)

    def edit() -> None:
        text = f"newmtl ground\nNs {next(shininess)}\nmap_Kd ground.png\n"
        (source / "terrain.mtl").write_text(text, "utf-8")

    edit()
    cold = timed(["doit"], root, lambda: make_cold(root))
    edited = timed(["doit"], root, edit)
    report(
        f"a material of a {2 * COLUMNS * rows:,}-face OBJ", edited, {"our cold build": cold}, "(target: 3x)"
    )


def write_terrain(path: Path, columns: int, rows: int) -> None:
    """Two triangles for each square, with texture coordinates and normals, as Blender writes them."""
    x, z = np.mgrid[: columns + 1, : rows + 1].reshape(2, -1) / 10
    normals = np.stack([-np.cos(x), np.ones_like(x), np.sin(z)], axis=1)
    first = (np.arange(columns)[:, None] * (rows + 1) + np.arange(rows) + 1).reshape(-1, 1)
    corners = (first + np.array([0, 1, rows + 1, 1, rows + 2, rows + 1])).reshape(-1, 3)
    with path.open("w", encoding="utf-8") as file:
        file.write("mtllib terrain.mtl\nusemtl ground\n")
        np.savetxt(file, np.stack([x, np.sin(x) + np.cos(z), z], axis=1), "v %.6f %.6f %.6f")
        np.savetxt(file, np.stack([x / x.max(), z / z.max()], axis=1), "vt %.6f %.6f")
        np.savetxt(file, normals / np.linalg.norm(normals, axis=1, keepdims=True), "vn %.4f %.4f %.4f")
        np.savetxt(file, corners.repeat(3, axis=1), "f" + " %d/%d/%d" * 3)
