"""Edits the object of an SVG drawing that an entity was made from."""

import math
import re
from collections.abc import Callable
from functools import cached_property

import numpy as np

from engine.assets.svg import coords, shapes
from engine.assets.svg.coords import Matrix, pose_matrix
from engine.compiler.inheritance import Definition
from engine.compiler.nodes import Value
from engine.editor.edits import Edit
from engine.editor.sources.numbers import number_text, shifted
from engine.editor.sources.source import VARIABLES, EntitySource, Field
from engine.editor.sources.svg import copies, labels, outlines, transforms
from engine.editor.sources.svg.transforms import decimals_in, set_attributes, transform_of
from engine.editor.sources.xml import with_attributes
from engine.errors import Invalid, Origin
from engine.features.importers.levels.attributes import DrawingOrigin
from engine.features.importers.levels.labels import SHORT_FIELDS, TERRAIN_KEYS
from engine.features.importers.levels.placement import Placement
from engine.geometry.outline import OUTLINE_FIELDS
from engine.schema.colors import pack_color

LABEL = Field("", "label")  # the whole of it, as it is written
ROUTE_LINE = Field("route line", "path")  # the line that it follows, where that is drawn
_POSE = {Field("", name): 0.0 for name in ("x", "y", "angle")} | {Field("", "scale"): 1.0}
_OUTLINED = ("terrain", "shape", "collider")


def placement_of(definition: Definition) -> Placement | None:
    origin = definition.node.origin
    return origin.placement if isinstance(origin, DrawingOrigin) else None


def label_keys(field: Field) -> list[str]:
    """The keys that can set a field, the usual one first."""
    component, name = field
    if component in ("", VARIABLES):
        return ["template" if field == ("", "extends") else name]
    if field == ("joint", "type"):
        return ["joint", field.path]
    if name in {"terrain": TERRAIN_KEYS, "collider": ("material", "oneway")}.get(component, ()):
        return [name, field.path]
    return [field.path, *[name] * (name in SHORT_FIELDS.get(component, ()))]


def _is_drawn(value: Value | None) -> bool:
    """Whether it comes from the object's geometry or paint, and not from a label or a template."""
    return bool(value and isinstance(value.origin, DrawingOrigin) and not value.origin.attribute)


def paint_attributes(role: str, color: str, opacity: float = 1) -> dict[str, str]:
    """Inkscape takes a colour's alpha only as a property of its own."""
    *rgb, alpha = pack_color(color).to_bytes(4, "little")
    is_plain = alpha in (0, 255) and re.fullmatch(r"[a-z]+|#(\w{3}){1,2}", color)
    fraction = min(alpha / 255 / opacity, 1) if alpha < 255 and not is_plain else 1
    color = "none" if color == "transparent" else color if is_plain else f"#{bytes(rgb).hex()}"
    return {role: color, f"{role}-opacity": transforms.number(fraction, 2)}


