import itertools
import math

import pytest
from helpers import LOG, note

INPUT = '<axis name="move"/><axis name="climb"/><control name="jump"/>'
FLOOR = '<entity y="50"><terrain box="9000 100"/></entity>'
SHAPES = ['box="16 24"', 'circle="12"']


@pytest.fixture
def level(load):
    """The hero's feet are 12 px below its position."""

    def level(scene, fields="", at='y="-12"', outline=SHAPES[0], rules="", top="", **options):
        hero = f"""<entity name="hero" {at}><collider {outline}/>
        <platformer move="move" jump="jump" climb="climb" {fields}/>{rules}</entity>"""
        game = load(scene + hero, INPUT + LOG + top, **options)
        game.step(2)
        return game

    return level


def trace(game, ticks, what="[hero.x, hero.y]"):
    seen = []
    for _ in range(ticks):
        game.step()
        seen.append(game.eval(what))
    return seen


def apex(game, ticks=60):
    return -12 - min(trace(game, ticks, "hero.y"))


@pytest.mark.parametrize("rate", [30, 60, 120])
def test_a_jump_is_as_high_as_asked_at_any_rate(level, rate):
    game = level(FLOOR, 'jump_height="96"', root=f'rate="{rate}"')
    game.press("jump")
    assert apex(game, rate * 2) == pytest.approx(96, abs=0.3)
    assert game.eval("[hero.y, hero.platformer.grounded]") == [pytest.approx(-12), True]


def test_letting_go_shortens_a_jump_and_events_tell_of_it(level):
    rules = f'<on event="jumped">{note("event.kind")}</on><on event="landed">{note("event.speed gt 100")}</on>'
    game = level(FLOOR, rules=rules)
    game.set("game.log", [])
    game.press("jump")
    game.step(3)
    game.release("jump")
    assert 25 < apex(game) < 50
    assert game.eval("game.log") == ["ground", True]


@pytest.mark.parametrize(("late", "jumps"), [(4, True), (9, False)])
def test_coyote_time(level, late, jumps):
    game = level('<entity y="50"><terrain box="100 100"/></entity>')
    game.set_axis("move", 1)
    while game["hero"].platformer.grounded:
        game.step()
    game.step(late)
    game.press("jump")
    game.step()
    assert (game["hero"].vy < 0) == jumps


@pytest.mark.parametrize(("height", "jumps"), [(30, True), (150, False)])
def test_a_press_just_before_landing_counts(level, height, jumps):
    game = level(FLOOR, at='y="-300"')
    while game["hero"].y < -12 - height:
        game.step()
    game.press("jump")
    game.step(25)
    assert game["hero"].platformer.grounded != jumps


def test_air_jumps_are_counted(level):
    game = level(FLOOR, 'air_jumps="1"')
    heights = []
    for _ in range(3):
        game.press("jump")
        heights.append(apex(game, 20))
        game.release("jump")
        game.step()
    assert heights[:2] == pytest.approx([96, 192], abs=3)
    assert heights[2] < 192


def test_wall_slides_and_wall_jumps(level):
    game = level('<entity x="60"><terrain box="40 4000"/></entity>', 'wall_jump="true"')
    game.set_axis("move", 1)
    game.step(40)
    assert game.eval("[hero.x, hero.vy, hero.platformer.wall]") == pytest.approx([32, 120, 1])
    game.press("jump")
    game.step(5)
    assert game["hero"].vx == -240 and game["hero"].vy < -300


@pytest.mark.parametrize("outline", SHAPES)
@pytest.mark.parametrize("kind", ["terrain", "collider"])
def test_flat_up_a_crest_down_and_into_a_steep_wall(level, outline, kind):
    rise = 300 * math.tan(math.radians(30))
    top = 900 + 400 / math.tan(math.radians(70))
    points = f"-200,0 100,0 400,{-rise} 700,0 900,0 {top},-400 1200,-400 1200,90 -200,90"
    game = level(f'<entity><{kind} points="{points}"/></entity>', outline=outline)
    game.set_axis("move", 1)
    game.step(10)
    seen = trace(game, 300, "[hero.x, hero.y, hypot(hero.vx, hero.vy), hero.platformer.grounded]")
    assert all(grounded for *_, grounded in seen)
    running = [entry for entry in seen if entry[0] < 880]
    assert [speed for _, _, speed, _ in running] == pytest.approx([240] * len(running))
    assert min(math.dist(a[:2], b[:2]) for a, b in itertools.pairwise(running)) > 3.5
    assert all(y == pytest.approx(-12) for x, y, *_ in seen if x > 720)
    assert seen[-1][0] > 885
    game.press("jump")
    assert apex(game, 120) < 97
    assert game["hero"].y == pytest.approx(-12)


