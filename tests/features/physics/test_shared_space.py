import pymunk
import pytest

import engine
from engine.devtools.live_editing import LiveEditor

TOP = '<template name="ball"><shape circle="10"/><collider/><body mass="2"/></template>'
BALLS = """<entity name="a" extends="ball" x="100" y="100"/><entity name="b" extends="ball" x="200" y="100"/>
<entity name="post" x="150" y="20"><collider box="8 8"/></entity>
<entity name="floor" x="400" y="420"><terrain box="800 40"/></entity>"""
FALLING = 'gravity="0 900"'


def motion(entity):
    return [getattr(entity, name) for name in ("x", "y", "angle", "vx", "vy", "spin")]


def test_forces_and_impulses_act_as_in_bare_pymunk(load):
    game, space = load("", TOP, settings='gravity="0 100"'), pymunk.Space()
    ball = game.spawn("ball", x=100, y=50, vx=5)
    body = game.body(ball)
    assert (body.mass, body.position, body.velocity) == (2, (100, 50), (5, 0))
    bare = pymunk.Body(2, body.moment)
    space.add(bare)
    space.gravity, bare.position, bare.velocity = (0, 100), (100, 50), (5, 0)
    for tick in range(30):
        for each in (body, bare):
            each.apply_force_at_local_point((40, 0), (0, 3))
            if tick % 10 == 0:
                each.apply_impulse_at_world_point((9, -20), each.position + (2, 0))  # noqa: RUF005
            if tick == 15:
                each.position, each.angle, each.velocity = (400, 60), 1, (0, -7)
        game.step()
        space.step(game.dt)
    degrees = 57.29577951308232
    expected = [
        *bare.position,
        bare.angle * degrees,
        *bare.velocity,
        bare.angular_velocity * degrees,
    ]
    assert motion(ball) == pytest.approx(expected)


@pytest.mark.parametrize("stage", ["input", "update", "motion", "physics", "late"])
def test_a_system_of_any_stage_can_push_and_rules_still_count(load, write, stage):
    write(
        f"""import esper, engine
@engine.system(stage="{stage}")
class Kick(esper.Processor):
    def process(self, game):
        if game.tick == 2:
            game.body(game["a"]).apply_impulse_at_local_point((20, 0))
            game["a"].vx += 1
            game.body(game["a"]).apply_impulse_at_local_point((20, 0))
            game.body(game["a"]).force = (0, 120)
""",
        "kick.py",
    )
    game = load(BALLS, f'{TOP}<plugin file="kick.py"/>')
    game.step(4)
    assert (game["a"].vx, game["a"].vy) == pytest.approx((21, 1))


def test_an_impulse_wakes_a_sleeping_body_and_reading_does_not(load):
    game = load(BALLS, TOP, settings=FALLING)
    game.step(150)
    assert game.body(game["a"]).is_sleeping and game.space.gravity == (0, 900)
    game.body(game["a"]).apply_impulse_at_local_point((0, -600))
    assert game["a"].vy == pytest.approx(-300, abs=1)
    game.step(10)
    assert game["a"].y < 360 and game.functions.sleeping(game["b"])


def test_only_reading_does_not_change_the_run(load):
    watched, plain = (load(BALLS, TOP, settings=FALLING) for _ in range(2))
    for _ in range(120):
        assert watched.body(watched["a"]) in watched.space.bodies
        watched.step()
    plain.step(120)
    assert watched.state_hash() == plain.state_hash()


def test_the_spaces_queries_lead_to_entities(load):
    game = load(BALLS, TOP)
    late = game.spawn("ball", x=500, y=100)
    for point, entity in (((500, 100), late), ((150, 20), game["post"]), ((9, 400), game["floor"])):
        assert (
            game.entity_of(game.space.point_query_nearest(point, 2, pymunk.ShapeFilter()).shape)
            == entity
        )
    assert (
        game.entity_of(game.body(late)) == late and game.entity_of(game.space.static_body) is None
    )


def tie(game):
    a, b, post = (game.body(game[name]) for name in ("a", "b", "post"))
    spring = pymunk.DampedSpring(b, game.space.static_body, (0, 0), (260, 40), 50, 30, 1)
    game.space.add(
        pymunk.PinJoint(post, a), pymunk.SlideJoint(a, b, (0, 0), (0, 0), 0, 100), spring
    )


@pytest.mark.parametrize("way", ["snapshot", "save"])
def test_constraints_and_pending_pushes_are_restored_exactly(load, way):
    game = load(BALLS, TOP, settings=FALLING)
    tie(game)
    game.step(20)
    game.body(game["a"]).apply_impulse_at_local_point((50, 0), (0, 4))
    game.body(game["b"]).apply_force_at_local_point((9000, 0), (0, 4))
    copy, before = engine.load("game.xml"), game.state_hash()
    if way == "save":
        game.save("run.save")
    copy.restore(game.snapshot() if way == "snapshot" else "run.save")
    assert copy.state_hash() == game.state_hash() == before
    assert copy.body(copy["b"]).force.length == pytest.approx(9000)
    for each in (game, copy):
        each.step(90)
    assert copy.state_hash() == game.state_hash()
    assert copy.functions.distance(copy["a"], copy["post"]) == pytest.approx(94.3, abs=1.5)


