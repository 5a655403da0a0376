import base64
import gzip
import json
import keyword
import sys
import time
import zlib
from pathlib import Path
from xml.sax.saxutils import quoteattr

import numpy as np
import pytest
from helpers import pixels

import engine
from engine import file_cache
from engine.app.loading import built_in_registry
from engine.devtools.dependencies import find_dependencies
from engine.editor.session import AuthorSession
from engine.features.importers.levels.labels import ATTRIBUTES, KEYS
from engine.schema.spec import Role

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

FLIP_X, FLIP_Y, DIAGONAL = 1 << 31, 1 << 30, 1 << 29
SET = '<tileset firstgid="1" name="land" tilewidth="8" tileheight="8" {}><image source="../art/sheet.png"/>{}</tileset>'
PLAIN = SET.format("", "")
VIEW = 'size="64 64" background="black"'
LEVEL = '<level file="maps/a.tmx"/>'
BALL = '<entity name="ball" x="{}" y="{}" vy="{}"><collider circle="1"/><mover response="stop"/></entity>'


def tmx(content, sets=PLAIN, **attributes):
    """The content starts on line 3."""
    attributes = {"width": 2, "height": 2, "tilewidth": 8, "tileheight": 8} | attributes
    return f"<map {' '.join(f'{k}={quoteattr(str(v))}' for k, v in attributes.items())}>\n{sets}\n{content}</map>"


def layer(csv="1,2,3,4", more='name="ground"', inside=""):
    return f'<layer {more}>{inside}<data encoding="csv">{csv}</data></layer>'


def objects(*each, more=""):
    return f"<objectgroup {more}>{''.join(each)}</objectgroup>"


def properties(given=None, **more):
    types = {bool: "bool", int: "int", float: "float", str: "string"}
    written = ""
    for name, value in ((given or {}) | more).items():
        kind, value = value if isinstance(value, tuple) else (types[type(value)], value)
        text = str(value).lower() if kind == "bool" else str(value)
        written += f'<property name={quoteattr(name)} type="{kind}" value={quoteattr(text)}/>'
    return f"<properties>{written}</properties>"


def thing(more="", inside="", place='x="10" y="20" width="8" height="4"'):
    return f"<object {place} {more}>{inside}</object>"


@pytest.fixture
def tiled(sheet, write, load):
    def tiled(content, scene="", top="", level=LEVEL, root=VIEW, settings="", **options):
        write(tmx(content, **options), "maps/a.tmx")
        return load(level + scene, top, root, settings)

    return tiled


@pytest.fixture
def refusal(tiled):
    def refusal(*arguments, **options):
        with pytest.raises(engine.GameError) as caught:
            tiled(*arguments, **options)
        (problem,) = caught.value.problems
        return f"{problem.origin.brief}: {problem.message}"

    return refusal


def shows(game, picture, x, y):
    height, width = picture.shape[:2]
    return np.array_equal(pixels(game)[y : y + height, x : x + width, :3], picture)


def lands_at(tiled, content, x=4, y=-10, speed=300, **options):
    game = tiled(content, BALL.format(x, y, speed), **options)
    game.step(20)
    return round(game["ball"].y)


NUMBERS = np.array([1, 2 | FLIP_X, 0, 6 | DIAGONAL | FLIP_Y], "<u4")
PACKERS = {"": bytes, "zlib": zlib.compress, "gzip": gzip.compress, "zstd": zstd.compress}


def packed(compression, data=NUMBERS):
    return base64.b64encode(PACKERS[compression](bytes(data))).decode()


@pytest.mark.parametrize(
    "data",
    [
        f'<data encoding="csv">\n{",".join(map(str, NUMBERS))}\n</data>',
        "<data>" + "".join(f'<tile gid="{n}"/>' if n else "<tile/>" for n in NUMBERS) + "</data>",
        *(f'<data encoding="base64" compression="{c}">\n {packed(c)}\n</data>' for c in PACKERS),
    ],
)
def test_every_encoding_with_flips(tiled, sheet, data):
    game = tiled(f'<layer name="ground">{data}</layer>')
    assert game["ground"].tiles.data.ravel().tolist() == NUMBERS.tolist()
    assert shows(game, np.hstack([sheet[0], sheet[1][:, ::-1]]), 0, 0)
    assert shows(game, sheet[5].transpose(1, 0, 2)[::-1], 8, 8)


