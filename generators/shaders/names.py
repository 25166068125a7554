"""Names that are free in the source's language but mean something to a compiler on the way."""

import re

from pipeline.formats import c_source

from .spirv import Module

# Ends a name while a tool must not recognise it.
DISGUISE = "_0disguised0"

# Keywords of Vulkan's GLSL, or of a later version than the source's.
_LATER_KEYWORDS = (
    r"sampler(?:Shadow)?|[iu]?texture(?:[123]D|Cube|Buffer)(?:Rect|MS)?(?:Array)?|[iu]?subpassInput(?:MS)?"
    r"|buffer|shared|sample|patch|precise|subroutine"
)
# Built into ESSL 3.10, as which 3.00 is compiled, and often written by hand in 3.00.
_LATER_FUNCTIONS = (
    r"frexp|ldexp|fma|bitfield(?:Extract|Insert|Reverse)|bitCount|find[LM]SB|(?:un)?pack[SU]norm4x8"
    r"|uaddCarry|usubBorrow|[iu]mulExtended|textureGather(?:Offset)?"
)
_NO_TYPE = r"(?!(?:uniform|in|const|readonly|writeonly|coherent|restrict|return|else|\w+p)\b)"

_VECTORS = r"(?:packed_)?(?:u?(?:char|short|int|long)|bool|half|float|double|dword|min1[026]\w+?)"
_VECTORS += r"(?:[1-4](?:x[1-4])?)?"
_HLSL = """
    asdouble asfloat asint asuint atan2 clip countbits ddx ddy ddx_coarse ddx_fine ddy_coarse ddy_fine
    f16tof32 f32tof16
    firstbithigh firstbitlow fmod frac lerp mad mul rcp reversebits rsqrt saturate abs acos all any
    asin atan ceil clamp cos cosh cross degrees determinant distance dot exp exp2 faceforward floor frexp
    fwidth isinf isnan ldexp length log log2 max min mod modf normalize pow radians reflect refract round sign
    sin sinh smoothstep sqrt step tan tanh transpose trunc
    asm_fragment cbuffer centroid column_major compile compile_fragment groupshared indices line lineadj
    linear matrix nointerpolation noperspective packoffset pass payload pixelfragment point precise primitives
    row_major sample sampler sampler_state shared snorm stateblock stateblock_state string tbuffer technique
    technique10 technique11 texture triangle triangleadj unorm vector vertexfragment vertices
    pixelshader vertexshader Pass Technique Texture Sampler Matrix Vector String stage_input stage_output
    globallycoherent reordercoherent
"""
_HLSL_TYPES = (
    r"(?:RW|Append|Consume)?(?:Texture(?:[123]D|Cube)(?:MS)?(?:Array)?|(?:Structured|ByteAddress|Constant)?Buffer)"
    r"|(?:Sampler|SamplerComparison|Blend|DepthStencil|Rasterizer)State|(?:Point|Line|Triangle)Stream"
    r"|(?:In|Out)putPatch|(?:Vertex|Pixel|Geometry|Hull|Domain|Compute)Shader|(?:vert|frag|comp)_main"
    r"|SPIRV_Cross_\w+|spv[A-Z]\w+"
)
_MSL = """
    access array as_type atan2 bias constant device dfdx dfdy discard_fragment fast fmod fragment kernel level
    main0 metal popcount powr precise ray_data rint rsqrt sampler saturate select thread threadgroup vertex
    abs acos all any asin atan ceil clamp cos cross distance dot exp exp2 floor fract length log log2 max min
    mix mod normalize pow reflect refract round sign sin smoothstep sqrt step tan transpose
"""
_MSL_TYPES = r"(?:texture|depth)(?:[123]d|cube|_buffer)(?:_ms)?(?:_array)?|gradient(?:[23]d|cube)"
_MSL_TYPES += r"|main0_(?:in|out)|spv[A-Z]\w+"
_RESERVED = {
    "hlsl": (c_source.RESERVED - {"near", "far", "small"} | set(_HLSL.split()), f"{_VECTORS}|{_HLSL_TYPES}"),
    "msl": (c_source.RESERVED - {"near", "far", "small"} | set(_MSL.split()), f"{_VECTORS}|{_MSL_TYPES}"),
}


def disguised_for_glslang(text: str, is_essl_300: bool) -> str:
    """Hide the names that this source declares, but that glslang would take for its own."""
    # A source that tests the version may leave its own functions out.
    words = _LATER_KEYWORDS + f"|{_LATER_FUNCTIONS}" * (is_essl_300 and "__VERSION__" not in text)
    declaration = rf"^(?![ \t]*#).*?\b{_NO_TYPE}\w+[ \t]+({{}})\s*[;,)=[(]"
    for word in set(re.findall(rf"\b(?:{words})\b", text)):
        if re.search(declaration.format(word), text, re.MULTILINE):
            text = re.sub(rf"\b{word}\b", word + DISGUISE, text)
    return text


def avoid_reserved(module: Module, target: str) -> None:
    """Rename what would hide one of HLSL's or MSL's own words. spirv-cross knows only some of them."""
    words, pattern = _RESERVED[target]

    def change(name: str) -> str:
        name, bracket, parameters = name.partition("(")  # as glslang names a function
        return name + "_" * (name in words or bool(re.fullmatch(pattern, name))) + bracket + parameters

    module.rename(change)