def test_every_kind_of_constraint_comes_back_as_it_was(load):
    game = load(BALLS, TOP)
    ends, p, q = (game.body(game["a"]), game.body(game["b"])), (1, 2), (3, 4)
    made = [
        *(
            pymunk.PinJoint(*ends, p, q),
            pymunk.SlideJoint(*ends, p, q, 1, 200),
            pymunk.PivotJoint(*ends, (150, 100)),
        ),
        *(
            pymunk.GrooveJoint(*ends, p, q, p),
            pymunk.DampedSpring(*ends, p, q, 5, 6, 7),
            pymunk.DampedRotarySpring(*ends, 1, 2, 3),
        ),
        *(
            pymunk.RotaryLimitJoint(*ends, 0, 2),
            pymunk.RatchetJoint(*ends, 0, 2),
            pymunk.GearJoint(*ends, 1, 2),
            pymunk.SimpleMotor(*ends, 3),
        ),
    ]
    assert {type(each) for each in made} == set(pymunk.Constraint.__subclasses__())
    made[0].max_force, made[1].collide_bodies = 50, False
    game.space.add(*made)

    def settings():
        states = (each.__getstate__() for each in game.space.constraints)
        return [
            [pair for pair in state["init"][2:] + state["general"] if not callable(pair[1])]
            for state in states
        ]

    before = settings()
    game.save("run.save")
    game.restore("run.save")
    assert settings() == before and len(before) == 10


def test_constraints_follow_changes_edits_and_destruction(load, write):
    game = load(BALLS, TOP, settings=FALLING)
    editor = LiveEditor(game)
    tie(game)
    game.step(5)
    game["a"].body.mass = 5
    game["post"].vx = 30
    game.step(5)
    write(game.program.path.read_text().replace('circle="10"', 'circle="12"'))
    assert editor.reload([game.program.path.resolve()]), editor.error
    game.step(60)
    assert game.functions.distance(game["a"], game["post"]) == pytest.approx(94.3, abs=2)
    game.destroy(game["a"])
    game.step(5)
    assert [type(each) for each in game.space.constraints] == [pymunk.DampedSpring]


def test_the_space_stage_puts_back_what_is_not_data(load, write):
    write(
        """import esper, engine, pymunk
@engine.system(stage="space")
class Syrup(esper.Processor):
    def process(self, game):
        def touch(arbiter, space, data):
            game.vars.hit = game.entity_of(arbiter.bodies[0]) or game.entity_of(arbiter.bodies[1])
        game.space.damping = 0.5
        game.space.on_collision(begin=touch)
        game.space.add(pymunk.SlideJoint(game.body(game["b"]), game.space.static_body, (0, 0), (200, 0), 0, 150))
""",
        "syrup.py",
    )
    game = load(
        BALLS, f'{TOP}<plugin file="syrup.py"/><var name="hit" type="entity"/>', settings=FALLING
    )
    game.step(10)
    snapshot = game.snapshot()
    game.step(90)
    ending = game.state_hash()
    game.restore(snapshot)
    game.step(90)
    assert game.state_hash() == ending and game.vars.hit == game["a"]
    assert (game.space.damping, len(game.space.constraints), round(game["b"].y)) == (0.5, 1, 150)
    game.goto("main")
    game.step(91)
    assert (len(game.space.constraints), round(game["b"].y)) == (1, 150)


def test_what_is_not_safe_is_refused(load):
    game = load(f'{BALLS}<entity name="ghost"/>', TOP)
    with pytest.raises(engine.GameError, match="'ghost' has no pymunk body"):
        game.body(game["ghost"])
    old = game.body(game["a"])
    game.snapshot()
    with pytest.raises(engine.GameError, match="has been replaced"):
        old.apply_impulse_at_local_point((1, 0))
    game.body(game["post"]).position = (0, 0)
    with pytest.raises(engine.GameError, match="Move the entity"):
        game.step()
    (space := game.space).add(own := pymunk.Body(1, 1))
    with pytest.raises(engine.GameError, match="Spawn or destroy an entity"):
        game.step()
    space.remove(own)
    game.step()
    assert game.body(game["post"]).position == (150, 20)
    with pytest.raises(engine.GameError, match="only while some entity has a <body>"):
        _ = load().space


@pytest.mark.parametrize("is_cut", [False, True])
def test_an_opening_systems_constraint_is_not_added_again_by_a_restore(write, load, is_cut):
    write(
        """import engine, esper, pymunk
@engine.system(stage="opening")
class Tie(esper.Processor):
    def process(self, game):
        game.space.add(pymunk.DampedSpring(game.body(game["a"]), game.body(game["post"]), (0, 0), (0, 0), 50, 40, 1))
""",
        "tie.py",
    )
    game = load(BALLS, TOP + '<plugin file="tie.py"/>', settings=FALLING)
    game.step(20)
    if is_cut:
        game.space.remove(*game.space.constraints)
    snapshot = game.snapshot()
    game.step(60)
    expected = game.state_hash()
    game.restore(snapshot)
    game.step(60)
    assert len(game.space.constraints) == (not is_cut)
    assert game.state_hash() == expected