def test_json_with_sets_and_templates_in_other_folders(sheet, write, load):
    tile = {"id": 1, "class": "gem", "properties": [{"name": "worth", "type": "int", "value": 5}]}
    tileset = {
        "name": "land",
        "image": "sheet.png",
        "tilewidth": 8,
        "tileheight": 8,
        "tiles": [tile],
    }
    write(json.dumps(tileset), "art/land.tsj")
    given = [{"name": "a", "value": "base"}, {"name": "b", "value": "base"}]
    base = {"gid": 8, "name": "first", "width": 8, "height": 8, "rotation": 90, "properties": given}
    template = {"tileset": {"firstgid": 7, "source": "../land.tsj"}, "object": base}
    write(json.dumps(template), "art/more/gem.tj")
    own = [
        {"name": "b", "value": "own"},
        {"name": "c", "type": "class", "value": {"n": 1, "in": {"t": "x"}}},
        {"name": "d", "type": "list", "value": [{"type": "color", "value": "#80ff0000"}]},
    ]
    instance = {
        "template": "../art/more/gem.tj",
        "x": 24,
        "y": 32,
        "rotation": 0,
        "properties": own,
    }
    layers = [
        {"type": "tilelayer", "width": 2, "height": 2, "data": [3, 0, 0, 0]},
        {"type": "objectgroup", "objects": [instance]},
    ]
    sizes = {"width": 2, "height": 2, "tilewidth": 8, "tileheight": 8}
    sets = [{"firstgid": 1, "source": "..\\art\\land.tsj"}]
    write(json.dumps({**sizes, "tilesets": sets, "layers": layers}), "maps/a.tmj")
    game = load('<level file="maps/a.tmj"/>', root=VIEW)
    assert shows(game, sheet[2], 0, 0) and shows(game, sheet[1], 24, 24)
    assert game.eval("[first.a, first.b, first.worth, count('gem')]") == ["base", "own", 5, 1]
    assert game.eval("[first.c, first.d]") == [{"n": 1, "in": {"t": "x"}}, ["#ff000080"]]
    needed = find_dependencies(Path("game.xml"))
    names = {"game.xml", "a.tmj", "land.tsj", "gem.tj", "sheet.png"}
    assert {path.name for path in needed.files} == names
    assert shows(engine.load(needed.copy_into(Path("pack").absolute())), sheet[1], 24, 24)


@pytest.mark.parametrize(
    "attributes, corner, size",
    [
        ({"orientation": "isometric", "tilewidth": 16}, (16, 4), [32, 16]),
        ({"orientation": "staggered", "tilewidth": 16}, (16, 0), [40, 12]),
        ({"orientation": "hexagonal", "staggeraxis": "x", "hexsidelength": 4}, (6, 4), [14, 20]),
        ({"orientation": "hexagonal", "staggeraxis": "x", "hexsidelength": 3}, (5, 4), [12, 20]),
        ({"orientation": "oblique", "skewy": 3}, (8, 3), [16, 22]),
    ],
)
def test_orientations(tiled, sheet, attributes, corner, size):
    game = tiled(layer("0,2,0,0"), **attributes)
    assert shows(game, sheet[1], *corner)
    assert game.eval("[scene.map_width, scene.map_height]") == size


def test_isometric_objects_are_projected(tiled, sheet):
    content = objects(
        thing('name="zone"', place='x="0" y="8" width="8" height="8"'),
        '<object gid="1" x="16" y="8"/>',
    )
    game = tiled(content, orientation="isometric", tilewidth=16)
    assert game.eval("[zone.x, zone.y, zone.width, zone.height]") == [8, 8, 16, 8]
    assert shows(game, sheet[0], 20, 4)


def test_an_infinite_map_keeps_tileds_places(tiled, sheet):
    chunks = '<chunk x="-2" y="-1" width="2" height="1">0,1</chunk><chunk x="2" y="1" width="1" height="1">2</chunk>'
    game = tiled(
        layer(chunks) + layer("", ""), level='<level file="maps/a.tmx" x="16" y="16"/>', infinite=1
    )
    assert shows(game, sheet[0], 8, 8) and shows(game, sheet[1], 32, 24)
    assert game.eval("tile_in(ground, -1, -1).id") == 0


