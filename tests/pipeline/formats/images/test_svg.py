import base64
import io

import numpy as np
import pytest
from PIL import Image

from pipeline.errors import AssetError
from pipeline.formats.images import draw_at_sizes

DRAW = """async url => {
    const image = new Image(), canvas = document.createElement("canvas");
    image.src = url;
    await image.decode();
    canvas.width = canvas.height = 16;
    canvas.getContext("2d").drawImage(image, 0, 0);
    return canvas.toDataURL();
}"""


def svg(body, root=""):
    return f'<svg xmlns="http://www.w3.org/2000/svg" width="16" height="16" {root}>{body}</svg>'


def link(drawing):
    return f"data:image/svg+xml;base64,{base64.b64encode(drawing.encode()).decode()}"


def box(attributes=""):
    return f'<rect x="2" y="2" width="8" height="4" {attributes}/>'


def styled(style, attributes='fill="teal"'):
    return box(f'{attributes} style="{style}"')


def sheet(css):
    return f'<style>{css}</style><g class="g">' + box('id="r" class="a b" fill="teal"') + "</g>"


COLOURS = [
    *("rgb(224 32 16 / 50%)", "rgba(0, 127, 0, 50%)", "hsl(0.5turn 60% 40%)", "hwb(120 20% 10%)"),
    *("lab(50 40 -30)", "lch(60% 50 200)", "oklab(0.6 0.1 0.1)", "oklch(70% 0.15 140 / 0.8)"),
    *("color(display-p3 0.81 0.21 0.14)", "color(srgb-linear 0.2 0.4 0.1)", "color(a98-rgb 0.5 0.6 0.4)"),
    *("color-mix(in srgb, red 25%, blue)", "color-mix(in oklch, gold, 30% teal)", "light-dark(gold, blue)"),
    *("RED", "RebeccaPurple", "#f008", "Canvas", "currentcolor", "var(--no, var(--nor, gold))", "var(--no)"),
    *("nonsense", "initial", "unset", "url(#no) oklch(70% 0.15 140)", "NONE"),
]
STYLES = [
    *("fill:gold;fill:color(display-p3 0.8 0.2 0.1)", "fill:gold!important;fill:red", "FILL:/* ; */gold"),
    *(
        "--a:var(--b);--b:gold;fill:var(--a)",
        "--a:var(--a);fill:var(--a, gold)",
        "--l:40;fill:rgb(var(--l) 0 99)",
    ),
    *("transform:translate(2px, 4px) scaleX(0.5)", "transform:rotate(0.25turn);transform-origin:8px 8px"),
    *("translate:2px 4px;scale:50%", "transform:translate3d(1px,2px,0)", "transform:skew(45deg)"),
    *("width:12px;y:calc(2px * 3 + 1px)", "height:0.5rem", "opacity:50%", "filter:url(#no)"),
    *("filter:GrayScale(1)", "stroke:red;stroke-width:var(--w, 2px)"),
]
SHEETS = [
    *(
        ":root{--c:gold}.a{fill:var(--c)}",
        "#r{fill:gold}.a.b{fill:red}",
        "rect:not(.c):last-child{fill:gold}",
    ),
    *("[class^=a]{fill:gold}", ".a{fill:gold}.a:hover{fill:red}", "@supports (fill:red){.a{fill:gold}}"),
    *("@media screen{.a{fill:gold}}@media print{.a{fill:red}}", ".a{fill:gold}@layer x{#r{fill:red}}"),
    "@media (prefers-color-scheme: light){.a{fill:gold}}@media (prefers-color-scheme: dark){.a{fill:red}}",
]
SHAPE = box('id="s" fill="var(--c, teal)"')
STOPS = '<stop stop-color="red"/><stop offset="1" stop-color="blue"/>'
SYMBOL = '<symbol id="s" x="2" width="8" height="8" viewBox="0 0 1 1"><path d="M0 0H1V1H0z"/></symbol>'
PATTERN = '<pattern id="p" width="1" height="1">{}</pattern>'
SPREAD_SHADOW = """<feMorphology in="SourceAlpha" operator="dilate" radius="1" result="spread"/><feFlood/>
<feComposite in2="spread" operator="in"/><feOffset dy="2"/><feBlend in="SourceGraphic"/>"""
DISPLACED = """<feFlood flood-color="#f00" flood-opacity=".5"/>
<feDisplacementMap in="SourceGraphic" scale="{}" xChannelSelector="R" yChannelSelector="B"/>"""
STEPS = [
    *(DISPLACED.format(scale) for scale in (4, -6, 0)),
    '<feDropShadow stdDeviation="0" flood-color="#a64"/>',
    '<feOffset dx="-3"/><feDropShadow stdDeviation="0" dy="-1" result="a"/><feFlood/><feOffset in="a"/>',
    '<feFlood flood-color="#048"/><feComposite in2="SourceGraphic" operator="lighter"/>',
]


