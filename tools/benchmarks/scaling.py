"""Scenes that are written afresh for any size, to see how time and memory grow.

usage: scaling.py SCENE N
"""

import gc
import json
import math
import os
import random
import sys
import tempfile
import time
from pathlib import Path

from PIL import Image
from timing import measure

import engine
from engine.devtools.live_editing import LiveEditor

ANYWHERE = 'x="{random(0, 1280)}" y="{random(0, 720)}"'
DRIFTING = 'vx="{random(-60, 60)}" vy="{random(-60, 60)}"'


def main(content, count=None):
    repeated = content if count is None else f'<repeat count="{count}" as="i">{content}</repeat>'
    return f'<scene name="main">{repeated}</scene>'


def scattered(n, room=60):
    """Places for n things that each have a square of this side."""
    side = round(math.sqrt(n) * room)
    return f'x="{{random(0, {side})}}" y="{{random(0, {side})}}"'


def images(folder, count):
    for at in range(count):
        Image.new("RGBA", (8 + at, 8), (at * 30 % 256, 99, 200, 255)).save(folder / f"{at}.png")


def sprites(n, folder):
    images(folder, 1)
    return main(f'<entity {ANYWHERE} {DRIFTING}><sprite image="0.png"/></entity>', n)


def crowd(n, folder):
    """Ten templates with images of their own, on three layers, sorted by depth."""
    images(folder, 10)
    layers = "".join(f'<layer name="layer{at}"/>' for at in range(3))
    templates = "".join(
        f"""<template name="kind{at}" layer="layer{at % 3}" {ANYWHERE} {DRIFTING}>
        <sprite image="{at}.png"/><on event="tick"><set name="self.z" to="self.y"/></on>
        </template>"""
        for at in range(10)
    )
    return (
        layers
        + templates
        + main("".join(f'<entity extends="kind{a}"/>' for a in range(10)), n / 10)
    )


def hierarchy(n, folder):
    """Turning chains, twenty deep."""
    chain = '<entity x="9" spin="10"><shape circle="3"/>' * 19 + "</entity>" * 19
    return main(f"<entity {ANYWHERE}>{chain}</entity>", n / 20)


def movers(n, folder):
    parts = '<shape circle="5"/><collider/><mover response="bounce"/>'
    return main(f"<entity {scattered(n)} {DRIFTING}>{parts}</entity>", n)


def sensors(n, folder):
    """Each with a rule that counts what it meets."""
    parts = """<var name="met" value="0"/><shape circle="5"/><collider sensor="true"/>
    <on event="collide" with="mote"><add name="self.met" by="1"/></on>"""
    return main(f'<entity tags="mote" {scattered(n)} {DRIFTING}>{parts}</entity>', n)


def shooting(n, folder):
    """Shots that come and go among as many targets, which are in a rule with them."""
    return f"""<template name="shot" {scattered(n)} vx="300"><shape circle="2"/>
    <collider sensor="true"/><lifetime seconds="0.5"/>
    <on event="collide" with="target"><add name="other.hits" by="1"/><destroy/></on></template>
    <scene name="main"><repeat count="{n}"><entity tags="target" {scattered(n)}>
    <var name="hits" value="0"/><shape box="12 12"/><collider/></entity></repeat>
    <on event="tick"><repeat count="{n // 50}"><spawn extends="shot"/></repeat></on></scene>"""


def rules(n, folder):
    """A rule that adds to a variable of the game."""
    rule = """<on event="tick" if="self.x gt 100"><add name="game.total" by="self.vx"/>
    <set name="self.vx" to="-self.vx"/></on>"""
    return '<var name="total" value="0"/>' + main(
        f"<entity {ANYWHERE} {DRIFTING}>{rule}</entity>", n
    )


def nearest(n, folder):
    """Each looks for the closest of a tenth as many others."""
    rule = """<on event="tick"><set name="self.angle" to="nearest('food').x"/></on>"""
    hunters = f"<entity {ANYWHERE} {DRIFTING}>{rule}</entity>" * 10
    return main(f'<entity tags="food" {ANYWHERE}/>{hunters}', n / 10)


def waits(n, folder):
    rule = """<on event="tick"><wait seconds="{random(0.1, 0.5)}"/>
    <tween name="self.x" by="9" seconds="0.1"/></on>"""
    return main(f'<entity {ANYWHERE}><shape circle="3"/>{rule}</entity>', n)


def text(n, folder):
    """Every label changes on every tick."""
    label = '<text value="{self.x:.1f}" size="12"/>'
    return main(f"<entity {ANYWHERE} {DRIFTING}>{label}</entity>", n)


def written(n, folder):
    """Each entity is written out, as an editor would export it."""
    images(folder, 3)
    each = '<entity extends="tree" x="{}" y="{}"><sprite image="{}.png"/></entity>\n'
    lines = (each.format(random.randrange(1280), random.randrange(720), at % 3) for at in range(n))
    tree = '<template name="tree"><var name="hp" value="3"/><sprite image="0.png"/></template>'
    return tree + main("".join(lines))


def drawing(n, folder):
    """A level that is one jagged path of n points."""
    points = " ".join(f"{at * 4},{400 + random.randrange(30)}" for at in range(n))
    svg = f"""<svg xmlns="http://www.w3.org/2000/svg" width="{n * 4}" height="720">
    <path d="M0,720 {points} V720Z" fill="peru"/></svg>"""
    (folder / "level.svg").write_text(svg)
    return main('<level file="level.svg"/>')


def timed(work):
    started = time.perf_counter()
    result = work()
    return (time.perf_counter() - started) * 1e3, result


def write(name, n, folder):
    random.seed(1)
    path = folder / f"{name}{n}.xml"
    path.write_text(f'<game size="1280 720">{globals()[name](n, folder)}</game>')
    return path


def start(path):
    game = engine.load(path)
    game.prepare()
    return game


def megabytes():
    """Of this process, now. It includes what a software rasteriser holds."""
    gc.collect()
    return int(Path("/proc/self/statm").read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE") / 1e6


def run(name, n, folder):
    start(write(name, 60, folder)).step()  # so that imports are left out
    path, before = write(name, n, folder), megabytes()
    load_ms, game = timed(lambda: start(path))
    gc.freeze()  # as the window does
    cpu_ms = measure(lambda: (game.step(), game.prepare()), warm=35)["cpu_ms"]
    grown = megabytes() - before
    return {
        "load_ms": load_ms,
        "cpu_ms": cpu_ms,
        "save_ms": timed(lambda: game.save(folder / "save"))[0],
        "restore_ms": timed(lambda: game.restore(folder / "save"))[0],
        "edit_ms": timed(lambda: (LiveEditor(game).reload([path]), game.prepare()))[0],
        "MB": grown,
    }


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        print(json.dumps(run(sys.argv[1], int(sys.argv[2]), Path(temporary))))
