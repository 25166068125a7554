"""One HTML file that needs no other, and may load none."""

import base64
import hashlib
from pathlib import Path
from string import Template

import msgspec

from pipeline.report.previews import Previews
from pipeline.report.survey import Survey

SCRIPTS = ("data", "elements", "details", "treemap", "sizes", "page")


def page(survey: Survey, previews: Previews) -> bytes:
    def part(name: str) -> str:
        return Path(__file__).with_name(name).read_text("utf-8")

    script = "".join(part(f"{name}.js") for name in SCRIPTS)
    # Names reach the page as JSON alone, and without a `<` nothing in it can end its element.
    data = msgspec.json.encode(msgspec.structs.asdict(survey) | msgspec.structs.asdict(previews))
    text = Template(part("page.html")).substitute(
        style=part("page.css"),
        script=script,
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
        data=data.decode().replace("<", "\\u003c"),
    )
    return text.encode()
