import numpy as np
import pytest
from helpers import ROOT

import engine

LEVEL = """
<entity name="hill" tags="odd" x="400" y="500"><terrain points="-400,0 -150,-90 0,-20 220,-160 400,0 400,90 -400,90"/></entity>
<entity name="ledge" x="200" y="250"><terrain box="200 20" oneway="true"/></entity>
<entity name="orb" x="650" y="150"><terrain circle="50"/></entity>
<repeat count="12" as="i">
  <entity extends="scattered"><collider circle="{random(4, 30)}"/></entity>
  <entity extends="scattered" tags="odd"><collider box="40 14" oneway="{i % 3 == 0}"/></entity>
  <entity extends="scattered"><collider points="0,0 40,0 40,10 10,10 10,50 0,50"/></entity>
  <entity extends="scattered" tags="odd"><collider circle="15" sensor="true"/></entity>
  <entity extends="scattered" tags="caster"><collider box="16 16"/><body/><entity x="20"><collider circle="7"/></entity></entity>
</repeat>
<entity x="50" y="50" scale="0"><collider circle="20"/></entity>"""
TOP = """<template name="scattered" x="{random(0, 800)}" y="{random(0, 600)}" angle="{random(0, 360)}"
  scale="{random(0.5, 2)}" flip_x="{random() lt 0.5}"/>"""


@pytest.fixture
def game(load):
    game = load(LEVEL, TOP)
    game.raycast_many((0, 480), 0, 900)  # so that the carve must replace what is cached
    game.actions.carve(circle=45, x=300, y=470)
    return game


def assert_same(many, singles):
    assert many.entities == [hit and hit.entity for hit in singles]
    hits = [hit for hit in singles if hit]
    assert (
        many.hit.tolist() == [hit is not None for hit in singles] and len(hits) > len(singles) / 8
    )
    for name in ("distance", "point", "normal"):
        expected = np.array([getattr(hit, name) for hit in hits])
        assert getattr(many, name)[many.hit] == pytest.approx(expected, abs=1.1e-3), name


def test_a_ray_gives_its_entity_point_and_normal(load):
    game = load("""<entity name="wall" x="200" y="100"><terrain box="20 200"/></entity>
      <entity name="gunner" x="50" y="100"><collider circle="9"/><entity x="30"><collider circle="5"/></entity></entity>""")
    wall, gunner = game["wall"], game["gunner"]
    assert game.raycast(gunner, 0, 500) == (wall, (190, 100), (-1, 0), 140)
    assert game.raycast((0, 100), 0, 500).entity == gunner
    assert game.raycast((0, 100), 0, 500, ignore=gunner).entity == wall
    assert game.raycast(gunner, 0, 139) is None
    hits = game.raycast_many(gunner, [0, 90], 500)
    assert (hits.entities, hits.distance.tolist()) == ([wall, None], [140, 500])
    assert (hits.point.tolist(), hits.normal.tolist()) == (
        [[190, 100], [50, 600]],
        [[-1, 0], [0, 0]],
    )


def test_a_ray_from_the_surface_of_terrain_hits_it_only_going_in(load):
    game = load('<entity><terrain box="100 100"/></entity>')
    for x, y, inwards in ((-50, 9, 0), (9, -50, 90), (50, 9, 180), (9, 50, 270)):
        assert game.raycast((x, y), inwards, 30).distance == 0
        assert game.raycast((x, y), inwards + 180, 30) is None


@pytest.mark.parametrize("selector", [None, "odd"])
def test_many_rays_equal_single_ones(game, selector):
    chance = np.random.default_rng(1)
    origins, angles = chance.uniform(0, (800, 600), (700, 2)), chance.uniform(0, 360, 700)
    lengths = chance.choice([0, 40, 300, 900, 1e9], 700)
    origins[:200], angles[:200] = origins[:200].round(-1), angles[:200] // 45 * 45  # along edges
    singles = [game.raycast(*each, selector) for each in zip(origins, angles, lengths, strict=True)]
    assert_same(game.raycast_many(origins, angles, lengths, selector), singles)


def test_many_rays_equal_single_ones_at_the_joins_of_a_real_level():
    game, chance = engine.load(ROOT / "games/heist.xml", scene="museum"), np.random.default_rng(0)
    origins, angles = chance.integers(0, (220, 130), (900, 2)) * 8, chance.integers(0, 8, 900) * 45
    singles = [game.raycast(*each, 600) for each in zip(origins, angles, strict=True)]
    assert_same(game.raycast_many(origins, angles, 600), singles)


