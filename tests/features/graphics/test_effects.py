import math

import numpy as np
import pytest
from helpers import pixels
from PIL import Image

import engine

ROOT = 'size="256 192"'
Y, X = np.mgrid[:192, :256] + 0.5
FLAT = '<entity><shape box="900 900" fill="#c86432"/></entity>'
COLOR = np.array([200, 100, 50])


@pytest.fixture
def seen(load):
    return lambda scene, top="", **options: pixels(load(scene, top, ROOT), **options)


@pytest.fixture
def ramp(write):
    """Each pixel's red is its x, and its green its y."""
    Image.fromarray(np.uint8(np.dstack([X, Y, 0 * X]))).save("ramp.png")
    return '<entity x="128" y="96"><sprite image="ramp.png"/></entity>'


@pytest.mark.parametrize("quality", ["low", "medium", "high"])
def test_a_thin_moving_lines_glow_is_steady_and_the_hud_has_none(load, quality):
    scene = """<entity x="400" y="300" vx="7" vy="13" spin="170"><shape box="200 1"/></entity><entity><bloom intensity="3"/></entity>
               <entity layer="hud" x="100" y="40"><text value="SCORE" size="40"/></entity>"""
    game, plain = load(scene), load(scene.replace('<bloom intensity="3"/>', ""))
    game.quality, totals, nearby = quality, [], []
    y, x = np.mgrid[:600, :800] + 0.5
    for _ in range(16):
        picture, bare = pixels(game)[..., 0], pixels(plain)[..., 0]
        line = (x - 400 - 7 * game.time + 1j * (y - 300 - 13 * game.time)) * np.exp(
            -1j * math.radians(170 * game.time)
        )
        totals.append((picture - bare).sum())
        nearby.append(picture[(abs(line.real) < 60) & (abs(abs(line.imag) - 8) < 3)].mean())
        assert (picture == bare)[:90, :200].all()
        game.step(2), plain.step(2)
    assert min(nearby) > 8
    assert max(totals) < 1.1 * min(totals) and max(nearby) < 1.1 * min(nearby)


def test_bloom_leaves_plain_areas_alone_and_is_subtle_by_default(seen):
    assert abs(seen(FLAT + "<entity><bloom/></entity>") - COLOR).max() <= 1
    picture = seen('<entity><shape box="256 900"/><bloom/></entity>')[96, :, 0]
    assert (picture[:128] == 255).all() and 30 < picture[128] < 0.35 * 128 and picture[250] < 2
    assert (np.diff(picture) <= 0).all()


def test_bloom_looks_the_same_at_any_pixel_ratio_and_a_threshold_spares_dim_things(seen):
    scene = (
        '<entity x="100" y="80"><shape circle="12" fill="{}"/><bloom intensity="1" {}/></entity>'
    )
    one, two = (seen(scene.format("white", ""), scale=scale)[..., 0] for scale in (1, 2))
    assert (
        abs(two.reshape(192, 2, 256, 2).mean((1, 3)) - one)[np.hypot(X - 100, Y - 80) > 15].max()
        < 5
    )
    assert (
        seen(scene.format("grey", 'threshold="0.6"'))[80, 116, 0]
        == 0
        < seen(scene.format("white", 'threshold="0.6"'))[80, 116, 0]
    )


@pytest.mark.parametrize("radius", [1, 2, 3, 5, 12, 20])
def test_blur_is_gaussian(load, radius):
    game = load(
        f'<entity><shape box="250 900"/><blur radius="{radius}"/></entity>', root='size="251 93"'
    )
    expected = [255 * math.erfc((x + 0.5 - 125) / radius / math.sqrt(2)) / 2 for x in range(251)]
    assert abs(pixels(game)[40, :, 0] - expected).max() < 7


@pytest.mark.parametrize(
    ("effects", "expected"),
    [
        ('<fade color="blue" amount="0.25"/>', COLOR * 0.75 + (0, 0, 63.75)),
        ('<grade brightness="0.5"/>', COLOR / 2),
        ('<grade contrast="1.2"/>', (COLOR - 127.5) * 1.2 + 127.5),
        ('<grade saturation="0"/>', [COLOR @ (0.213, 0.715, 0.072)] * 3),
        ('<grade tint="#ff8000" lift="#000033"/>', (200, 50.2, 51)),
        ('<fade color="white" amount="0.5"/><grade brightness="0.5"/>', (COLOR + 255) / 4),
        ('<grade brightness="0.5"/><fade color="white" amount="0.5"/>', COLOR / 4 + 127.5),
        (
            '<entity z="1"><fade amount="0.5"/></entity><entity><fade color="white" amount="0.5"/><blur/></entity>',
            (COLOR + 255) / 4,
        ),
        ('<entity visible="false"><fade/></entity>', COLOR),
    ],
)
def test_colour_effects_apply_in_order_and_spare_the_hud(seen, effects, expected):
    picture = seen(
        f'{FLAT}<entity>{effects}</entity><entity layer="hud"><shape box="20 20" fill="#123456"/></entity>'
    )
    assert abs(picture[20:] - expected).max() <= 1
    assert picture[5, 5].tolist() == [0x12, 0x34, 0x56]


