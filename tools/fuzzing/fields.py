"""Games with extreme values in the fields of components, declarations and actions."""

from xml.sax.saxutils import quoteattr

from engine.app.loading import built_in_registry
from engine.render.outlines import OUTLINE_FIELDS
from engine.schema import field_types
from engine.schema.spec import REQUIRED, Role
from engine.schema.values import ValueType

REGISTRY = built_in_registry()
# No value is near a million: a terrain of that size is allowed, and takes half a minute.
MAGNITUDES = (0, 5e-324, 1e-300, 1e-30, 1e-9, 0.001, 0.5, 1, 3, 40, 360, 3000, 1e9, 1e12)
TEXTS = ("", " ", "a", "é\u0301ß", "a\nb\tc", "'\"&<", "W" * 3000, "a b " * 500, "../up", "0")
# Values for field types that take names or files, by the type's label. `trials.py` writes the
# files.
WORDS = {
    "image file": ["coin.png", "stones.png"],
    "pairs of colours": ["red=blue", "white none black #ff000080", "none=red", ""],
    "sheet file": ["frog.json"],
    "SVG file": ["jellyfish.svg", "balloon.svg"],
    "GLSL file": ["plain.glsl"],
    "sound file": ["a440.wav"],
    "font files": ["font.ttf", "built-in, font.ttf"],
    "material's name": ["stuff"],
    "particles's name": ["dust"],
    "layer's name": ["back", "main", "hud"],
    "layers": ["back", "main back", ""],
    "group's name": ["team"],
    "groups": ["team", ""],
    "controls": ["jump"],
    "axes": ["move"],
    "axis's name": ["move"],
    "control's name": ["jump"],
    "sound's name": ["beep"],
    "scene's name": ["main", "other"],
    "template's name": ["crate"],
    "selector": ["subject", "crate", "floor"],
    "selector, {entity} or pointer": ["subject", "crate", "pointer"],
    "selector, self, other, parent or {entities}": ["subject", "crate", "self", "floor"],
    "entity": ["{floor}", "{first}", "none"],
    "colour": ["none", "red", "#00000001"],
    "variable or field": ["game.n", "game.word", "game.flag"],
    "expression": ["game.n", "1e300"],
    "legend": ["x=crate"],
    "text art": ["x", "x.x xxx", "." * 2000 + "x"],
    "list": ["[]", "[0]", "[[1e12, 0]]", "[-1, 1e300]", "['a', none]"],
    "tile sets' names": ["sheet", "sheet sheet"],
    "tile's name or id": ["crate", "0+flip_diagonal", "none", "99999999999"],
    "ids, such as 1 4-7": ["0", "0-2", "1048575", ""],
    "rows of tile numbers": ["[[1, 0], [3758096385, 1]]", "[[]]", "[[1e12]]", "[[268435455]]"],
    "3x3, 4x4, 12x4 or text art": ["3x3", "... .#. ..."],
    "key": ["a"],
    "keys": ["a b", ""],
    "pad buttons": ["a"],
    "pad axes": ["leftx"],
}
# The other components that each component needs in order to do anything.
COMPANIONS = {
    "collider": ["body", "mover", "platformer", "topdown", "shape"],
    "animation": ["sprite", "drawing"],
    "ladder": ["collider"],
    "matte": ["shape"],
    "navigator": ["shape", "collider"],
    "layout": ["rect"],
    **{name: ["collider"] for name in ("body", "mover", "platformer", "topdown")},
    **{name: ["shape", "sprite", "text"] for name in ("shader", "mask", "widget", "transform")},
    **{name: ["rect"] for name in ("scroll", "bar", "field", "menu", "slider", "toggle")},
}
ACTS_ON = {
    **dict.fromkeys(["force", "impulse", "shatter"], "body"),
    **dict.fromkeys(["drop", "jump"], "platformer"),
    **dict.fromkeys(["move", "stamp"], "cell"),
    **dict.fromkeys(["collapse", "lay"], "grid"),
    **dict.fromkeys(["click", "focus", "type"], "field"),
    "navigate": "navigator",
    **dict.fromkeys(["paint", "wipe"], "render_texture"),
    **dict.fromkeys(["set_tile", "tileset", "tile_at", "tile_in", "touched_tiles"], "tiles"),
}
USUAL = {
    "icon": {"name": "gem", "image": "coin.png"},
    "sprite": {"image": "coin.png"},
    "text": {"value": "Some words"},
    "landscape": {"size": "200 200"},
    "grid": {"size": "4 4"},
    "joint": {"from": "{first}", "to": "{floor}"},
    "camera": {"follow": "crate"},
    "render_texture": {"size": "60 40"},
    "navigator": {"goal": "150 10"},
    "vision": {"target": "crate", "fill": "red"},
    "follow": {"target": "crate"},
    "face": {"target": "crate"},
    "emitter": {"rate": "100"},
    "platformer": {"move": "move", "jump": "jump"},
    "topdown": {"across": "move"},
    "material": {"name": "stuff", "carvable": "true"},
    "particles": {"name": "dust"},
    "layer": {"name": "back"},
    "language": {"name": "en"},
    "group": {"name": "team"},
    "sound": {"name": "beep"},
    "control": {"name": "jump", "keys": "space"},
    "axis": {"name": "move", "negative": "left", "positive": "right"},
    "tileset": {"name": "sheet", "image": "stones.png"},
    "tile": {"id": "0", "name": "crate", "solid": "true"},
    "var": {"name": "damage", "value": "2"},
    "tiles": {"tileset": "sheet", "art": "x.x xxx", "legend": "x=crate"},
    "clip": {"name": "a", "frames": "0"},
    "gym": {"controls": "jump", "observation": "[game.n]", "reward": "1"},
    "paint": {"into": "subject"},
    "play": {"sound": "beep"},
    "music": {"sound": "beep"},
    "audio": {"sound": "beep"},
    "drag": {"to": "crate"},
}


