"""The benchmark workloads in this engine, through its public interface.

usage: ours.py WORKLOAD N
"""

import gc
import json
import statistics
import sys
import time
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import esper
from timing import measure

import engine

HERE = Path(__file__).parent
PONG = HERE.parents[1] / "games" / "pong.xml"


def load(name, n, **variables):
    return engine.load(HERE / "games" / f"{name}.xml", variables={"n": n, **variables})


def frames(game, **schedule):
    """The CPU figure is a tick and all of a frame but the draw calls."""

    def update():
        game.step()
        game.prepare()

    def draw():
        game.renderer.draw(1)
        game.renderer.context.finish()

    game.draw()
    return measure(update, draw, **schedule)


def sprites(n):
    return frames(load("sprites", n))


def moving_sprites(n):
    return frames(load("sprites", n), warm=30, frames=120)


def animated_sprites(n):
    return frames(load("animated", n), warm=30, frames=120)


def particles(n):
    return frames(load("particles", n), warm=30)


def cloth(n):
    """A textured, shaded mesh of n by 2n/3 points, all of which move on every tick."""
    return frames(load("cloth", n), warm=30, frames=120)


def simulated_cloth(n):
    """The example, whose tick solves the threads of a cloth of that size."""
    game = engine.load(PONG.parent / "examples" / "cloth.xml")
    game["banner"].cloth.columns, game["banner"].cloth.rows = n, n * 2 // 3
    return frames(game, warm=30, frames=120)


def trails(n):
    return frames(load("trails", n), warm=40, frames=60)


def characters(n):
    return frames(load("characters", n))


def guards(n):
    """The mean of twenty seconds of play, and the slowest tick with its frame."""
    game, times = load("guards", n), []
    game.draw()
    gc.freeze()  # as the window does
    for _ in range(1200):
        times.append(measure(lambda: (game.step(), game.prepare()), warm=0, frames=1)["cpu_ms"])
    return {"cpu_ms": statistics.mean(times), "worst_ms": max(times)}


def bullets(n):
    return frames(load("bullets", n), warm=125)


def pile(n):
    return measure(load("pile", n).step, warm=0, frames=240, average=statistics.mean)


def horde(n, name="horde", **variables):
    """Timed once the horde has closed in."""
    return measure(load(name, n, **variables).step, warm=240, frames=120, average=statistics.mean)


horde_walls, horde_boxes, topdown_horde, navigator_horde = (
    partial(horde, name="horde_walls", kind=kind)
    for kind in ("circles", "boxes", "topdown", "navigators")
)


def debris(n):
    return measure(load("debris", n).step, warm=70, frames=120)


def lights(n):
    return frames(load("lights", n))


def small_masks(n, size=(48, 48)):
    return frames(load("masks", n, size=size))


def no_masks(_):
    return small_masks(0)


def large_masks(_):
    return small_masks(3, (1280, 720))


def small_level(n, digging=False):
    return frames(load("level", n, digging=digging), warm=30, frames=60)


def large_level(n, digging=False):
    return small_level(n * 100, digging)


small_carve, large_carve = partial(small_level, digging=True), partial(large_level, digging=True)


def tiles(n):
    """A Tiled map, from its file to the first frame, and then under a moving camera.

    As for the peers, the window's context exists beforehand.
    """
    from tile_map import tile_map

    engine.loads('<game size="1280 720"><scene name="main"/></game>').draw()
    with tile_map(n) as path:
        start = time.perf_counter()
        game = engine.loads(
            """<game size="1280 720"><scene name="main">
              <level file="map.tmx"/><entity x="640" y="360" vx="180"><camera/></entity>
            </scene></game>""",
            folder=path.parent,
        )
        game.draw()
        game.renderer.context.finish()
        load = time.perf_counter() - start
        return {"load_ms": load * 1e3, "frame_ms": frames(game)["frame_ms"]}


def large_map(n):
    return {"load_ms": tiles(n)["load_ms"]}


def pong(n):
    return measure(engine.load(PONG).step, warm=0, frames=n, average=statistics.mean)


def snapshot(n):
    game = engine.load(PONG)
    game.step(200)
    return measure(lambda: game.restore(game.snapshot()), frames=n)


def start(_):
    game = engine.load(PONG)
    game.draw()
    game.renderer.context.finish()
    return {}


def plugin_loop(n):
    return measure(load("drift", n, form="loop").step)


def plugin_columns(n):
    return measure(load("drift", n, form="columns").step)


def calls(n, call):
    """`call(game, fly)` for each of `n` entities, from inside a tick as a system would make it."""
    game = load("calls", n)
    flies = game.all("fly")

    def each():
        with game.acting():
            for fly in flies:
                call(game, fly)

    return measure(each, warm=1, frames=7)


def call_by_eval(n):
    return calls(n, lambda game, _: game.eval(f"distance([{game.random()}, 9], [0, 0])"))


def call_function(n):
    return calls(n, lambda game, _: game.functions.distance((game.random(), 9), (0, 0)))


def call_action(n):
    return calls(n, lambda game, fly: game.actions.add(fly, name="z", by=1))


def call_routine(n):
    return calls(n, lambda game, _: game.actions.call(routine="reward", points=2))


def call_spawn(n):
    return calls(n, lambda game, _: game.spawn("spark", x=5, y=5))


def single_rays(n):
    return calls(n, lambda game, fly: game.raycast(fly, fly.id * 37, 400))


def many_rays(n):
    game = load("calls", n)
    angles = [fly.id * 37 for fly in game.all("fly")]
    return measure(lambda: game.raycast_many("fly", angles, 400))


def single_nearest(n):
    return calls(n, lambda game, fly: game.functions.nearest("fly", fly))


def many_nearest(n):
    return measure(partial(load("calls", n).nearest_many, "fly", "fly"))


def many_neighbours(n):
    return measure(partial(load("calls", n).neighbours, "fly", 50, "fly"))


def plain_esper(n):
    @dataclass
    class Transform:
        x: float = 0.0

    @dataclass
    class Drift:
        speed: float = 10.0

    class Clock:
        dt = 1 / 60

    class DriftSystem(esper.Processor):
        def process(self, game):
            for _, (transform, drift) in esper.get_components(Transform, Drift):
                transform.x += drift.speed * game.dt

    for _ in range(n):
        esper.create_entity(Transform(), Drift())
    esper.add_processor(DriftSystem())
    clock = Clock()
    return measure(lambda: esper.process(clock))


if __name__ == "__main__":
    print(json.dumps(globals()[sys.argv[1]](int(sys.argv[2]))))
