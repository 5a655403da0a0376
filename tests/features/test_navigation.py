import heapq
import itertools
import math
import random

import numpy as np
import pytest
import shapely
from helpers import LOG, note
from shapely import affinity

EVENTS = f"""<on event="arrived">{note("'arrived'")}</on><on event="unreachable">{note("'unreachable'")}</on>"""


def terrain(area, tag="terrain"):
    rings = shapely.get_rings(shapely.get_parts(area))
    path = " ".join(f"M{' '.join(f'{x},{y}' for x, y in ring.coords[:-1])}Z" for ring in rings)
    return f'<entity><{tag} path="{path}"/></entity>'


def agent(x, y, fields, name="it", more=EVENTS):
    return f'<entity name="{name}" x="{x}" y="{y}"><navigator {fields}/>{more}</entity>'


def walk(game, ticks, name="it"):
    own = game[name]
    return shapely.LineString(
        [(own.x, own.y), *(game.step() or (own.x, own.y) for _ in range(ticks))]
    )


def test_r3_it_clears_the_corner_of_an_l_shaped_corridor(load):
    walls = (
        shapely.box(-50, -50, 450, 450) - shapely.box(0, 0, 400, 40) - shapely.box(360, 0, 400, 400)
    )
    game = load(terrain(walls) + agent(20, 20, 'radius="16" goal="380 380" speed="300"'), LOG)
    trail = walk(game, 150)
    assert trail.distance(walls) > 15.5 and trail.length < 715
    assert game.eval("[it.x, it.y, it.vx]") == pytest.approx([380, 380, 0]) and game.eval(
        "game.log"
    ) == ["arrived"]


ROOMS = (
    shapely.box(-20, -20, 620, 420) - shapely.box(0, 0, 290, 400) - shapely.box(310, 0, 600, 400)
)
NARROW, WIDE = shapely.box(280, 85, 320, 115), shapely.box(280, 330, 320, 370)


@pytest.mark.parametrize("tag", ["terrain", "collider"])
@pytest.mark.parametrize("body", ["", '<collider circle="16"/><mover/>'])
def test_r3_it_takes_only_the_wide_gap(load, tag, body):
    walls, radius = ROOMS - NARROW - WIDE, "" if body else 'radius="16"'
    game = load(
        terrain(walls, tag)
        + agent(200, 100, f'{radius} goal="400 100" speed="400"', more=EVENTS + body),
        LOG,
    )
    trail = walk(game, 110)
    assert (
        trail.intersects(WIDE)
        and trail.distance(walls) > 15
        and game.eval("game.log") == ["arrived"]
    )
    assert game.eval("path_length(200, 100, 400, 100, 14)") == pytest.approx(200)


@pytest.mark.parametrize("goal", ["400 100", "300 200", "-900 0"])
def test_r3_it_reports_the_unreachable_once(load, goal):
    walls = ROOMS - NARROW | shapely.box(240, 140, 360, 260)
    game = load(terrain(walls) + agent(200, 100, f'radius="16" goal="{goal}"'), LOG)
    assert walk(game, 60).length == 0 and game.eval("game.log") == ["unreachable"]
    assert game.eval(f"path_length(200, 100, {goal.replace(' ', ',')}, 16)") == -1


def brute_force(walls, radius, start, goal):
    """Dijkstra over every pair of points of the walls, grown by a finely cut circle."""
    grown = walls.buffer(radius, 6)
    shapely.prepare(inner := grown.buffer(-1e-4, join_style="mitre"))
    points = np.vstack([start, goal, shapely.get_coordinates(grown)])
    heap, done = [(0, 0, 0)], np.zeros(len(points), bool)
    while heap:
        _, gone, at = heapq.heappop(heap)
        if at == 1:
            return gone
        if not done[at]:
            done[at], others = True, np.flatnonzero(~done)
            lines = shapely.linestrings(
                np.stack([np.tile(points[at], (len(others), 1)), points[others]], axis=1)
            )
            for other in others[~shapely.intersects(inner, lines)]:
                far = gone + math.dist(points[at], points[other])
                heapq.heappush(heap, (far + math.dist(points[other], goal), far, other))
    return -1