def test_a_vignette(seen):
    share = np.clip((np.hypot(X / 128 - 1, Y / 96 - 1) / math.sqrt(2) - 0.2) / 0.8, 0, 1)
    expected = COLOR * (1 - 0.8 * share**2 * (3 - 2 * share))[..., None]
    assert (
        abs(seen(FLAT + '<entity><vignette amount="0.8" start="0.2"/></entity>') - expected).max()
        <= 1
    )


def test_tone_mapping_tells_apart_lights_that_would_all_be_white(load):
    game = load(
        '<entity name="a" x="9" y="9"><shape box="90 90"/><sun/><tonemap/></entity>',
        root=ROOT,
        settings='ambient="black"',
    )
    for intensity in (0.18, 1, 2, 4):
        game["a"].sun.intensity, x = intensity, intensity * 0.72
        mapped = x * (2.51 * x + 0.03) / (x * (2.43 * x + 0.59) + 0.14)
        assert pixels(game)[9, 9, 0] == pytest.approx(
            255 * (1.055 * mapped ** (1 / 2.4) - 0.055), abs=1
        )


def test_a_shockwave_pushes_a_growing_ring_outwards_and_dies_away(load, ramp):
    game = load(
        ramp
        + '<entity x="100" y="90"><shockwave speed="60" range="120" width="20" strength="10"/></entity>',
        root=ROOT,
    )
    game.step(60)
    picture, far = pixels(game), np.hypot(X - 100, Y - 90)
    push = 5 * np.maximum(1 - ((far - 60) / 20) ** 2, 0) ** 2
    assert abs(picture[..., 0] - (X - 0.5 - push * (X - 100) / far)).max() < 1
    assert abs(picture[..., 1] - (Y - 0.5 - push * (Y - 90) / far)).max() < 1
    game.step(61)
    assert (pixels(game)[..., 0] == X - 0.5).all()
    assert not game.renderer.wants_headroom


def test_heat_shimmers_within_its_oval_and_many_warps_add_up(load, ramp):
    game = load(
        ramp + '<entity x="100" y="90"><heat size="80 120" strength="4"/></entity>', root=ROOT
    )
    before = pixels(game)[..., 0] - (X - 0.5)
    assert (
        3 <= abs(before).max() <= 4
        and not before[np.hypot((X - 100) / 42, (Y - 90) / 62) > 1].any()
    )
    game.step(10)
    assert (pixels(game)[..., 0] - (X - 0.5) != before).any()
    many = load(
        ramp
        + '<repeat count="40"><entity x="100" y="90"><heat size="80 120" strength="0.1"/></entity></repeat>',
        root=ROOT,
    )
    assert abs(pixels(many)[..., 0] - (X - 0.5) - before).max() <= 1


def test_erasing_reveals_the_background_before_effects(load):
    game = load(
        FLAT + '<entity><shape box="40 40" blend="erase"/><grade brightness="0.5"/></entity>',
        root=f'{ROOT} background="#2040fe"',
    )
    assert pixels(game)[5, 5].tolist() == [0x10, 0x20, 0x7F]


OWN = """#version 330
/* uniform float forgotten; */
uniform vec2 shift;
uniform vec3 paint;
uniform float r, mode = 0.5, time;
uniform bool fill;
const float ADD = 1.0;

float light(float at) { return at * mode; }

vec4 effect(vec2 at) {
    vec4 color = source(at + shift);
    return fill ? vec4(paint * ADD, 1.0) : vec4(color.r, color.y, light(r) + time, color.a);
}
"""
VARIABLES = '<var name="shift" value="[10, -5]"/><var name="paint" value="#336699"/><var name="r" value="0"/><var name="fill" value="false"/>'


@pytest.mark.parametrize("element", ["effect", "shader"])
@pytest.mark.parametrize(
    "encode", [str.encode, lambda text: text.replace("\n", "\r\n").encode("utf-8-sig")]
)
def test_an_authors_glsl_takes_uniforms_from_variables_whatever_it_names_things(
    load, write, ramp, element, encode
):
    write(encode(OWN), "own.glsl")
    own = f'{VARIABLES}<{element} file="own.glsl"/><sprite'
    game = load(ramp.replace("<sprite", own).replace("<entity", '<entity name="it"'), root=ROOT)
    game["it"].r = 0.4
    game.step(30)
    assert pixels(game)[50, 100] == pytest.approx((110, 45, 255 * 0.7), abs=1)
    game["it"].fill = True
    assert pixels(game)[50, 100].tolist() == [0x33, 0x66, 0x99]


