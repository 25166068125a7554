"""`[[textures]]`: images in a picture format or a GPU format, scaled, with mipmaps, or joined into one."""

from pathlib import Path

from pipeline import Project, Rule
from pipeline.formats.references import beside

from .groups import groups
from .settings import Textures

# The kinds whose images are pages, which other files of theirs name and measure.
PAGED = {
    "atlas": "Set `format`, `mipmaps` or `scales` in the [[atlas]] table instead.",
    "fonts": "Leave its pages out of this table.",
}


def rules(project: Project) -> list[Rule]:
    planned = []
    lookups: dict[tuple[Path, int], Rule] = {}  # tables that ask for the same one share it
    for table in project.tables("textures", Textures):
        encoding = table.encoding()
        files = {path: project.key(path) for path in project.glob(table.files)}
        replaces = not table.suffix and any(path.suffix == encoding.extension for path in files)
        measured = _measured(project) if replaces and table.moves_pixels() else {}
        for group in groups(table, files):
            output = project.built / f"{group.name}{table.suffix}{encoding.extension}"
            params: dict[str, object] = {"roles": group.roles} if any(group.roles) else {}
            if group.paths[0] in measured and group.paths[0].suffix == output.suffix:
                params["measured_by"] = measured[group.paths[0]]
            planned.append(Rule(inputs=group.paths, outputs=[output], params=params, table=table))
            if table.brdf_lut:
                lookup = output.with_name(f"brdf_lut.{encoding.container}")
                rule = Rule(outputs=[lookup], params={"brdf_lut": table.brdf_lut}, table=table)
                lookups.setdefault((lookup, table.brdf_lut), rule)
        for path in files:
            _warn_of_page(project, table, path, encoding.extension)
    return [*planned, *lookups.values()]


def _measured(project: Project) -> dict[Path, str]:
    """The pictures that a font, an atlas or a map measures in pixels, each with that file's key."""
    from pipeline.formats.named_files import MODELS, SUFFIXES, named_files

    return {
        beside(path, name): project.key(path)
        for path in project.glob([f"**/*{suffix}" for suffix in SUFFIXES if suffix not in MODELS])
        for name in project.remember(named_files, path)
    }


def _warn_of_page(project: Project, table: Textures, path: Path, extension: str) -> None:
    kind = project.made_by(path)
    if kind in PAGED and (path.suffix != extension or table.suffix or table.moves_pixels()):
        problem = f"this converts pages of [[{kind}]], whose other files still describe the originals"
        warning = project.error(table, problem, key="files")
        project.warn(warning.message, warning.path, warning.line, PAGED[kind])


def generate(rule: Rule) -> None:
    from .building import brdf_lut, texture

    make = brdf_lut if "brdf_lut" in rule.params else texture
    rule.outputs[0].write_bytes(make(rule, rule.settings(Textures)))
