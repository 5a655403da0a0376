"""Draws each `<render_texture>`, and keeps its page of the atlas up to date."""

from collections.abc import Iterable
from typing import Any

from engine.features.graphics.render_textures.pixels import PaintedTextures
from engine.features.graphics.render_textures.texture import (
    RenderTexture,
    texture_key,
    texture_mesh,
)
from engine.render.atlas import Atlas
from engine.render.meshes import Mesh
from engine.render.painters import EntityPainter
from engine.render.placement import Placement
from engine.render.pool import MeshPool
from engine.runtime.scene import SceneInstance
from engine.world.columns import Rows


class RenderTexturePainter(EntityPainter):
    component = RenderTexture
    mesh_fields = ("size", "smooth")
    color_fields = ("tint",)

    def __init__(self, scene: SceneInstance) -> None:
        super().__init__(scene)
        self._paintings = scene.resource(PaintedTextures)
        self._filmed: set[int | None] = set()  # the textures that cameras draw into, by serial
        self._contents: dict[int, object] = {}  # by serial: the GL texture, and what it holds

    def update_view(self, placement: Placement) -> None:
        self._filmed = {view.texture for view in placement.subviews}

    def mesh_keys(self, rows: Rows) -> Iterable[tuple[Any, ...]]:
        records, smooth = self.world.records, self.store["smooth"].cells
        keys = ((texture_key(records[row]), smooth[row]) for row in rows.tolist())
        return ((key, is_smooth, self._page(*key)) for key, is_smooth in keys)

    def build_mesh(self, atlas: Atlas, *key: Any) -> Mesh:
        (_, (width, height)), smooth, _ = key
        return texture_mesh(atlas, key[0], (-width / 2, -height / 2, width, height), smooth)

    def repaint(self, pool: MeshPool, atlas: Atlas) -> None:
        self._page, before, self._contents = atlas.texture_page, self._contents, {}
        for record in map(self.world.records.__getitem__, self.store.group.tolist()):
            serial, size = texture_key(record)
            texture = atlas.pages[atlas.texture_page(serial, size)]["colors"]
            is_filmed = serial in self._filmed
            painting = None if is_filmed else self._paintings.get(record)
            self._contents[serial] = contents = texture, painting, is_filmed
            if contents != before.get(serial):
                texture.ctx.framebuffer(texture).clear()
                if painting:
                    painting.to_upload.update(painting.blocks)
            while painting and painting.to_upload:
                corner, pixels = painting.block(*painting.to_upload.pop())
                texture.write(pixels.tobytes(), (*corner, *pixels.shape[1::-1]))
        for serial in atlas.texture_pages.keys() - self._contents.keys():
            atlas.free_page(atlas.texture_pages.pop(serial))
        super().repaint(pool, atlas)
