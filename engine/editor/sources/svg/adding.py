"""Puts new things into a scene's drawing, each in the layer whose label suits it."""

from collections.abc import Iterator
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from engine.assets.svg import coords
from engine.assets.svg.coords import Matrix, Viewport, pose_matrix
from engine.assets.svg.document import SvgFile, read_svg
from engine.assets.svg.shapes import SHAPES
from engine.assets.svg.styles import INITIAL, Styles
from engine.compiler.catalog import Catalog
from engine.compiler.expansions import Template
from engine.compiler.inheritance import Definition
from engine.document import Element, XmlFile
from engine.document.editing import Document
from engine.editor.edits import Edit
from engine.editor.sources.source import Field
from engine.editor.sources.svg import copies, labels, outlines, transforms
from engine.editor.sources.svg.source import label_keys, paint_attributes
from engine.editor.sources.svg.transforms import decimals_in, transform_of
from engine.editor.sources.xml import element_text, with_attributes
from engine.features.importers.levels.labels import ATTRIBUTES, words_for
from engine.features.importers.levels.settings import WITH_OUTLINES, takes_drawing
from engine.geometry.outline import OUTLINE_FIELDS

_MAX_DEPTH = 256  # of XML
_POSE = {"x": "0", "y": "0", "angle": "0", "scale": "1"}
_MARKER, _MARKER_FILL = ("circle", "8"), "#fd6"
_TERRAIN_FILL = "gray"
_FIRST_OUTLINE = "box", "40 40"  # for a template that takes its outline from the drawing
_EFFECTS = ("display", "visibility", "opacity", "clip-path", "mask", "filter", "stroke")


class _Layer(NamedTuple):
    node: Element
    matrix: Matrix  # to the level's pixels
    settings: dict[str, str]


