from dataclasses import dataclass

import numpy as np
import pytest

import engine

TEMPLATES = """
<template name="foe" tags="enemy"><var name="hp" value="3"/><var name="angry" value="false"/>
  <var name="team" value="red"/><var name="bag" value="[1]"/></template>
<template name="boss" extends="foe"><var name="hp" value="9"/><shape circle="9"/></template>
"""
SCENE = """
<entity name="a" extends="foe" x="1"/>
<entity name="cart" x="100"><entity name="b" extends="boss" x="2"/></entity>
<entity name="c" extends="foe" x="3"/>
"""


@pytest.fixture
def game(load):
    return load(SCENE, TEMPLATES)


@pytest.fixture
def with_system(load, tmp_path):
    """A game with `count` foes, and a system whose `process` has these lines."""

    def with_system(count, *lines):
        (tmp_path / "ai.py").write_text(
            "import esper, engine\n"
            "@engine.component\nclass Herd:\n    entities: float = 7\n    from_: int = 1\n"
            "@engine.system\nclass Think(esper.Processor):\n    def process(self, game):\n"
            + "".join(f"        {line}\n" for line in lines)
        )
        scene = f'<repeat count="{count}"><entity extends="foe"><herd/></entity></repeat>'
        return load(scene, f'<plugin file="ai.py"/>{TEMPLATES}')

    return with_system


@pytest.mark.parametrize(
    ("parts", "names"),
    [
        (["enemy"], "a b c"),
        (["foe"], "a b c"),
        (["boss"], "b"),
        (["cart"], "cart"),
        (["enemy", engine.Shape], "b"),
        (["enemy", "boss"], "b"),
        (["cart", engine.Shape], ""),
        ([engine.Entity], "a cart b c"),
        ([engine.Entity, engine.Shape], "b"),
    ],
)
def test_columns_tell_their_entities(game, parts, names):
    with game.columns(*parts) as found:
        entities = found[0] if parts[1:] else found
        assert list(entities) == [game[name] for name in names.split()]
        assert entities.name.tolist() == names.split()


def test_entities_are_picked_by_index_mask_or_slice_even_after_the_block(game):
    with game.columns("enemy") as enemies:
        assert enemies[np.argmax(enemies.hp)] is game["b"]
        assert enemies[-1] is game["c"]
        assert enemies[:2] == enemies[[0, 1]] == [game["a"], game["b"]]
        assert (enemies.x.tolist(), enemies.world_x.tolist()) == ([1, 2, 3], [1, 102, 3])
    for enemy in enemies[enemies.hp < 5]:
        game.destroy(enemy)
    game.spawn("foe")
    assert [bool(enemy) for enemy in enemies] == [False, True, False]


def test_variables_of_every_type_are_stored(game):
    with game.columns("enemy", engine.Transform) as (enemies, transform):
        enemies.hp -= transform.x
        enemies.x += 1
        transform.x *= 10
        enemies.angry = enemies.hp < 5
        enemies.team[enemies.hp == 0] = "none"
        enemies.bag[0].append(2)
    seen = [(e.hp, e.x, e.angry, e.team, e.bag) for e in game.all("enemy")]
    assert seen == [
        (2, 20, True, "red", [1, 2]),
        (7, 30, False, "red", [1]),
        (0, 40, True, "none", [1]),
    ]


def test_colours_and_optional_fields_are_stored(game):
    with game.columns(engine.Shape) as shape:
        assert shape.fill.tolist() == ["#ffffff"]
        shape.fill, shape.box = "red", (4, 5)
    shape = game["b"].shape
    assert (shape.fill, shape.box, shape.circle) == ("#ff0000", (4, 5), None)


def test_a_variable_whose_type_is_known_only_in_play_is_an_array_of_numbers(load):
    game = load(
        '<entity extends="foe"/><entity tags="enemy"><var name="hp" value="{game.list[0]}"/></entity>',
        f'{TEMPLATES}<var name="list" value="[5]"/>',
    )
    with game.columns("enemy") as enemies:
        enemies.hp = np.sqrt(enemies.hp + np.array([1, 4]))
    assert [enemy.hp for enemy in game.all("enemy")] == [2, 3]


def test_rules_and_live_text_see_the_change(load):
    game = load(
        '<entity name="a" extends="foe"><text value="{self.hp}"/>'
        '<on when="self.hp == 0"><set name="self.y" to="5"/></on></entity>',
        TEMPLATES,
    )
    game.step(2)
    with game.columns("a") as a:
        a.hp = 0
    game.step()
    assert (game["a"].text.value, game["a"].y) == ("0", 5)


def test_no_entities_give_empty_arrays(load):
    with load("", TEMPLATES).columns("enemy", engine.Shape) as (enemies, shape):
        enemies.hp -= enemies.world_x + shape.corner
        enemies.team = "blue"
        enemies.angry = []
        assert enemies[enemies.angry & (enemies.team == "red")] == []
        assert len(enemies) == len(enemies.hp) == len(shape.fill) == 0


