import pytest
from helpers import LOG, ROOT, note, tap

import engine

PAUSE = f"""<include library="pause"/>{LOG}
    <axis name="walk" negative="left a" positive="right"/>
    <control name="jump" keys="space w" pad="a"/><control name="fire" keys="x" pad="b"/>
    <on event="press">{note("event.control")}</on>"""


def click(game, *texts):
    for text in texts:
        game.click(text)
        game.step()


@pytest.fixture
def settings(load):
    game = load('<entity name="hint"><text value="{keys_of(\'jump\')}"/></entity>', PAUSE)
    tap(game, "escape")
    click(game, "Settings")
    return game


def test_the_pause_menu_opens_and_closes_from_keys_and_pads(load):
    game, scenes = load("", PAUSE), []
    for key in ("escape", "escape", "pad_start", "pad_dpdown", "pad_a", "pad_b", "space"):
        tap(game, key)
        scenes.append(game.scene)
    assert scenes == [
        "pause",
        "main",
        "pause",
        "pause",
        "pause_settings",
        "pause",
        "pause_settings",
    ]
    tap(game, "pad_start", "up", "enter", "space")
    assert game.scene == "main" and game.eval("game.log") == ["pause", "pause", "jump"]
    tap(game, "escape")
    click(game, "Quit")
    assert game.finished


def test_a_scene_can_refuse_it(load):
    game = load("", PAUSE, settings='pausable="false"')
    tap(game, "escape")
    assert game.scene == "main"


def test_the_settings_set_volumes_and_the_screen(settings):
    tap(settings, "left", "down", "left", "left")
    click(settings, "Full screen")
    assert settings.eval("[volume(), volume('music'), fullscreen()]") == [0.95, 0.9, True]
    settings.input.set_fullscreen(False)  # as F11 does
    settings.step()
    assert not settings.eval("game.full_screen")


def test_kept_settings_apply_from_the_start(load):
    keymap = [["jump", ["k", "gone"]], ["retired", ["x"]]]
    game = load("", PAUSE, variables={"keymap": keymap, "effects_volume": 0.5, "full_screen": True})
    tap(game, "space", "k", "x")
    assert game.eval("[game.log, volume('effects'), fullscreen()]") == [["jump", "fire"], 0.5, True]


def test_a_key_is_captured_rebound_and_reset(settings):
    game = settings
    for label, key in (("Jump", "enter"), ("Walk left", "j"), ("Fire", "escape")):
        click(game, label)
        tap(game, key)
    tap(game, "escape", "escape", "space", "enter", "pad_a", "x")
    game.input.set_button("j", True)
    assert game.eval("[game.log[1:], axis('walk')]") == [["jump", "jump", "fire"], -1]
    assert game["hint"].text.value == "Enter"
    tap(game, "escape")
    click(game, "Settings", "Reset keys")
    assert game.eval("[game.keymap, keys_of('jump'), keys_of('walk-')]") == [
        [],
        "Space, W",
        "Left, A",
    ]


@pytest.mark.parametrize(
    ("key", "keymap"),
    [
        ("w", [["jump", ["space", "pad_a"]], ["fire", ["w", "pad_b"]]]),
        ("right", [["walk+", ["x"]], ["fire", ["right", "pad_b"]]]),
        ("pad_a", [["jump", ["space", "w", "pad_b"]], ["fire", ["pad_a", "x"]]]),
        ("x", []),
    ],
)
def test_a_key_in_use_is_taken_and_leaves_nothing_without_one(settings, key, keymap):
    click(settings, "Fire")
    tap(settings, key)
    assert settings.eval("game.keymap") == keymap and settings.scene == "pause_settings"


def test_waiting_for_a_key_ends_by_itself(settings):
    click(settings, "Fire")
    settings.step(310)
    tap(settings, "k")
    assert settings.eval("game.keymap") == []


def test_any_key_is_an_event(load):
    game = load(f'<on event="key">{note("event.key")}</on>', LOG)
    tap(game, "q", "pad_y", "mouse_left")
    assert game.eval("game.log") == ["q", "pad_y", "mouse_left"]


@pytest.mark.parametrize(("more", "corner"), [("", 9), ('<include library="interface"/>', 2)])
def test_a_games_template_restyles_only_a_library_that_it_includes(load, more, corner):
    own = '<template name="button"><shape box="5 5" corner="2"/></template><var name="ui_accent" value="red"/>'
    game = load('<entity name="a" extends="button"/>', own + PAUSE + more)
    assert (game["a"].widget is not None) == bool(more)
    tap(game, "escape")
    resume = game["pause_menu"].children[1]
    assert (resume.shape.corner, resume.children[0].shape.stroke) == (corner, "red")
    click(game, "Resume")
    assert game.scene == "main"


def test_a_games_control_is_applied_on_top(load):
    game = load("", '<control name="pause" keys="p"/>' + PAUSE)
    assert game.eval("[keys_of('pause'), keys_of('pause', 'pad')]") == ["P", "Start"]


@pytest.mark.parametrize("size", ["320 180", "1920 1080", "400 900"])
def test_the_menus_fit_any_view(load, size):
    game = load("", PAUSE, root=f'size="{size}"')
    tap(game, "escape")
    click(game, "Settings", "Volume", "Reset keys", "Back", "Quit")
    assert game.finished


@pytest.mark.parametrize("name", ["cave", "heist", "isle"])
def test_the_larger_games_pause(name):
    game = engine.load(ROOT / "games" / f"{name}.xml")
    first = game.scene
    tap(game, "escape")
    click(game, "Settings", "Back", "Resume")
    assert game.scene == first and game.time == pytest.approx(game.dt)


def test_mistakes_name_the_file_and_line(mistakes):
    (found,) = mistakes("", '\n<include library="paws"/>')
    assert found.startswith("game.xml:2: ") and "pause" in found
    assert mistakes("", "<include/>") == [
        "game.xml:1: <include> takes one of 'file', 'library' and 'package'."
    ]
    found = mistakes("", '<include library="pause"/><var name="keymap" value="3"/>')
    assert any("libraries/pause.xml:" in each.replace("\\", "/") for each in found)


def test_a_levels_labels_do_not_mean_the_librarys_templates(load, write):
    write(
        '<svg xmlns="http://www.w3.org/2000/svg"><rect xmlns:i="http://www.inkscape.org/namespaces/inkscape" i:label="column" width="9" height="9"/></svg>',
        "a.svg",
    )
    game = load('<level file="a.svg"/>', PAUSE + '<material name="column"/>')
    assert game.eval("material_at(4, 4)") == "column"


def test_full_screen_is_remembered_from_the_pause_menu(load):
    game = load(top='<include library="pause"/>')
    tap(game, "escape")
    game.input.set_fullscreen(True)
    game.step()
    assert game.eval("game.full_screen and scene.name == 'pause'")