def test_shaded_drawables_share_a_call_keep_their_edges_and_are_lit_and_masked(load, write):
    write(
        "uniform float level;\nvec4 effect(vec2 at) { return vec4(level, step(0.0, at.x), 0, source(at).a); }",
        "a.glsl",
    )
    top = '<template name="t" y="20"><var name="level" value="0"/><shape circle="8"/><shader file="a.glsl"/></template>'
    scene = '<repeat count="6" as="i"><entity extends="t" x="{20 + i * 20}"><var name="level" value="{i / 5}"/></entity></repeat>'
    game = load(
        scene
        + '<entity extends="t" x="200"><mask box="8 90"/></entity><entity x="20" y="60"><shape circle="8"/></entity>',
        top,
        ROOT,
    )
    picture = pixels(game)
    assert picture[20, 17:130:20].tolist() == [[51 * i, 0, 0] for i in range(6)]
    assert abs(picture[10:30, 20:30, 1] - picture[50:70, 20:30, 1]).max() <= 1
    assert picture[20, [202, 206], 1].tolist() == [255, 0]
    assert [call.length for call in game.renderer.draw_lists[0].calls] == [6, 2]
    game.set("scene.ambient", "grey")
    assert pixels(game)[20, 22].tolist() == [0, 128, 0]


@pytest.mark.parametrize("element", ["effect", "shader"])
def test_an_authors_glsl_reads_an_image(seen, write, ramp, element):
    write(
        "uniform sampler2D image;\nvec4 effect(vec2 at) { return texture(image, at / vec2(256, 192)); }",
        "a.glsl",
    )
    picture = seen(
        f'<entity><shape box="900 900"/><{element} file="a.glsl" image="ramp.png"/></entity>'
    )
    assert picture[30, 70].tolist() == [70, 30, 0]


@pytest.mark.parametrize("element", ["effect", "shader"])
@pytest.mark.parametrize(
    ("fault", "message"),
    [
        ("return sourse(at);", "sourse"),
        ("return source(at) source;", "syntax error"),
        ("return gain;", "float"),
    ],
)
def test_a_compile_error_names_the_authors_file_and_line(load, write, element, fault, message):
    write(
        f"// A note\nuniform float gain = 1.0;\n\nvec4 effect(vec2 at) {{\n    {fault}\n}}\n",
        "fx/bad.glsl",
    )
    game = load(
        f'<entity><shape box="9 9"/><bloom/><{element} file="fx/bad.glsl"/><vignette/></entity>'
    )
    with pytest.raises(
        engine.GameError, match=rf"bad\.glsl:5: .*{message}.*\n    return"
    ) as caught:
        game.draw()
    assert "_0_" not in str(caught.value)


@pytest.mark.parametrize(
    ("glsl", "variables", "message"),
    [
        ("void main() {}", "", "game.xml:1: 'a.glsl' needs a function: vec4 effect(vec2 at)"),
        ("\nuniform float gain;", "", "The uniform 'gain', on line 2 of 'a.glsl', has no value"),
        (
            "uniform vec2 way;",
            '<var name="way" value="3"/>',
            "Expected a list of 2 numbers for the vec2 'way', not 3",
        ),
        ("uniform vec3 paint;", '<var name="paint" value="blu"/>', "Did you mean 'blue'"),
        ("\n\nuniform mat2 m;", "", "a.glsl:3: A uniform is one float"),
        ("uniform float time;\nfloat late = sin(time);", "", "a.glsl:2: 'time' is a uniform"),
        ("\nvoid skip() { discard; }", "", "a.glsl:2: An <effect> colours every pixel"),
        ("uniform sampler2D noise;", "", "a.glsl:1: 'noise' has no picture"),
    ],
)
def test_check_finds_what_it_can_without_opengl(mistakes, write, glsl, variables, message):
    write(glsl + "\nvec4 effect(vec2 at) { return source(at); }" * ("main" not in glsl), "a.glsl")
    assert message in mistakes(f'<entity>{variables}<effect file="a.glsl"/></entity>')[0]


PLUGIN = """import engine

@engine.component
class Negative(engine.ScreenEffect):
    amount: float = 1
    glsl = "uniform float amount; vec4 effect(vec2 at) { return mix(source(at), 1.0 - source(at), amount); }"

@engine.render_pass
class Stripe(engine.Pass):
    @classmethod
    def targets(cls, game):
        return ["green"]

    def after_screen(self):
        green = self.renderer.target("green", depth="plain")
        self.renderer.cover(green, "out vec4 color; uniform float level; void main() { color = vec4(0, level, 0, 1); }", level=1 / self.game.eval("game.divisor"))
        self.renderer.picture.framebuffer.clear(0, 0, 1, 1, viewport=(0, 0, 5, 192))
"""