def test_groups_pass_on_offset_opacity_tint_and_visibility(tiled, sheet):
    inner = layer("1,0,0,0", 'offsetx="2" opacity="0.5"') + objects(
        '<object gid="1" x="22" y="8"/>'
    )
    hidden = f'<group visible="0">{layer(more="")}</group>'
    game = tiled(
        f'<group offsetx="8" offsety="4" opacity="0.8" tintcolor="#00ffff">{inner}</group>{hidden}'
    )
    picture = pixels(game)[..., :3]
    assert not picture[:4].any()
    assert abs(picture[4:12, 10:18] - sheet[0] * [0, 0.4, 0.4]).max() <= 1
    assert abs(picture[4:12, 30:38] - sheet[0] * [0, 0.8, 0.8]).max() <= 1


def test_parallax_and_repeating_layers_keep_their_order(tiled, sheet):
    sky = '<imagelayer repeatx="1" offsetx="-100" parallaxx="0.5" parallaxy="0"><image source="../art/sheet.png"/></imagelayer>'
    near = layer("0,0,0,3", 'parallaxx="2" offsetx="16"')
    camera = '<entity name="eye" x="40" y="32"><camera/></entity>'
    game = tiled(sky + layer("0,5,0,6") + near, camera, parallaxoriginx=32, parallaxoriginy=32)
    assert (
        shows(game, sheet[4], 0, 0) and shows(game, sheet[2], 8, 8) and shows(game, sheet[0], 40, 0)
    )
    game["eye"].y = 36
    assert shows(game, sheet[2], 8, 4) and shows(game, sheet[0], 40, 0)


@pytest.mark.parametrize(
    "written, alignment, corner, change",
    [
        ('gid="2"', "", (24, 16), lambda p: p),
        ('gid="2" rotation="90"', "", (24, 24), lambda p: np.rot90(p, -1)),
        (f'gid="{2 | FLIP_X | FLIP_Y}" rotation="180"', "", (16, 24), lambda p: p),
        (
            'gid="2" width="16" height="8"',
            'objectalignment="center"',
            (16, 20),
            lambda p: p.repeat(2, 1),
        ),
        ('gid="2" width="16" height="8"', 'fillmode="preserve-aspect-fit"', (28, 16), lambda p: p),
    ],
)
def test_tile_objects(tiled, sheet, written, alignment, corner, change):
    game = tiled(objects(f'<object x="24" y="24" {written}/>'), sets=SET.format(alignment, ""))
    assert shows(game, change(sheet[1]), *corner)


def test_animated_and_keyed_tiles_as_objects(tiled, sheet):
    frames = '<tile id="0"><animation><frame tileid="0" duration="100"/><frame tileid="4" duration="100"/></animation></tile>'
    sets = SET.format("", frames).replace("/>", ' trans="0a0ac8"/>', 1)
    game = tiled(objects(f'<object gid="{1 | FLIP_Y}" x="8" y="16"/>'), sets=sets)
    keyed = sheet[0].copy()
    keyed[0, 0] = 0
    assert shows(game, keyed[::-1], 8, 8)
    game.step(8)
    assert shows(game, sheet[4][::-1], 8, 8)


def test_on_a_sorted_layer_objects_stand_between_floor_and_roof(tiled, sheet):
    trees = objects(
        '<object name="tree" gid="2" y="8"/><object gid="3" x="4" y="6"/>', more='draworder="index"'
    )
    content = layer("1,1,1,1") + trees + layer("0,5,0,0", 'offsetx="2" offsety="-4"')
    game = tiled(content, top='<layer name="main" sort="y"/>')
    assert (game["tree"].x, game["tree"].y) == (4, 8)
    assert shows(game, sheet[1], 0, 0) and shows(game, sheet[4][4:], 10, 0)
    assert shows(game, sheet[2][2:, 4:6], 8, 0)


def test_a_collection_with_gaps_beside_a_sheet(tiled, sheet):
    part = (
        '<tile id="9" x="8" y="0" width="8" height="16"><image source="../art/sheet.png"/></tile>'
    )
    sets = (
        f'{PLAIN}<tileset firstgid="7" name="land" tilewidth="8" tileheight="16">{part}</tileset>'
    )
    game = tiled(
        layer("0,0,16,1"), sets=sets + '<tileset firstgid="99" source=":/automap-tiles.tsx"/>'
    )
    assert shows(game, np.vstack([sheet[1], sheet[4]]), 0, 0) and shows(game, sheet[0], 8, 8)


