import heapq
import itertools
import math
import random

import numpy as np
import pytest
import shapely
from helpers import LOG, note
from shapely import affinity

import engine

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


def test_it_clears_the_corner_of_an_l_shaped_corridor(load):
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
def test_it_takes_only_the_wide_gap(load, tag, body):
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
def test_it_reports_the_unreachable_once(load, goal):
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


def test_a_partly_rebuilt_mesh_gives_the_same_paths_as_a_new_one(load):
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


def test_it_arrives_at_each_new_target_and_at_a_solid_one(load):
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


def test_a_chaser_does_not_shove_its_target(load):
    prey = agent(0, 0, 'radius="10"', "prey", "")
    game = load(prey + agent(100, 0, 'radius="10" spacing="36" chase="prey"'), LOG)
    game.step(100)
    assert game.eval("[prey.x, round(it.x), game.log]") == [0, 0, ["arrived"]]


@pytest.mark.parametrize("width", [1, 20, 32])
@pytest.mark.parametrize("angle", [0, 25])
def test_a_gap_of_exactly_its_width_is_enough(load, width, angle):
    walls = affinity.rotate(ROOMS - shapely.box(280, 100, 320, 100 + width), angle, (300, 200))
    ends = affinity.rotate(shapely.LineString([(200, 200), (400, 200)]), angle, (300, 200))
    (x, y), (u, v) = ends.coords
    fields = f'radius="{width / 2}" goal="{u} {v}" speed="300"'
    game = load(terrain(walls) + agent(x, y, fields), LOG)
    assert walk(game, 70).distance(walls) > width / 2 - 1 and game.eval("game.log") == ["arrived"]
    assert game.eval(f"path_length({x}, {y}, {u}, {v}, {width / 2 + 0.5})") == -1


@pytest.mark.parametrize("speed", [500, 5000, 1e9])
def test_one_that_was_nudged_ends_on_its_goal_at_any_speed(load, speed):
    game = load(
        terrain(ROOMS - WIDE) + agent(200, 100, 'radius="10" goal="325 300" speed="9"'), LOG
    )
    game.step(5)
    game["it"].x += 1
    game["it"].navigator.speed = speed
    assert not walk(game, 60).intersects(ROOMS - WIDE)
    assert game.eval("[it.x, it.y]") == pytest.approx([325, 300])


BODIES = {
    "none": "",
    "mover": '<collider circle="{r}"/><mover/>',
    "topdown": '<collider circle="{r}"/><topdown/>',
    "box": '<collider box="{d} {d}"/><mover/>',
    "stop": '<collider circle="{r}"/><mover response="stop"/>',
}
PASSAGES = {  # centre lines of corridors, from a hall at x < 0 to a hall past the last point
    "door": [[(0, 0), (20, 0)]],
    "corridor": [[(0, 0), (300, 0)]],
    "bends": [[(0, -50), (80, -50), (80, 50), (160, 50)]],
    "two doors": [[(0, -30), (20, -30)], [(120, 30), (140, 30)]],
    "dead end": [[(0, 0), (150, 0)]],
}


def halls(passage, width):
    """The walls, and where the second hall begins."""
    lines = shapely.MultiLineString(PASSAGES[passage])
    far = lines.bounds[2]
    room = lines.buffer(width / 2, cap_style="square", join_style="mitre")
    room |= shapely.box(-300, -250, 0, 250)
    if passage != "dead end":
        room |= shapely.box(far, -250, far + 300, 250)
    if passage == "two doors":
        room |= shapely.box(20, -70, 120, 70)
    return shapely.box(-320, -270, far + 320, 270) - room, far


def walker(x, y, fields, body="none", radius=10):
    parts = BODIES[body].format(r=radius, d=2 * radius)
    count = '<var name="arrivals" value="0"/><on event="arrived"><add name="self.arrivals" by="1"/></on>'
    return f'<entity tags="walker" x="{x}" y="{y}">{parts}<navigator radius="{radius}" {fields}/>{count}</entity>'


