import random

import pytest
from helpers import pixels

UI = '<include library="interface"/>'


def box(entity):
    """Left, top, width and height in the view."""
    width, height = entity.rect.actual_width, entity.rect.actual_height
    return entity.world_x - width / 2, entity.world_y - height / 2, width, height


def block(name, more=""):
    return f'<entity name="{name}"><rect width="40" height="20" {more}/></entity>'


@pytest.mark.parametrize(
    ("written", "corner"),
    [
        ('anchor="top_left"', (0, 0)),
        ('anchor="bottom_right" margin="10 5"', (750, 575)),
        ('anchor="center" offset="3 -4"', (383, 286)),
        ('anchor="0.25 1"', (190, 580)),
    ],
)
def test_an_anchor_holds_before_any_tick(load, written, corner):
    assert box(load(block("a", written))["a"]) == (*corner, 40, 20)


def test_a_column_fits_its_children_and_stretches_those_with_no_width(load):
    game = load(f"""
        <entity name="all"><rect anchor="top_left" padding="5"/><layout gap="10"/><shape/>
          {block("a")}<entity name="b"><rect height="8"/></entity><entity><rect/></entity>
          <entity name="loose" x="7"><shape circle="90"/></entity>
        </entity>""")
    assert box(game["all"]) == (0, 0, 50, 48) and game["all"].shape.box == (50, 48)
    assert box(game["b"]) == (5, 35, 40, 8) and game["loose"].x == 7
    game["a"].visible = False
    assert game.eval("all.rect.actual_height") == 18


@pytest.mark.parametrize(
    ("layout", "grow", "first", "second"),
    [
        ('align="start"', 0, (0, 0, 40, 20), (40, 0, 40, 20)),
        ('align="end" justify="end"', 0, (120, 30, 40, 20), (160, 30, 40, 20)),
        ('justify="center" gap="20"', 0, (50, 15, 40, 20), (110, 15, 40, 20)),
        ('justify="end"', 1, (0, 15, 160, 20), (160, 15, 40, 20)),
    ],
)
def test_a_row_shares_out_its_room(load, layout, grow, first, second):
    game = load(f"""
        <entity><rect anchor="top_left" width="200" height="50"/><layout direction="row" {layout}/>
          {block("a", f'grow="{grow}"')}{block("b")}
        </entity>""")
    assert (box(game["a"]), box(game["b"])) == (first, second)


def test_live_text_moves_its_neighbours_in_the_same_tick(load):
    game = load(
        f"""<entity extends="row"><rect anchor="top_left"/><layout gap="0"/>
              <entity name="a" extends="label"><text value="{{'x' * tick}}"/></entity>{block("b")}
            </entity>""",
        UI + '<on event="tick"><expect that="0 le b.world_x - 20 - text_width(a) lt 2"/></on>',
    )
    game.step(9)
    assert box(game["b"])[0] > 60


def test_text_is_drawn_against_the_padding_of_its_rectangle(load):
    game = load(
        '<entity><rect anchor="left" width="300" padding="20"/><text value="H" align="right"/></entity>'
    )
    assert 274 <= pixels(game).any(axis=(0, 2)).nonzero()[0].max() <= 280


def test_an_image_keeps_its_proportions(load, write):
    from PIL import Image

    Image.new("RGB", (40, 10), "red").save("a.png")
    game = load(
        '<entity name="a" extends="image"><rect width="80"/><sprite image="a.png"/></entity>', UI
    )
    assert game["a"].sprite.size == (80, 20)


def test_rows_come_go_and_move_between_lists(load):
    holder = '<entity name="{}"><rect anchor="top_left"/><layout/></entity>'
    game = load(
        holder.format("one")
        + holder.format("two")
        + '<on event="shift"><reparent target="other" parent="two"/></on><on event="timer" after="99"><emit event="shift"/></on>',
        '<template name="line"><rect width="10" height="20"/></template>',
    )
    rows = [game.spawn("line", parent=game["one"]) for _ in range(4)]
    game.destroy(rows.pop(1))
    rows.append(game.spawn("line", parent=game["one"]))
    assert [box(row)[1] for row in rows] == [0, 20, 40, 60]
    game.emit("shift", other=rows[0])
    assert [box(row)[1] for row in rows] == [0, 0, 20, 40]
    assert (box(game["one"])[3], box(game["two"])[3]) == (60, 20)


def test_tweens_work_on_what_is_laid_out_and_a_still_layout_writes_nothing(load):
    game = load(f"""
        <entity><rect anchor="top_left"/><layout/>{block("a")}{block("b")}</entity>
        <on event="start">
          <tween name="a.rect.offset" to="[100, 0]" seconds="1"/><tween name="a.scale" to="3" seconds="1"/>
        </on>""")
    game.step(30)
    assert (game["a"].world_x, game["a"].scale, box(game["b"])) == (70, 2, (0, 20, 40, 20))
    game.step(40)
    columns = [game.world.columns[key] for key in ("x", "y", "rect.actual_width")]
    before = [column.version for column in columns]
    game.step(10)
    assert [column.version for column in columns] == before


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("<layout/>", "<layout> needs a <rect> beside it."),
        ("<rect/><slider/>", "<slider> needs a <widget> beside it."),
        ('<rect anchor="topleft"/>', "'topleft' is not an anchor. Did you mean 'top_left'?"),
        ('<rect padding="1 2 3"/>', "Expected one number, or across and down"),
        ('<rect/><bar low="3"/>', "'low' is 3, which is more than 'high', 1."),
    ],
)
def test_mistakes_name_their_line(mistakes, content, message):
    (found,) = mistakes(f"<entity>\n{content}</entity>")
    assert found.startswith("game.xml:2: ") and message in found


@pytest.mark.parametrize("seed", range(6))
def test_redoing_only_what_changed_gives_what_redoing_everything_does(load, seed):
    game = load(
        '<entity name="root" extends="node"><rect anchor="center"/></entity>',
        '<template name="node"><rect/><layout/><scroll/><text/><shape/></template>',
    )
    chance = random.Random(seed)
    choices = {
        "rect.width": [None, 30, 200],
        "rect.height": [None, 0, 50],
        "rect.grow": [0, 1],
        "rect.padding": [0, 6],
        "rect.anchor": ["top", "left"],
        "rect.cover": ["0 0", "1 0.5"],
        "layout.direction": ["row", "column"],
        "layout.align": ["stretch", "end"],
        "text.value": ["", "a", "many words"],
    }
    for _ in range(150):
        node, (path, values) = chance.choice(game.all("node")), chance.choice([*choices.items()])
        match chance.randrange(12):
            case 0 | 1 | 2:
                game.spawn("node", parent=node)
            case 3 if node.parent:
                game.destroy(node)
            case 4:
                node.visible = not node.visible
            case _:
                setattr(node, path, chance.choice(values))
        nodes = game.all("node")
        game.step()
        before = list(map(box, nodes))
        for each in nodes:
            each.rect.offset = (0, 0)
        game.step()
        assert list(map(box, nodes)) == before