def test_tiles_have_names_variables_and_terrain(tiled):
    given = properties({"damage": 2, "max speed": "1", "name": "Hot"})
    nested = given.replace(
        "</properties>",
        f'<property name="drop" type="class">{properties(n=-1)}</property></properties>',
    )
    wang = '<wangsets><wangset><wangcolor name="sand"/><wangcolor name="sea"/><wangtile tileid="1" wangid="0,2,0,2,0,1,0,2"/></wangset></wangsets>'
    game = tiled(layer(), sets=SET.format("", f'<tile id="0" type="lava">{nested}</tile>{wang}'))
    lava = game.eval("tile_at(4, 4)")
    assert [lava[key] for key in ("name", "damage", "max_speed", "drop", "name_")] == [
        "lava",
        2,
        "1",
        {"n": -1},
        "Hot",
    ]
    assert game.eval("tile_at(12, 4).terrain") == "sea"


@pytest.mark.parametrize(
    "options",
    [
        {"content": layer(more='name="Collision Layer" visible="0"')},
        {"content": layer(more='name="Walls"')},
        {"content": layer(inside=properties(solid=True))},
        {"content": f'<group class="solid">{layer()}</group>'},
        {
            "content": layer(more='name="Top soil"'),
            "level": '<level file="maps/a.tmx" solid="top soil"/>',
        },
        {
            "content": layer(),
            "sets": SET.format("", f'<tile id="0">{properties(collides=True)}</tile>'),
        },
        {"content": layer(), "sets": SET.format("", properties(solid="true"))},
        {"content": objects(thing(place='width="8" height="8"'), more='name="collisions"')},
        {"content": objects(thing('class="solid"', '<polyline points="0,0.5 9,0.5"/>', ""))},
        {"content": objects(thing('type="wall"', "<ellipse/>", 'width="8" height="30"'))},
        {"content": objects(thing('type="wall"', "<capsule/>", 'x="-6" width="20" height="6"'))},
    ],
)
def test_ways_to_be_solid(tiled, options):
    assert lands_at(tiled, **options) == -1


@pytest.mark.parametrize("name", ["ground", "No collision", "wall shadows"])
def test_other_layers_are_not_solid(tiled, name):
    assert lands_at(tiled, layer(more=f'name="{name}"')) > 50


@pytest.mark.parametrize("flag", [{"decor": True}, {"solid": False}])
def test_a_property_makes_a_layer_of_solid_tiles_decor(tiled, flag):
    sets = SET.format("", f'<tile id="0">{properties(collides=True)}</tile>')
    assert lands_at(tiled, layer(inside=properties(flag)), sets=sets) > 50


@pytest.mark.parametrize(
    "content",
    [layer(more='name="Ladders"'), objects(thing('type="ladder"', place='width="8" height="16"'))],
)
def test_a_ladder_can_be_climbed_and_stood_on(tiled, content):
    hero = '<entity name="hero" x="4" y="12"><collider box="4 4"/><platformer climb="up"/></entity>'
    game = tiled(content, hero, '<axis name="up" negative="up"/>')
    game.input.set_button("up", True)
    game.step(20)
    game.input.set_button("up", False)
    game.step(40)
    assert round(game["hero"].y) == -2


def test_one_way_layers_and_materials(tiled):
    planks = layer("1,1,0,0", 'name="Ice OneWay"')
    assert lands_at(tiled, planks) == -1
    assert lands_at(tiled, planks, y=30, speed=-300) < -50
    assert tiled(planks, top='<material name="ice"/>').eval("material_at(4, 4)") == "ice"


@pytest.mark.parametrize("flips, y", [(0, 3), (FLIP_Y, -1), (FLIP_X, 89)])
@pytest.mark.parametrize("is_object", [False, True])
def test_collision_shapes_flip_with_their_tile(tiled, flips, y, is_object):
    corner = SET.format(
        "",
        '<tile id="0"><objectgroup><object x="0" y="4" width="3" height="4"/></objectgroup></tile>',
    )
    content = (
        objects(f'<object gid="{1 | flips}" y="8"/>') if is_object else layer(f"{1 | flips},0,0,0")
    )
    assert lands_at(tiled, content, x=1.5, y=-11, sets=corner) == y


CRATE = '<template name="big_crate"><var name="max_hp" value="1"/><var name="word" value="a"/><collider/><body/></template>'


