"""Saves and restores navmeshes.

Cached tiles and links cost a search no work, so they decide in which tick a path is ready. For a
restored game to play the same, a save holds each tile's area and which corners have their links.
"""

from typing import Any

from engine.features.gameplay.navigation.navmesh import NavMesh
from engine.features.gameplay.navigation.tiles import SQUEEZE, Tile, TileGrid
from engine.geometry.outline import area_from_wkb


def save_mesh(mesh: NavMesh) -> dict[str, Any]:
    tiles = [
        (key, tile.area.wkb, bytes(corner.links is not None for corner in tile.corners.values()))
        for key, tile in mesh.tiles.items()
    ]
    return {
        "side": mesh.grid.tile_size,
        "span": mesh.tile_range,
        "hull": mesh.obstacle_bounds,
        "squeeze": SQUEEZE,
        "tiles": tiles,
        "stale": list(mesh.stale),
        "versions": (mesh.version, mesh.rebuilds),
        "goal": mesh.last_goal,
    }


def restore_mesh(mesh: NavMesh, state: dict[str, Any]) -> None:
    mesh.grid = TileGrid(max(state["side"], 1))
    mesh.tile_range = state["span"]
    mesh.obstacle_bounds = state["hull"]
    # Tiles in older saves keep further from walls, and would not join up with new tiles.
    tiles = state["tiles"] if state.get("squeeze") == SQUEEZE else []
    for key, area, _ in tiles:
        mesh.tiles[key] = Tile(key, mesh.grid.bounds_of(key), area_from_wkb(area), {})
    for key, _, are_linked in tiles:
        for corner, is_linked in zip(mesh.tiles[key].corners.values(), are_linked, strict=False):
            if is_linked:
                mesh.links(corner)
    mesh.stale = dict.fromkeys(key for key in state["stale"] if key in mesh.tiles)
    mesh.version, mesh.rebuilds = state["versions"]
