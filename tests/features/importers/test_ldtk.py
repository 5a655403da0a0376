import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from fuzzing import aseprite
from helpers import pixels

import engine
from engine.devtools.dependencies import find_dependencies

VALUES = [
    {"value": 1, "identifier": "dirt", "color": "#804020"},
    {"value": 2, "identifier": "ladder", "color": "#00ff00"},
    {"value": 4, "identifier": None, "color": "#0000ff"},
]
TILESET = {"uid": 9, "identifier": "Land", "relPath": "art/sheet.png", "tileGridSize": 8}
RECT = {"tilesetUid": 9, "x": 8, "y": 0, "w": 8, "h": 8}


def layer(name, kind, **more):
    sizes = {"__cWid": 2, "__cHei": 2, "__gridSize": 8}
    return {"__identifier": name, "__type": kind, "layerDefUid": 1, **sizes, **more}


def tiles(*each, name="Art", **more):
    """Each tile is its x, y and id, and perhaps its flips and alpha."""
    listed = [
        {"px": [x, y], "src": [n % 3 * 8, n // 3 * 8], **dict(zip("fa", rest, strict=False))}
        for x, y, n, *rest in each
    ]
    return layer(
        name, more.pop("kind", "AutoLayer"), __tilesetDefUid=9, autoLayerTiles=listed, **more
    )


def entity(name, iid="", fields=(), **more):
    listed = [{"__identifier": n, "__type": kind, "__value": value} for n, kind, value in fields]
    place = {"px": [20, 32], "__grid": [2, 3], "width": 16, "height": 8}
    return {
        "__identifier": name,
        "iid": iid,
        "defUid": 2,
        "fieldInstances": listed,
        **place,
        **more,
    }


def entities(*each):
    return layer("Things", "Entities", entityInstances=list(each))


def level(*layers, name="One", **more):
    sizes = {"pxWid": 40, "pxHei": 40, "__bgColor": "#000000"}
    return {
        "identifier": name,
        "iid": f"iid {name}",
        **sizes,
        "layerInstances": list(layers),
        **more,
    }


@pytest.fixture
def ldtk(sheet, write, load):
    def ldtk(*levels, chosen="", top="", scene="", defs=None, **project):
        definitions = {
            "layers": {"uid": 1, "intGridValues": VALUES},
            "entities": {"uid": 2, "pivotX": 0.5, "pivotY": 1},
            "tilesets": TILESET,
        }
        definitions = {k: [v | (defs or {}).get(k, {})] for k, v in definitions.items()}
        write(json.dumps({"defs": definitions, "levels": levels, **project}, indent=1), "a.ldtk")
        return load(f'<level file="a.ldtk" {chosen}/>{scene}', top, 'size="40 40"')

    return ldtk


def seen(game):
    return pixels(game)[..., :3]


def test_stacked_offset_flipped_and_faint_tiles_are_drawn_in_turn(ldtk, sheet):
    listed = [(8, 8, 0), (11, 6, 1, 1), (8, 8, 2, 2, 0.5), (0, 0, 3), (3, 6, 4, 3), (0, 8, 5)]
    expected = np.zeros((40, 40, 3))
    for x, y, number, flips, alpha in ((*each, *(0, 1)[len(each) - 3 :]) for each in listed):
        picture = sheet[number][:: -1 if flips & 2 else 1, :: -1 if flips & 1 else 1]
        under = expected[y + 2 : y + 10, x : x + 8]
        under += (picture - under) * alpha
    game = ldtk(level(tiles(*listed, __pxTotalOffsetY=2)))
    assert abs(seen(game) - expected).max() <= 1


def test_the_first_layer_is_in_front_and_the_level_has_its_colour(ldtk, sheet):
    picture = seen(ldtk(level(tiles((0, 0, 1)), tiles((0, 0, 2), name="B"), __bgColor="#102030")))
    assert np.array_equal(picture[:8, :8], sheet[1]) and picture[20, 20].tolist() == [16, 32, 48]


def test_a_tile_that_the_images_edge_cuts(ldtk, sheet):
    cut = layer(
        "Art",
        "Tiles",
        __tilesetDefUid=9,
        __gridSize=10,
        gridTiles=[{"px": [10, 10], "src": [20, 10]}],
    )
    picture = seen(ldtk(level(cut), defs={"tilesets": {"tileGridSize": 10}}))
    assert np.array_equal(picture[10:16, 10:14], sheet[5][2:, 4:])


def test_an_integer_grid_has_names_values_and_colours(ldtk):
    game = ldtk(level(layer("Grid", "IntGrid", intGridCsv=[1, 0, 2, 4])))
    assert seen(game)[4:16:8, 4:16:8].tolist() == [
        [[128, 64, 32], [0, 0, 0]],
        [[0, 255, 0], [0, 0, 255]],
    ]
    assert game.eval("[tile_at(4, 4).name, tile_at(12, 12).value]") == ["dirt", 4]


@pytest.mark.parametrize(
    "name, chosen, expected",
    [
        ("Grid", "", [False, False]),
        ("Collisions", "", [True, True]),
        ("Grid", 'solid="dirt"', [True, False]),
        ("Grid", 'solid="Grid" decor="dirt"', [False, True]),
    ],
)
def test_which_values_are_solid(ldtk, sheet, name, chosen, expected):
    grid = tiles((0, 0, 3), name=name, kind="IntGrid", intGridCsv=[1, 0, 2, 4])
    game = ldtk(level(grid), chosen=chosen)
    places = [(4, 4), (12, 12)]
    assert [game.eval(f"tile_at({x}, {y}, {name}).solid") for x, y in places] == expected
    assert np.array_equal(seen(game)[:8, :8], sheet[3]) and not seen(game)[8:].any()


def test_a_tile_set_in_an_aseprite_file(ldtk, sheet, write):
    picture = np.dstack([np.hstack(sheet[:2]), np.full((8, 16), 255)])
    write(aseprite.file((16, 8), [aseprite.layer(), aseprite.cel(picture)]), "land.aseprite")
    game = ldtk(level(tiles((8, 8, 1))), defs={"tilesets": {"relPath": "land.aseprite"}})
    assert np.array_equal(seen(game)[8:16, 8:16], sheet[1])


def test_enum_tags_name_tiles(ldtk):
    tags = {
        "enumTags": [{"enumValueId": "Solid", "tileIds": [4]}],
        "customData": [{"tileId": 4, "data": "{a}"}],
    }
    tile = ldtk(level(tiles((0, 0, 4))), defs={"tilesets": tags}).eval("tile_at(4, 4)")
    assert (tile["name"], tile["solid"], tile["tags"], tile["data"]) == (
        "Solid",
        True,
        ["Solid"],
        "{a}",
    )


def test_entities_with_fields_and_references(ldtk):
    fields = [
        ("HP", "Int", 7),
        ("word", "String", None),
        ("body_mass", "Float", 2.5),
        ("spots", "Array<Point>", [{"cx": 1, "cy": 2}]),
        ("keys", "Array<EntityRef>", [{"entityIid": "b", "levelIid": "iid One"}]),
        ("exit", "EntityRef", {"entityIid": "z", "levelIid": "iid Two"}),
        ("icon", "Tile", RECT),
    ]
    top = '<template name="player"><var name="hp" value="1"/><var name="word" value="hi"/><collider/><body/></template>'
    things = entities(
        entity("Player", "a", fields),
        entity("Key", "b", [("name", "String", "gold")], __tags=["shiny"]),
    )
    game = ldtk(
        level(things, fieldInstances=[{"__identifier": "depth", "__value": 3}]),
        level(name="Two"),
        top=top,
    )
    (player,) = game.all("player")
    assert (player.x, player.y, player.collider.box, player.body.mass) == (20, 28, (16, 8), 2.5)
    assert (player.hp, player.word, player.spots, player.keys) == (
        7,
        "hi",
        [[12, 20]],
        [game["gold"]],
    )
    assert (player.exit, player.exit_level, player.exit_iid) == (None, "Two", "z")
    assert player.icon == {"image": "art/sheet.png", "region": [8, 0, 8, 8]}
    assert game.eval("[count('Key'), count('shiny'), scene.depth, scene.map_width]") == [
        1,
        1,
        3,
        40,
    ]


def test_points_called_route_are_followed(ldtk):
    fields = [("route", "Array<Point>", [{"cx": 4, "cy": 3}]), ("speed", "Float", 60)]
    game = ldtk(level(entities(entity("Bat", fields=fields))))
    game.step(10)
    assert game.eval("[round(all('Bat')[0].x), all('Bat')[0].y]") == [30, 28]


@pytest.mark.parametrize(
    "mode, left, change",
    [
        ("FitInside", 16, lambda p: p),
        ("Stretch", 12, lambda p: p.repeat(2, 1)),
        ("Repeat", 12, lambda p: np.hstack([p, p])),
        ("Cover", 12, lambda p: p[4:].repeat(2, 0).repeat(2, 1)),
        ("NineSlice", 12, lambda p: np.hstack([p[:, :2], *[p[:, 2:6]] * 3, p[:, 6:]])),
    ],
)
def test_an_entity_with_no_template_shows_its_tile(ldtk, sheet, mode, left, change):
    defs = {"entities": {"tileRenderMode": mode, "nineSliceBorders": [2, 2, 2, 2]}}
    game = ldtk(level(entities(entity("Sign", __tile=RECT))), defs=defs)
    assert np.array_equal(seen(game)[24:32, left : 40 - left], change(sheet[1]))


def test_ldtks_own_icons_are_left_out(ldtk):
    game = ldtk(level(entities(entity("Sign", __tile=RECT))), defs={"tilesets": {"relPath": None}})
    assert not seen(game).any() and len(game.all("Sign")) == 1


def test_worlds_separate_files_and_a_background_image(ldtk, sheet, write):
    place = {"topLeftPx": [4, 2], "scale": [2, 1], "cropRect": [8, 8, 8, 8]}
    write(
        json.dumps(level(tiles((0, 16, 0)), bgRelPath="art/sheet.png", __bgPos=place)),
        "a/two.ldtkl",
    )
    apart = {"identifier": "One", "layerInstances": None, "externalRelPath": "a/two.ldtkl"}
    worlds = [{"identifier": "Up", "levels": [level()]}, {"identifier": "Down", "levels": [apart]}]
    assert not seen(ldtk(worlds=worlds)).any()
    picture = seen(ldtk(worlds=worlds, chosen='world="Down" name="One"'))
    assert np.array_equal(picture[2:10, 4:20], sheet[4].repeat(2, 1))
    assert np.array_equal(picture[16:24, :8], sheet[0])
    assert {p.name for p in find_dependencies(Path("game.xml")).files} == {
        "game.xml",
        "a.ldtk",
        "two.ldtkl",
        "sheet.png",
    }


def test_a_grid_is_saved_and_packed_without_its_palette(ldtk):
    game = ldtk(
        level(layer("Walls", "IntGrid", intGridCsv=[1, 0, 2, 4])),
        scene='<on event="start"><set_tile tile="dirt" column="1" row="0"/></on>',
    )
    game.step()
    game.save("a.save")
    needed = find_dependencies(Path("game.xml"))
    assert {path.name for path in needed.files} == {"game.xml", "a.ldtk"}
    copy = engine.load("game.xml")
    copy.restore("a.save")
    assert copy.eval("tile_at(12, 4).name") == "dirt" and copy.state_hash() == game.state_hash()


def test_mistakes(ldtk):
    with pytest.raises(
        engine.GameError, match=r"game.xml:1: There is no level 'Onr'. Did you mean 'One'"
    ):
        ldtk(level(), chosen='name="Onr"')
    top = '<template name="bat"><var name="hp" value="1"/></template>'
    with pytest.raises(
        engine.GameError, match=r"""a.ldtk:\d+: Expected a number.*\n +"__value": "lots"$"""
    ):
        ldtk(level(entities(entity("Bat", fields=[("hp", "String", "lots")]))), top=top)
    with pytest.raises(
        engine.GameError, match=r"a.ldtk:\d+: This should have 2 by 2 values.*\n +.intGridCsv"
    ):
        ldtk(level(layer("Grid", "IntGrid", intGridCsv=[1])))


def test_a_grid_has_the_same_hash_in_another_process(ldtk):
    ldtk(level(layer("Walls", "IntGrid", intGridCsv=[1, 0, 2, 4])))
    code = "import engine; print(engine.load('game.xml').state_hash())"
    other = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert other.stdout.strip() == engine.load("game.xml").state_hash()


def test_a_bare_route_follows_any_field_of_points(ldtk):
    patrols = [("patrol", "Array<Point>", [{"cx": 4, "cy": 3}])], [("patrol", "Array<Point>", [])]
    mobs = entities(*(entity("Mob", fields=each) for each in patrols))
    top = '<template name="mob"><shape circle="2"/><route speed="60"/></template>'
    game = ldtk(level(mobs, worldX=80, worldY=-16), top=top)
    game.step(10)
    assert game.eval("[mob.x for mob in all('mob')]") == pytest.approx([30, 20])
    assert game.eval("[scene.world_x, scene.world_y]") == [80, -16]


def test_automatic_tiles_go_with_the_square_that_play_empties(ldtk, sheet):
    listed = (0, 0, 3), (1, 0, 4), (8, 8, 5)
    game = ldtk(level(tiles(*listed, name="Walls", kind="IntGrid", intGridCsv=[1, 0, 0, 1])))
    whole = seen(game)
    game.actions.carve(x=4, y=4, circle=2)
    game.step()
    game.restore(game.snapshot())
    assert not seen(game)[:8].any() and np.array_equal(seen(game)[8:], whole[8:])
    game.tile_grid(game["Walls"])[0, 0] = "dirt"
    assert np.array_equal(seen(game), whole)