def test_a_class_is_a_template_and_properties_are_its_variables_and_fields(tiled):
    given = properties(
        {"MaxHP": "3", "word": "{1 / 0}", "body.mass": 7, "z": 2, "tags": "a, b", "new": 0.5}
    )
    game = tiled(objects(thing('type="BigCrate" name="my box" rotation="90"', given)), top=CRATE)
    box = game["my_box"]
    assert (box.x, box.y, box.angle, box.z, box.collider.box) == (8, 24, 90, 2, (8, 4))
    assert (box.max_hp, box.word, box.body.mass, box.new) == (3, "{1 / 0}", 7, 0.5)
    assert game.eval("[count('big_crate'), count('a'), count('b')]") == [1, 1, 1]


def test_with_no_class_a_name_or_a_layer_chooses_the_template(tiled):
    inherited = properties(max_hp=5) + thing() + thing('type="sign"')
    game = tiled(
        objects(thing('name="big crate"')) + objects(inherited, more='name="big_crate"'), top=CRATE
    )
    assert [each.max_hp for each in game.all("big_crate")] == [1, 5]
    assert game.eval("[count('sign'), all('sign')[0].width]") == [1, 8]


def test_a_template_keeps_its_own_look_or_takes_the_tile(tiled, sheet):
    top = '<template name="own"><shape box="2 2"/></template><template name="bare"><collider/></template>'
    game = tiled(
        objects('<object gid="1" type="own" y="8"/><object gid="2" type="bare" x="8" y="8"/>'),
        top=top,
    )
    assert pixels(game)[:8, :8, :3].sum() == 4 * 3 * 255 and shows(game, sheet[1], 8, 0)


def test_any_name_and_value_of_a_property_opens(tiled):
    registry = built_in_registry()
    names = {*keyword.kwlist, *ATTRIBUTES, *KEYS, *registry[Role.COMPONENT], *registry.scene_fields}
    names |= {
        "id",
        "parent",
        "self",
        "time",
        "state",
        "true",
        "",
        "_",
        "2nd",
        "a b",
        "a_b",
        "é²",
        "extends",
    }
    names |= {
        "body.type",
        "sprite.image",
        "sprite.opacity",
        "light.radius",
        "tiles.data",
        "width",
        "speed",
    }
    for value in ["{x", "[it's]", -3.5, False, ("object", 99), ("file", "no.png"), ("color", "")]:
        given = properties(dict.fromkeys(sorted(names), value))
        each = [
            thing('id="1" name="self" type="if"', given),
            thing('gid="1" name="2" type="other"', given),
        ]
        sets = SET.format("", f'<tile id="0" type="a b">{given}</tile>')
        game = tiled(given + layer(inside=given) + objects(given, *each), sets=sets)
        game.step()
        game.restore(game.snapshot())
        if not isinstance(value, tuple):
            assert (
                game.eval("[self_.class_, self_.n2nd, n2.id_, ground.a_b, scene.if_]")
                == [value] * 5
            )
            assert (round(game["self_"].x), game["self_"].x_) == (14, value)


def test_text_stays_text(tiled):
    lines = '<properties><property name="say">One {a}\nTwo</property><property name="all" type="list"><item value="}\'&quot;{"/><item type="list"><item type="int" value="-2"/></item></property></properties>'
    game = tiled(
        objects(
            thing('name="sign"', lines),
            thing('name="title"', '<text color="#80ff0000" halign="right">{1} 水</text>'),
        )
    )
    assert game.eval("[sign.say, sign.all]") == ["One {a}\nTwo", ["}'\"{", [-2]]]
    (child,) = game["title"].children
    assert (child.text.value, child.text.fill, child.world_x) == ("{1} 水", "#ff000080", 18)


def test_objects_refer_to_each_other_in_any_order(tiled):
    top = '<template name="door"><var name="to" type="entity"/><var name="seen" value="0"/><on event="start"><set name="self.seen" to="self.to.x"/></on></template>'
    doors = [
        thing(f'id="{n}" type="door"', properties(to=("object", 3 - n)), f'x="{n}"') for n in (1, 2)
    ]
    game = tiled(properties(first=("object", 1)) + objects(*doors), top=top)
    game.step()
    assert [each.seen for each in game.all("door")] == [2, 1]
    assert game.eval("scene.first.x") == 1