@pytest.mark.parametrize("outline", SHAPES)
def test_no_creep_on_a_slope(level, outline):
    game = level('<entity angle="30" y="70"><terrain box="900 100"/></entity>', outline=outline)
    game.step(30)
    place = game.eval("[hero.x, hero.y]")
    assert trace(game, 200)[-1] == pytest.approx(place, abs=1e-6)


@pytest.mark.parametrize("outline", SHAPES)
@pytest.mark.parametrize(("height", "passes"), [(8, True), (14, False)])
def test_steps(level, outline, height, passes):
    game = level(
        f'{FLOOR}<entity x="100"><collider box="60 {height * 2}"/></entity>', outline=outline
    )
    game.set_axis("move", 1)
    grounded = trace(game, 60, "hero.platformer.grounded")
    assert (game["hero"].x > 180) == passes
    assert all(grounded) or "circle" in outline


@pytest.mark.parametrize("kind", ["terrain", "collider"])
@pytest.mark.parametrize("outline", SHAPES)
def test_a_one_way_top_just_out_of_reach_or_at_the_waist_changes_nothing(level, kind, outline):
    ledges = f"""<entity y="-92"><{kind} box="400 10" oneway="true"/></entity>
    <entity x="600" y="-7"><{kind} box="200 10" oneway="true"/></entity>"""
    paths = []
    for scene in (FLOOR, FLOOR + ledges):
        game = level(scene, outline=outline)
        game.press("jump")
        path = trace(game, 60)
        game.set_axis("move", 1)
        paths.append([number for place in path + trace(game, 240) for number in place])
    assert paths[1] == pytest.approx(paths[0], abs=1e-6)


@pytest.mark.parametrize("kind", ["terrain", "collider"])
@pytest.mark.parametrize("oneway", ["true", "false"])
@pytest.mark.parametrize("x", [-107, 0, 3, 107])
@pytest.mark.parametrize("speed", [0, 900])
def test_a_pixel_of_overlap_and_a_joint_are_landings(level, kind, oneway, x, speed):
    ledges = "".join(
        f'<entity x="{at}" y="5"><{kind} box="100 10" oneway="{oneway}"/></entity>'
        for at in (-50, 50)
    )
    game = level(ledges, at=f'x="{x}" y="-80" vy="{speed}"')
    game.step(60)
    assert game.eval("[hero.x, hero.y, hero.platformer.grounded]") == [x, pytest.approx(-12), True]


@pytest.mark.parametrize("way", ["M0 0V-150", "M0 0H150", "M0 0L90 120"])
@pytest.mark.parametrize("blocks", [[0], [-30, 30]])
@pytest.mark.parametrize("oneway", ["true", "false"])
def test_a_rider_stays_put_on_lifts_that_reverse(level, way, blocks, oneway):
    lifts = "".join(
        f'<entity name="lift{i}" x="{x}" y="5"><collider box="60 10" oneway="{oneway}"/><route path="{way}" speed="0"/></entity>'
        for i, x in enumerate(blocks)
    )
    game = level(lifts)
    for i in range(len(blocks)):
        game[f"lift{i}"].route.speed = 300
    for x, y, grounded in trace(
        game, 600, "[hero.x - lift0.x, hero.y - lift0.y, hero.platformer.grounded]"
    ):
        assert (x, y, grounded) == (
            pytest.approx(-blocks[0], abs=0.01),
            pytest.approx(-17, abs=0.01),
            True,
        )


def test_down_and_jump_drops_through_a_one_way_floor_but_not_a_solid_one(level):
    game = level(
        FLOOR + '<entity y="-95"><terrain box="99 10" oneway="true"/></entity>', at='y="-112"'
    )
    game.set_axis("climb", 1)
    game.press("jump")
    game.step(40)
    assert game["hero"].y == pytest.approx(-12)


