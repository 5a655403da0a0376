"""Colliders that abut are as smooth as one."""

import itertools

import pytest

MATERIALS = '<material name="m" friction="0.02"/><material name="ball" restitution="0.7"/>'
THINGS = {
    "bouncing ball": '<entity name="b" x="111" y="-50"><collider circle="8" material="ball"/><body/></entity>',
    "rolling ball": '<entity name="b" x="20" y="-8" vx="300"><collider circle="8"/><body/></entity>',
    "slow box": '<entity name="b" x="20" y="-10" vx="70"><collider box="20 20"/><body/></entity>',
    "landing box": '<entity name="b" x="20" y="-30" vx="200"><collider box="30 30"/><body rotate="false"/></entity>',
    "mover": '<entity name="b" x="20" y="-30" vx="300" vy="100"><collider box="20 20"/><mover/></entity>',
    "character": '<entity name="b" x="20" y="-30"><collider box="20 20"/><platformer walk="1"/></entity>',
}


def blocks(*kinds, width=20):
    return "".join(
        f'<entity x="{i * 20}" y="20"><{kind} box="{width} 40" material="m"/></entity>'
        for i, kind in zip(range(20), itertools.cycle(kinds))
    )


def path_of(load, scene, ticks=50):
    game, path = load(scene, MATERIALS, settings='gravity="0 900"'), []
    for _ in range(ticks):
        game.step()
        path += game["b"].x, game["b"].y
    return path


@pytest.mark.parametrize("thing", THINGS)
@pytest.mark.parametrize("holder", ["", 'angle="7"', 'vx="30" vy="-20"'])
def test_blocks_give_the_path_of_one_slab(load, thing, holder):
    def path(floor):
        return path_of(load, f"<entity {holder}>{floor}</entity>{THINGS[thing]}")

    slab = path('<entity x="190" y="20"><collider box="400 40" material="m"/></entity>')
    assert path(blocks("collider")) == pytest.approx(slab, abs=0.3)
    assert path(blocks("collider", 'collider oneway="true"')) == pytest.approx(slab, abs=0.3)


@pytest.mark.parametrize("thing", THINGS)
@pytest.mark.parametrize("angle", [0, 7])
@pytest.mark.parametrize("width", [20, 27])
def test_colliders_beside_terrain_give_the_path_of_terrain(load, thing, angle, width):
    mixed, plain = (
        path_of(
            load,
            f'<entity angle="{angle}">{blocks(kind, "terrain", width=width)}</entity>{THINGS[thing]}',
        )
        for kind in ("collider", "terrain")
    )
    assert mixed == pytest.approx(plain, abs=1.5)


@pytest.mark.parametrize("outline", ['box="20 20"', 'circle="10"'])
def test_a_body_pressed_on_a_wall_of_blocks_falls_freely(load, outline):
    body = f"""<entity name="b" x="10" y="20"><collider {outline} material="ice"/><body/>
    <on event="tick"><force x="-900"/></on></entity>"""
    game = load(
        f'<entity angle="90">{blocks("collider")}</entity>{body}',
        MATERIALS + '<material name="ice" friction="0"/>',
        settings='gravity="0 900"',
    )
    game.step(45)
    assert game.eval("[b.x, b.vy]") == pytest.approx([10, 675], abs=0.3)


@pytest.mark.parametrize("speed", [150, 300])
@pytest.mark.parametrize("outline", ['box="20 20"', 'circle="10"'])
def test_a_body_slides_up_a_ramp_and_over_its_crest(load, outline, speed):
    tops = [(-50, 0), (40, 0), (100, -6), (160, -6), (900, 68)]
    pieces = "".join(
        f'<entity><collider points="{a},{b} {c},{d} {c},99 {a},99" material="m"/></entity>'
        for (a, b), (c, d) in itertools.pairwise(tops)
    )
    points = " ".join(f"{x},{y}" for x, y in [*tops, (900, 99), (-50, 99)])
    body = (
        f'<entity name="b" y="-10" vx="{speed}"><collider {outline} material="m"/><body/></entity>'
    )
    ends = [
        path_of(load, floor + body, 100)[-2:]
        for floor in (
            f'<entity><terrain points="{points}" material="m"/></entity>',
            f'<entity><collider points="{points}" material="m"/></entity>',
            pieces,
        )
    ]
    assert ends[1] == pytest.approx(ends[0], abs=8)  # it meets the ramp a little sooner or later
    assert ends[2] == pytest.approx(ends[1], abs=0.3)


def test_a_real_step_still_stops_a_body(load):
    step = '<entity x="100" y="19"><collider box="20 40" material="m"/></entity>'
    path = path_of(load, blocks("collider") + step + THINGS["slow box"], 90)
    assert max(path[::2]) < 81


@pytest.mark.parametrize("driver", ["<mover/>", "<platformer/>", "<body/>"])
def test_what_is_placed_sunk_in_a_seam_comes_straight_up(load, driver):
    thing = f'<entity name="b" x="50" y="-4"><collider box="10 24"/>{driver}</entity>'
    assert path_of(load, blocks("collider") + thing)[-2:] == pytest.approx([50, -12], abs=0.5)
