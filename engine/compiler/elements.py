"""The structural elements and core events. Their docstrings become the reference manual."""

from collections.abc import Mapping
from typing import Annotated, Any, Literal

from engine.assets.fonts.stack import Fonts
from engine.errors import Invalid
from engine.schema.decorators import declaration, element, event, scene_settings
from engine.schema.field_types import (
    Amount,
    Color,
    File,
    FileType,
    ItemsType,
    Name,
    Number,
    Pair,
    Reference,
    Selector,
    Size,
    TargetsType,
    TextType,
    WholeNumber,
)
from engine.world.entities import Entity

MAX_DEPTH = 64  # of nested elements, includes, templates or calls
FORMAT = 1
MAX_ITERATIONS = 1_000_000  # of one <repeat>
EXPRESSION_ATTRIBUTES = ("if", "to", "by", "that", "until", "when")
GLOBAL_NAMES = ("self", "other", "parent", "game", "scene", "event", "base", "time", "dt", "tick")

Targets = Annotated[list[Entity], TargetsType()]
SceneName = Annotated[str, Reference("scene")]
Words = Annotated[tuple[str, ...], ItemsType(TextType())]


@element
class GameElement:
    """The root of a game file."""

    _xml_name = "game"

    title: str = ""
    """The window's title. The file's name when absent."""
    id: str = ""
    """Names the folder of a player's saves. Defaults to the title, so set it before retitling."""
    size: Annotated[tuple[int, int], ItemsType(WholeNumber(1, 8192), 2, "width and height")] = (
        800,
        600,
    )
    """The size of the view, in pixels."""
    pixel_art: bool = False
    """Draws the picture at that size, with hard edges, and enlarges it by a whole number."""
    background: Color = "black"
    """The colour behind everything, unless a scene sets its own."""
    font: Fonts | None = None
    """Font files for all text, separated by commas. They follow those that a `<text>` names."""
    rate: Annotated[float, Number(1, 1000)] = 60
    """Simulation ticks a second."""
    start: SceneName | None = None
    """The first scene. The first one written when absent."""
    format: Annotated[int, WholeNumber(1)] = FORMAT
    """The version of the language that the file is written in."""


@element
class Library:
    """The root of an included file. It holds what a game holds."""

    format: Annotated[int, WholeNumber(1)] = FORMAT
    """The version of the language that the file is written in."""


@element
class Include:
    """Brings in the declarations of another file, once however often it is named."""

    file: Annotated[File, FileType()] | None = None
    """An XML file whose root is `<library>`."""
    library: Literal["interface", "pause", "dialogue"] | None = None
    """A library that comes with the engine, in place of `file`."""
    package: str | None = None
    """An installed Python package that holds the `file`, which is `library.xml` by default."""


@element
class Plugin:
    """Runs Python that adds components, systems, actions, events and functions to this game."""

    file: Annotated[File, FileType()] | None = None
    """A Python file."""
    module: str | None = None
    """An installed module, in place of `file`. `__main__` is the running script."""


@element
class Var:
    """A variable of the game, a scene or an entity; a value that `<emit>` sends; or a parameter."""

    name: Name
    """Its name in expressions."""
    value: str | None = None
    """A number, `true`, `false`, `none`, text, a `[list]`, a `['key': value]` table or an
    `{expression}`."""
    type: Literal["number", "bool", "text", "markup", "list", "table", "entity"] | None = None
    """Its type, where the value alone would suggest another. `markup` is text with tags."""
    template: Name | None = None
    """In place of `type`: it is text, the name of a template that extends this one, or empty."""
    persist: bool = False
    """Keeps a variable of the game from one run to the next: for high scores and settings."""
    remove: bool = False
    """Drops the inherited variable of this name."""
    file: Annotated[File, FileType()] | None = None
    """A CSV or JSON file, in place of `value`, for the game or a scene. Rules cannot change it."""
    key: str | None = None
    """The file's column by which rows are looked up. When absent, the rows are a list."""
    types: str = ""
    """The types of a CSV file's columns, where the cells would suggest others: `code=text`."""
    decimal: Literal["point", "comma"] | None = None
    """A CSV file's decimal mark, where a number such as 1,234 could mean two things."""
    encoding: str | None = None
    """The file's encoding, such as `cp1252`, if it is not UTF-8 or UTF-16."""
    translate: str = ""
    """The file's columns, or JSON keys, whose text is translated. `*` is all of a JSON file."""


@element
class Template:
    """A description of an entity, for entities, spawns and other templates to extend."""

    name: Name
    """Its name in `extends` and in selectors."""
    extends: Words = ()
    """Templates to apply first, in order."""
    tags: Words = ()
    """Words to select it by. They add to inherited ones, and `-tag` drops one."""


@element
class EntityElement(Template):
    """An object in a scene, or a child of another entity."""

    _xml_name = "entity"

    name: Name | None = None  # type: ignore[assignment]
    """Its name in expressions and selectors. A child overrides the inherited child of its name."""
    remove: bool = False
    """Drops the inherited child of this name."""


@element
class Scene:
    """A screen or level: its entities, variables and rules."""

    name: Name
    """Its name in `<goto>`."""
    extends: Words = ()
    """Scenes to apply first, in order, as templates are applied to an entity."""


@scene_settings
class Backdrop:
    background: Color = "black"
    """The colour behind everything. The game's when absent."""


@scene_settings
class CoreSceneSettings:
    """A game that has its own scene variable or setting of one of these names goes without it."""

    time_scale: Annotated[float, Number(0, 100)] = 1
    """How fast the scene runs: 0 is frozen, and 0.5 is half speed. Screen layers keep real time,
    and so does any rule that sets this."""
    keep: bool = False
    """Keeps the scene as it is when a `<goto>` leaves it, for the next visit."""


