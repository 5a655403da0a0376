import pytest
from helpers import LOG, note

import engine

TOP = (
    LOG
    + """<template name="block"><var name="symbol" type="text"/><cell/></template><template name="floor"/>
    <template name="mark"><cell solid="false"/></template>"""
)
LEGEND = 'legend="#ab=block o=floor+mark"'
NEWS = f"""<on event="moved">{note("'moved'")}</on><on event="blocked">{note("other.symbol if other else 'edge'")}</on>"""


def board(art=".", piece="#", at='column="1" row="1"', grid='size="5 5"', rules=""):
    return f"""<entity name="board"><grid cell="10" {grid}/>
        <on event="start"><lay parent="self" art="{art}" {LEGEND}/></on>
        <entity name="piece"><cell {at}/>{NEWS}
            <on event="start"><lay parent="self" art="{piece}" {LEGEND}/></on><on event="go">{rules}</on>
        </entity></entity><on event="press"><emit event="go"/></on>"""


def squares(entities):
    return sorted(((e.world_x - 5) / 10, (e.world_y - 5) / 10) for e in entities)


def go(game):
    game.emit("go")
    game.step()


def test_a_piece_turns_clockwise_about_the_middle_of_its_art(load):
    game = load(board(piece="#.. ### ...", rules='<move turn="1"/>'), TOP)
    first = squares(game["piece"].children)
    assert first == [(1, 1), (1, 2), (2, 2), (3, 2)]
    go(game)
    assert squares(game["piece"].children) == [(2, 1), (2, 2), (2, 3), (3, 1)]
    for _ in range(3):
        go(game)
    assert squares(game["piece"].children) == first


@pytest.mark.parametrize(
    ("move", "place", "news"),
    [
        ('columns="1"', [1, 1], "a"),
        ('columns="-1"', [0, 1], "moved"),
        ('columns="-2"', [1, 1], "edge"),
        ('rows="4"', [1, 1], "edge"),
        ('columns="1" nudges="[[1, 0], [0, -5], [0, 1], [0, 2]]"', [2, 2], "moved"),
        ('columns="1" nudges="[[1, 0]]"', [1, 1], "a"),
    ],
)
def test_a_move_happens_only_if_it_fits(load, move, place, news):
    game = load(board(".... o..a", "##", rules=f"<move {move}/>"), TOP)
    go(game)
    assert game.eval("[piece.cell.column, piece.cell.row]") == place
    assert game.eval("game.log") == [news]


def test_queries_see_changes_at_once(load):
    game = load(board("..... .o..a b#...", "##"), TOP)
    asked = "[fits(piece, 1), fits(piece, 0, 1), room(piece, 1, 0), room(piece, 0, -1)]"
    assert game.eval(asked) == [True, False, 1, 1]
    assert game.eval(
        "[occupant(board, 2, 1, 'piece') == piece, occupant(board, 0, 0, 'block')]"
    ) == [True, None]
    assert game.eval("[e.symbol for e in in_row(board, 2) + in_row(board, 1)]") == list("b#a")
    for block in game.eval("in_row(board, 2) + in_row(board, 1)"):
        game.destroy(block)
    assert game.eval(asked) == [True, True, 2, 1]


def test_grids_are_independent_and_one_without_a_size_has_no_edge(load):
    other = '<entity><grid/><entity><cell column="2" row="1"/></entity></entity>'
    game = load(board(grid="") + other, TOP)
    assert game.eval("[room(piece, 1, 0), fits(piece, -99, -99)]") == [4096, True]


def test_stamping_fills_rows_and_collapsing_drops_what_is_above(load):
    rules = f"""{note("full_rows(board)")}<stamp extends="block"/><destroy/>{note("full_rows(board)")}
        <collapse target="board" rows="{{full_rows(board)}}"/>"""
    scene = board("a.o #.# ..# ### .#.", "b b", grid='size="3 5"', rules=rules)
    game = load(scene, TOP)
    go(game)
    assert game.eval("game.log") == [[3], [1, 3]]
    assert squares(game.all("block")) == [(0, 2), (1, 3), (1, 4), (2, 3)]
    assert game.eval("occupant(board, 1, 3, 'block').symbol") == "b"
    assert squares(game.all("mark")) == squares(game.all("floor")) == [(2, 0)]


def test_what_moves_glides_and_what_is_new_does_not(load):
    game = load(board(grid='glide="0.2"', rules='<move columns="2"/>'), TOP)
    assert game["piece"].x == 15
    go(game)
    game.step(5)
    assert 15 < game["piece"].x < 35
    game.step(7)
    assert game["piece"].x == 35


