"""What Slang writes as WGSL without a word, and WebGPU refuses."""

import re

from pipeline import Rule

from .stage import Stage

# HLSL may sample a texture inside a branch, and WGSL only where it is told so.
_ANY_CONTROL_FLOW = "diagnostic(off, derivative_uniformity);\n"
# Each one's sign in the WGSL, the source's word, the problem, the remedy.
_MISTRANSLATED = [
    (r"@align\(\d+\) (\w+)_\d+ : (?:vec\d<)?bool", r"\1", "'{}' is a bool in a buffer", "Make it a uint."),
    (r"(\w+)_\d+ : ptr<,", r"\1", "'{}' is a pointer", "Use a structured buffer."),
    (r"fn main\(.* (\w+)_\d+ : ptr<", r"\1", "'{}' is an `out` parameter", "Return it in a struct."),
    (
        r"_sampler_\d+\)* ?=[^=]",
        "GetDimensions",
        "Slang mistranslates {} of a combined sampler",
        "Declare the texture and its sampler apart.",
    ),
]
_READ_WRITE = re.compile(r"(var (\w+)_(\d+) : texture_storage_\w+<(?!r32)(\w+), )read_write")
_OWN_ID = re.compile(r"@builtin\((?:global|local)_invocation_\w+\) (\w+)")


def accepted(rule: Rule, stage: Stage, text: str) -> str:
    """The text with what can be mended. Anything else that we know of is an error or a warning."""
    for sign, word, problem, remedy in _MISTRANSLATED:
        if found := re.search(sign, text):
            name = found.expand(word)
            raise stage.error(f"cannot be wgsl: {problem.format(name)}", name, remedy)
    if stage.name == "comp" and _some_threads_miss_a_barrier(text):
        message = "cannot be wgsl: only some threads reach a barrier"
        remedy = "Return after the last barrier, and keep barriers out of branches on a thread's id."
        words = re.findall(r"\w+WithGroupSync", "\n".join(line.text for line in stage.lines()))
        raise stage.error(message, (words or [stage.function])[0], remedy)
    text = _READ_WRITE.sub(lambda found: found[1] + _access(rule, stage, found), text)
    return _ANY_CONTROL_FLOW * (stage.name == "frag") + text


def _access(rule: Rule, stage: Stage, found: re.Match[str]) -> str:
    """HLSL has no texture that is only written. Core WebGPU reads and writes one only in the r32 formats."""
    uses = set(re.findall(rf"(\w*)[(, ]+{found[2]}_{found[3]}\b(?! :)", found.string))
    uses -= {"textureDimensions", "textureNumLayers"}
    if uses <= {"textureStore"}:
        return "write"
    if uses == {"textureLoad"}:
        return "read"
    message = f"WebGPU reads and writes '{found[2]}', as {found[4]}, only with `texture-formats-tier2`"
    rule.warn(*stage.error(message, found[2], "Read from one texture, and write to another.").args)
    return "read_write"


def _some_threads_miss_a_barrier(text: str) -> bool:
    """The plain case: a barrier in `main` that is in, or after a return from, a branch on a thread's id."""
    main = text[text.index("\nfn main(") :].partition("\n}")[0]
    varying = set(_OWN_ID.findall(main))
    blocks: list[bool] = []  # for each open block, whether only some threads enter it
    next_varies = has_returned = False
    for line in map(str.strip, main.splitlines()):
        varies = not varying.isdisjoint(re.findall(r"\w+", line))
        if line == "{":
            blocks.append(next_varies)
        elif line == "}":
            next_varies = blocks.pop()  # for an `else`
        elif line != "else":
            next_varies = varies and line.startswith("if(")
            has_returned |= line == "return;" and any(blocks)
            if line.endswith("Barrier();") and (has_returned or any(blocks)):
                return True
            if assigned := re.match(r"(?:var |let )?(\w+)(?: : [^=]+)? = ", line):
                (varying.add if varies else varying.discard)(assigned[1])
    return False