def test_many_rays_ignore_their_casters(game):
    casters = game.all("caster") * 10
    angles = np.array([caster.angle for caster in casters]) + np.repeat(np.arange(10) * 36, 12)
    singles = [game.raycast(*each, 900) for each in zip(casters, angles, strict=True)]
    assert_same(game.raycast_many(casters, angles, 900), singles)
    assert not any(
        hit and caster in (hit.entity, hit.entity.parent)
        for caster, hit in zip(casters, singles, strict=True)
    )
    points = [(caster.x - 60, caster.y) for caster in casters[:12]]
    singles = [
        game.raycast(point, 0, 900, ignore=caster)
        for point, caster in zip(points, casters, strict=False)
    ]
    assert_same(game.raycast_many(points, 0, 900, ignore="caster"), singles)


def test_many_rays_equal_single_ones_on_a_grid_of_boxes(load):
    game = load("""<entity x="100" y="210"><terrain box="200 20"/></entity><entity x="100" y="120"><collider box="40 20" oneway="true"/></entity>
      <repeat count="6" as="i"><entity x="{30 + i * 20}" y="190"><collider box="20 20"/></entity></repeat>""")
    rays = [
        ((x, y), angle)
        for x in range(0, 200, 20)
        for y in range(100, 240, 10)
        for angle in (0, 90, 180, 270)
    ]
    assert_same(
        game.raycast_many(*zip(*rays, strict=True), 300), [game.raycast(*ray, 300) for ray in rays]
    )


@pytest.mark.parametrize("selector", [None, "odd"])
def test_many_circles_equal_single_ones(game, selector):
    chance = np.random.default_rng(2)
    centres, radii = chance.uniform(0, (800, 600), (400, 2)), chance.choice([0, 10, 70], 400)
    found = game.within_many(centres, radii, selector)
    expected = [
        (at, entity)
        for at, (centre, radius) in enumerate(zip(centres, radii, strict=True))
        for entity in game.functions.within(*centre, radius, selector)
    ]
    assert (
        list(zip(found.origin.tolist(), found.entities, strict=True)) == expected
        and len(found) > 100
    )


@pytest.mark.parametrize("place", ["{random(0, 900)}", "{randint(0, 30) * 10}", "5"])
def test_neighbours_equal_those_found_one_by_one(load, place):
    game = load(
        f'<entity x="7" angle="30"><repeat count="700"><entity tags="fly" x="{place}" y="{place}"/></repeat></entity><entity tags="fly" x="9000"/>'
    )
    flies = game.all("fly")
    assert game.nearest_many("fly", "fly").entities == [
        game.functions.nearest("fly", fly) for fly in flies
    ]
    points = np.array([(fly.world_x, fly.world_y) for fly in flies])
    offsets = points - points[:, None]
    origin, other = np.nonzero((np.hypot(*offsets.T) <= 25) & ~np.eye(len(flies), dtype=bool))
    found = game.neighbours("fly", 25, "fly")
    assert np.array_equal([found.origin, found.other], [origin, other])
    assert np.allclose(found.offset, offsets[origin, other])


def test_queries_with_nothing_to_find_are_empty(load):
    game = load('<entity name="only"/>', '<template name="none_yet"/>')
    assert game.raycast_many("only", [0, 90], 50).hit.tolist() == [False, False]
    for origins in ("only", "none_yet", [], np.zeros((0, 2))):
        assert not len(game.nearest_many(origins, "only")) + len(
            game.nearest_many(origins, "none_yet")
        )
        assert not len(game.neighbours(origins, 9, engine.Body)) + len(game.within_many(origins, 9))
    assert game.raycast_many([], 0, 9).point.shape == (0, 2)


def test_results_keep_their_entities_when_rows_are_reused(load):
    game = load('<entity name="old" x="50"><collider circle="5"/></entity>')
    old, hits = game["old"], game.raycast_many((0, 0), 0, 99)
    game.destroy(old)
    game.spawn()
    assert hits.entities[0] is old


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (([(0, 0)] * 3, [1, 2], 9), "'origins' has 3, 'angles' has 2"),
        (([(0, 0, 0)], 0, 9), r"shape \(n, 2\)"),
        (((0, 0), [np.nan], 9), "In 'angles': Expected a finite number"),
        (((0, 0), "up", 9), "In 'angles': Expected a number"),
        (((0, 0), 0, -1), "In 'lengths': Expected a number no less than 0"),
        (((0, 0), 0, 1, "od"), "Did you mean 'odd'"),
    ],
)
def test_wrong_arrays_are_refused(load, arguments, message):
    with pytest.raises(engine.GameError, match=message):
        load('<entity tags="odd"/>').raycast_many(*arguments)