def gradient(name="g", more="", stops=STOPS):
    return f'<linearGradient id="{name}" {more}>{stops}</linearGradient>'


def filtered(steps, more=""):
    shape = '<rect x="4" y="4" width="8" height="8" fill="red" filter="url(#f)"/>'
    return f'<filter id="f" x="-1" y="-1" width="3" height="3" {more}>{steps}</filter>{shape}'


def ruled():
    """A bitmap of 64x64 with lines that are too thin to be met by chance."""
    lines = np.broadcast_to(np.arange(64) % 8 == 0, (64, 64))
    Image.fromarray(lines.astype("uint8") * 255).save(png := io.BytesIO(), "PNG")
    return f'href="data:image/png;base64,{base64.b64encode(png.getvalue()).decode()}"'


PHOTO_FILL = f"""<pattern id="p" patternContentUnits="objectBoundingBox" width="1" height="1">
<use href="#i" transform="scale(0.015625)"/></pattern>
<defs><image id="i" width="64" height="64" {ruled()}/></defs>
<rect x="4" y="4" width="8" height="8" fill="url(#p)"/>"""
SOLID_TILE = """<pattern id="base" patternUnits="userSpaceOnUse" width="{0}" height="{0}">
<rect width="{0}" height="{0}" fill="teal"/></pattern><pattern id="p" href="#base"/>
<rect width="16" height="16" fill="url(#p)"/>"""
TIGHT_REGION = """<filter id="f" filterUnits="userSpaceOnUse" x="1.375" y="1.375"
width="3.875" height="3.875"><feOffset/></filter>
<g transform="translate(1 1)"><path d="M2 2H5.25V5H2z" filter="url(#f)"/></g>"""
AS_IN_A_BROWSER = [
    svg(PHOTO_FILL),
    *(svg(SOLID_TILE.format(side)) for side in (0.3, 2.6, 3.4)),
    svg(f'<image width="8" height="8" {ruled()}/>'),
    svg(f'<g transform="scale(.125)"><image {ruled()}/></g>'),
    svg(TIGHT_REGION, 'viewBox="0 0 8 8"'),
    *(svg(f'<g fill="navy" color="plum">{styled(f"fill:{colour}")}</g>') for colour in COLOURS),
    *(svg(box(f'fill="{colour}"')) for colour in COLOURS[::4]),
    *(svg(styled(style)) for style in STYLES),
    *(svg(sheet(css)) for css in SHEETS),
    svg(styled("translate:0 6px", 'transform="translate(4)"')),
    svg(styled("transform:none", 'transform="translate(4)"')),
    svg(box('transform="translate(4px, 2px)"')),
    *(svg(box(), f'style="background: {paint}"') for paint in ("gold", "none", "transparent")),
    svg(box(), 'transform="translate(4 4)"'),
    svg('<path style="d:path(\'M0 0H8V8H0Z\')"/><circle cx="12" cy="12" style="r:1px;r:0"/>'),
    svg(f'{SHAPE}<use href="#s" y="4" style="--c:gold"/><use href="#s" y="8" style="--c:red"/>'),
    svg(
        '<linearGradient id="g"><stop stop-color="lab(50 40 -30)"/></linearGradient>' + box('fill="url(#g)"')
    ),
    svg(f'<radialGradient id="g" fr=".4">{STOPS}</radialGradient>' + box('fill="url(#g)"')),
    *(svg(filtered(f'<feMorphology operator="{way}" radius="2"/>')) for way in ("dilate", "erode")),
    svg(filtered('<feMorphology radius="0"/>')),
    svg(filtered(SPREAD_SHADOW)),
    svg(filtered('<feConvolveMatrix order="1" kernelMatrix="2" divisor="0"/>')),
    *(
        svg(filtered(f'<feFlood flood-color="#a86"/><feColorMatrix type="saturate" values="{n}"/>'))
        for n in (0.5, 2)
    ),
    svg('<clipPath id="c"><use href="#s"/></clipPath>' + box('id="s" clip-path="url(#c)"')),
    svg(f"{PATTERN.format(styled('fill:gold'))}{box()}", 'fill="url(#p)"'),
    svg('<linearGradient id="g"/>' + box('fill="url(#g) red"')),
    svg('<g stroke="red" stroke-width="2">' + box('stroke-width="-4"') + "</g>"),
    svg(
        '<mask id="a"/><mask id="b" mask="url(#a)">' + box('fill="#fff"') + "</mask>" + box('mask="url(#b)"')
    ),
    svg(gradient() + gradient(stops='<stop stop-color="lime"/>') + box('fill="url(#g)"')),
    *(svg(gradient(name) + styled(f"fill:url('#{name}')")) for name in ("Sky 2", "sky(2)", "50%")),
    svg(gradient("ciel-é") + box('fill="url(#ciel-%C3%A9)"')),
    svg(box('id="a b"') + '<use href="#a%20b" y="4"/><use href="#a b" y="8"/>'),
    svg(gradient(more='style="transform:rotate(90deg)"') + box('fill="url(#g)"')),
    svg(gradient() + '<path d="M2 8H14" stroke-width="2" stroke="url(#g) gold"/>'),
    *(svg(f'{SYMBOL}<use href="#s" {more}/>') for more in ("", 'x="4" width="4" height="4"')),
    svg("<switch>" + box('requiredFeatures="urn:any" fill="gold"') + box() + "</switch>"),
    *(svg(filtered(steps, 'color-interpolation-filters="sRGB"')) for steps in STEPS),
    svg(styled("fill:hsl(120, 200%, 25%)")),
    svg("<switch>" + box('systemLanguage="en" fill="gold"') + box() + "</switch>"),
    svg(f'<image width="16" height="16" href="{link(svg(styled("fill:lab(50 40 -30)")))}"/>'),
]