@pytest.mark.parametrize("form", ["{}", '<on event="start">{}</on>'])
def test_art_lays_out_entities_and_its_mistakes_are_found_at_load(load, mistakes, form):
    def lay(art, legend="#=floor"):
        return form.format(f'<lay art="{art}" legend="{legend}" cell="10" x="100"/>')

    assert squares(load(lay("\n  #.\r\n\t.#\n"), TOP).all("floor")) == [(10, 0), (11, 1)]
    for scene, message in [
        (lay("### # # ###"), "Row 2 of the art, '#', is not as long"),
        (lay("#x"), "lacks 'x'"),
        (lay("#", "#=flor"), "Did you mean 'floor'?"),
        (lay("#", "# floor"), "written like"),
        (lay("#", "#=floor #=floor"), "twice"),
    ]:
        (found,) = mistakes(scene, TOP)
        assert ":1: " in found and message in found


@pytest.mark.parametrize(
    ("rules", "message"),
    [
        ('<move target="board"/>', "'board' is on no grid"),
        ('<move target="{self.children}"/>', "is a part of a piece"),
        ('<move nudges="[1, 0]"/>', "a list of pairs"),
        ('<collapse rows="[1]" target="self"/>', "'piece' has no <grid>"),
        (note("full_rows(board)"), "has a 'size'"),
        ('<spawn extends="block"/>', "belongs inside an entity with a <grid>"),
    ],
)
def test_mistakes_in_play(load, rules, message):
    with pytest.raises(engine.GameError, match=message):
        go(load(board(grid="", rules=rules), TOP))


def test_a_spawned_cell_is_on_its_square_before_it_can_collide(load):
    touchy = f'<cell/><collider box="8 8" sensor="true"/><on event="collide">{note("1")}</on>'
    spawn = '<spawn parent="g"><cell column="4" row="4"/><collider box="80 80"/></spawn>'
    game = load(
        f'<entity name="g"><grid/><entity>{touchy}</entity></entity><on event="timer" after="0.02">{spawn}</on>',
        TOP,
    )
    game.step(5)
    assert game.eval("[len(g.children), game.log]") == [2, []]


def test_variables_named_as_the_components_do_no_harm(load):
    scene = board("#####", rules=f'<move rows="1"/>{note("full_rows(board)")}')
    scene = scene.replace("<grid", '<var name="grid" value="[]"/><grid').replace(
        "<cell ", '<var name="cell" value="1"/><cell '
    )
    game = load(scene, TOP)
    go(game)
    assert game.eval("game.log") == [[0], "moved"]


def test_a_piece_with_no_parts_left_covers_nothing_and_a_grid_can_stand_on_a_grid(load):
    scene = """<entity name="g"><grid/>
        <entity name="p"><cell/><entity name="part"><cell column="5"/></entity></entity>
        <entity name="inner"><cell column="1"/><grid cell="2"/><entity name="it"><cell column="1"/></entity></entity></entity>"""
    game = load(scene)
    game.destroy(game["part"])
    assert game.eval("[fits(inner, -1), fits(inner, 1), occupant(inner, 1, 0, 'it').x]") == [
        True,
        True,
        3,
    ]


def test_many_moves_leave_the_board_equal_to_a_rebuilt_one(load):
    step = '<on event="tick"><move columns="{randint(-1, 1)}" rows="{randint(-1, 1)}" turn="{randint(0, 1)}"/></on>'
    lay = '<on event="start"><lay parent="self" art="## #." legend="#=block"/></on>'
    pieces = f'<repeat count="9" as="i"><entity><cell column="{{i % 3 * 2}}" row="{{i // 3 * 2}}"/>{lay}{step}</entity></repeat>'
    game = load(f'<entity><grid size="8 8" cell="10"/>{pieces}</entity>', TOP)
    seen = set()
    for _ in range(60):
        game.step()
        covered = set(squares(game.all("block")))
        assert len(covered) == 27 and all(0 <= n < 8 for square in covered for n in square)
        seen |= covered
    assert len(seen) > 50


@pytest.mark.parametrize(
    ("scene", "message"),
    [
        ('<on event="press"><lay art="#" legend="#=bad"/></on>', "<shape>"),
        ('<on event="press"><move rows="1"/></on>', "needs a 'target'"),
        ('<lay art="#" legend="#=floor+"/>', "written like"),
    ],
)
def test_mistakes_at_load(mistakes, scene, message):
    assert message in mistakes(scene, TOP + '<template name="bad"><shape/></template>')[0]


@pytest.mark.parametrize("form", ["{}", '<on event="start">{}</on>'])
def test_squares_can_be_oblong_and_each_entity_knows_its_character(load, form):
    top = '<template name="t"><var name="symbol" type="text"/><var name="twice" value="{self.symbol * 2}"/></template>'
    game = load(form.format('<lay art="a. .1" legend="a1=t" cell="20 10"/>'), top)
    assert game.eval("[[e.twice, e.x, e.y] for e in all('t')]") == [["aa", 10, 5], ["11", 30, 15]]


