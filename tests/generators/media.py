"""ffmpeg as the maker and the judge of sounds and videos, and reading a build's messages."""

import json
import subprocess
import sys

SPY = """
import atexit, sys
from doit.__main__ import main
called = set()
atexit.register(lambda: print(*called, *sys.modules))
sys.settrace(lambda frame, *_: called.add(frame.f_code.co_name))
main()
"""


def ffmpeg(*arguments, level="error"):
    command = ["ffmpeg", "-nostdin", "-y", "-v", level, *map(str, arguments)]
    done = subprocess.run(command, capture_output=True)
    assert done.returncode == 0 and (level != "error" or not done.stderr), done.stderr.decode()
    return done


def probe(path):
    command = ["ffprobe", "-v", "error", "-show_streams", "-show_format", "-of", "json", path]
    return json.loads(subprocess.run(command, capture_output=True, check=True).stdout)


def messages(result, name, severity="error"):
    """What a build said of the file `name`."""
    lines = result.output.splitlines()
    return "\n".join(line for line in lines if f"/{name}:" in line and f": {severity}: " in line)


def idle_calls(game):
    """The names of the functions that a build with nothing to do calls, and of the modules that it loads."""
    result = game.run(sys.executable, "-c", SPY)
    assert result.built == [] and "up to date" in result.output
    return set(result.output.splitlines()[-1].split())
