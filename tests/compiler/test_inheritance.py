from helpers import LOG, note


def test_later_templates_win_and_a_shared_ancestor_is_applied_once(load):
    game = load(
        '<entity name="e" extends="left right" y="4"/>',
        """<template name="root" x="1" y="1" z="1" vx="10"/>
        <template name="left" extends="root" x="2" z="2" vx="{base * 2}"/>
        <template name="right" extends="root" z="3" vx="{base + 1}"/>""",
    )
    assert game.eval("[e.x, e.y, e.z, e.vx]") == [2, 4, 3, 21]


def test_components_merge_by_field_and_an_outline_replaces_another(load):
    game = load(
        '<entity name="e" extends="t"><shape circle="5" opacity="{base / 2}"/></entity>',
        '<template name="t"><shape box="4 4" fill="red" opacity="0.5"/></template>',
    )
    shape = game["e"].shape
    assert (shape.box, shape.circle, shape.fill, shape.opacity) == (None, 5, "#ff0000", 0.25)
    shape.box = (2, 3)
    assert game.eval("[e.shape.box, e.shape.circle]") == [[2, 3], None]


def test_base_is_the_default_when_nothing_is_inherited(load):
    assert load('<entity name="e" scale="{base * 3}"/>')["e"].scale == 3


def test_an_overriding_variable_keeps_the_inherited_type(load):
    game = load(
        '<entity name="e" extends="t"><var name="word" value="5"/><var name="b" value="{base}!"/></entity>',
        '<template name="t"><var name="word" value="hi"/><var name="b" value="ho"/></template>',
    )
    assert game.eval("[e.word, e.b]") == ["5", "ho!"]


def test_children_merge_by_name_and_may_gain_templates(load):
    game = load(
        '<entity name="e" extends="t"><entity name="gun" extends="big" y="2"/><entity/></entity>',
        """<template name="t"><entity name="gun" x="1" y="1"/><entity/></template>
        <template name="big" scale="3"/>""",
    )
    assert game.eval("[gun.x, gun.y, gun.scale, len(e.children)]") == [1, 2, 3, 3]


def test_rules_accumulate_unless_replaced_or_removed(load):
    game = load(
        f"""<entity extends="t"><on id="a" event="start">{note("'new a'")}</on>
        <on id="b" remove="true"/></entity>""",
        f"""{LOG}<template name="t"><on id="a" event="start">{note("'a'")}</on>
        <on id="b" event="start">{note("'b'")}</on><on event="start">{note("'c'")}</on></template>""",
    )
    assert game.eval("game.log") == ["new a", "c"]


def test_removal_of_tags_components_variables_and_children(load):
    game = load(
        """<entity name="e" extends="t" tags="-a c"><shape remove="true"/>
        <var name="v" remove="true"/><entity name="kid" remove="true"/></entity>""",
        """<template name="t" tags="a b"><shape circle="1"/><var name="v" value="1"/>
        <entity name="kid"/></template>""",
    )
    assert [len(game.all(selector)) for selector in ("a", "b", "c", "t", "kid")] == [0, 1, 1, 1, 0]
    assert game["e"].shape is None
    assert not hasattr(game["e"], "v")


def test_two_parents_may_remove_the_same_thing(load):
    game = load(
        '<entity name="e" extends="a b"/>',
        """<template name="t"><shape circle="1"/></template>
        <template name="a" extends="t"><shape remove="true"/></template>
        <template name="b" extends="t"><shape remove="true"/></template>""",
    )
    assert game["e"].shape is None


def test_instances_share_no_lists(load):
    game = load(
        '<repeat count="30"><entity extends="t"/></repeat><entity name="e" extends="t"/>',
        '<template name="t"><var name="bag" value="[[0], 1]"/></template>',
    )
    game.set("e.bag[0][0]", 5)
    game.set("all('t')[3].bag[1]", 7)
    assert [e.bag for e in game.all("t") if e.bag != [[0], 1]] == [[[0], 7], [[5], 1]]
    assert game.spawn("t").bag == [[0], 1]


def test_values_are_set_in_the_order_in_which_they_need_each_other(load):
    game = load(
        top="""<template name="t" x="{self.a + 1}"><var name="home" value="{self.x * 2}"/>
        <var name="a" value="{self.b}"/><var name="b" value="3"/></template>"""
    )
    assert game.spawn("t").home == 8
    assert game.spawn("t", b=10).home == 22


def test_a_name_means_the_one_in_the_same_instance_first(load):
    game = load(
        """<entity name="a" extends="tank" x="1"/><entity name="b" extends="tank" x="2"/>
        <entity name="gun" x="99"/>""",
        """<template name="tank"><entity name="gun"/>
        <entity><on event="start"><set name="gun.y" to="parent.x"/></on></entity></template>""",
    )
    assert game.eval("[a.children[0].y, b.children[0].y, gun.x, gun.y]") == [1, 2, 99, 0]


def test_includes_are_read_once_and_paths_follow_the_file(load, write):
    write('<library><include file="b.xml"/><template name="a" extends="b"/></library>', "lib/a.xml")
    write('<library><template name="b" x="7"/></library>', "lib/b.xml")
    game = load(
        '<entity name="e" extends="a"/>', r'<include file="lib/a.xml"/><include file="lib\b.xml"/>'
    )
    assert game["e"].x == 7


def test_repeated_entities_see_their_turn_in_rules_and_text(load):
    game = load(
        """<repeat count="2" as="i"><repeat count="30" as="j"><entity tags="cell" x="{j}">
        <text value="{i}-{j}"/><on event="tick"><set name="self.y" to="i * 100 + j"/></on>
        </entity></repeat></repeat>"""
    )
    game.step()
    last = game.all("cell")[-1]
    assert (last.x, last.y, last.text.value) == (29, 129, "1-29")


def test_the_nearest_living_descendant_has_a_name(load):
    game = load(
        """<entity name="tank"><var name="seen" value="[]"/><entity name="label" x="1"/>
        <entity><entity name="label" x="2"/></entity><on event="tick">
        <add name="self.seen" by="[label.x if label else 0]"/><destroy target="{label}"/></on></entity>
        <entity name="label" x="3"/>"""
    )
    game.step(3)
    assert game["tank"].seen == [1, 2, 0]


def test_a_value_that_uses_the_whole_of_self_sees_all_its_other_values(load):
    game = load(
        '<entity name="hero" x="400"/><entity name="e" extends="t" x="{350 * 2}"/>',
        """<template name="t" vx="{cos(direction(self, hero))}">
        <var name="home" value="{self.world_x}"/><var name="word" value="{'wide'}"/>
        <shape box="{text_width(self)} 9"/><text value="{self.word}"/></template>""",
    )
    assert game.eval("[e.vx, e.home, e.shape.box[0]]") == [-1, 700, game.eval("text_width(e)")]


def test_a_mixin_may_build_on_a_value_that_only_its_users_have(load):
    game = load(
        '<entity name="e" extends="orc tough"/>',
        """<template name="orc"><var name="hp" value="3"/></template>
        <template name="tough"><var name="hp" value="{base * 2}"/></template>""",
    )
    assert game["e"].hp == 6