def test_newer_css_is_drawn_as_chromium_draws_it(page, read, said):
    wrong = []
    for drawing in AS_IN_A_BROWSER:
        theirs = Image.open(io.BytesIO(base64.b64decode(page.evaluate(DRAW, link(drawing)).split(",")[1])))
        ours, theirs = (np.asarray(each.convert("RGBa"), int) for each in (read("a.svg", drawing), theirs))
        if (abs(ours - theirs).max(axis=2) > 3).sum() > (8 if "skew" in drawing else 0):
            wrong.append(drawing)
    assert not wrong, "\n".join(wrong)
    assert said == []


def test_a_css_shadow_has_its_colour(read, said):
    image = read("a.svg", svg(styled("filter:drop-shadow(0 2px 0 #a64)")))
    assert np.allclose(image.getpixel((4, 7)), (0xAA, 0x66, 0x44, 255), atol=2)


def test_a_bevel_is_as_steep_at_any_size(read):
    ramp = gradient(stops='<stop stop-opacity="0"/><stop offset="1"/>')
    light = """<filter id="f" color-interpolation-filters="sRGB"><feDiffuseLighting surfaceScale="8">
    <feDistantLight elevation="90"/></feDiffuseLighting></filter>"""
    drawing = svg(ramp + light + '<rect width="16" height="16" fill="url(#g)" filter="url(#f)"/>')
    for size in 16, 64:  # a slope of 1 in 2, which the standard's kernel doubles: lit at 45 degrees
        assert abs(read("a.svg", drawing, vector_size=size).getpixel((size // 2, size // 2))[0] - 180) < 20


def test_each_size_is_drawn_from_the_whole_bitmap(save, read):
    drawing = svg(f'<image width="16" height="16" {ruled()}/>')
    large = draw_at_sizes(save("a.svg", drawing), [8, 64])[64]
    assert [large.getpixel((x, 9))[0] for x in (7, 8, 9)] == [0, 255, 0]


def test_a_background_reaches_the_edges_of_a_rounded_size(read):
    drawing = '<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 16 9"><path d="M0 0H16V9H0z"/></svg>'
    assert read("a.svg", drawing, vector_size=20).getchannel("A").getextrema() == (255, 255)


def test_a_fallback_is_used_beside_a_colour_that_cannot_be_worked_out(read, said):
    for shape in styled("fill:red;fill:rgb(from blue b g r)"), styled("fill:future(1)", 'fill="red"'):
        assert read("a.svg", svg(shape)).getpixel((4, 4)) == (255, 0, 0, 255)
    assert said == []


ARROW = '<marker id="m" orient="auto"><path d="M0 0H3V1z"/></marker>'
SHADOW = '<filter id="f"><feOffset dx="2"/></filter>'
LEFT_OUT = {
    "rgb(from": styled("fill:rgb(from blue b g r)", ""),
    "other.svg#g": box('fill="url(other.svg#g)"'),
    "other.svg#s": '<use href="other.svg#s"/>',
    "<foreignObject>": '<foreignObject width="4" height="4"/>',
    "<animate>": '<g><animate attributeName="opacity" to="0"/></g>',
    "<script>": "<script>draw()</script>",
    "<meshgradient>": '<meshgradient id="m"/>',
    "clip-path: circle": styled("clip-path:circle(40%)"),
    "mask: linear-gradient": styled("mask-image:linear-gradient(red, transparent)"),
    "plus-lighter": styled("mix-blend-mode:plus-lighter"),
    "backdrop-filter": styled("backdrop-filter:blur(2px)"),
    "non-scaling-stroke": '<g stroke="red">' + box('vector-effect="non-scaling-stroke"') + "</g>",
    "transform-box": styled("transform-box:fill-box;rotate:9deg"),
    "beyond half": styled("filter:drop-shadow(2px 4px 0 red)"),
    "rotateX": styled("transform:rotateX(9deg)"),
    "5vw": styled("width:5vw"),
    "pathLength": box('pathLength="1" stroke="red" stroke-dasharray=".5"'),
    "animation: spin": sheet(".a{animation:spin 1s}"),
    "@import": sheet("@import 'a.css';"),
    "min-width": sheet("@media (min-width: 9px){.a{fill:red}}"),
    "nested CSS": sheet(".g{ .a{fill:red} }"),
    "rotated or mirrored": '<g transform="rotate(9)">'
    + filtered('<feGaussianBlur stdDeviation="4 0"/>')
    + "</g>",
    "exact region": filtered('<feFlood width=".5"/>', 'primitiveUnits="objectBoundingBox"'),
    "`ex`": styled("width:2ex"),
    "no area": '<linearGradient gradientTransform="scale(4 0)"/>',
    "<feOffset>": filtered('<feFlood width="4"/><feOffset dx="2"/>'),
    "a light": filtered(
        "<feDiffuseLighting><fePointLight/></feDiffuseLighting>", 'primitiveUnits="objectBoundingBox"'
    ),
    "stitched": filtered('<feTurbulence stitchTiles="stitch"/>'),
    "linearRGB": gradient(more='color-interpolation="linearRGB"') + box('fill="url(#g)"'),
    "display: contents": f'<g display="contents" opacity=".5">{box()}</g>',
    "on arcs": ARROW + '<g marker-mid="url(#m)"><path d="M4 8a4 4 0 1 1 4 4"/></g>',
    "where a path closes": ARROW + '<polygon points="2 2 9 2 9 9" marker-start="url(#m)"/>',
    "BackgroundImage": filtered('<feBlend in2="BackgroundImage" mode="multiply"/>'),
    "bias": filtered('<feConvolveMatrix order="1" kernelMatrix="1" bias=".5"/>'),
    "<feDisplacementMap>": filtered(DISPLACED.format(0.1), 'primitiveUnits="objectBoundingBox"'),
    "separate regions": SHADOW + box('filter="url(#f) url(#f)"'),
    "turning a filter": f'{SHADOW}<g transform="rotate(30)">' + box('filter="url(#f)"') + "</g>",
}


@pytest.mark.parametrize("name", LEFT_OUT)
def test_what_only_a_browser_draws_is_named(read, said, name):
    read("a.svg", svg(LEFT_OUT[name]))
    assert len(set(said)) == 1 and name in said[0]


@pytest.mark.parametrize("far", ['x="-8"', 'x="-90"', 'y="-400"', 'x="90"'])
@pytest.mark.parametrize("depth", [2, 3])
def test_a_group_is_drawn_or_named_however_far_those_around_it_reach(read, said, far, depth):
    inner = f'<g opacity="0.9">{box()}{box()}</g>'
    for _ in range(depth - 1):
        inner = f'<g opacity="0.9"><rect {far} width="1" height="1"/>{inner}</g>'
    is_drawn = read("a.svg", svg(inner)).getpixel((4, 4))[3] > 0
    assert is_drawn != any("a group is cut off" in each for each in said)


def test_what_editors_write_and_no_one_sees_passes_in_silence(read, said):
    adobe = '<foreignObject requiredExtensions="http://ns.adobe.com/AdobeIllustrator/10.0/"/>'
    inkscape = styled(
        "vector-effect:none;isolation:auto;mix-blend-mode:normal;-inkscape-stroke:none;marker:none"
    )
    unstroked = box('fill="none" vector-effect="non-scaling-stroke"')
    inkscape += '<filter id="unused"><feBlend in2="BackgroundImage"/></filter>'
    arrow = ARROW + '<path d="M9 12h2v2" style="marker:url(#m)"/>'
    image = read("a.svg", svg(f"<switch>{adobe}<g>{inkscape}{unstroked}{arrow}</g></switch>"))
    assert (image.getpixel((4, 4)), said) == ((0, 128, 128, 255), [])


DOUBLING = "".join(f'<g id="g{n + 1}">' + f'<use href="#g{n}"/>' * 2 + "</g>" for n in range(30))


def circle_of(tag, link):
    """Three definitions, each of which is drawn with the next."""
    shapes = [box(f'{link}="url(#n{number})"') for number in (1, 2, 0)]
    return "".join(f'<{tag} id="n{n}" width="1" height="1">{shapes[n]}</{tag}>' for n in range(3)) + shapes[0]


CIRCLES = [
    *(circle_of(*each) for each in [("mask", "mask"), ("clipPath", "clip-path"), ("pattern", "fill")]),
    "".join(f'<linearGradient id="n{n}" href="#n{1 + n % 3}"/>' for n in range(4)) + box('fill="url(#n0)"'),
    f'<g fill="url(#p)">{PATTERN.format(box())}{box()}</g>',
    '<g id="g">' + filtered('<feImage href="#g"/>') + "</g>",
]
REFUSED = [
    *((svg(circle), "is drawn with itself") for circle in CIRCLES),
    (svg('<use id="u" href="#u"/>'), "'#u', which holds that <use> itself"),
    (svg('<g id="a"><use href="#b"/></g><g id="b"><use href="#a"/></g>'), "holds that <use> itself"),
    (svg(f'<g id="g0"/>{DOUBLING}'), "more than 1,000,000 elements"),
    (svg(f'<image href="{link(svg("<text>Hi</text>"))}"/>'), "embeds: the drawing has live text"),
    (svg("<style><![CDATA[\n<<<<<<< ours\n=======\n>>>>>>> theirs\n]]></style>"), "conflict"),
    (b"\x1f\x8b\x08", "SVGZ"),
]


@pytest.mark.parametrize(("drawing", "problem"), REFUSED, ids=range(len(REFUSED)))
def test_a_drawing_that_cannot_be_drawn_is_refused(read, drawing, problem):
    with pytest.raises(AssetError, match=problem):
        read("a.svg", drawing)
