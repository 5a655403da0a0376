"""Rules as they come naturally, each beside the best rewrite of it.

usage: natural.py written|rewritten N
"""

import json
import sys
import tempfile
from pathlib import Path

from timing import measure

import engine

ANYWHERE = 'x="{random(0, 1280)}" y="{random(0, 720)}"'


def repeated(count, content, attributes=ANYWHERE):
    return f'<repeat count="{count}"><entity tags="u" {attributes}>{content}</entity></repeat>'


def gems(n, is_rewritten):
    """Gems that move towards the nearest player."""
    let, player = (
        ("", "hero") if is_rewritten else ("""<let name="p" to="nearest('player')"/>""", "p")
    )
    rule = f"""<on event="tick">{let}<add name="self.x" by="({player}.x - self.x) * dt"/>
    <add name="self.y" by="({player}.y - self.y) * dt"/></on>"""
    return '<entity name="hero" tags="player" x="640" y="360"/>' + repeated(n, rule)


def sensors(n, is_rewritten):
    """Sensors in a bunch, which care only for the hero."""
    only_hero = 'with="hero"' if is_rewritten else 'if="other == hero"'
    parts = '<shape circle="8"/><collider sensor="true"/>'
    rule = f'<on event="collide" {only_hero}><destroy/></on>'
    bunched = 'x="{random(0, 20)}" y="{random(0, 20)}" vx="{random(-5, 5)}"'
    return f'<entity name="hero" x="640">{parts}</entity>{repeated(n // 10, parts + rule, bunched)}'


def first(n, is_rewritten):
    """Each looks at the oldest of its kind."""
    leader = "leader" if is_rewritten else "all('u')[0]"
    rule = f'<on event="tick"><set name="self.angle" to="{leader}.x"/></on>'
    return f'<entity name="leader" tags="u">{rule}</entity>{repeated(n - 1, rule)}'


def lists(n, is_rewritten):
    """A few read an item of a long list."""
    let, items = ("", "scene.map") if is_rewritten else ('<let name="map" to="scene.map"/>', "map")
    rule = f'<on event="tick">{let}<set name="self.angle" to="{items}[floor(self.x)]"/></on>'
    return f'<var name="map" value="{{range({max(n * 10, 1280)})}}"/>{repeated(n // 20, rule)}'


def run(is_rewritten, n, folder):
    times = {}
    for scene in (gems, sensors, first, lists):
        path = folder / f"{scene.__name__}.xml"
        path.write_text(f'<game><scene name="main">{scene(n, is_rewritten)}</scene></game>')
        times[f"{scene.__name__}_ms"] = measure(engine.load(path).step)["cpu_ms"]
    return times


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        print(json.dumps(run(sys.argv[1] == "rewritten", int(sys.argv[2]), Path(temporary))))
