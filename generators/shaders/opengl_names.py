"""Keeping the names by which a game finds uniforms and attributes in GLSL and ESSL.

spirv-cross changes a name that is also a function's, such as `distance`, and needs an instance name for
every block. Both are undone in its text, and the result is compiled to see that this did no harm.
"""

import re
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator

from pipeline import AssetError, Rule

from . import bindings, locations
from .names import DISGUISE
from .spirv import Module, Op, Storage
from .stage import Stage

_WORD = re.compile(r"\b[A-Za-z_]\w*\b(?!\()")  # that is not called


def translate_keeping_names(
    rule: Rule,
    stages: list[Stage],
    modules: list[Module],
    blocks: list[dict[int, str]],
    target: str,
    translate: Callable[[Stage, Module], str],
    refusal: Callable[[list[str]], AssetError | None],
    is_trusted: bool,
) -> list[str]:
    """`blocks` has the name of each stage's blocks. With `is_trusted`, an unchanged text is not compiled."""
    bare = _blocks_without_instances(stages, modules)

    def texts_keeping(kept: list[str]) -> list[str]:
        texts = []
        for stage, module, names in zip(stages, modules, blocks, strict=True):
            disguised = module.copy()
            disguised.rename(lambda name: f"n{kept.index(name)}{DISGUISE}" if name in kept else name)
            text = _with_own_names(translate(stage, disguised), stage, disguised, names, bare)
            texts.append(re.sub(rf"n(\d+){DISGUISE}", lambda found: kept[int(found[1])], text))
        return texts

    plain = texts_keeping([])
    changed = {
        name: stage
        for stage, module, text in zip(stages, modules, plain, strict=True)
        for name in sorted(set(_looked_up(stage, module)) - set(_WORD.findall(text)))
    }
    if changed and not refusal(texts := texts_keeping(list(changed))):
        return texts
    if (changed or not is_trusted) and (error := refusal(plain)):
        raise error
    kept: list[str] = []
    for name, stage in changed.items():
        if len(changed) > 1 and not refusal(texts := texts_keeping([*kept, name])):
            kept, plain = [*kept, name], texts
        else:
            message = f"'{name}' is renamed in the {target}, where that word has a meaning of its own"
            warning = stage.error(message, name, "Rename it, so that the game can look it up.")
            rule.warn(*warning.args)
    return plain


def _looked_up(stage: Stage, module: Module) -> Iterator[str]:
    """The names of a stage's uniforms, inputs and outputs, and of their members."""
    if stage.language != "glsl":
        return
    varyings = locations.interface(stage, Storage.INPUT) + locations.interface(stage, Storage.OUTPUT)
    for variable in varyings:
        if not variable.is_block and module.op_of(variable.element) != Op.TYPE_STRUCT:
            yield module.names[variable.id]
    for variable in stage.variables(*bindings.STORAGE):
        if _is_combined_later(module, variable.element):
            continue
        is_named_block = variable.is_block and variable.storage != Storage.PUSH_CONSTANT
        yield module.names[variable.element if is_named_block else variable.id]
        waiting = [variable.element]
        while waiting:
            type = waiting.pop()
            if module.op_of(type) == Op.TYPE_STRUCT:
                yield from (member.name for member in module.members(type))
                waiting += module.types[type][1]
            elif module.op_of(type) in (Op.TYPE_ARRAY, Op.TYPE_RUNTIME_ARRAY):
                waiting.append(module.types[type][1][0])


def _is_combined_later(module: Module, type: int) -> bool:
    return module.op_of(type) in (Op.TYPE_IMAGE, Op.TYPE_SAMPLER) and not module.is_storage_image(type)


def _blocks_without_instances(stages: list[Stage], modules: list[Module]) -> set[str]:
    """The made-up instance names that can go again, so that a member is found as `pan`, not `Camera.pan`."""
    owners: dict[str, set[str]] = defaultdict(set)
    for stage, module in zip(stages, modules, strict=True):
        for variable in stage.variables(Storage.UNIFORM, Storage.STORAGE_BUFFER):
            if variable.is_block and variable.symbol != stage.module.names[variable.id]:
                for member in module.members(variable.element):
                    owners[member.name].add(module.names[variable.id])
    clashing = {instance for instances in owners.values() if len(instances) > 1 for instance in instances}
    for module in modules:  # without the instance, a local of a member's name would hide the member
        hiding = {id for id, name in module.names.items() if name in owners}
        hiding -= {
            each.id
            for each in module.variables
            if each.storage in (*bindings.STORAGE, Storage.INPUT, Storage.OUTPUT)
        }
        module.names |= {id: f"{module.names[id]}_local" for id in hiding - module.types.keys()}
    return {instance for instances in owners.values() for instance in instances} - clashing


def _with_own_names(
    text: str, stage: Stage, module: Module, blocks: dict[int, str], bare: Collection[str]
) -> str:
    for id, name in blocks.items():
        instance = re.escape(re.sub(r"_+", "_", module.names[id].replace(".", "_")))
        if stage.language != "glsl":  # whose blocks are named after their types
            # Where several share a type, spirv-cross gives the block the instance's name instead.
            block = rf"\w+(?=\n\{{\n[^}}]*\}} {instance}\b)|\b{instance}(?=\n\{{)"
            text = re.sub(block, name.replace(".", "_"), text)
        elif module.names[id] in bare:
            text = re.sub(rf"(?<=\}}) {instance}(?=;)|\b{instance}\.", "", text)
    # OpenGL has a texture and its sampler as one uniform. It gets the texture's name, if that is unique.
    combined = set(re.findall(r"\bSPIRV_Cross_Combined\w+", text))
    apart = [
        each for each in stage.variables(Storage.UNIFORM_CONSTANT) if _is_combined_later(module, each.element)
    ]
    names = {each: module.names[each.id].replace(".", "_") for each in apart}
    samplers = [name for each, name in names.items() if module.op_of(each.element) == Op.TYPE_SAMPLER]
    for texture in (name for name in names.values() if name not in samplers):
        pairs = [
            f"SPIRV_Cross_Combined{texture}{sampler}" for sampler in (*samplers, "SPIRV_Cross_DummySampler")
        ]
        pairs = [each for each in pairs if each in combined]
        if len(pairs) == 1 and not re.search(rf"\b{texture}\b", text):
            text = re.sub(rf"\b{pairs[0]}\b", texture, text)
    return text