@pytest.mark.parametrize("seed", range(8))
def test_paths_are_within_two_percent_of_a_brute_force_visibility_graph(load, seed):
    chance, parts = random.Random(seed), []
    for _ in range(16):
        x, y = chance.randrange(0, 900, 10), chance.randrange(0, 900, 10)
        part = chance.choice(
            [
                shapely.box(x, y, x + 30, y + 300),
                shapely.box(x, y, x + 250, y + 20),
                shapely.Polygon([(x, y), (x + 200, y + 30), (x + 20, y + 90)]),
                shapely.Point(x, y).buffer(50, 4),
            ]
        )
        parts.append(affinity.rotate(part, chance.uniform(0, 360) * (seed % 2)))
    walls, radius = shapely.union_all(parts), chance.choice([3, 8, 16])
    game = load("".join(terrain(part, chance.choice(["terrain", "collider"])) for part in parts))
    places = ((chance.uniform(-100, 1100), chance.uniform(-100, 1100)) for _ in itertools.count())
    free = (place for place in places if walls.distance(shapely.Point(place)) > radius * 1.5)
    for start, goal in itertools.islice(zip(free, free, strict=True), 4):
        found = game.eval(f"path_length({start[0]}, {start[1]}, {goal[0]}, {goal[1]}, {radius})")
        assert found == pytest.approx(brute_force(walls, radius, start, goal), rel=0.02)


def test_carving_opens_a_way_and_filling_closes_it(load):
    rules = '<on event="timer" after="1"><carve x="300" y="100" circle="30"/></on><on event="timer" after="4"><fill x="300" y="100" circle="40"/></on>'
    game = load(terrain(ROOMS) + agent(200, 100, 'radius="16" goal="400 100"') + rules, LOG)
    game.step(250)
    game["it"].navigator.goal = 200, 100
    game.step(30)
    assert game.eval("game.log") == ["unreachable", "arrived", "unreachable"]


def test_a_door_that_slides_shut_turns_it_round_and_one_that_opens_lets_it_through(load):
    walls = ROOMS - shapely.box(280, 60, 320, 140) - WIDE
    door = '<entity name="door" x="300" y="190"><collider box="10 90"/><on event="shut"><tween name="self.y" to="100" seconds="0.3"/></on></entity><on event="timer" after="0.2"><emit event="shut"/></on>'
    game = load(
        terrain(walls) + door + agent(50, 100, 'radius="10" goal="550 100" speed="200"'), LOG
    )
    trail = walk(game, 300)
    assert trail.intersects(WIDE) and trail.distance(shapely.box(295, 55, 305, 145)) > 10
    game["it"].navigator.goal = 50, 100
    game.step(20)
    game.destroy(game["door"])
    assert not walk(game, 200).intersects(WIDE) and game.eval("game.log") == ["arrived"] * 2


def test_it_passes_what_its_group_ignores_and_sensors(load):
    top = LOG + '<group name="ghosts" ignores="doors"/><group name="doors"/>'
    things = '<entity x="100"><collider box="9 900" group="doors"/></entity><entity x="50"><collider box="9 900" sensor="true"/></entity>'
    game = load(
        things + agent(0, 0, 'goal="200 0"', more='<collider circle="5" group="ghosts"/><mover/>'),
        top,
    )
    assert walk(game, 130).length == pytest.approx(200)


def test_a_patrol_goes_round_pauses_and_resumes_after_an_order(load):
    rules = f"""<on event="arrived">{note("[round(self.x), round(self.y), tick]")}</on>
        <on event="go"><navigate x="0" y="-60"/><wait seconds="3"/><navigate/></on>"""
    game = load(
        agent(0, 0, 'patrol="60,0 60,60" pause="0.5" speed="60"', more=rules)
        + '<on event="timer" after="4.1"><emit event="go"/></on>',
        LOG,
    )
    game.step(600)
    log = game.eval("game.log")
    assert log[:3] == [[60, 0, 60], [60, 60, 150], [60, 0, 240]]
    assert [stop[:2] for stop in log[3:5]] == [[0, -60], [60, 60]]


