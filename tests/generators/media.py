"""ffmpeg as the maker and the judge of sounds and videos, and reading a build's messages."""

import json
import subprocess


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
