"""Small models to build, and readers of what comes out."""

import base64
import io
import json
import os
import shutil
import struct
import subprocess
from pathlib import Path

import numpy as np
import trimesh
from PIL import Image

from tests.game import WINDOWS, need, need_npm

CORNERS = struct.pack("<9f", 0, 0, 0, 1, 0, 0, 0, 1, 0)
TRIANGLE = "v 0 0 0\nv 1 0 0\nv 0 1 0\nvt 0 0\nvt 1 0\nvt 0 1\nf 1/1 2/2 3/3\n"


def data_uri(data):
    return "data:application/octet-stream;base64," + base64.b64encode(data).decode()


def gltf(buffer=None, images=(), **more):
    """A triangle whose texture coordinates lie in a second buffer."""
    document = {
        "asset": {"version": "2.0"},
        "buffers": [
            {"uri": buffer or data_uri(CORNERS), "byteLength": 36},
            {"uri": data_uri(bytes(4) + CORNERS[:24]), "byteLength": 28},
        ],
        "bufferViews": [{"buffer": 0, "byteLength": 36}, {"buffer": 1, "byteOffset": 4, "byteLength": 24}],
        "accessors": [
            {
                "bufferView": 0,
                "componentType": 5126,
                "count": 3,
                "type": "VEC3",
                "min": [0, 0, 0],
                "max": [1, 1, 0],
            },
            {"bufferView": 1, "componentType": 5126, "count": 3, "type": "VEC2"},
        ],
        "meshes": [{"primitives": [{"attributes": {"POSITION": 0, "TEXCOORD_0": 1}}]}],
        "nodes": [{"mesh": 0, "name": "größe", "extras": {"id": 2**63 - 1}}],
        "scenes": [{"nodes": [0]}],
    }
    if images:
        document["images"] = [{"uri": uri} for uri in images]
        document["textures"] = [{"source": index} for index in range(len(images))]
    return json.dumps(document | more).encode()


def validate(paths):
    command = ["node", Path(__file__).with_name("validate.cjs"), need_npm("gltf-validator"), *paths]
    return json.loads(subprocess.run(command, capture_output=True, check=True).stdout)


class Glb:
    def __init__(self, path):
        self.data = path.read_bytes()
        self.end = 20 + int.from_bytes(self.data[12:16], "little")
        self.json = json.loads(self.data[20 : self.end])

    def bytes(self, span):
        return self.data[self.end + 8 + span.get("byteOffset", 0) :][: span["byteLength"]]

    def view(self, item):
        return self.bytes(self.json["bufferViews"][item["bufferView"]])

    def image(self, index):
        return np.array(Image.open(io.BytesIO(self.view(self.json["images"][index])))).astype(int)

    def texture(self, info):
        return self.image(self.json["textures"][info["index"]]["source"])

    def values(self, index):
        accessor = self.json["accessors"][index]
        dtype = {5121: "u1", 5123: "<u2", 5125: "<u4", 5126: "<f4"}[accessor["componentType"]]
        return np.frombuffer(self.view(accessor), dtype).reshape(accessor["count"], -1)

    def primitive(self, mesh=0):
        return self.json["meshes"][mesh]["primitives"][0]

    def attribute(self, name, mesh=0):
        return self.values(self.primitive(mesh)["attributes"][name])

    def at_corners(self, name, mesh=0):
        return self.attribute(name, mesh)[self.values(self.primitive(mesh)["indices"]).ravel()]


def mesh(path):
    return trimesh.load(path, process=False, skip_materials=True).to_geometry()


def use_npm_tools(game, *tools):
    """Put the tests' own builds of these first on the game's PATH."""
    for tool in tools:
        folder = need_npm(tool).parent / ".bin"
    game.env["PATH"] = f"{folder}{os.pathsep}{game.env['PATH']}"


def run_gltfpack(game, *arguments):
    """On Windows npm's command is a batch file, so this starts the script behind it."""
    game.run(*(["node", need_npm("gltfpack") / "cli.js"] if WINDOWS else ["gltfpack"]), *arguments)


def run_blender(script, *arguments):
    need("blender")
    blender = shutil.which("blender")  # Debian's takes its libraries from the first Python on PATH.
    env = {**os.environ, "PATH": f"{os.path.dirname(blender)}{os.pathsep}{os.environ['PATH']}"}
    command = [blender, "-b", "--factory-startup", "--python-exit-code", "1", "-P", script, "--", *arguments]
    done = subprocess.run(command, env=env, capture_output=True, timeout=180)
    assert done.returncode == 0, (done.stdout + done.stderr).decode()


def wrapper(tool):
    """A script for a project's tools/ that starts the real tool, and counts that in the file `starts`."""
    return f"""
        import subprocess, sys
        with open("starts", "a") as file:
            file.write("x")
        sys.exit(subprocess.call([{shutil.which(tool)!r}, *sys.argv[1:]]))
    """