@pytest.mark.parametrize(
    "scene",
    [
        '<entity extends="block"/>',
        '<entity><repeat count="2"><entity><cell/></entity></repeat></entity>',
        '<lay art="#" legend="#=block"/>',
        '<on event="press"><spawn extends="block"/></on>',
        '<entity name="g"><grid/><on event="press"><spawn parent="g"><entity><cell/></entity></spawn></on></entity>',
    ],
)
def test_loading_finds_a_cell_outside_a_grid(mistakes, scene):
    (message,) = mistakes(scene, TOP)
    assert (
        ":1: " in message
        and "has a <cell>, so it belongs inside an entity with a <grid>" in message
    )


def test_a_cell_that_a_rule_may_put_on_a_grid_is_not_refused_at_load(load):
    scene = """<entity name="g"><grid/></entity><entity name="it"><cell/><on event="start">{}</on></entity>"""
    assert load(scene.format('<reparent parent="g"/>'))["it"].x == 16
    with pytest.raises(engine.GameError, match="belongs to a child of a <grid>"):
        load(scene.format('<reparent parent="g" if="false"/>'))


def test_a_cell_is_in_its_place_by_its_start_rule(load):
    tell = f'<on event="start">{note("[self.world_x, self.world_y]")}</on>'
    game = load(
        f"""<entity x="100"><grid cell="10 20" glide="1"/>
            <entity><cell column="2" row="1" turn="1"/>{tell}<entity><cell column="1"/>{tell}</entity></entity>
            <on event="start"><repeat count="30" as="i"><spawn parent="self"><cell column="{{i}}"/>{tell}</spawn></repeat></on>
        </entity>""",
        LOG,
    )
    assert game.eval("game.log") == [[125, 30], [125, 50], *([105 + 10 * i, 10] for i in range(30))]


def test_a_piece_is_stamped_as_it_is_destroyed(load):
    rules = '<move turn="1"/><destroy target="{self.children[0]}"/><destroy/></on><on event="destroy"><stamp extends="block"/>'
    game = load(board(piece="#.. ab. ...", rules=rules), TOP)
    go(game)
    assert [(e.symbol, e.cell.column, e.cell.row) for e in game.all("block")] == [
        ("a", 2, 1),
        ("b", 2, 2),
    ]
    game = load(board(rules=rules), TOP)
    game.destroy(game["board"])
    assert not game.all("block")


def test_computed_art_in_a_scene_is_laid_in_its_place(load):
    game = load(
        f"""<entity tags="thing"><on event="start">{note("count('rock')")}</on></entity>
        <lay art="{{game.cave}}" legend="#=rock" cell="10" x="{{2 * 50}}"/><entity tags="thing" x="1"/>""",
        LOG + '<var name="cave" value="#. .#"/><template name="rock" tags="thing"/>',
    )
    assert [each.x for each in game.all("thing")] == [0, 105, 115, 1]
    game.set("game.cave", "###")
    game.goto("main")
    game.step()
    assert game.eval("game.log") == [2, 3]


def test_occupant_follows_moves_spawns_and_destroys(load):
    game = load(board(art="a.... ..... ....b", piece="##"), TOP)
    game.step()
    grid, piece, find = game["board"], game["piece"], game.functions.occupant

    def everything(selector):
        squares = [(column, row) for row in range(-1, 6) for column in range(-1, 6)]
        return [square for square in squares if find(grid, *square, selector)]

    assert everything("block") == [(0, 0), (1, 1), (2, 1), (4, 2)]
    assert everything("piece") == [(1, 1), (2, 1)]
    game.actions.move(piece, rows=2)
    assert everything("block") == [(0, 0), (4, 2), (1, 3), (2, 3)]
    assert everything("piece") == [(1, 3), (2, 3)]
    oldest = find(grid, 0, 0, "block")
    newer = game.spawn("block", parent=grid)
    assert find(grid, 0, 0, "block") == oldest
    game.destroy(oldest)
    assert find(grid, 0, 0, "block") == newer


def test_a_glider_crosses_a_board_whose_rules_run_on_columns(load):
    spot = """<template name="spot"><cell/><var name="symbol" type="text"/>
        <var name="alive" value="{self.symbol == '#'}"/><var name="near" value="0"/>
        <on event="tick"><set name="self.near" to="0"/><repeat count="9" as="i">
          <let name="n" to="occupant(parent, self.cell.column + i % 3 - 1, self.cell.row + i // 3 - 1, 'spot')"/>
          <add name="self.near" by="1" if="n and n.alive"/></repeat></on>
        <on event="tick"><set name="self.alive" to="self.near == 3 or self.near == 4 and self.alive"/></on>
    </template>"""
    art = " ".join(row.ljust(10, "o") for row in ["o#", "oo#", "###", *[""] * 7])
    lay = f'<on event="start"><lay parent="self" art="{art}" legend="#o=spot"/></on>'
    game = load(f'<entity name="board"><grid/>{lay}</entity>', spot)
    game.step(8)
    alive = [(each.cell.column, each.cell.row) for each in game.all("spot") if each.alive]
    assert alive == [(3, 2), (4, 3), (2, 4), (3, 4), (4, 4)]
