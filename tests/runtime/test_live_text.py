"""Live text is worked out only when what it shows may have changed, and is never out of date."""

import pytest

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
