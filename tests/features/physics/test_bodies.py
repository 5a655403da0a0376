import math

import pytest
from helpers import LOG, note, pixels

FLOOR = '<entity name="floor" y="120"><collider box="2000 40" {}/></entity>'
DOWN = 'gravity="0 900"'


def body(attributes="", collider='circle="10"', more="<body/>", name="b"):
    return f'<entity name="{name}" {attributes}><collider {collider}/>{more}</entity>'


def test_a_pile_comes_to_rest_in_its_box(load):
    walls = "".join(f'<entity x="{x}"><collider box="40 2000"/></entity>' for x in (-120, 120))
    balls = """<repeat count="200" as="i">
    <entity tags="ball" x="{i % 10 * 18 - 85 + random()}" y="{80 - i // 10 * 14}">
    <collider circle="6"/><body/></entity></repeat>"""
    game = load(FLOOR.format("") + walls + balls, settings=DOWN)
    game.step(480)
    places = [(ball.x, ball.y) for ball in game.all("ball")]
    assert all(abs(x) < 95 and -70 < y < 95 for x, y in places)
    assert min(math.dist(a, b) for a in places for b in places if a is not b) > 11
    assert max(math.hypot(ball.vx, ball.vy) for ball in game.all("ball")) < 20


def test_free_fall_and_changes_from_outside(load):
    game = load(body(), settings=DOWN)
    game.step(60)
    assert game.eval("[b.vy, b.y]") == pytest.approx([900, 450], abs=8)
    game.set("scene.gravity", [0, 0])
    game["b"].y, game["b"].vy, game["b"].vx, game["b"].spin = 0, 0, 60, 90
    game.step(60)
    assert game.eval("[b.x, b.y, b.angle]") == pytest.approx([60, 0, 90])


def test_frictions_combine_as_their_geometric_mean(load):
    game = load(
        FLOOR.format('material="a"')
        + body('y="90" vx="300"', 'box="20 20" material="b"', '<body rotate="false"/>'),
        '<material name="a" friction="0.1"/><material name="b" friction="0.4"/>',
        settings=DOWN,
    )
    game.step(60)
    assert game["b"].vx == pytest.approx(300 - 0.2 * 900, abs=6)
    assert game["b"].angle == 0


def test_the_larger_restitution_counts_and_each_bounce_is_one_collide(load):
    rules = f'<body/><on event="collide">{note("[event.ny, round(event.speed)]")}</on>'
    game = load(
        FLOOR.format('material="rubber"') + body('vy="200"', more=rules),
        f'{LOG}<material name="rubber" restitution="0.5"/>',
    )
    game.step(60)
    assert game.eval("[b.vy, game.log]") == [pytest.approx(-100), [[-1, 200]]]


def test_a_resting_body_collides_once_and_separates_once(load):
    rules = f'<body/><on event="collide">{note("1")}</on><on event="separate">{note("0")}</on>'
    game = load(FLOOR.format("") + body('y="80"', 'box="20 20"', rules), LOG, settings=DOWN)
    game.step(120)
    game["b"].vy = -300
    game.step(10)
    assert game.eval("game.log") == [1, 0]


def test_mass_decides_a_collision(load):
    game = load(body('vx="200"', more='<body mass="3"/>') + body('x="50"', name="c"))
    game.step(60)
    assert game.eval("[b.vx, c.vx]") == pytest.approx([150, 150])


def test_a_concave_collider_holds_a_body_in_its_hollow(load):
    cup = '<entity><collider points="-50,0 -30,0 -30,80 30,80 30,0 50,0 50,120 -50,120"/></entity>'
    game = load(cup + body('y="-20"'), settings=DOWN)
    game.step(120)
    assert game["b"].y == pytest.approx(70, abs=0.5)


def test_a_moving_collider_carries_and_a_sensor_reports_a_body(load):
    sensor = f"""<entity y="-30"><collider box="99 1" sensor="true"/>
    <on event="collide" with="b">{note("event.ny")}</on></entity>"""
    game = load(FLOOR.format("") + body('y="90"') + sensor, LOG, settings=DOWN)
    game.step(10)
    game["floor"].vy = -60
    game.step(180)
    assert game["b"].y == pytest.approx(-90, abs=0.5)
    assert game.eval("game.log") == [-1]


def test_a_body_with_a_parent_falls_in_world_space(load):
    game = load(FLOOR.format("") + f'<entity x="7" angle="90">{body()}</entity>', settings=DOWN)
    game.step(120)
    assert game.eval("[b.world_x, b.world_y, b.x]") == pytest.approx([7, 90, 90], abs=0.5)


def test_an_off_centre_outline_turns_about_its_centre_of_mass(load):
    game = load(body('spin="180"', 'points="10,-5 30,-5 30,5 10,5"'))
    game.step(60)
    assert game.eval("[b.x, b.y]") == pytest.approx([40, 0], abs=1e-6)