@declaration
class Layer:
    """A drawing layer for entities. Layers stack in the order written."""

    name: Name
    """Its name in an entity's `layer`. Undeclared, `main` is the lowest and `hud` the highest."""
    parallax: float = 1
    """How far it moves with the camera: 0 is not at all, and 1 is with the world."""
    parallax_y: float | None = None
    """The same for up and down, if that differs."""
    parallax_origin: Pair | None = None
    """Where the camera is when the layer lines up with the world. By default, half of `size`."""
    order: int = 0
    """Stacks it beside `main`, wherever it is written: -1 is just behind that, and 1 just over."""
    space: Literal["world", "screen"] = "world"
    """A screen layer ignores the camera, light and effects, and is drawn above the world layers."""
    lit: bool = True
    """False makes the layer ignore lighting, as a sky should."""
    repeat: Size = (0, 0)
    """Tiles the layer endlessly, every so many pixels across and down. 0 does not repeat."""
    drift: Pair = (0, 0)
    """Pixels a second by which a layer that repeats slides along: for clouds."""
    sort: Literal["z", "y"] = "z"
    """With `y`, of two entities with the same `z`, the one lower down is drawn in front."""
    sharp: bool = False
    """Puts it on the screen, above the others. Pixel art draws it at the window's resolution."""
    camera: Selector | None = None
    """Only this camera shows it. A screen layer is then fixed to that camera's viewport."""

    @staticmethod
    def check(fields: Mapping[str, Any], components: Mapping[str, Any]) -> None:
        drift, repeat = (fields.get(name, (0, 0)) for name in ("drift", "repeat"))
        if ... not in (drift, repeat) and any(
            d and not r for d, r in zip(drift, repeat, strict=True)
        ):
            raise Invalid("A layer can drift only in a direction in which it has a 'repeat'.")
        if fields.get("sharp") is True and fields.get("space") == "world":
            raise Invalid("A sharp layer is fixed to the screen, so its 'space' cannot be 'world'.")

    @property
    def moves_with_world(self) -> bool:
        """Whether the layer scrolls with the world, so its entities are drawn where they are."""
        return self.parallaxes == (1, 1) and self.space == "world" and not any(self.repeat)

    @property
    def parallaxes(self) -> tuple[float, float]:
        return self.parallax, self.parallax if self.parallax_y is None else self.parallax_y

    @property
    def takes_light(self) -> bool:
        return self.lit and self.space == "world"


@declaration
class Language:
    """A language that the game can be played in. `game.language` holds the current one's name."""

    name: str
    """Its code, such as `de` or `pt_BR`. The game starts in the first, until a player chooses."""
    label: str = ""
    """What a menu calls it, in the language itself."""
    file: Annotated[File, FileType()] | None = None
    """A gettext `.po` file. Absent for the language that the game is written in."""
    font: Fonts | None = None
    """Font files for its script. They come before the game's `font` while it is in use."""


@element
class On:
    """A rule: actions to run when an event reaches its owner."""

    event: Name | None = None
    """The event: a built-in one, or any name that an `<emit>` sends."""
    when: str | None = None
    """In place of an event: runs once each time that this turns true."""
    if_: str | None = None
    """Runs only when this is true."""
    with_: Targets | None = None
    """Runs only when `other` is one of these."""
    control: Annotated[str, Reference("control")] | None = None
    """For `press` and `release`: the control. Any control when absent."""
    consume: bool = False
    """For `press`: it is tried before other rules. Once it runs, that key does nothing else."""
    every: Amount | None = None
    """For `timer`: seconds between firings, read again after each."""
    after: Amount | None = None
    """For `timer`: seconds until the first firing, which is the only one without `every`."""
    id: Name | None = None
    """Lets `<switch>` turn this rule off, and lets whatever inherits it replace or remove it."""
    remove: bool = False
    """Drops the inherited rule with this `id`."""


@element
class State:
    """Rules that are active only while the entity's variable `state` holds this state's name."""

    name: Name
    """Its name in `<become>`. An entity starts in its first state, unless it declares `state`."""
    remove: bool = False
    """Drops the inherited state of this name, with its rules."""


@element
class Routine:
    """Actions for `<call>` to run. Its `<var>` children are its parameters."""

    name: Name
    """Its name in `<call>`, and as a tag of its own unless an action has that name."""


@element
class Test:
    """Actions that `engine test` runs against a fresh game with seed 0."""

    name: str
    """What the test shows."""
    scene: SceneName | None = None
    """The scene to start in."""


@event(is_broadcast=False)
class Start:
    """The rule's owner has been created, along with the rest of its scene or spawn."""


@event
class TickEvent:
    """A step of the simulation, before things move."""

    _xml_name = "tick"


@event(is_broadcast=False, attributes=("every", "after"))
class Timer:
    """The time in the rule's `after` or `every` has passed."""


@event(is_broadcast=False, to_entities=True)
class Enter:
    """The entity has come into a `<state>`, or has started in one."""

    state: str
    """The state that it entered."""
    previous: str
    """The state before, or empty text."""


@event(is_broadcast=False, to_entities=True)
class Exit:
    """The entity has left a `<state>`."""

    state: str
    """The state that it left."""
    next: str
    """The state that it is going to."""


@event(is_broadcast=False, to_entities=True)
class DestroyEvent:
    """The entity was destroyed. It can still be read."""

    _xml_name = "destroy"