def test_a_route_follows_a_polyline(tiled):
    line = thing('id="2"', properties(speed=60) + '<polyline points="0,0 0,30"/>', 'x="14" y="22"')
    game = tiled(objects(thing('name="lift" type="solid"', properties(route=("object", 2))), line))
    game.step(10)
    assert (game["lift"].x, round(game["lift"].y), game["lift"].collider.box) == (14, 32, (8, 4))


def test_a_plain_polygon_has_its_points(tiled):
    line = thing('name="way" rotation="90"', '<polyline points="0,0 5,0"/>', 'x="1" y="2"')
    assert tiled(objects(line, more='offsetx="10"'))["way"].points == [[11, 2], [11, 7]]


def test_json_from_before_tiled_1_2(sheet, write, load):
    tileset = {"firstgid": 1, "image": "art/sheet.png", "tilewidth": 8, "tileheight": 8}
    tileset |= {"tiles": {"0": {"type": "rock"}}, "tileproperties": {"0": {"collides": True}}}
    sizes = {"width": 1, "height": 1, "tilewidth": 8, "tileheight": 8, "properties": {"n": 2}}
    layers = [{"type": "tilelayer", "data": [1]}]
    write(json.dumps({**sizes, "tilesets": [tileset], "layers": layers}), "a.json")
    game = load('<level file="a.json"/>')
    assert game.eval("[tile_at(4, 4).name, tile_at(4, 4).solid, scene.n]") == ["rock", True, 2]


def test_the_maps_own_properties_and_colour(tiled):
    given = properties(gravity="0 50", lives=3, music=("file", "../art/sheet.png"))
    game = tiled(given, '<var name="lives" value="1"/>', root="", backgroundcolor="#ff0000")
    assert game.eval("[scene.gravity, scene.lives, scene.music, scene.background]") == [
        [0, 50],
        3,
        "art/sheet.png",
        "#ff0000",
    ]
    game = tiled(
        given,
        top='<scene name="base" gravity="1 2"/>',
        settings='extends="base"',
        backgroundcolor="#ff0000",
    )
    assert game.eval("[scene.gravity, scene.background]") == [[1, 2], "#000000"]


def test_two_maps_and_the_games_own_names_share_a_scene(tiled, sheet):
    twice = f'{LEVEL}<level file="maps/a.tmx" x="32" scale="2"/>'
    game = tiled(
        layer() + objects(thing('name="hero"')), '<entity name="hero" x="5"/>', level=twice
    )
    assert game.eval("[hero.x, hero_.x, hero__.x]") == [5, 14, 60]
    assert shows(game, sheet[3].repeat(2, 0).repeat(2, 1), 48, 16)


@pytest.mark.parametrize(
    "content, expected",
    [
        (
            layer("\n1,2,\n3,7\n"),
            "a.tmx:5: In column 1 of row 1: The tile set 'land' has no tile 6",
        ),
        (layer("\n1,2,\n3,x\n"), "a.tmx:5: Expected a tile's number and a comma, not 'x'"),
        (layer("1,2,3"), "a.tmx:3: This should have 4 tiles, 2 by 2, and it has 3"),
        (
            '<layer>\n<data encoding="base64" compression="zstd">AAAA</data></layer>',
            "a.tmx:4: This zstd data is damaged",
        ),
        (
            f'<layer><data encoding="base64" compression="gzip">{packed("gzip", 10**7)}</data></layer>',
            "a.tmx:3: This should have 4 tiles, 2 by 2, and it has more",
        ),
        (layer(more='width="99999" height="99999"'), "a.tmx:3: A map's layers hold at most"),
        ('<layer\nopacity="0,5"/>', "a.tmx:4: 'opacity' must be a number from 0 to 1, not '0,5'"),
        (
            '<imagelayer>\n<image source="../art/shet.png"/></imagelayer>',
            "a.tmx:4: There is no file '../art/shet.png'. Did you mean 'sheet.png'?",
        ),
        (
            objects('\n<object template="a.tmx"/>'),
            "a.tmx:1: The root of a Tiled template is <template>",
        ),
        (
            objects(thing('type="big_crate"', "\n" + properties(max_hp="lots"))),
            "a.tmx:4: Expected a number, not 'lots'",
        ),
        (
            objects(thing('type="big_crate"', "\n" + properties(max_ph=2))),
            "a.tmx:4: The template has no variable 'max_ph'. Did you mean 'max_hp'?",
        ),
        (
            objects(thing('type="big_crate"', "\n" + properties({"body.mas": 2}))),
            "a.tmx:4: <body> has no field 'mas'. Did you mean 'mass'?",
        ),
        (
            objects('\n<object type="big_crate"><point/></object>'),
            "a.tmx:4: This has no area to give the template 'big_crate'",
        ),
    ],
    ids=lambda text: text[:40],
)
def test_mistakes_name_the_maps_line(refusal, content, expected):
    assert refusal(content, top=CRATE).startswith(expected)


