"""The sample game, which has every kind."""

import sys

import pytest

from pipeline.modules import built_in_kinds
from tests.game import copy_sample, need

# Runs doit, and then prints the modules that it loaded and the sources that it opened.
SPY = """
import atexit, sys
from doit.__main__ import main
opened = []
sys.addaudithook(lambda event, details: event == "open" and opened.append(str(details[0])))
atexit.register(lambda: print(*sys.modules, *opened))
main()
"""
LIBRARIES = """
    PIL numpy zlib_ng resvg_py psd_tools etcpak ispc_texcomp astc_encoder freetype uharfbuzz fontTools
    soundfile soxr lameenc tinytag mapbox_earcut yaml python_calamine lz4 xml sqlite3
"""


@pytest.fixture
def sample(game):
    copy_sample(game)
    return game


def test_an_idle_build_of_every_kind_loads_no_asset_library_and_opens_no_asset(sample):
    need("ffmpeg", "glslangValidator", "spirv-cross")
    options = ["video=on", "graphics=d3d11"]
    assert {line.split()[0] for line in sample.doit(*options).built} >= set(built_in_kinds())
    idle = sample.run(sys.executable, "-c", SPY, *options)
    seen = set(idle.output.splitlines()[-1].split())
    assert idle.built == [] and "doit" in seen and any(name.endswith("assets.toml") for name in seen)
    assert not seen & set(LIBRARIES.split())
    assert [name for name in seen if "assets/source/" in name or name.endswith(".h")] == []


def test_each_platform_in_turn_equals_a_clean_build(sample):
    own_files = {
        "windows": "icon.ico",
        "macos": "icon.icns",
        "web": "sounds/coin.mp3",
        "linux": "icon-24.png",
        "android": "icon-72.png",
        "ios": "icon-167.png",
    }
    for platform, own_file in own_files.items():
        sample.doit(f"platform={platform}", "strict=true")
        assert sample.shipped().keys() & own_files.values() == {own_file}
        assert "equal a clean build" in sample.command("check", f"platform={platform}").output
