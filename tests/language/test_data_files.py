"""A variable that is read from a CSV or JSON file."""

import gzip
from pathlib import Path

import pytest

import engine
from engine.devtools.dependencies import find_dependencies
from engine.runtime.snapshots import take_snapshot
from engine.saving.restoring import switch_program
from engine.saving.writing import to_save

CLEAN = 'id,name,price,weight,rare,code\nsword,"Sword, long",1200,2.5,true,007\npie,Crème,4,0.25,false,12\nbook,1984,15000,1.125,false,100\n'
ROWS = [
    {"id": "sword", "name": "Sword, long", "price": 1200, "weight": 2.5, "rare": True, "code": "007"},
    {"id": "pie", "name": "Crème", "price": 4, "weight": 0.25, "rare": False, "code": "12"},
    {"id": "book", "name": "1984", "price": 15000, "weight": 1.125, "rare": False, "code": "100"},
]  # fmt: skip
GERMAN = "id;name;price;weight;rare;code;;\r\n;;;;;;;\r\nsword;Sword, long;1.200,00;2,5;WAHR;007;;\r\n\r\npie;Crème;4,00;0,25;FALSCH;12;;\r\nbook;1984;15.000,00;1,125;FALSCH;100;;\r\n;;;;;;;\r\n"
ITEMS = '<var name="items" file="items.csv" key="id"/>'


@pytest.fixture
def read(write, load):
    def read(content, options="", name="items.csv"):
        write(content, name)
        return load(top=f'<var name="items" file="{name}" {options}/>').vars.items

    return read


@pytest.mark.parametrize(
    "content",
    [
        CLEAN,
        "\ufeff" + GERMAN,
        "sep=;\r\n" + GERMAN,
        GERMAN.replace(";", "\t").encode("utf-16"),
        CLEAN.replace("true", "TRUE").replace("false", "FALSE").replace("\n", ",,\r"),
        CLEAN.replace("1200", '"1,200.0"').replace("15000", '"15,000"').replace("0.25", "25%"),
        CLEAN.replace("1200", "1\u202f200").replace("15000", "1.5E+04").replace(",4,", ", 4 ,"),
        "".join(f",{line}\n" for line in ["", *CLEAN.splitlines()]),
    ],
)
def test_a_table_as_a_spreadsheet_saves_it_equals_a_clean_one(read, content):
    rows = read(content)
    assert rows == ROWS
    assert [type(value) for value in rows[0].values()] == [str, str, float, float, bool, str]


