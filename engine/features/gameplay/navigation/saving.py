"""Maps of the level as a save holds them.

What a mesh has worked out already costs a search nothing, and so decides in which tick a path
comes. It is therefore saved: each tile's room, and which of its corners know their links.
"""

from typing import Any

from engine.features.gameplay.navigation.mesh import NavMesh
from engine.features.gameplay.navigation.tiles import SQUEEZE, Grid, Tile
from engine.geometry.outline import area_from


def remember(mesh: NavMesh) -> dict[str, Any]:
    tiles = [
        (key, tile.area.wkb, bytes(corner.links is not None for corner in tile.corners.values()))
        for key, tile in mesh.tiles.items()
    ]
    return {
        "side": mesh.grid.side,
        "span": mesh.span,
        "hull": mesh.hull,
        "squeeze": SQUEEZE,
        "tiles": tiles,
        "stale": list(mesh.stale),
        "versions": (mesh.version, mesh.mendings),
        "goal": mesh.last_goal,
    }


def recall(mesh: NavMesh, state: dict[str, Any]) -> None:
    mesh.grid, mesh.span, mesh.hull = Grid(max(state["side"], 1)), state["span"], state["hull"]
    # Older saves' tiles keep further from walls, and would not join up with new ones.
    tiles = state["tiles"] if state.get("squeeze") == SQUEEZE else []
    for key, area, _ in tiles:
        mesh.tiles[key] = Tile(key, mesh.grid.bounds_of(key), area_from(area), {})
    for key, _, are_linked in tiles:
        for corner, is_linked in zip(mesh.tiles[key].corners.values(), are_linked, strict=False):
            if is_linked:
                mesh.links(corner)
    mesh.stale = dict.fromkeys(key for key in state["stale"] if key in mesh.tiles)
    mesh.version, mesh.mendings = state["versions"]