def test_resizing_to_nothing_and_changing_scene_are_safe(load):
    game = load(FLOOR.format("") + body('y="80"'), settings=DOWN)
    game["b"].scale = 0.5
    game.step(60)
    assert game["b"].y == pytest.approx(95, abs=0.5)
    game["b"].scale = 0
    game.step(30)
    assert game["b"].y == pytest.approx(100, abs=0.5)
    game.goto("main")
    game.step(60)
    assert game["b"].y == pytest.approx(90, abs=0.5)


def test_damping_gravity_scale_and_density(load):
    game = load(
        body(
            'vx="100" spin="100"',
            'box="40 50" material="m"',
            '<body damping="1" spin_damping="2" gravity_scale="0"/>',
        )
        + body('x="900"', more='<body gravity_scale="-0.5"/>', name="c"),
        '<material name="m" density="3"/>',
        settings=DOWN,
    )
    game.step(60)
    expected = [100 / math.e, 100 / math.e**2, 0, -450, 6, 1]
    assert game.eval("[b.vx, b.spin, b.vy, c.vy, mass(b), mass(c)]") == pytest.approx(expected)


def test_impulses_and_forces(load):
    rules = """<body mass="2"/><on event="start"><impulse y="100" at="10 0"/></on>
    <on event="tick"><force x="60"/></on>"""
    game = load(body(more=rules))
    assert game.eval("[b.vy, b.spin]") == pytest.approx([50, math.degrees(100 * 10 / (2 * 50))])
    game.step(60)
    assert game["b"].vx == pytest.approx(30)


def test_a_resting_body_sleeps_until_disturbed(load):
    game = load(
        FLOOR.format("")
        + body('y="90"')
        + body('x="99" y="90"', more='<body sleep="false"/>', name="c"),
        settings=DOWN,
    )
    game.step(90)
    assert game.eval("[sleeping(b), sleeping(c)]") == [True, False]
    game["c"].vx = -400
    game.step(30)
    assert game["b"].x < -5


def test_a_bodys_children_are_part_of_it(load):
    legs = '<body/><entity x="-30" y="20"><collider box="6 40"/></entity><entity name="leg" x="30" y="20"><collider box="6 40"/></entity>'
    game = load(FLOOR.format("") + body(collider='box="80 6"', more=legs), settings=DOWN)
    game.step(90)
    assert game.eval("[b.y, b.angle]") == pytest.approx([60, 0], abs=0.3)
    game.destroy(game["leg"])
    game.step(120)
    assert game["b"].angle > 20


@pytest.mark.parametrize("driver", ["<body/>", "<mover/>"])
def test_groups_pass_through_each_other_with_no_event(load, driver):
    walls = "".join(
        f'<entity name="{g}" x="{x}"><collider box="9 99" group="{g}"/></entity>'
        for g, x in (("glass", 50), ("stone", 100))
    )
    rules = f'{driver}<on event="collide">{note("other.name")}</on>'
    game = load(
        walls + body('vx="300"', 'circle="5" group="light"', rules),
        f'{LOG}<group name="light"/><group name="glass" ignores="light"/><group name="stone"/>',
    )
    game.step(40)
    assert game.eval("[round(b.x / 10), game.log]") == [9, ["stone"]]


def test_rays_and_overlaps(load):
    game = load(
        """<entity name="me"><collider circle="5"/></entity>
        <entity name="zone" x="20"><collider box="34 9" sensor="true"/></entity>
        <entity name="post" x="600" tags="wood"><collider circle="10"/></entity>
        <entity name="hill" y="150"><terrain box="900 100"/></entity>"""
    )
    rays = "[ray(0, 0, 0, 9000), ray(0, 0, 90, 9000), ray(0, 0, 180, 70), ray(0, 0, 0, 99, 'zone')]"
    assert game.eval(rays) == [590, 100, 70, 3]
    assert game.eval("[ray_hit(0, 0, 45, 999) == hill, ray_hit(0, 0, -90, 999)]") == [True, None]
    assert (
        game.eval(
            "[overlapping(me) == [zone], within(0, 50, 60) == [me, zone, hill], within(0, 0, 999, 'wood') == [post]]"
        )
        == [True] * 3
    )
    game["post"].x = 300
    assert game.eval("[solid(300, 0), solid(600, 0), solid(20, 0), solid(0, 150)]") == [
        True,
        False,
        False,
        True,
    ]