@pytest.mark.parametrize(
    ("content", "options", "expected"),
    [
        ('a\n"1,234"', 'decimal="comma"', [1.234]),
        ('a\n"1,234"', 'decimal="point"', [1234]),
        ("a,b\n1.234,x", "", [1.234]),
        ("a;b\n0,125;x", "", [0.125]),
        ("a,b\n\u22123,x\n,y\n.5,z", "", [-3, 0, 0.5]),
        ("a\n007\n8", 'types="a=number"', [7, 8]),
        ("a,b c\n1984,1\n2001,2", 'types="b c=bool, a=text" key="a"', None),
        ("a\n12345678901234567890\n5", "", ["12345678901234567890", "5"]),
        ("a,b\nyes,1\n,2\nx,3", 'types="a=bool"', [True, False, True]),
        ('a,b\r\n"two\r\nlines ""{x}""",1', "", ['two\nlines "{x}"']),
        ("a\ncaf\xe9".encode("cp1252"), 'encoding="cp1252"', ["café"]),
        ("a,b", "", []),
    ],
)
def test_columns_get_their_types(read, content, options, expected):
    if expected is None:
        with pytest.raises(engine.GameError, match="'b c' holds true or false, and this is '2'"):
            read(content, options)
    else:
        assert [row["a"] for row in read(content, options)] == expected


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        ('a,b\n5,x\n"1,234",y', "", "items.csv:3: In 'a', '1,234' could mean 1.234 or 1234."),
        ("a;b\n1.234;x", "", "items.csv:2: In 'a', '1.234' could mean 1.234 or 1234."),
        ('a,b\n1.234,"1,5"', "", "items.csv:2: In 'a', '1.234' could mean"),
        ("a;b\n1,5;x\n2.5;y", "", "items.csv:3: In 'a', another row has a decimal comma"),
        ('a,b\n1,"x\ny"\n\n1O,z', "", "items.csv:5: 'a' holds plain numbers, and this is '1O'."),
        ("sep=;\na;b\n$5;x", "", "items.csv:3: 'a' holds plain numbers, and this is '$5'."),
        ("a,b\nx,#REF!", "", "items.csv:2: '#REF!' is the error of a formula."),
        ("a,b\n1,5,x", "", "items.csv:2: 'x' is in column 3, which line 1 does not name."),
        ("My items\na;b\n1;2", "", "items.csv:2: 'b' is in column 2, which line 1 does not name."),
        ("a,b\nx,1\ny,2\nTotal,3", "", "items.csv:4: This row adds up those above it."),
        ("a,a\n1,2", "", "items.csv:1: Two columns are called 'a'."),
        ('a,b\n1,2\n"x,3\n4,5', "", "items.csv:3: A quote in this row is not closed"),
        ("a,b\nx,1\nx,2", 'key="a"', "items.csv:3: The key 'x' is on line 2 too."),
        ("a,b\n1,1\n,2", 'key="a"', "items.csv:3: This row needs text or a number for its key"),
        ("a\nx\ncaf\xe9".encode("cp1252"), "", "items.csv:3: This line is not in UTF-8."),
        ("\n\n", "", "items.csv:1: The file is empty."),
        (b"PK\x03\x04", "", "game.xml:1: 'items.csv' is in a spreadsheet's own format."),
        ("ID\n1", 'key="id"', "game.xml:1: There is no column 'id' to be the key. Did you mean 'ID'?"),
        ("a\n1", 'types="b=text"', "game.xml:1: There is no column 'b'."),
        ("a\n1", 'types="a=int"', "game.xml:1: There is no type of column 'int'."),
        ("a\n1", 'encoding="rot13"', "game.xml:1: There is no encoding 'rot13'."),
        ("a\n1", 'persist="true"', "game.xml:1: A variable from a file takes no 'value' or 'persist'."),
    ],
)  # fmt: skip
def test_a_mistake_names_its_line_and_cause(read, content, options, message):
    with pytest.raises(engine.GameError) as caught:
        read(content, options)
    assert message in str(caught.value)


def test_json_gives_lists_and_tables(read):
    content = '\ufeff[{"id": 1, "foes": ["bat"], "boss": null}, {"id": "007", "foes": {"n": 2}}]'
    table = read(content, 'key="id"', "waves.json")
    assert table == {1: {"id": 1, "foes": ["bat"], "boss": None}, "007": {"id": "007", "foes": {"n": 2}}}  # fmt: skip


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ('{"a": 1,\n}', "The JSON is broken"),
        ('{"a": 1,\n"a": 2}', "a.json:2: This object has the key 'a' twice."),
        ('{"a": 1,\n"b": [NaN]}', "a.json:2: A number here is too large, or is NaN."),
        ('{\n"b": "\\ud800"}', "a.json:2: '\\ud800' holds a code that is no character."),
        ("[" * 40 + "]" * 40, "a.json:1: A list or table holds at most"),
        ('[\n"é"]'.encode("cp1252"), "a.json:2: This line is not in UTF-8."),
    ],
)
def test_a_mistake_in_json_names_its_line(read, content, message):
    with pytest.raises(engine.GameError) as caught:
        read(content, name="a.json")
    assert message in str(caught.value)


def test_rules_read_rows_alone_and_as_a_batch(write, load):
    write(CLEAN, "items.csv")
    game = load(
        '<repeat count="30" as="i"><entity tags="thing"><var name="kind" value="{keys(game.items)[i % 3]}"/>'
        '<on event="tick"><let name="row" to="game.items[self.kind]"/><set name="self.x" to="row.price"/>'
        '<set name="row.price" to="0" if="tick == 2"/></on></entity></repeat>',
        ITEMS,
    )
    game.step(3)
    assert [thing.x for thing in game.all("thing")] == [1200, 4, 15000] * 10