def number(chance, low=-field_types.MAX_NUMBER, high=field_types.MAX_NUMBER):
    return min(max(chance.choice(MAGNITUDES) * chance.choice([1, 1, -1]), low), high)


def _points(chance):
    scales, count = [number(chance), number(chance), 30], chance.choice([3, 3, 4, 9])
    sides, shift = [chance.choice(scales) for _ in "xy"], chance.choice([0, 0, number(chance)])
    return " ".join(
        ",".join(f"{(chance.randint(-4, 4) / 4 * side + shift) / 2:g}" for side in sides)
        for _ in range(count)
    )


def extreme(kind, chance):
    """A value that the field type usually accepts, so that it reaches the code that uses it."""
    kind = field_types.non_optional(kind)
    if kind.label in WORDS:
        return chance.choice(WORDS[kind.label])
    match kind, kind.label:
        case field_types.WholeNumber(), _:
            return str(int(number(chance, kind.low, kind.high)))
        case field_types.Number(), _:
            return repr(number(chance, kind.low, kind.high))
        case field_types.BoolType(), _:
            return chance.choice(["true", "false"])
        case field_types.Choice(), _:
            return chance.choice(kind.options)
        case field_types.ItemsType(), _:
            count = kind.count or chance.choice([1, 2])
            return " ".join(extreme(kind.item, chance) for _ in range(count))
        case _, "x,y x,y …":
            return _points(chance)
        case _, "SVG path data":
            a, b, c = (number(chance) for _ in range(3))
            curve = chance.choice(["Z", "", f"A{a} {b} {c} 1 0 9 9", f"Q{a} {b} {c} 0 z"])
            return f"M{_points(chance)}{curve}"
        case _, "CSS gradient":
            how = chance.choice(["linear-gradient({}deg,", "radial-gradient(circle {}px,"])
            return f"{how.format(number(chance))} red {number(chance)}%, blue {number(chance)}px)"
        case _, "colour points":
            return ", ".join(f"{number(chance)} {number(chance)} {c}" for c in ("red", "tan"))
        case _, "number or name":
            return repr(number(chance))
    return chance.choice(TEXTS)


def _attributes(values):
    return "".join(f" {name}={quoteattr(text)}" for name, text in values.items())


def values_for(spec, chance, oddities):
    values = dict(USUAL.get(spec.name, {}))
    if set(OUTLINE_FIELDS) <= spec.fields.keys():
        values["box"] = "20 20"
    fields = [field for field in spec.attributes.values() if field.name != "name"]
    wanted = [f for f in fields if f.default is REQUIRED and f.name not in values]
    for field in wanted + chance.sample(fields, min(oddities, len(fields))):
        values = {
            name: v for name, v in values.items() if name not in spec.exclusive_fields(field.name)
        }
        values[field.name] = extreme(field.field_type, chance)
    return values


def element(spec, chance, oddities):
    inner = element(spec.child_elements[1], chance, oddities) if spec.child_elements else ""
    return f"<{spec.name}{_attributes(values_for(spec, chance, oddities))}>{inner}</{spec.name}>"