def test_it_chases_round_a_wall_stops_short_and_sets_off_again(load):
    prey = '<entity name="prey" x="400" y="100"/>'
    game = load(
        terrain(ROOMS - WIDE)
        + prey
        + agent(200, 100, 'radius="10" chase="prey" distance="30" speed="400"'),
        LOG,
    )
    game.step(120)
    assert game.eval("distance(it, prey)") == pytest.approx(30, abs=0.1)
    game["prey"].vy = 100
    game.step(120)
    assert game.eval("distance(it, prey)") < 40
    game.destroy(game["prey"])
    game.step(2)
    assert game.eval("[it.vx, it.vy]") == [0, 0] and set(game.eval("game.log")) == {"arrived"}


def test_it_flees_through_a_door_until_it_is_safe(load):
    wolf = '<entity name="wolf" x="100" y="300"/>'
    game = load(
        terrain(ROOMS - WIDE)
        + wolf
        + agent(220, 320, 'radius="10" flee="wolf" safety="400" speed="300"'),
        LOG,
    )
    trail = walk(game, 200)
    assert trail.distance(shapely.Point(100, 300)) > 115 and trail.distance(ROOMS - WIDE) > 9
    assert 400 <= game.eval("distance(it, wolf)") < 420 and game.eval("game.log") == ["arrived"]


def test_a_crowd_keeps_apart_and_out_of_the_walls_and_all_get_through(load):
    crowd = '<repeat count="24" as="i"><entity tags="sheep" x="{60 + i % 4 * 30}" y="{60 + i // 4 * 30}"><navigator radius="8" goal="480 200" speed="150"/></entity></repeat>'
    game = load(terrain(ROOMS - WIDE) + crowd)
    for _ in range(60):
        game.step(10)
        places = shapely.points([(sheep.x, sheep.y) for sheep in game.all("sheep")])
        assert shapely.distance(places, ROOMS - WIDE).min() > 6
    gaps = shapely.distance(places[:, None], places) + 99 * np.eye(24)
    assert gaps.min() > 13 and shapely.distance(places, shapely.Point(480, 200)).max() < 90


def test_two_pass_each_other_head_on(load):
    game = load(
        agent(0, 0, 'radius="10" goal="300 0"')
        + agent(300, 0, 'radius="10" goal="0 0"', "other_one"),
        LOG,
    )
    nearest = min(game.step() or game.eval("distance(it, other_one)") for _ in range(230))
    assert nearest > 15 and game.eval("game.log") == ["arrived"] * 2


def test_one_that_starts_against_or_inside_a_wall_gets_clear_and_scenes_start_afresh(load):
    game = load(
        terrain(ROOMS - WIDE) + agent(289, 100, 'radius="12" goal="311 100" speed="400"'), LOG
    )
    for _ in range(2):
        assert walk(game, 120).intersects(WIDE)
        assert game.eval("it.x") == pytest.approx(322, abs=0.2)
        game.goto("main")
        game.step()


def test_a_mended_mesh_gives_the_paths_of_a_new_one(load):
    chance = random.Random(5)
    walls = "".join(
        terrain(affinity.rotate(shapely.box(x, y, x + 150, y + 20), chance.uniform(0, 180)))
        for x in range(0, 900, 170)
        for y in range(0, 900, 170)
    )
    door = '<entity name="door" x="{}" y="{}" angle="{}"><collider box="300 10"/></entity>'
    game = load(walls + door.format(0, 0, 0))
    for _ in range(8):
        pose = game["door"].x, game["door"].y, game["door"].angle = [
            chance.uniform(0, 900) for _ in range(3)
        ]
        fresh = load(walls + door.format(*pose))
        for _ in range(12):
            question = "path_length({}, {}, {}, {}, 8)".format(
                *(chance.uniform(0, 900) for _ in range(4))
            )
            assert game.eval(question) == pytest.approx(fresh.eval(question), rel=0.01)


BOX = terrain(shapely.box(80, -300, 120, 300))


@pytest.mark.parametrize(
    ("ends", "expected"),
    [((3000, 100, 3100, 100), 100), ((-5000, 0, 5000, 0), 10_018), ((0, 0, 0, 90_000), 90_000)],
)
def test_far_from_all_obstacles_it_goes_straight(load, ends, expected):
    assert load(BOX).eval("path_length({}, {}, {}, {})".format(*ends)) == pytest.approx(
        expected, rel=0.002
    )