def test_a_misspelt_column_and_a_change_are_refused_at_load(write, mistakes):
    write(CLEAN, "items.csv")
    assert mistakes(
        '<on event="tick"><log text="{game.items.pie.prise}"/>\n<add name="game.items.pie.price" by="1"/></on>'
        '\n<entity><var name="own" file="items.csv"/></entity>',
        ITEMS,
    ) == [
        "game.xml:1: The file of 'items' has no column or key 'prise'. Did you mean 'price'?",
        "game.xml:2: 'items' is read from a file, so it cannot be changed. Change a copy in another variable.",
        'game.xml:3: Only a variable of the game or a scene is read from a file. Copy from one: value="{game.own}".',
    ]


def test_python_cannot_change_the_table_that_games_share(write, load):
    write(CLEAN, "items.csv")
    game = load(top=ITEMS + '<var name="stock" value="{game.items}"/>')
    game.vars.items["pie"]["price"] = 0
    game.set("game.stock.pie.price", 0)
    for change in (
        lambda: setattr(game.vars, "items", {}),
        lambda: game.actions.add(name="game.items", by={"new": 1}),
    ):
        with pytest.raises(engine.GameError, match="read from a file"):
            change()
    assert game.vars.items == {row["id"]: row for row in ROWS}


def test_each_scene_has_its_own_file(write, load):
    write("foes\n3", "one.csv")
    write("foes\n9", "two.csv")
    game = load(
        '<var name="waves" file="one.csv"/><entity name="e" x="{scene.waves[0].foes}"/>',
        '<scene name="hard" extends="main"><var name="waves" file="two.csv"/></scene>',
    )
    assert game["e"].x == 3
    game.goto("hard")
    game.step()
    game.restore(game.snapshot())
    assert (game["e"].x, game.scene_vars.waves) == (9, [{"foes": 9}])


def test_a_save_holds_no_table_and_takes_an_edited_one(write, load):
    write(CLEAN, "items.csv")
    scene = '<entity name="tag"><text value="{game.items.pie.price} gold"/></entity>'
    load(scene, ITEMS).save("old.save")
    assert b"Sword" not in gzip.decompress(Path("old.save").read_bytes())
    write(CLEAN.replace(",4,", ",44,"), "items.csv")
    game = load(scene, ITEMS)
    game.restore("old.save")
    assert game["tag"].text.value == "44 gold"


def test_a_live_edit_reaches_what_was_worked_out_from_the_table(write, load):
    write(CLEAN, "items.csv")
    scene, top = '<entity name="e" x="{game.items.pie.price}"/>', ITEMS + '<var name="n" value="{len(game.items)}"/>'  # fmt: skip
    game = load(scene, top)
    write(CLEAN.replace(",4,", ",44,") + "axe,Axe,1,1,true,01", "items.csv")
    switch_program(game.state, load(scene, top).program, to_save(game.state, take_snapshot(game.state)))  # fmt: skip
    assert (game["e"].x, game.vars.n) == (44, 4)


def test_the_file_is_packed(write, load):
    write(CLEAN, "items.csv")
    load(top=ITEMS)
    assert Path("items.csv").absolute() in find_dependencies(Path("game.xml")).files


@pytest.mark.parametrize("owner", ["game", "scene"])
@pytest.mark.parametrize("is_live", [False, True])
def test_a_repeat_follows_the_rows_of_an_edited_table(write, load, owner, is_live):
    scene = f"""<repeat count="{{len({owner}.items)}}" as="i">
        <entity tags="ware" x="{{values({owner}.items)[i].price}}"><entity><text value="{{keys({owner}.items)[i]}}"/></entity></entity>
    </repeat>"""
    parts = (scene, ITEMS) if owner == "game" else (ITEMS + scene,)
    write("id,price\na,1\nb,2\nc,3", "items.csv")
    game = load(*parts)
    game.destroy(game.all("ware")[2])
    for rows, prices in ("a,1\nb,2\nc,4", [1, 2]), ("a,1", [1]), ("a,1\nd,7", [1, 7]):
        saved = to_save(game.state, take_snapshot(game.state))
        game.save("old.save")
        write(f"id,price\n{rows}", "items.csv")
        if is_live:
            switch_program(game.state, load(*parts).program, saved)
        else:
            (game := load(*parts)).restore("old.save")
        game.step()
        assert [ware.x for ware in game.all("ware")] == prices
