"""Reads SVG drawings as shapely areas, for importers.

This module is slow to import, so `import engine` leaves it out.
"""

from engine.assets.svg.artwork import PaintedArt
from engine.assets.svg.coords import (
    Area,
    Matrix,
    decompose,
    pose_matrix,
    transform_area,
    transform_points,
)
from engine.assets.svg.document import read_svg
from engine.assets.svg.labels import Label, LabelValue, merge_labels, value_of
from engine.assets.svg.opacity import cut_overlaps
from engine.assets.svg.pictures import Picture
from engine.assets.svg.reader import SvgObject, SvgReader, geometry_errors
from engine.geometry.outline import filled, polygons

__all__ = [
    "Area",
    "Label",
    "LabelValue",
    "Matrix",
    "PaintedArt",
    "Picture",
    "SvgObject",
    "SvgReader",
    "cut_overlaps",
    "decompose",
    "filled",
    "geometry_errors",
    "merge_labels",
    "polygons",
    "pose_matrix",
    "read_svg",
    "transform_area",
    "transform_points",
    "value_of",
]