def test_lost_sets_and_pictures_matter_only_where_they_are_used(tiled, refusal):
    lost = '<tileset firstgid="10" source="lost.tsx"/>'
    sets = f'{PLAIN}{lost}<tileset firstgid="20"><tile id="0"><image source="lost.png"/></tile></tileset>'
    assert tiled(layer(), sets=sets).eval("tile_at(12, 4).id") == 1
    assert refusal(layer("1,1,1,11"), sets=sets).startswith("a.tmx:2: There is no file 'lost.tsx'")
    assert refusal(layer("1,1,1,20"), sets=sets).startswith("a.tmx:2: There is no file 'lost.png'")
    assert refusal("", sets=lost).startswith("a.tmx:2: There is no file 'lost.tsx'")


def test_a_wrong_name_on_the_level_is_a_mistake(refusal):
    message = refusal(layer(), level='<level file="maps/a.tmx" solid="grund"/>')
    assert (
        message
        == "game.xml:1: This map has no layer, class or value called 'grund'. Did you mean 'ground'?"
    )


@pytest.mark.parametrize(
    "text, expected",
    [
        ('{"layers": [],\n "height": 2 "width": 2}', "a.tmj:2: The JSON is broken: expecting ','"),
        (
            '{"layers": [{"name": "}\\"{"}], "width": 2,\n"height": 2,\n"tilewidth": -8}',
            "a.tmj:3: 'tilewidth' must be",
        ),
        (
            '{"width": 2, "height": 2, "tilewidth": 8, "tileheight": 8, "layers": [{"type": "group"},\n{"type": "tilelayer",\n"data": [1, "a"]}]}',
            "a.tmj:3: 'data' must be",
        ),
        ("[1]", "a.tmj:1: This is not a Tiled map"),
    ],
)
def test_mistakes_in_json_have_lines(write, mistakes, text, expected):
    (message,) = mistakes(f'<level file="{write(text, "a.tmj")}"/>')
    assert message.startswith(expected)


def test_saving_in_tiled_changes_the_running_game(tiled, sheet, write):
    def content(csv, target, more=""):
        switch = thing('id="1" name="switch"', properties(opens=("object", target)))
        return layer(csv) + objects(switch, thing('id="2"', place='x="2" y="30"'), more)

    def save(text, name):
        before, deadline = game.program, time.monotonic() + 20
        write(text, name)
        while game.program is before:
            assert time.monotonic() < deadline and not session.editor.error
            session.draw(1, game.size)

    file_cache.tracked.clear()
    tileset = SET.format("", "").replace('firstgid="1" ', "")
    write(tileset, "maps/land.tsx")
    sets = '<tileset firstgid="1" source="land.tsx"/>'
    game = tiled(content("1,2,3,4", 2), '<entity name="hero" vx="60"/>', sets=sets)
    with AuthorSession(game) as session:
        for _ in range(30):
            session.step()
        session.draw(1, game.size)
        save(tmx(content("5,2,3,4", 3, thing('id="3"', place='x="3" y="40"')), sets), "maps/a.tmx")
        assert game.eval("[round(hero.x), switch.opens.x]") == [30, 3] and shows(
            game, sheet[4], 0, 0
        )
        save(tileset.replace("</tileset>", '<tile id="4" type="wall"/></tileset>'), "maps/land.tsx")
        assert game.eval("[tile_at(4, 4).name, tile_at(4, 4).solid]") == ["wall", True]


def test_a_moved_object_is_known_by_its_id(tiled, write):
    def coins(*places):
        each = (f'<object id="{n}" type="coin" x="{x}" y="{y}"/>' for n, x, y in places)
        return objects(*each)

    game = tiled(coins((1, 10, 20), (2, 20, 20), (3, 30, 20)))
    game.actions.destroy(game.eval("all('coin')[1]"))
    game.step()
    game.save("run.save")
    game = tiled(coins((1, 10, 20), (2, 55, 5), (3, 30, 20)))
    game.restore("run.save")
    assert game.eval("[coin.iid for coin in all('coin')]") == ["1", "3"]