class SvgSource(EntitySource):
    """The object turns and scales about its centre."""

    def __init__(self, definition: Definition, placement: Placement) -> None:
        super().__init__(definition)
        self.placement, self.node, self.words = placement, placement.node, placement.words
        self._label_attribute = next((a for a in labels.ATTRIBUTES if self.node.get(a)), "")

    @property
    def title(self) -> str:
        """Its label, or else its id, after what it is a clone of."""
        node = self.node
        own = node.get("inkscape:label") or node.get("data-engine") or node.get("id")
        original = node.get("href").removeprefix("#") if node.tag == "use" else ""
        inherited = self.placement.inherited.get("template") or self.placement.inherited.get(
            "material"
        )
        if own or original:
            return f"{original} {own}".strip()
        groups = (each.get("inkscape:label") for each in reversed(self.placement.ancestors))
        group = inherited.value if inherited else next(filter(None, groups), "")
        return f"{group.rpartition('#')[2]} {node.tag}".strip()

    @property
    def pivot(self) -> complex:
        """Its centre, in the entity's space. Plain terrain has its origin at the level's."""
        return 0j if "x" in self.definition.node.values else self.placement.centre

    @property
    def is_line(self) -> bool:
        """Whether it is only a stroke, so that its path is not the outline of its area."""
        return self.placement.style["fill"] == "none" != self.placement.style["stroke"]

    def _drawn_pose(self) -> dict[Field, float]:
        """Before any label changes it. A marker's scale is a factor of its template's."""
        values = {field: field.value_in(self.definition) for field in _POSE}
        return _POSE | {
            field: coords.numbers(value.text)[0]
            for field, value in values.items()
            if value and _is_drawn(value)
        }

    @property
    def _centre(self) -> complex:
        """In the space of the entity's parent."""
        x, y, *_ = self._drawn_pose().values()
        return complex(x, y) + self.pivot

    @property
    def _from_entity(self) -> Matrix:
        """From the entity's space to the object's own coordinates."""
        x, y, angle, scale = self._drawn_pose().values()
        pose = pose_matrix((x, y), angle, scale, _is_drawn(self.definition.values.get("flip_x")))
        return np.linalg.solve(self.placement.to_parent @ self.placement.matrix, pose)

    def is_outline(self, field: Field) -> bool:
        """Whether it is one of the outline fields of a component that has the drawn outline."""
        if field.component not in _OUTLINED or field.name not in OUTLINE_FIELDS:
            return False
        values = (Field(field.component, name).value_in(self.definition) for name in OUTLINE_FIELDS)
        return any(map(_is_drawn, values))

    @cached_property
    def outline(self) -> tuple[str, str] | None:
        """The object's own, with its curves, and without its stroke or clip: a field and its text.

        A box or a circle is about the pivot. None for a group, a clone or a picture.
        """
        node, view, matrix = self.node, self.placement.view, np.linalg.inv(self._from_entity)
        if node.tag not in shapes.SHAPES:
            return None
        (width, tilt), (lean, height) = abs(matrix[:2, :2])
        if node.tag == "circle" and math.isclose(
            coords.max_scale(matrix), scale := coords.decompose(matrix)[1]
        ):
            return "circle", number_text(view.read(node, "r")[0] * scale)
        if node.tag == "rect" and tilt + lean < 1e-5 and not any(view.read(node, "rx", "ry")):
            size = np.multiply(view.read(node, "width", "height"), (width, height))
            return "box", transforms.numbers(size, 3)
        return "path", outlines.transformed_path(outlines.path_of(node, view), matrix, 4)

    @cached_property
    def route_line(self) -> str | None:
        """The path of `ROUTE_LINE`, in the level's pixels."""
        if not (line := self.placement.route) or line.node.tag not in shapes.SHAPES:
            return None
        return outlines.transformed_path(outlines.path_of(line.node, line.view), line.matrix, 4)

    def text_of(self, field: Field) -> str | None:
        if field == LABEL:
            return self.node.get(self._label_attribute) or None
        if self.is_outline(field) and self.outline:
            return self.outline[1] if self.outline[0] == field.name else None
        return super().text_of(field)

    def is_own(self, field: Field) -> bool:
        if field == LABEL:
            return bool(self._label_attribute)
        value = field.value_in(self.definition)
        origin = value and value.origin
        is_here = origin and (origin.source, origin.index) == (
            self.origin.source,
            self.origin.index,
        )
        return bool(is_here) or _is_drawn(value)

    def write(self, edit: Edit, field: Field, text: str | None) -> None:
        value = field.value_in(self.definition)
        is_labelled = bool(value and value.origin.attribute in labels.ATTRIBUTES)
        if field == LABEL:
            set_attributes(
                edit, self.origin, {self._label_attribute or self._new_label_attribute: text}
            )
        elif self.is_outline(field):
            self._reshape(edit, field.name, text)
        elif field == ROUTE_LINE and text and (line := self.placement.route):
            outlines.reshape(edit, line, "path", text, np.linalg.inv(line.matrix))
        elif field.component == "route" and field.name in OUTLINE_FIELDS and self.placement.route:
            raise Invalid("This route is a line of the drawing. Reshape that with the Points tool.")
        elif is_labelled or "{" in (text or ""):
            self._write_label(edit, field, text)
        elif field in _POSE:
            self._write_pose(edit, field, text)
        elif text and _is_drawn(value) and (paint := self._paint(field, text)):
            self._set_style(edit, paint)
        elif text is None and _is_drawn(value):
            raise Invalid(f"'{field.name}' comes from the drawing, so it has nothing to revert to.")
        else:
            self._write_label(edit, field, text)

    def _write_pose(self, edit: Edit, field: Field, text: str | None) -> None:
        try:
            new = _POSE[field] if text is None else float(text)
        except ValueError:
            new = np.nan
        if not np.isfinite(new):
            raise Invalid(f"Expected a number, not '{text}'.")
        self.adjust(edit, {field: (self._drawn_pose()[field], new)})

    def adjust(self, edit: Edit, changes: dict[Field, tuple[float, float]]) -> None:
        pose = {field: (default, default) for field, default in _POSE.items()}
        for field, (old, new) in changes.items():
            value = field.value_in(self.definition)
            if number_text(old) == number_text(new):
                continue
            if field in pose and not (value and value.origin.attribute in labels.ATTRIBUTES):
                pose[field] = old, new
            elif value and "{" in value.text:
                self.write(edit, field, shifted(value.text, new - old))
            else:
                self.write(edit, field, number_text(new))
        (x, y, angle, _), (old, new) = (b - a for a, b in pose.values()), pose[Field("", "scale")]
        if not (old and new > 0):
            raise Invalid("An object in a drawing needs a scale above 0.")
        centre = self._centre
        change = pose_matrix((centre.real + x, centre.imag + y), angle, new / old)
        change = change @ pose_matrix((-centre.real, -centre.imag))
        to_parent = self.placement.to_parent @ self._outer
        self._transform(edit, np.linalg.solve(to_parent, change @ to_parent))

    @property
    def _outer(self) -> Matrix:
        """From the coordinates of the object's group to the level's pixels."""
        style = self.placement.style
        if style["transform"] != self.node.get("transform", "none"):
            raise Invalid("CSS gives this its transform. Write that as an attribute.")
        if style["transform-origin"] != "0 0" or self.node.tag == "svg":
            raise Invalid("A nested <svg>, or a 'transform-origin', must be moved in Inkscape.")
        return self.placement.matrix @ np.linalg.inv(transform_of(self.node))

    @property
    def _may_slide(self) -> bool:
        """Whether to move it by its `x` and `y`. A clone that has none takes a transform."""
        if self.node.tag == "use" and self.node.attributes.keys().isdisjoint("xy"):
            return False
        return not any("url(" in value for value in self.placement.style.values())

    def _transform(self, edit: Edit, change: Matrix) -> None:
        """As in Inkscape, its clones stay where they are."""
        document, node = edit.find(self.origin)
        view, decimals = self.placement.view, decimals_in(self._outer)
        link, root = f"#{node.get('id')}", self.placement.ancestors[0]
        set_attributes(
            edit, self.origin, transforms.transformed(node, change, view, decimals, self._may_slide)
        )
        for each in root.walk() if f'{link}"' in document.text.replace("'", '"') else ():
            if each.tag == "use" and each.get("href") == link:
                clone = edit.find(each.origin)[1]
                own = transform_of(clone) @ pose_matrix(view.read(clone, "x", "y"))
                back = own @ np.linalg.inv(own @ change)
                attributes = transforms.transformed(clone, back, view, decimals + 1, False)
                set_attributes(edit, each.origin, attributes)

    def _reshape(self, edit: Edit, field: str, text: str | None) -> None:
        if text is None:
            raise Invalid("An object in a drawing needs an outline.")
        centre = self.pivot if field in ("box", "circle") else 0j
        matrix = self._from_entity @ pose_matrix((centre.real, centre.imag))
        outlines.reshape(edit, self.placement, field, text, matrix)

    def _paint(self, field: Field, text: str) -> dict[str, str]:
        """The style properties that stand for a field. None do if the label must hold it."""
        style, node = self.placement.style, self.node
        if field.component not in _OUTLINED or field.name not in ("fill", "stroke"):
            return {}
        role = "stroke" if self.is_line else field.name
        if node.tag not in shapes.SHAPES and role not in node.attributes:
            return {}
        paint = paint_attributes(role, text, self.placement.opacity)
        return {name: new for name, new in paint.items() if name == role or new != style[name]}

    def _set_style(self, edit: Edit, properties: dict[str, str]) -> None:
        """Each goes where it takes effect: a `style`, or a style sheet, overrides an attribute."""
        has_sheet = any(each.tag == "style" for each in self.placement.ancestors[0].walk())
        for name, text in properties.items():
            node = edit.find(self.origin)[1]
            style = node.attributes.get("style", "")
            if old := re.search(rf"(?<![\w-]){name}\s*:\s*([^;!]*[^;!\s])", style):
                edit.set(self.origin, "style", style[: old.start(1)] + text + style[old.end(1) :])
            elif has_sheet or (style and name not in node.attributes):
                edit.set(self.origin, "style", f"{style.rstrip('; ')};{name}:{text}".lstrip(";"))
            else:
                edit.set(self.origin, name, text)

    @property
    def _new_label_attribute(self) -> str:
        return labels.attribute_for(self.node, self.placement.ancestors[0])

    def _write_label(self, edit: Edit, field: Field, text: str | None) -> None:
        key, *others = label_keys(field)
        keys = {key, *(each for each in others if each not in self.definition.variables)}
        if text is not None and field.component:
            keys.add(f"{field.component}.remove")
        if field.name in OUTLINE_FIELDS:
            keys |= {Field(field.component, name).path for name in OUTLINE_FIELDS}
        if field == ("", "tags") and text and (outer := self.placement.inherited.get("tags")):
            text = " ".join(tag for tag in text.split() if tag not in outer.value.split()) or None
        new = "" if text is None else labels.setting_text(key, text, self.words)
        self._relabel(edit, keys.__contains__, new)

    def _relabel(self, edit: Edit, is_old: Callable[[str], bool], new: str) -> None:
        node, target = edit.find(self.origin)[1], self._label_attribute or self._new_label_attribute
        for name in labels.ATTRIBUTES:
            old = node.attributes.get(name, "")
            if (text := labels.replaced(old, is_old, new * (name == target), self.words)) != old:
                edit.set(self.origin, name, text or None)

    def add_component(self, edit: Edit, tag: str, fields: dict[str, str]) -> None:
        """A label adds a component by setting a field of it, and `remove` is one that all have."""
        removal = f"{tag}.remove"
        if removal in labels.settings_of(self.node, self.words):
            return self._relabel(edit, removal.__eq__, "")  # so the template's comes back
        pairs = (fields or {"remove": "false"}).items()
        settings = (labels.setting_text(f"{tag}.{name}", text, self.words) for name, text in pairs)
        return self._relabel(edit, removal.__eq__, " ".join(settings))

    def remove_component(self, edit: Edit, tag: str, is_inherited: bool) -> None:
        own = self.definition.node.components.get(tag)
        if own and not own.origin.attribute:
            raise Invalid(f"Its <{tag}> is what is drawn. Delete the object, or change its label.")
        prefixes = (f"{tag}.", f"{tag}=")
        new = f"{tag}.remove=true" * is_inherited
        self._relabel(edit, lambda key: f"{key}=".startswith(prefixes), new)

    def delete(self, edit: Edit) -> None:
        edit.remove(self.origin)

    def duplicate(self, edit: Edit, taken_names: set[str]) -> None:
        document, _ = edit.find(self.origin)
        copy = copies.renamed(edit.xml_of(self.origin), document.root, taken_names, self.words)
        edit.insert_after(self.origin, copy)

    def xml(self) -> str:
        """With the transform, label and paint of its groups, so that it can go into any layer."""
        placement, xml = self.placement, Edit().xml_of(self.origin)
        node = self.node
        attributes = transforms.transformed(node, self._outer, placement.view, 4, self._may_slide)
        for name in copies.INHERITED_STYLE:
            if any(name in f"{list(e.attributes)} {e.get('style')}" for e in placement.ancestors):
                attributes[name] = node.attributes.get(name, placement.style[name])
        own, target = labels.settings_of(node, self.words), self._label_attribute or "data-engine"
        settings = {key: value.value for key, value in placement.inherited.items()}
        if "tags" in own and "tags" in settings:
            own.pop("tags")
        missing = (
            labels.setting_text(k, v, self.words) for k, v in settings.items() if k not in own
        )
        attributes[target] = " ".join([*missing, node.get(target)]).strip() or None
        centre = placement.centre
        attributes[copies.CENTRE] = transforms.numbers([centre.real, centre.imag], 2)
        return with_attributes(xml, attributes)

    def reparent(self, edit: Edit, parent: Origin, attributes: dict[str, str | None]) -> None:
        raise Invalid("An object stays in its group of the drawing. Regroup it in Inkscape.")