def _changes(spec, chance):
    """Actions that set fields, since a value set in play takes another code path than XML's."""
    if not spec.attributes:
        return ""
    field = chance.choice(list(spec.attributes.values()))
    text = extreme(field.field_type, chance).strip("{}")
    source = (
        repr(text) if field_types.non_optional(field.field_type).takes(ValueType.TEXT) else text
    )
    name = "self." + f"{spec.name}.{field.name}".removeprefix("transform.")
    action = chance.choice(["set", "set", "tween"]) if source != repr(text) else "set"
    seconds = {"seconds": repr(number(chance, 0))} if action == "tween" else {}
    return f"<{action}{_attributes({'name': name, 'to': source} | seconds)}/>"


def _call(spec, chance):
    def argument(kind):
        if isinstance(kind, field_types.EntityType) or type(kind) is field_types.FieldType:
            return chance.choice(["self", "self", "first", "floor", "none", "[1e300]"])
        text = extreme(kind, chance)
        return (
            repr(text) if isinstance(field_types.non_optional(kind), field_types.TextType) else text
        )

    call = f"{spec.name}({', '.join(argument(field.field_type) for field in spec.fields.values())})"
    return f'<let name="result" to={quoteattr(call)}/>'


ROLES = (Role.COMPONENT, Role.DECLARATION, Role.ACTION, Role.SETTINGS, Role.FUNCTION)
SUBJECTS = [
    spec
    for role in ROLES
    for spec in REGISTRY[role].values()
    if role is not Role.FUNCTION or spec.target.__module__.startswith("engine.features")
]
# Specs with more fields are listed more often.
TURNS = [spec for spec in SUBJECTS for _ in range(1 + len(spec.attributes) // 3)]


def game(spec, chance):
    """The text of a small game that has a little of everything, around one odd element."""
    components, oddities = REGISTRY[Role.COMPONENT], chance.choice([1, 2, 3])
    main = spec.name if spec.role is Role.COMPONENT else ACTS_ON.get(spec.name)
    main = main or chance.choice(["collider", "sprite", "light", "vision", "emitter", "text"])
    names = [main, chance.choice(COMPANIONS.get(main, ["shape", main]))]
    names += chance.sample(list(components), chance.random() < 0.3)
    parts = "".join(
        element(components[name], chance, oddities if components[name] is spec else 0)
        for name in dict.fromkeys(names)
        if name != "transform"
    )
    is_moved = spec.name == "transform" or chance.random() < 0.3
    pose = values_for(components["transform"], chance, oddities * is_moved)
    holder = values_for(components["transform"], chance, 4 * (chance.random() < 0.15))
    rule = ""
    if spec.role is Role.COMPONENT and chance.random() < 0.4:
        rule = _changes(spec, chance)
    elif spec.role is Role.ACTION:
        rule = element(spec, chance, oddities)
    elif spec.role is Role.FUNCTION:
        rule = _call(spec, chance)
    settings = values_for(spec, chance, oddities) if spec.role is Role.SETTINGS else {}
    view = chance.choice(["flat", "flat", "flat", "topdown", "isometric"])
    declarations = "\n".join(
        element(each, chance, oddities * (each is spec))
        for each in REGISTRY[Role.DECLARATION].values()
    )
    board = '<grid size="4 4"/>' * ("cell" in names)
    child = '<entity><shape circle="3"/><rect width="5" height="5"/></entity>'
    if rule and "self" not in rule and chance.random() < 0.25:  # in a scene with no entities
        scenes = f'<scene name="main"><on event="tick">{rule}</on></scene><scene name="other"/>'
        return f'<game size="64 48">{declarations}<template name="crate"/>{scenes}</game>'
    return f"""<game size="64 48" rate="{chance.choice([60, 60, 60, 1, 1000])}">
{declarations}
<var name="n" value="1"/><var name="word" value="a"/><var name="flag" value="true"/>
<template name="crate"><shape box="8 8"/><collider/></template>
<scene name="main"{_attributes({"gravity": "0 500", "view": view} | settings)}>
<entity name="floor" y="20"><terrain box="300 20" material="stuff"/></entity>
<entity name="first" extends="crate" x="12">{chance.choice(["<body/>", "<mover/>", ""])}</entity>
<entity layer="back" x="9" y="9"><emitter particles="dust" rate="100"/><shape circle="4"/></entity>
{'<entity x="30" y="-9"><light/></entity>' * (chance.random() < 0.2 or main == "occluder")}
<entity{_attributes(holder)}>{board}
<entity name="subject"{_attributes(pose)}>{parts}{child * (chance.random() < 0.3)}
<on event="timer" after="0">{rule}</on>
</entity></entity>
</scene>
<scene name="other"/>
</game>"""