def test_a_travellers_camera_takes_the_bounds_of_each_map(sheet, write):
    hero = objects('<object name="hero" type="player" x="4" y="4"/>')
    write(tmx(hero), "maps/a.tmx"), write(tmx(hero, width=9, height=7), "maps/b.tmx")
    game = engine.load(
        write("""<game>
          <template name="player">
            <var name="born" value="{scene.map_width}"/>
            <camera bounds="0 0 {scene.map_width} {scene.map_height}" zoom="{scene.map_width}"/>
          </template>
          <scene name="a" keep="true"><level file="maps/a.tmx"/></scene>
          <scene name="b"><level file="maps/b.tmx"/></scene><scene name="bare"/>
        </game>""")
    )
    game["hero"].camera.zoom = 2
    for scene, size in (("b", [72, 56]), ("a", [16, 16]), ("bare", [16, 16])):
        game.actions.goto(scene=scene, with_="hero")
        game.step()
        assert game.eval("[hero.camera.bounds, hero.camera.zoom, hero.born]") == [
            [0, 0, *size],
            2,
            16,
        ]


def test_a_template_with_a_bare_route_follows_its_own_line(tiled):
    guard = '<object name="a" type="guard" x="5" y="9"><polyline points="0,0 30,0 30,40"/></object>'
    idle = thing('name="b" type="guard"', properties(speed=9))
    top = '<template name="guard"><shape circle="2"/><route speed="60"/></template>'
    game = tiled(objects(guard, idle), top=top)
    game.step(40)
    assert game.eval("[a.x, a.y, b.x, b.y]") == pytest.approx([35, 19, 14, 22])


def project(**classes):
    keys = "name", "type", "value", "propertyType"
    types = [
        {
            "name": name,
            "type": "class",
            "members": [dict(zip(keys, m, strict=False)) for m in members],
        }
        for name, members in classes.items()
    ]
    return json.dumps({"folders": ["."], "propertyTypes": types}, indent=1)


CLASSES = project(
    Orc=[("hp", "int", 30), ("cry", "string", "Hah"), ("arm", "class", {"hit": 4}, "Arm")],
    Arm=[("hit", "int", 1), ("reach", "float", 2.5), ("glow", "color", "#80ff0000")],
    Rock=[("solid", "bool", True)],
)


def test_classes_have_their_projects_defaults(tiled, write):
    write(CLASSES, "game.tiled-project")
    arm = f'<property name="arm" type="class" propertytype="Arm">{properties(reach=7)}</property>'
    orcs = (
        thing('name="a" type="Orc"', properties(hp=5)),
        thing('name="b" type="Orc"', f"<properties>{arm}</properties>"),
    )
    game = tiled(layer() + objects(*orcs), sets=SET.format("", '<tile id="0" type="Rock"/>'))
    assert game.eval("[a.hp, b.hp, a.cry, tile_at(4, 4).solid]") == [5, 30, "Hah", True]
    assert game.eval("a.arm") == {"hit": 4, "reach": 2.5, "glow": "#ff000080"}
    assert game.eval("b.arm") == {"hit": 4, "reach": 7, "glow": "#ff000080"}
    needed = find_dependencies(Path("game.xml"))
    assert engine.load(needed.copy_into(Path("pack").absolute())).eval("b.hp") == 30


def test_a_project_gives_types_to_the_members_of_a_class_in_json(write, load):
    write(CLASSES, "game.tiled-project")
    arm = {"name": "arm", "type": "class", "propertytype": "Arm", "value": {"glow": "#ff0000ff"}}
    sizes = {"width": 1, "height": 1, "tilewidth": 8, "tileheight": 8}
    write(json.dumps({**sizes, "layers": [], "properties": [arm]}), "a.tmj")
    assert load('<level file="a.tmj"/>').eval("scene.arm") == {
        "hit": 1,
        "reach": 2.5,
        "glow": "#0000ff",
    }


def test_a_class_that_holds_itself_is_refused(refusal, write):
    write(project(Orc=[("twin", "class", {}, "Orc")]), "game.tiled-project")
    message = refusal(objects(thing('type="Orc"')))
    assert message.startswith("game.tiled-project:") and "nested at most 20 deep" in message