def test_a_plugin_adds_an_effect_and_a_pass(load, write):
    top = f'<plugin file="{write(PLUGIN, "more.py")}"/><var name="divisor" value="5"/>'
    game = load(FLAT + '<entity><negative/><grade brightness="0.2"/></entity>', top, ROOT)
    assert pixels(game)[9, [2, 9]].tolist() == [[0, 0, 255], [11, 31, 41]]
    game.show = "green"
    assert (pixels(game) == (0, 51, 0)).all()
    game.set("game.divisor", 0)
    with pytest.raises(engine.GameError, match=r"more\.py:16: ZeroDivisionError"):
        game.draw()


def test_strong_bloom_draws_no_dark_line_along_an_edge(seen):
    picture = seen('<entity x="0.5"><shape box="256 900"/><bloom intensity="3"/></entity>')
    assert (np.diff(picture[96, :, 0]) <= 0).all()


def test_structs_arrays_dead_code_and_fields_names_are_all_valid_glsl(seen, write):
    glsl = """#extension GL_OES_standard_derivatives : enable
#if 0
uniform float unused;
#endif
uniform float file;
struct Paint { float red, green; };
const float[2] steps = float[2](0.2, 0.4);
float red() { return steps[1]; }
vec4 effect(vec2 at) { Paint p = Paint(red(), file); return vec4(p.red, p.green, 0.0, 1.0); }"""
    write(glsl, "a.glsl")
    picture = seen('<entity><var name="file" value="0.2"/><effect file="a.glsl"/></entity>')
    assert picture[9, 9].tolist() == [102, 51, 0]


def test_a_shader_can_shift_a_circle_within_itself(seen, write):
    write("vec4 effect(vec2 at) { return source(at * 2.0); }", "a.glsl")
    picture = seen('<entity x="99" y="99"><shape circle="40"/><shader file="a.glsl"/></entity>')
    assert (picture[99, 115, 0], picture[99, 125, 0]) == (255, 0)


@pytest.mark.parametrize("outline", ['box="200 150"', 'circle="90"'])
@pytest.mark.parametrize(
    "gradient", ["linear-gradient(60deg, black, white)", "radial-gradient(red, blue)"]
)
def test_a_shader_reads_a_gradient_at_the_point_that_it_asks_for(seen, write, outline, gradient):
    write("vec4 effect(vec2 at) { return source(at + vec2(20, -10)); }", "a.glsl")
    shape = f'<entity x="128" y="96"><shape {outline} gradient="{gradient}"/>'
    plain, shifted = seen(f"{shape}</entity>"), seen(f'{shape}<shader file="a.glsl"/></entity>')
    assert abs(shifted[70:130, 80:160] - plain[60:120, 100:180]).max() <= 1


@pytest.mark.parametrize("element", ["effect", "shader"])
def test_a_file_set_during_play_is_checked_too(load, write, element):
    write("vec4 effect(vec2 at) { return source(at); }", "a.glsl")
    write("uniform sampler2D image; vec4 effect(vec2 at) { return texture(image, at); }", "b.glsl")
    game = load(f'<entity name="it"><shape circle="9"/><{element} file="a.glsl"/></entity>')
    game.set(f"it.{element}.file", "b.glsl")
    with pytest.raises(engine.GameError, match="'image' has no picture"):
        game.draw()


def test_a_crowd_of_fades_all_apply(seen):
    picture = seen(FLAT + '<repeat count="12"><entity><fade amount="0.1"/></entity></repeat>')
    assert abs(picture - COLOR * 0.9**12).max() < 1.5


UNDERLAY = """import engine
GREEN = "out vec4 color; uniform float level; void main() { color = vec4(0, level, 0, 1); }"
@engine.render_pass
class Underlay(engine.Pass):
    def before_world(self):
        target = self.renderer.picture = TARGET
        self.renderer.cover(target, GREEN, level=1 / target.headroom)
"""


@pytest.mark.parametrize("target", ["self.renderer.picture", "self.renderer.target('own')"])
@pytest.mark.parametrize("more", ["", '<light/><vignette amount="0.001"/><mask circle="99"/>'])
def test_what_a_pass_draws_before_the_world_is_behind_the_layers(load, write, target, more):
    top = f'<plugin file="{write(UNDERLAY.replace("TARGET", target), "more.py")}"/>'
    game = load(f'<entity><shape box="20 20" fill="red"/>{more}</entity>', top, ROOT)
    for _ in range(2):
        assert abs(pixels(game)[5, [5, 50]] - [[255, 0, 0], [0, 255, 0]]).max() <= 1