def crossing(passage, width, count, body, ways=2, is_mixed=False, order="goal"):
    """Returns a scene in which each walker crosses to its own goal, its walls, and the goals."""
    (walls, far), chance = halls(passage, width), random.Random(count)
    spots = list(itertools.product(range(50, 200, 36), range(-144, 145, 36)))
    scene, goals = terrain(walls), []
    for n, ((x, y), (u, v)) in enumerate(
        zip(*(chance.sample(spots, count) for _ in "ab"), strict=True)
    ):
        x, u = (far + x, -u - 40) if n % ways else (-x, far + u + 40)
        radius, speed = (
            (chance.choice([5, 8, 10]), chance.uniform(110, 200)) if is_mixed else (10, 150)
        )
        aim = f'goal="{u} {v}"' if order == "goal" else f'patrol="{u},{v} {x},{y}"'
        scene += walker(x, y, f'{aim} speed="{speed}"', body, radius)
        goals.append(complex(u, v))
    return scene, walls, np.array(goals)


def watch(game, seconds, walls, until=None):
    """Returns positions by tick. Asserts that no walker enters a wall or keeps reversing."""
    walkers, rate, trails = game.all("walker"), round(1 / game.dt), []
    while len(trails) < seconds * rate and not (until and game.eval(until)):
        for _ in range(rate // 2):
            game.step()
            trails.append([complex(each.x, each.y) for each in walkers])
    trails = np.array(trails)
    gaps = shapely.distance(shapely.points(trails.real, trails.imag), walls)
    assert (gaps > [each.navigator.radius - 1.5 for each in walkers]).all()
    steps = np.diff(trails, axis=0).round(2)
    reversals = ((steps[1:] * steps[:-1].conj()).real < -0.5 * abs(steps[1:] * steps[:-1])).cumsum(
        0
    )
    assert (reversals[rate:] - reversals[:-rate]).max() <= 6  # in any one second
    return trails


def all_arrived(times=1):
    return f"min([each.arrivals for each in all('walker')]) ge {times}"


@pytest.mark.parametrize(
    ("passage", "width", "count", "body", "ways", "is_mixed", "rate", "seconds"),
    [
        ("door", 20, 4, "none", 1, False, 60, 5),
        ("door", 30, 2, "mover", 2, False, 120, 5),
        ("door", 20.5, 6, "box", 2, False, 60, 8),
        ("door", 24, 6, "stop", 2, False, 60, 8),
        ("door", 22, 40, "none", 2, True, 30, 22),
        ("door", 42, 16, "topdown", 2, False, 30, 10),
        ("corridor", 21, 2, "topdown", 2, False, 60, 10),
        ("corridor", 36, 16, "mover", 2, True, 30, 18),
        ("bends", 22, 10, "mover", 2, False, 30, 16),
        ("bends", 39, 10, "box", 2, True, 30, 16),
        ("two doors", 24, 12, "none", 2, False, 120, 14),
    ],
)
def test_all_get_through_a_passage_that_fits_one(
    load, passage, width, count, body, ways, is_mixed, rate, seconds
):
    scene, walls, goals = crossing(passage, width, count, body, ways, is_mixed)
    game = load(scene, root=f'rate="{rate}"')
    trails = watch(game, seconds, walls, all_arrived())
    assert [each.arrivals for each in game.all("walker")] == [1] * count
    assert abs(trails - goals).min(axis=0).max() < 25
    if not is_mixed:
        apart = abs(trails[:, :, None] - trails[:, None]) + 99 * np.eye(count)
        assert apart.min() > (15 if body == "none" else 19.9)


@pytest.mark.parametrize(("passage", "body"), [("door", "mover"), ("corridor", "none")])
def test_patrols_keep_crossing(load, passage, body):
    scene, walls, _ = crossing(passage, 24, 6, body, order="patrol")
    game = load(scene, root='rate="30"')
    watch(game, 45, walls, all_arrived(4))
    assert game.eval(all_arrived(4))


@pytest.mark.parametrize("body", ["none", "mover"])
@pytest.mark.parametrize("fields", ["", 'goal="80 0"'])
def test_one_at_rest_in_a_corridor_makes_way_and_goes_back_to_its_goal(load, body, fields):
    walls, _ = halls("bends", 24)
    scene = walker(80, 0, fields + ' speed="150"', body) + walker(
        -60, 0, 'goal="260 0" speed="150"', body
    )
    game = load(terrain(walls) + scene, root='rate="30"')
    resting, passing = watch(game, 8, walls)[-1]
    assert passing == pytest.approx(260)
    assert resting == pytest.approx(80) if fields else resting.real > 160
    assert [each.arrivals for each in game.all("walker")] == [bool(fields), 1]


@pytest.mark.parametrize("body", ["none", "mover"])
def test_chasers_follow_through_a_door_gather_and_stand_still(load, body):
    walls, _ = halls("door", 24)
    fields = 'chase="prey" distance="20" speed="150"'
    pack = "".join(walker(-50 - n % 3 * 30, n // 3 * 30, fields, body) for n in range(9))
    game = load(terrain(walls) + '<entity name="prey" x="150" y="60"/>' + pack, root='rate="30"')
    trails = watch(game, 10, walls)
    assert abs(trails[-1] - (150 + 60j)).max() < 80 and (trails[-15:] == trails[-1]).all()
    assert game.eval(all_arrived())


@pytest.mark.parametrize("body", ["none", "mover"])
def test_two_that_chase_each_other_meet_and_stand_still(load, body):
    walls, _ = halls("door", 24)
    scene = walker(-100, 30, 'chase="walker"', body) + walker(100, 30, 'chase="walker"', body)
    game = load(terrain(walls) + scene)
    trails = watch(game, 2, walls)
    assert (trails[-15:] == trails[-1]).all() and game.eval(all_arrived())


def test_a_solid_follower_does_not_trap_the_one_that_it_follows(load):
    walls, _ = halls("dead end", 24)
    leader = walker(-20, 0, 'patrol="140,0 -150,0" speed="150"', "mover")
    pet = walker(-60, 0, """chase="{all('walker')[0]}" distance="30" speed="150" """, "mover")
    game = load(terrain(walls) + leader + pet, root='rate="30"')
    watch(game, 10, walls)
    assert game.all("walker")[0].arrivals >= 3


@pytest.mark.parametrize("body", ["none", "mover"])
def test_a_dead_end_lets_one_out_and_then_fills_up(load, body):
    walls, _ = halls("dead end", 24)
    inside = walker(140, 0, 'goal="-200 100" speed="60"', body)
    outside = "".join(walker(-40, n * 30, 'goal="150 0" speed="150"', body) for n in range(3))
    game = load(terrain(walls) + inside + outside, root='rate="30"')
    last = watch(game, 14, walls)[-1]
    assert last[0] == pytest.approx(-200 + 100j) and last[1:].real.min() > 90
    assert game.eval(all_arrived())


@pytest.mark.parametrize(
    ("body", "x", "y"), [("none", 10, 0), ("mover", -100, 0), ("mover", 40, 60)]
)
def test_it_gets_past_one_that_cannot_move(load, body, x, y):
    walls, _ = halls("door", 24)
    scene = walker(-200, 0, 'goal="60 150" speed="150"', body) + walker(x, y, 'speed="0"', body)
    last = watch(load(terrain(walls) + scene, root='rate="30"'), 6, walls)[-1]
    assert last == pytest.approx([60 + 150j, complex(x, y)])


def test_an_endless_stream_lets_one_through_the_other_way(load):
    walls, _ = halls("door", 24)
    ant = '<template name="ant" x="-80"><navigator radius="10" goal="250 0"/><on event="tick" if="self.x gt 150"><destroy/></on></template>'
    stream = '<on event="timer" every="0.35"><spawn extends="ant" y="{random(-50, 50)}"/></on>'
    game = load(terrain(walls) + stream + walker(290, 200, 'goal="-200 -200"'), ant, 'rate="30"')
    watch(game, 25, walls, all_arrived())
    assert game.eval(all_arrived())


@pytest.mark.parametrize(("passage", "body"), [("door", "box"), ("bends", "none")])
def test_a_save_in_a_jam_resumes_exactly(load, tmp_path, passage, body):
    game = load(
        crossing(passage, 24, 10, body, is_mixed=True)[0] + walker(10, 0, 'goal="-12 0"', body)
    )
    for _ in range(6):
        game.step(17)
        game.save(tmp_path / "jam.save")
        copy = engine.Game(game.program, seed=9)
        copy.restore(tmp_path / "jam.save")
        game.step(30)
        copy.step(30)
        assert copy.state_hash() == game.state_hash()