def test_one_that_flees_from_far_off_goes_round_a_wall(load):
    game = load(
        BOX
        + '<entity name="wolf" x="-1000"/>'
        + agent(-900, 0, 'flee="wolf" safety="2000" speed="900"'),
        LOG,
    )
    assert not walk(game, 200).intersects(shapely.box(80, -300, 120, 300)) and game["it"].x > 500


def test_one_that_is_teleported_plans_again(load):
    game = load(BOX + agent(200, 0, 'goal="600 0" speed="400" radius="8"'), LOG)
    game.step(5)
    game["it"].x = 0
    assert not walk(game, 180).intersects(shapely.box(80, -300, 120, 300))
    assert game.eval("game.log") == ["arrived"]


@pytest.mark.parametrize("y", ["0", "sin(time * 300) * 20 if time lt 2 else 0"])
def test_an_order_on_every_tick_gets_it_there_and_it_arrives_once(load, y):
    orders = f'<on event="tick"><navigate x="300" y="{{{y}}}"/></on>'
    game = load(BOX + agent(0, 0, 'speed="300"', more=EVENTS + orders), LOG)
    game.step(240)
    assert game.eval("[round(it.x), game.log]") == [300, ["arrived"]]


def test_a_huge_empty_arena_and_a_stray_collider_do_not_slow_planning(load):
    arena = terrain(shapely.box(-8050, -8050, 8050, 8050) - shapely.box(-8000, -8000, 8000, 8000))
    stray = '<entity y="900" vx="400"><collider circle="5"/></entity>'
    assert walk(load(arena + BOX + agent(0, 0, 'goal="300 0"'), LOG), 5).length > 3
    game = load(BOX + stray + agent(0, 0, 'patrol="300,0 0,0" speed="400"'), LOG)
    game.step(3000)
    assert walk(game, 60).length > 380


def test_it_arrives_at_each_new_prey_and_at_prey_that_is_solid(load):
    coins = '<repeat count="4" as="i"><entity tags="coin" x="{100 + i * 20}"/></repeat>'
    take = """<on event="arrived"><destroy target="{nearest('coin')}"/></on>"""
    game = load(coins + agent(0, 0, 'chase="coin" distance="20"', more=take))
    game.step(200)
    assert not game.all("coin")
    for prey, own in [("", ""), ("<mover/>", '<collider circle="10"/><mover/>')]:
        scene = f'<entity name="prey" x="200"><collider circle="30"/>{prey}</entity>'
        game = load(scene + agent(0, 0, 'radius="10" chase="prey"', more=EVENTS + own), LOG)
        game.step(200)
        assert game.eval("[round(it.x), game.log]") == [160, ["arrived"]]


def test_its_radius_follows_its_scale_and_its_path_cannot_be_set(load, mistakes):
    grow = '<collider circle="12"/><mover/><on event="start"><set name="self.scale" to="0.01"/><tween name="self.scale" to="1" seconds="0.3"/></on>'
    game = load(BOX + agent(0, 0, 'goal="300 0" speed="300"', more=EVENTS + grow), LOG)
    game.step(200)
    assert game.eval("game.log") == ["arrived"]
    assert (
        "not something that can be set"
        in mistakes(
            agent(0, 0, "", more='<on event="tick"><set name="self.navigator.path" to="[]"/></on>')
        )[0]
    )


@pytest.mark.parametrize("goal", ["370 150", "300 380", "600 -100"])
def test_a_crowd_gets_round_the_end_of_a_wall(load, goal):
    crowd = f"""<repeat count="16" as="i"><entity tags="crowd" x="{{80 + i % 3 * 34}}" y="{{90 + i // 3 * 34}}">
        <navigator radius="12" speed="170" goal="{goal}"/>{EVENTS}</entity></repeat>"""
    game = load(terrain(shapely.box(220, -2000, 250, 400)) + crowd, LOG)
    game.step(720)
    assert game.eval("game.log") == ["arrived"] * 16


def test_a_chaser_does_not_shove_its_prey(load):
    prey = agent(0, 0, 'radius="10"', "prey", "")
    game = load(prey + agent(100, 0, 'radius="10" spacing="36" chase="prey"'), LOG)
    game.step(100)
    assert game.eval("[prey.x, round(it.x), game.log]") == [0, 0, ["arrived"]]