def test_shattering_keeps_area_mass_and_colour(load):
    game = load(
        """<entity x="50" y="50" angle="90"><shape points="-30,-30 30,-30 30,30 0,0 -30,30" fill="red"/><collider/>
        <body mass="9"/><on event="timer" after="0.01"><shatter pieces="7" extends="shard" speed="0"/></on></entity>""",
        '<template name="shard"><on event="tick" if="self.shape.opacity lt 1"><destroy/></on></template>',
    )
    before = pixels(game)
    game.step()
    assert len(game.all("shard")) >= 7
    assert sum(shard.body.mass for shard in game.all("shard")) == pytest.approx(9, abs=0.01)
    assert abs(pixels(game) - before).sum() < before.sum() * 0.03


def test_a_sleeper_notices_a_floor_that_is_teleported_away(load):
    game = load(FLOOR.format("") + body('y="90"'), settings=DOWN)
    game.step(90)
    game["floor"].y += 100
    game.step(90)
    assert game["b"].y == pytest.approx(190, abs=0.5)


def test_a_force_outlasts_a_change_to_its_body(load):
    rules = '<body/><on event="tick"><force x="60"/><set name="self.body.mass" to="1"/></on>'
    game = load(body(more=rules))
    game.step(60)
    assert game["b"].vx == pytest.approx(60)


def test_a_crowd_sleeps_once_it_rests(load):
    crowd = """<repeat count="240" as="i"><entity tags="t" x="{i * 8 - 960}" y="90">
    <collider box="6 6"/><body/></entity></repeat>"""
    game = load(FLOOR.format("") + crowd, settings=DOWN)
    game.step(90)
    assert all(game.eval(f"sleeping(all('t')[{i}])") for i in range(0, 240, 20))


STIRS = {
    "speed": '<set name="floor.vy" to="100"/>',
    "tween": '<tween name="floor.y" by="200" seconds="1"/>',
    "turn": '<tween name="floor.angle" to="80" seconds="0.3"/>',
    "route": '<set name="floor.route.speed" to="200"/>',
    "swing": '<set name="floor.oscillate.y" to="300"/>',
    "step": '<repeat count="30"><add name="floor.y" by="3"/><wait seconds="0.01"/></repeat>',
    "parent": '<set name="holder.vy" to="100"/>',
    "parent's flip": '<set name="holder.flip_x" to="true"/>',
    "removal": '<destroy target="floor"/>',
    "scale": '<set name="floor.scale" to="0.1"/>',
    "outline": '<set name="floor.collider.box" to="[9, 9]"/>',
    "sensor": '<set name="floor.collider.sensor" to="true"/>',
    "group": '<set name="floor.collider.group" to="\'ghost\'"/>',
    "gravity": '<set name="scene.gravity" to="[0, -900]"/>',
}


@pytest.mark.parametrize("stir", STIRS)
@pytest.mark.parametrize("is_restored", [False, True])
def test_a_sleeper_wakes_when_what_holds_it_changes(load, tmp_path, stir, is_restored):
    behaviours = {
        "route": '<route path="M0 0V900" speed="0"/>',
        "swing": '<oscillate seconds="9"/>',
    }
    game = load(
        f"""<entity name="holder"><entity name="floor" x="200" y="20"><collider box="200 20"/>
        {behaviours.get(stir, "")}</entity></entity>{body('x="260"', 'box="20 20" group="crate"')}
        <on event="timer" after="0.86">{STIRS[stir]}</on>""",
        '<group name="crate"/><group name="ghost" ignores="crate"/>',
        settings=DOWN,
    )
    game.step(50)
    if is_restored:
        game.save(tmp_path / "slot")
        game.restore(tmp_path / "slot")
    assert game.eval("sleeping(b)")
    game.step(32)
    assert math.dist(game.eval("[b.x, b.y]"), (260, 0)) > 20


@pytest.mark.parametrize("is_restored", [False, True])
@pytest.mark.parametrize(
    ("name", "value"), [("hook.vy", -99), ("rope.joint.length", 9), ("rope.joint.broken", True)]
)
def test_a_hanging_body_answers_to_its_joint(load, tmp_path, name, value, is_restored):
    rope = '<body/><entity name="rope"><joint type="rope" end="0 -80"/></entity>'
    hook = '<entity name="hook" y="-80"><collider box="9 9"/></entity>' * name.startswith("hook")
    game = load(hook + body(more=rope), settings=DOWN)
    game.step(90)
    if is_restored:
        game.save(tmp_path / "slot")
        game.restore(tmp_path / "slot")
    game.set(name, value)
    game.step(30)
    assert abs(game["b"].y) > 30


def test_a_sleeper_wakes_when_the_mover_under_it_leaves(load):
    cart = '<entity name="cart" y="20"><collider box="60 20"/><mover/></entity>'
    game = load(cart + body(), settings=DOWN)
    game.step(50)
    assert game.eval("sleeping(b)")
    game["cart"].vy = 200
    game.step(30)
    assert game["b"].y > 50