@pytest.mark.parametrize(
    ("name", "value", "message"),
    [
        ("hp", [1, np.nan, 1], "Cannot set 'hp' of 'b'. Expected a finite number"),
        ("x", np.inf, "Cannot set 'x' of 'a'. Expected a number no more than"),
        ("scale", [1, 1, -1], "Cannot set 'scale' of 'c'. Expected a number no less than 0"),
        ("hp", "5", "Cannot set 'hp'. Expected a number, not the text '5'"),
        ("hp", True, "Expected a number, not true"),
        ("hp", None, "Expected a number, not none"),
        ("x", 1j, "Expected a number, not 1j"),
        ("hp", [1, 2], "one each for 3 entities, not 2"),
        ("angry", 1, "Expected true or false, not 1"),
        ("visible", 0.5, "Expected true or false, not 0.5"),
        ("team", 4, "In 'a': Cannot set 'team'. Expected text, not 4"),
        ("world_x", 4, "It can only be read"),
        ("name", "z", "It can only be read"),
        ("hq", 1, "No entity has a variable 'hq'"),
        ("shape", 1, "give columns.. its class, Shape"),
    ],
)
def test_a_wrong_value_is_refused_and_changes_nothing(game, name, value, message):
    before = game.state_hash()
    with pytest.raises(engine.GameError, match=message), game.columns("enemy") as enemies:
        setattr(enemies, name, value)
    assert game.state_hash() == before


def test_misuse_is_explained(game):
    with pytest.raises(engine.GameError, match="Did you mean 'enemy'"), game.columns("enemi"):
        pass
    with game.columns(engine.Entity, engine.Transform) as (entities, transform):
        with pytest.raises(engine.GameError, match="'cart' has no variable 'hp'"):
            entities.hp += 1
        with pytest.raises(engine.GameError, match=r"ask for engine\.Entity"):
            print(transform.entities)
        transform.x += 1
    with pytest.raises(engine.GameError, match="has ended"):
        transform.x = 5


def test_a_row_that_is_reused_in_the_block_keeps_its_new_entitys_values(game):
    with game.columns("enemy") as enemies:
        hp, vx, team = enemies.hp, enemies.vx, enemies.team
        game.destroy(game["a"])
        game.destroy(game["c"])
        new = game.spawn("foe")
        hp[:], vx[:], team[:] = 50, 60, "blue"
    assert (new.hp, new.vx, new.team) == (3, 0, "red")
    assert (game["b"].hp, game["b"].vx, game["b"].team) == (50, 60, "blue")


@pytest.mark.parametrize("count", [3, 3000])  # copies, and the columns' own memory
def test_a_system_can_spawn_destroy_and_set_entities_in_the_block(with_system, count):
    game = with_system(
        count,
        "with game.columns('enemy') as enemies:",
        "    enemies.x += 1",
        "    enemies.hp[0] = 8",
        "    game.destroy(enemies[2])",
        "    for _ in range(2000): game.spawn('foe')",
        "    enemies.x[0] += 1",
        "    enemies[1].x, enemies[1].hp = 40, 5",
    )
    game.step()
    first, second, *_, last = game.all("enemy")
    assert [(e.x, e.hp) for e in (first, second, last)] == [(2, 8), (40, 5), (0, 3)]


@pytest.mark.parametrize("count", [3, 3000])
def test_nan_is_reported_at_the_plugins_line(with_system, count):
    game = with_system(count, "with game.columns('enemy') as e:", "    e.x[1] = float('nan')")
    with pytest.raises(engine.GameError, match=r"(?s)ai\.py:9.*'x' of"):
        game.step()
    assert game.all("enemy")[1].x == 0


def test_a_field_may_be_called_entities_or_a_keyword(with_system):
    game = with_system(2, "with game.columns(Herd) as herd:", "    herd.entities += herd.from_")
    game.step()
    assert [each.herd.entities for each in game.all("foe")] == [8, 8]


def test_a_restored_game_goes_on_alike(with_system):
    game = with_system(
        4,
        "with game.columns('enemy', Herd) as (enemies, _):",
        "    enemies.hp -= enemies.id * 0.25",
        "for enemy in enemies[enemies.hp < 0]:",
        "    game.destroy(enemy)",
        "    esper.add_component(game.spawn('foe').id, Herd())",
    )
    game.step(5)
    start, hashes = game.snapshot(), []
    for _ in range(2):
        game.step(10)
        hashes.append(game.state_hash())
        with game.columns("enemy") as enemies:
            enemies.hp = 99
            game.restore(start)
        assert not any(enemies)
    assert hashes[0] == hashes[1]


def test_an_entity_gives_a_component_by_its_class(game):
    assert game["b"][engine.Shape] is game["b"].shape
    with pytest.raises(engine.GameError, match="'a' has no <shape>"):
        game["a"][engine.Shape]


def test_a_component_can_inherit_fields_from_a_dataclass():
    @dataclass
    class Moving:
        speed: float = 1

    @engine.component
    class Drift(Moving):
        angle: float = 2

    assert repr(Drift(speed=3)) == "Drift(speed=3, angle=2)"
