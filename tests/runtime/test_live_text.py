"""Live text is worked out only when what it shows may have changed, and is never out of date."""

import dataclasses

import pytest

import engine

LABEL = '<entity name="label"><text value="{}"/></entity>'
BOSS = '<template name="big"><var name="hp" value="9"/><shape circle="4"/></template>'


@pytest.mark.parametrize("owner", ["parent", "boss"])
@pytest.mark.parametrize("field", ["hp", "x", "shape.opacity"])
def test_it_follows_a_parent_or_a_named_entity(load, owner, field):
    label = LABEL.format(f"{{{owner}.{field}}}")
    game = load(f'<entity name="boss" extends="big">{label}</entity>', BOSS)
    game.step(2)
    game.set(f"boss.{field}", 0.5)
    game.step()
    assert game["label"].text.value == "0.5"


def test_it_follows_a_name_from_one_entity_to_the_next(load):
    label = LABEL.format("{boss.hp if boss else 'none'}")
    game, seen = load(f'<entity name="boss" extends="big"/>{label}', BOSS), []
    for change in (
        lambda: game.spawn("big", name="boss", hp=5),
        lambda: game.destroy(game["boss"]),
        lambda: game.destroy(game["boss"]),
    ):
        game.step(2)
        change()
        game.step()
        seen.append(game["label"].text.value)
    assert seen == ["5", "9", "none"]


@pytest.mark.parametrize("text", ["{self.world_x}", "{boss.world_x}", "{distance(boss, [0, 0])}"])
def test_it_follows_a_position_in_the_world(load, text):
    game = load(f'<entity vx="60"><entity name="boss">{LABEL.format(text)}</entity></entity>')
    game.step(7)
    assert float(game["label"].text.value) == pytest.approx(7)


CROWD = '<repeat count="3"><entity extends="big"/></repeat>'
STORES = """<var name="items" value="[1, [2]]"/><var name="shop" value="['pie': ['hp': 4]]"/>
    <var name="boss" value="none"/><var name="team" value="[]"/>"""


@pytest.mark.parametrize(
    ("shown", "change"),
    [
        ("count('big')", '<spawn extends="big"/>'),
        ("len(all('big'))", """<destroy target="{all('big')[0]}"/>"""),
        ("sum([b.hp for b in all('big')])", """<add name="all('big')[1].hp" by="1"/>"""),
        ("[b.shape.circle for b in all('big')]", """<set name="game.boss.shape.circle" to="1"/>"""),
        ("[len(b.children) for b in all('big')]", '<spawn parent="{game.boss}"/>'),
        ("game.items[1][0]", '<add name="game.items[1][0]" by="1"/>'),
        ("game.items", '<set name="game.items" to="[true, [2]]"/>'),
        ("game.shop.pie.hp", '<add name="game.shop.pie.hp" by="1"/>'),
        ("game.boss.hp", '<add name="game.boss.hp" by="1"/>'),
        ("game.team[0].hp", '<add name="game.boss.hp" by="1"/>'),
        ("1 if game.boss else 0", '<destroy target="{game.boss}"/>'),
        ("len([b for b in game.team if b])", '<destroy target="{game.boss}"/>'),
        ("count(['big'][0])", '<spawn extends="big"/>'),
    ],
)
def test_it_follows_lists_crowds_and_stored_entities(load, shown, change):
    start = """<set name="game.boss" to="all('big')[2]"/><set name="game.team" to="[game.boss]"/>"""
    rules = f'<on event="start">{start}</on><on event="timer" after="0.1">{change}</on>'
    game = load(CROWD + LABEL.format(f"{{{shown} if game.team else 0}}") + rules, BOSS + STORES)
    game.step(3)
    before = game["label"].text.value
    game.step(5)
    assert before != game["label"].text.value == game.eval(f"text({shown})")


def test_a_tally_of_a_crowd_costs_nothing_while_the_crowd_is_unchanged(load):
    label = LABEL.format("{len([b for b in all('big') if b.hp])}")
    game = load(f'<repeat count="500"><entity extends="big" vx="1"/></repeat>{label}', BOSS)
    game.step(3)
    assert game["label"].text.value == "500" and game.state.work < 500


def test_it_follows_a_list_that_python_changes_in_place():
    @engine.component
    class Bag:
        """Holds things."""

        items: list[float] = dataclasses.field(default_factory=list)

    label = '<entity name="label"><bag/><text value="{len(self.bag.items)}"/></entity>'
    game = engine.loads(f'<game><scene name="main">{label}</scene></game>', plugins=[Bag])
    game.step(2)
    game["label"].bag.items.append(1)
    game.step()
    assert game["label"].text.value == "1"


def test_it_notices_that_an_overlays_entity_has_gone():
    label = LABEL.format("{'here' if game.team and game.team[0] else 'gone'}")
    game = engine.loads(f"""<game>{STORES}
        <scene name="main">{label}<on event="start"><push scene="menu"/></on></scene>
        <scene name="menu"><entity><on event="start"><set name="game.team" to="[self]"/></on></entity>
          <on event="timer" after="0.05"><pop/></on></scene></game>""")
    game.step(10)
    assert len(game.vars.team) == 1 and game["label"].text.value == "gone"


def test_a_spawns_text_shows_the_event_and_the_other_as_they_were(load):
    spawn = '<spawn name="label"><text value="{other.hp} - {event.amount}"/></spawn>'
    game = load(
        f"""<entity><on event="hurt">{spawn}</on></entity>
        <entity name="boss" extends="big">
        <on event="start"><emit event="hurt"><var name="amount" value="3"/></emit></on></entity>""",
        BOSS,
    )
    game.step()
    game.set("boss.hp", 1)
    game.restore(game.snapshot())
    game.step()
    assert game["label"].text.value == "9 - 3"