def test_up_a_ladder_to_stand_on_its_top_and_down_again(level):
    game = level(
        FLOOR + '<entity y="-100"><collider box="20 200" oneway="true"/><ladder/></entity>'
    )
    game.set_axis("climb", -1)
    game.step(30)
    assert game.eval("[hero.y, hero.platformer.climbing]") == [pytest.approx(-82), True]
    game.step(90)
    assert game.eval("[hero.y, hero.platformer.grounded]") == [pytest.approx(-212), True]
    game.set_axis("climb", 1)
    game.step(120)
    assert game.eval("[hero.y, hero.platformer.grounded]") == [pytest.approx(-12), True]


@pytest.mark.parametrize(("mass", "moves"), [(1, True), (50, False)])
def test_it_pushes_a_light_crate_and_not_a_heavy_one(level, mass, moves):
    crate = (
        f'<entity name="crate" x="60" y="-15"><collider box="30 30"/><body mass="{mass}"/></entity>'
    )
    game = level(FLOOR + crate, settings='gravity="0 900"')
    game.set_axis("move", 1)
    game.step(120)
    assert game["crate"].x > 220 if moves else game["crate"].x == pytest.approx(60, abs=1)
    assert game["crate"].x - game["hero"].x == pytest.approx(23, abs=1)


def test_its_weight_tips_a_seesaw_that_it_stays_on(level):
    seesaw = '<entity name="plank" y="5"><collider box="300 10"/><body mass="8"/><joint/></entity>'
    game = level(
        seesaw + '<entity y="110"><terrain box="900 100"/></entity>',
        at='x="100" y="-12"',
        settings='gravity="0 900"',
    )
    assert all(trace(game, 120, "hero.platformer.ground == plank"))
    assert game["plank"].angle == pytest.approx(19.6, abs=1)


def test_ice_is_slow_to_stop_on_and_the_material_can_be_read(level):
    slides = []
    for material in ("ice", "stone"):
        floor = FLOOR.replace("<terrain", f'<terrain material="{material}"')
        game = level(floor, top='<material name="ice" friction="0.05"/><material name="stone"/>')
        game["hero"].vx = 240
        game.step(120)
        assert game["hero"].platformer.material == material
        slides.append(game["hero"].x)
    assert slides == pytest.approx([144, 14.4], abs=3)


def test_rules_can_drive_it_and_launch_it(load):
    game = load(
        f"""{FLOOR}<entity x="100"><terrain box="20 100"/></entity>
        <entity name="e" y="-12"><collider box="16 24"/><platformer walk="1" speed="100"/>
        <on event="tick" if="self.platformer.wall"><set name="self.platformer.walk" to="-self.platformer.wall"/></on>
        <on event="timer" after="2"><jump/></on><on event="timer" after="4"><set name="self.vy" to="-900"/></on></entity>"""
    )
    path = trace(game, 360, "[e.x, e.y]")
    assert max(x for x, _ in path) == pytest.approx(82) and path[-1][0] < -300
    assert [-12 - min(y for _, y in part) for part in (path[:230], path[230:])] == pytest.approx(
        [96, 225], abs=0.5
    )


@pytest.mark.parametrize("outline", SHAPES)
@pytest.mark.parametrize(("fields", "loops"), [('loop_speed="200"', True), ("", False)])
def test_with_the_option_it_runs_round_a_loop(level, outline, fields, loops):
    hollow = '<entity><terrain box="600 600"/></entity><entity><terrain circle="150" cut="true"/></entity>'
    game = level(hollow, f'speed="700" {fields}', at='y="136"', outline=outline)
    game.step(10)
    game["hero"].vx = 700
    game.set_axis("move", 1)
    seen = trace(game, 100, "[hero.y, hero.angle, hero.platformer.grounded]")
    top = min(seen)
    assert (top[0] < -130) == loops
    if loops:
        assert abs(top[1]) > 165 and all(grounded for *_, grounded in seen)


def test_flipping_or_filling_into_terrain_never_takes_it_inside(level):
    wall = '<entity x="100"><terrain box="100 400"/></entity>'
    game = level(FLOOR + wall, outline='points="-16,-12 0,-12 0,12 -16,12"')
    game.set_axis("move", 1)
    game.step(40)
    game["hero"].flip_x = True
    game.step(20)
    assert game.eval("[hero.x, hero.y]") == pytest.approx([34, -12])
    fills = """<on event="timer" every="0.1">
    <fill x="{hero.x + random(-22, 22)}" y="{hero.y + random(-22, 22)}" circle="{random(5, 16)}"/></on>"""
    game = level(FLOOR + fills)
    assert max(trace(game, 400, "hero.y")) <= -12 + 1e-6


