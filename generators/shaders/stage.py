"""One compiled stage, in whichever language it was written."""

import re
from dataclasses import dataclass, field
from pathlib import Path

from pipeline import AssetError
from pipeline.formats import glsl_file
from pipeline.formats.glsl import Shader

from .spirv import Decoration, Module, Variable

# The block that holds loose uniforms on every API but OpenGL.
LOOSE_UNIFORMS = "LooseUniforms"
WRAPPERS = ("_Array_", "_MatrixStorage_")  # how the structs begin that Slang puts around one member
MAX_ELEMENTS = 1 << 20  # each takes a slot or a location; bindless tables stay within this
_ZERO = re.compile(r"\s*(\w+\s*\()?(0[0.fFuU]*|\.0+[fF]?|false|[,\s])++\)?\s*;")  # such as `vec2(0.0, 0);`


@dataclass
class Stage:
    name: str  # "vert"
    language: str
    source: Shader  # of HLSL and Slang, only the files
    module: Module
    given: set[tuple[int, Decoration]]  # the locations and bindings that the user wrote, by variable
    order: list[str] = field(default_factory=list)  # of the globals in GLSL
    semantics: dict[int, str] = field(default_factory=dict)  # of inputs and outputs in HLSL and Slang
    function: str = "main"

    def __post_init__(self) -> None:
        if sum(variable.name == LOOSE_UNIFORMS for variable in self.module.variables) > 1:
            message = f"'{LOOSE_UNIFORMS}' is the name of the block that holds the loose uniforms"
            raise self.error(message, LOOSE_UNIFORMS, "Rename yours, or move those uniforms into it.")
        for variable in self.module.variables:
            if variable.count > MAX_ELEMENTS:
                message = f"the array '{variable.name}' has more than {MAX_ELEMENTS:,} elements"
                raise self.error(message, variable.name, "Make it smaller.")

    @property
    def path(self) -> Path:
        return self.source.files[0]

    def is_explicit(self, variable: Variable, decoration: Decoration) -> bool:
        """Whether the user wrote this location or binding; the compiler made up the others."""
        return (variable.id, decoration) in self.given

    def needs_linking(self) -> bool:
        """Whether it leaves any location or binding to be matched with another stage's."""
        return any(
            self.module.has(variable.id, decoration) and not self.is_explicit(variable, decoration)
            for variable in self.module.variables
            for decoration in (Decoration.LOCATION, Decoration.BINDING)
        )

    def variables(self, *storage: int) -> list[Variable]:
        order = {symbol: index for index, symbol in enumerate(self.order)}
        found = (variable for variable in self.module.variables if variable.storage in storage)
        return sorted(found, key=lambda variable: order.get(variable.symbol, len(order)))

    def lines(self) -> list[glsl_file.Line]:
        return self.source.lines or [
            line for file in self.source.files for line in glsl_file.read_lines(file)
        ]

    def error(self, message: str, name: str, remedy: str) -> AssetError:
        """An error at the line that first mentions `name`, which may end a path like `input.colour`."""
        word = re.compile(rf"\b{re.escape(name.rpartition('.')[2])}\b")
        line = next((line for line in self.lines() if word.search(line.text)), None)
        return AssetError(message, line.path if line else self.path, line and line.number, remedy)


def refuse_initializer(stages: list[Stage], name: str, targets: str) -> None:
    """Only desktop GLSL gives a uniform a first value. Elsewhere it is zero until the game sets it."""
    declared = re.compile(rf"\buniform\b[^;]*\b{name}\s*=([^;]*;?)")
    found = (declared.search(line.text) for stage in stages for line in stage.lines())
    values = [each[1] for each in found if each]
    if not (values and all(map(_ZERO.fullmatch, values))):
        errors = [
            stage.error(
                f"the uniform '{name}' cannot have an initializer in {targets}",
                name,
                "Remove the initializer and set the uniform from the game, or make it `const`.",
            )
            for stage in stages
        ]
        raise next((error for error in errors if error.line), errors[0])


def first_of(errors: list[AssetError]) -> AssetError:
    """A compiler's errors as one."""
    first, *others = errors
    also = [
        f"Also {Path(str(other.path)).name}:{other.line}: {other.message}" for other in others if other.line
    ]
    return AssetError(first.message, first.path, first.line, first.remedy + "\n".join(also[:10]))