class Drawing:
    """The file of a `<level>` element."""

    def __init__(self, level: Element, catalog: Catalog) -> None:
        self.level, self.catalog = level, catalog
        self.name = level.get("file")
        self.path = level.origin.source.path.parent / self.name
        declared = catalog.game_def.declarations
        self.words = words_for(
            lambda tag: catalog.templates if tag == "template" else declared.get(tag, ())
        )

    @property
    def _scale(self) -> float:
        return float(self.level.get("scale", "1"))

    def _layers(self, svg: SvgFile) -> Iterator[_Layer]:
        """The root, and the layers in which an object would look as it is drawn."""
        root, styles = svg.root, Styles(svg)
        plain = styles.of(Element("g", {}, root.origin), INITIAL)
        corner = float(self.level.get("x", "0")), float(self.level.get("y", "0"))
        matrix = pose_matrix(corner, scale=self._scale)
        if box := coords.view_box(root):
            matrix = matrix @ coords.fit_matrix(root, box, *coords.page_size(root))
        layers = [_Layer(root, matrix @ transform_of(root), labels.settings_of(root, self.words))]
        for outer in layers:
            yield outer
            for node in outer.node.children:
                if node.get("inkscape:groupmode") == "layer":
                    style, is_locked = styles.of(node), node.get("other:insensitive") == "true"
                    if not is_locked and all(style[name] == plain[name] for name in _EFFECTS):
                        settings = outer.settings | labels.settings_of(node, self.words)
                        layers.append(_Layer(node, outer.matrix @ transform_of(node), settings))

    def _layer_for(self, svg: SvgFile, settings: dict[str, str]) -> _Layer:
        """One whose label says the most of these and nothing else, and that holds their like."""

        def kind(of: dict[str, str]) -> tuple[str | None, str | None]:
            return of.get("template"), of.get("material")

        def merit(layer: _Layer) -> tuple[int, ...]:
            members = (each for each in layer.node.children if each.tag in SHAPES)
            kinds = [kind(layer.settings | labels.settings_of(e, self.words)) for e in members]
            is_like = [(each[0] is None) == ("template" not in settings) for each in kinds]
            return (
                len(layer.settings),
                kinds.count(kind(settings)),
                sum(is_like),
                layer.node.origin.index,
            )

        root, *layers = self._layers(svg)
        if "cut" in settings:  # it must come after all that it cuts
            layers = [each for each in layers if each.node is svg.root.children[-1]]
        suitable = (each for each in layers if each.settings.items() <= settings.items())
        return max([root, *suitable], key=merit)

    def add(self, edit: Edit, xml: str) -> bool:
        """Draws an `<entity>`. False if it is more than a shape and a label can say."""
        entity = Document(Path("clipboard"), xml.encode()).root
        if entity.tag != "entity" or (found := self._settings(entity)) is None:
            return False
        settings, outline, fill = found
        try:
            x, y, angle, scale = (float(entity.get(*item)) for item in _POSE.items())
        except ValueError:  # an expression
            return False
        svg = read_svg(self.path)
        layer = self._layer_for(svg, settings)
        unit, decimals = coords.decompose(layer.matrix)[1], decimals_in(layer.matrix)
        # A marker's template is scaled by its transforms, so those of its layer are undone.
        page = coords.decompose(next(self._layers(svg)).matrix)[1]
        size = unit if outline else page
        # The shape is drawn upright where it goes, and a transform does the rest.
        wanted = np.linalg.solve(layer.matrix, pose_matrix((x, y), angle, scale * size))
        upright = pose_matrix(wanted[:2, 2])
        to_layer = upright @ pose_matrix((0, 0), scale=1 / size)
        tag, attributes = outlines.shape_for(*(outline or _MARKER), to_layer, decimals)
        bare = Element(tag, {}, entity.origin)
        rest = transforms.transformed(
            bare, wanted @ np.linalg.inv(upright), Viewport(0, 0), decimals, False
        )
        paint = {name: text for name, text in paint_attributes("fill", fill).items() if text != "1"}
        if tag == "path" and attributes["d"].upper().count("M") > 1:
            paint["fill-rule"] = "evenodd"
        own = [(key, value) for key, value in settings.items() if key not in layer.settings]
        label = " ".join(labels.setting_text(*each, self.words) for each in own)
        named = {labels.attribute_for(bare, svg.root): label or None}
        edit.insert(layer.node.origin, element_text(tag, named | attributes | paint | rest))
        return True

    def _settings(
        self, entity: Element
    ) -> tuple[dict[str, str], tuple[str, str] | None, str] | None:
        """Its label, its outline's field and text unless it is a marker, and its colour."""
        definition = self.catalog.templates.get(entity.get("extends"))
        if not entity.attributes.keys() <= {*ATTRIBUTES, "extends"}:
            return None
        fields = {Field("", k): v for k, v in entity.attributes.items() if k not in _POSE}
        for child in entity.children:
            if (
                child.children
                or not child.attributes
                or child.tag in ("on", "state", "entity", "var", "repeat")
            ):
                return None
            fields |= {Field(child.tag, name): text for name, text in child.attributes.items()}
        drawn = [field for field in fields if field.component and field.name in OUTLINE_FIELDS]
        outline, extra, fill = None, {}, _MARKER_FILL
        if definition and not drawn:
            template = Template.of(definition)
            if takes_drawing(template) and WITH_OUTLINES.isdisjoint(template.components):
                extra = {"drawn": "false"}
            elif takes_drawing(template):
                outline = _FIRST_OUTLINE
            elif "scale" in entity.attributes and "scale" in definition.values:
                return None
        elif (
            "extends" not in entity.attributes
            and {f.component for f in fields} - {""} == {"terrain"}
            and drawn
        ):
            outline = drawn[0].name, fields.pop(drawn[0])
            materials = self.catalog.game_def.declarations.get("material", {})
            material = materials.get(fields.get(Field("terrain", "material"), ""))
            values = material.values if material else {}
            fill = values["fill"].text if "fill" in values else _TERRAIN_FILL
            if values.keys().isdisjoint(["fill", "texture"]):
                fill = fields.pop(Field("terrain", "fill"), fill)
            if "{" in fill + outline[1] or Field("terrain", "radius") in fields:
                return None
        else:
            return None
        return {label_keys(field)[0]: text for field, text in fields.items()} | extra, outline, fill

    def paste(self, edit: Edit, xml: str, offset: complex, taken_names: set[str]) -> None:
        """Adds an SVG element whose coordinates are the level's pixels."""
        svg, node = read_svg(self.path), Document(Path("clipboard"), xml.encode()).root
        layer = self._layer_for(svg, labels.settings_of(node, self.words))
        change = np.linalg.solve(layer.matrix, pose_matrix((offset.real, offset.imag)))
        may_slide = "url(" not in xml and node.tag != "use"
        view, decimals = Viewport(*coords.page_size(svg.root)), decimals_in(layer.matrix)
        attributes = transforms.transformed(node, change, view, decimals, may_slide)
        for name in labels.ATTRIBUTES:
            text = labels.replaced(node.get(name), layer.settings.__contains__, "", self.words)
            attributes[name] = text or None
        attributes |= {n: None for n in copies.INHERITED_STYLE if node.get(n) == layer.node.get(n)}
        xml = with_attributes(xml, attributes | {copies.CENTRE: None})
        root = edit.find(svg.root.origin)[0].root
        xml = copies.renamed(xml, root, taken_names, self.words)
        edit.insert(layer.node.origin, copies.for_file(xml, svg.root))


@lru_cache(maxsize=1)
def drawings_of(scene: Definition, catalog: Catalog) -> list[Drawing]:
    """The SVG levels that are written in a scene itself."""
    origin = scene.node.origin
    if not isinstance(origin.source, XmlFile):
        return []
    element = list(origin.source.elements(_MAX_DEPTH).walk())[origin.index]
    levels = (each for each in element.children if each.tag == "level")
    return [Drawing(each, catalog) for each in levels if each.get("file").lower().endswith(".svg")]