@pytest.mark.parametrize("height", range(30, 100, 7))
@pytest.mark.parametrize(
    ("attributes", "driver"),
    [('spin="-30"', ""), ('vy="-90"', '<body mass="500" rotate="false"/>')],
)
def test_it_lands_on_a_one_way_floor_that_turns_or_is_a_body(level, height, attributes, driver):
    plank = f'<entity name="p" {attributes}><collider box="600 10" oneway="true"/>{driver}</entity>'
    game = level(plank, at=f'x="200" y="{-height}"')
    game.step(30)
    assert game.eval("hero.platformer.ground == p")


@pytest.mark.parametrize("below", ["<platformer/>", "<body/>"])
def test_a_stack_rides_a_lift(level, below):
    game = level(
        f"""<entity name="lift" y="29"><collider box="200 10"/></entity>
        <entity name="low" y="12"><collider box="24 24"/>{below}</entity>""",
        settings='gravity="0 900"',
    )
    game["lift"].vy = -60
    game.step(120)
    assert game.eval("[low.x, low.y - lift.y, hero.y - low.y]") == pytest.approx(
        [0, -17, -24], abs=1.5
    )


def test_a_teleport_leaves_the_grounds_speed_behind(level):
    game = level('<entity y="5" spin="60"><collider box="200 10"/></entity>')
    game["hero"].x = 2000
    game.step()
    assert abs(game["hero"].vy) < 50


def test_a_pebble_on_its_head_does_not_stop_a_jump(level):
    pebble = '<entity y="-27"><collider box="6 6"/><body mass="0.1"/></entity>'
    game = level(FLOOR + pebble, settings='gravity="0 900"')
    game.step(30)
    game.press("jump")
    assert apex(game) > 90


def test_it_holds_still_at_the_top_of_a_ladder_that_leads_nowhere(level):
    game = level(FLOOR + '<entity y="-50"><collider box="20 100" sensor="true"/><ladder/></entity>')
    game.set_axis("climb", -1)
    game.step(60)
    assert set(trace(game, 30, "hero.y")) == {game["hero"].y}


@pytest.mark.parametrize("lip", ['box="8 10"', 'circle="5"'])
def test_a_small_lip_does_not_end_a_jump_or_throw_it_back(level, lip):
    cliff = f'<entity x="108" y="-40"><terrain box="200 80"/></entity><entity x="8" y="-75"><terrain {lip}/></entity>'
    game = level(FLOOR + cliff, 'jump_height="120"')
    game.set_axis("move", 1)
    game.press("jump")
    game.step(45)
    assert game["hero"].y == pytest.approx(-92)


def test_it_keeps_its_footing_behind_a_leaning_crate(level):
    game = level(
        """<entity><terrain path="M-99,0 H0 C100,5 150,35 280,45 H900 V200 H-99Z"/></entity>
        <entity x="200" y="10"><collider box="44 44"/><body mass="1.5"/></entity>""",
        settings='gravity="0 1700"',
    )
    game.set_axis("move", 1)
    assert all(trace(game, 180, "hero.platformer.grounded"))


@pytest.mark.parametrize("outline", SHAPES)
@pytest.mark.parametrize(
    "floor", ["terrain", "collider", 'collider oneway="true"', 'terrain oneway="true"']
)
def test_one_placed_on_the_floor_starts_on_it(load, outline, floor):
    game = load(
        f"""<entity name="floor" y="5"><{floor} box="900 10"/></entity>
        <entity name="hero" extends="person"/><entity extends="person" x="-50" y="-13"/>""",
        f"""{LOG}<template name="person" y="-12"><collider {outline}/><platformer/>
        <on event="landed">{note("self.x")}</on></template>""",
    )
    assert game.eval("hero.platformer.grounded and hero.platformer.ground == floor")
    game.spawn("person", x=50)
    game.step(20)
    assert game.eval("game.log") == [-50]


def test_one_placed_on_the_floor_can_jump_at_once(load):
    game = load(
        f"""{FLOOR}<entity name="hero" y="-12"><collider box="16 24"/><platformer buffer="0"/>
        <on event="start"><jump/></on></entity>"""
    )
    assert apex(game) == pytest.approx(96, abs=0.3)
