// Places one corner of one quad. There are no vertex attributes: all is fetched from data textures.
//
// Each quad mode has its own file in quads/. Python defines the names of the modes, and flags such
// as HAS_BOXES, so that a draw call compiles only the code that its quads use.
#define VARYING out
#include "tables.glsl"
#include "view.glsl"
#include "quads/varyings.glsl"
#include "quads/records.vert"
#include "quads/layer.vert"
#include "quads/image.vert"
#include "quads/flipbook.vert"
#include "quads/tile.vert"
#include "quads/glyph.vert"
#include "quads/box.vert"
#include "quads/gradient.vert"
#include "quads/face.vert"
#include "quads/polygon.vert"
#include "quads/morph.vert"
#include "quads/particle.vert"
#include "quads/height.vert"
#include "quads/vertices.vert"
#include "quads/line.vert"
#include "quads/group.vert"
#include "quads/custom.vert"
#include "quads/pixel_art.vert"

void main() {
    int entry_index = gl_VertexID >> 2, copy = 0;
#if REPEATS
    copy = entry_index % copy_count;
    entry_index /= copy_count;
#endif
    Entry entry = read_entry(entry_index);
    Layer layer = read_layer(entry);
    now = layer.is_screen ? times.y : times.x;
    Vertex v = start_vertex(entry, gl_VertexID & 3);
    fill = unpack_color(entry.fill);

    // 1. A proxy quad is swapped for the quad that it currently stands for.
    int entry_mode = mode_of(v.header);
#if HAS_FRAMES
    if (entry_mode == FRAMED) select_frame(v, entry.row);
#endif
#if HAS_TILES
    Tile tile;
    if (entry_mode == TILE) tile = select_tile(v, entry);
#endif
#if HAS_MORPHS
    Morph morph = read_morph(v.header, entry.row);
    if (entry_mode == MORPH) select_morph_quad(v, morph);
#endif
#if HAS_PARTICLES
    if (entry_mode == PARTICLE) simulate_particle(v);
#endif
#if HAS_VERTICES
    bool has_vertices = entry_mode == LINE || entry_mode == TRIANGLE;
    Part part;
    if (has_vertices) {
        part = read_part(entry);
        if (part.is_in_world) detach_from_entity(v, entry);
    }
#endif
#if HAS_FRAMES || HAS_TILES || HAS_MORPHS || HAS_PARTICLES
    v.header = header_of(v.quad);
#endif

    // 2. The mode's own code finds the corner in the entity's coordinates, and sets its varyings.
    vec2 zoom = zoom_of(layer.view) * pixel_ratio;
    v.pixels_per_unit = max(v.transform.scale.y * zoom.x, 1e-9);
#if PIXEL_ART
    start_pixel_art(layer);
    v.pixels_per_unit /= cell_size;
#endif
    mode = mode_of(v.header);
    bool is_face = mode == FACE;
#if HAS_IMAGES
    select_mip_level(v);
#endif
    v.corner = corner_of(v.quad, v.corner_index);
#if HAS_POLYGONS
    Polygon polygon = read_polygon(v.header, v.corner);
#endif
#if HAS_MORPHS
    apply_morph(v, polygon, morph, entry);
#endif
#if HAS_MORPHS || HAS_SILHOUETTES
    bool takes_silhouette = entry_mode == MORPH || (mode <= PIXELS && fract(v.header.x) > 0.0);
    silhouette_color = takes_silhouette ? unpack_color(entry.stroke) : vec4(0.0);
#endif
    v.local = v.corner.xy;
    uv = v.corner.zw;
#if PIXEL_ART
    grow_image(v);
#endif
#if HAS_RICH_TEXT
    bool is_hidden = mode == GLYPH && !style_glyph(v, entry);
#endif
#if HAS_NORMALS || HAS_CUSTOM_SHADER
    v.uv_per_unit = texels_per_unit(v.quad);
#endif
#if HAS_MODE_DATA
    mode_data = vec4(0.0);
    extra_mode_data = vec4(0.0);
#endif
#if HAS_BOXES
    if (mode == BOX) build_box(v, entry);
#endif
#if HAS_POLYGONS
    build_polygon(v, polygon, entry, layer.view);
#endif
#if HAS_VERTICES
    vertex_color = vec4(1.0);
    int index = int(v.header.y);
    bool is_spare = has_vertices && index >= part.quad_count;
#if HAS_LINES
    if (mode == LINE && !is_spare) is_spare = !build_line(v, part, index, entry, layer);
#endif
#if HAS_TRIANGLES
    if (mode == TRIANGLE && !is_spare) build_triangle(v, part, index);
#endif
#endif

    // A billboard faces the camera in an isometric view, so its entity's angle does not turn it.
    bool is_billboard = PROJECTION == ISOMETRIC && layer.is_level && entry.is_upright;
    float angle = radians(v.transform.angle - v.transform.last_turn * rewind);
    if (is_billboard && entry_mode != PARTICLE) angle = 0.0;
    bool is_lit = layer.is_lit && !entry.is_emissive && BLEND != MULTIPLY && BLEND != ERASE;
#if HAS_FACES
    face_normal = rotated(face_normal * sign(v.transform.scale), angle);
#endif
#if HAS_NORMALS
    orient_normal_map(v, angle + (is_billboard ? angle_of(layer.view) : 0.0));
#endif
#if LIT
    takes_light = float(is_lit && !entry.is_mask && mode != GROUP);
#endif
#if HAS_CUSTOM_SHADER
    set_custom_shader_inputs(v, entry.row);
#if HAS_GRADIENTS
    if (gradient_grid != vec4(0.0)) local_to_uv = polygon.gradient_axes;
#endif
#if HAS_VERTICES
    if (has_vertices) local_to_uv = vec4(transpose(uv_per_local)[0], transpose(uv_per_local)[1]);
#endif
#endif

#if HAS_TILES
    if (entry_mode == TILE) v.local = place_in_square(tile, v.local);
#if HAS_NORMALS
    if (entry_mode == TILE) orient_tile_normals(v, tile, angle);
#endif
#endif

    // 3. From the entity's coordinates to the frame's pixels.
    vec2 offset = rotated(v.local * v.transform.scale, angle) + v.travel;
    vec2 origin = v.transform.position - v.transform.last_move * rewind;
#if REPEATS
    origin += copy_shift(layer, copy);
#endif
    Projected projected;
    // Added before projecting: quads that share a corner then round alike, and leave no crack.
    projected.pixel = to_pixel(origin + offset, layer.view);
    projected.origin_pixel = to_pixel(origin, layer.view);
    projected.is_axis_aligned = angle == 0.0 && angle_of(layer.view) == 0.0;
    projected.base_height = projected.depth = 0.0;
    projected.w = 1.0;
#if PROJECTION != FLAT
    apply_height(projected, v, entry.row, layer, origin, offset, is_billboard, is_face);
#if HAS_FACES
    if (is_face && is_back_wall(v, origin, angle, layer.view)) projected.pixel = CULLED;
#endif
#if LIT
    locate_in_light_map(projected, layer, is_billboard ? origin : origin + offset);
#endif
#endif
    if (is_on_grid()) {
#if PIXEL_ART
        snap_to_grid(projected, v, entry, layer, entry_mode == PARTICLE, is_billboard);
#endif
    } else {
        // Keeps pixel art's edges off pixel centres, where drivers break ties differently.
        if (mode == PIXELS || mode == TRIANGLE) projected.pixel -= 1.0 / 64.0;
        if (mode == GLYPH) snap_glyph(projected, v, offset * zoom);
    }
#if HAS_GROUPS
    if (mode == GROUP) {
        place_group(projected, v, entry, layer, is_billboard);
        is_lit = BLEND != MULTIPLY;
        if (copy > 0) projected.pixel = CULLED;  // the group's picture already holds every copy
    }
#endif
#if REPEATS
    if (copy >= int(layer.copy_counts.x * layer.copy_counts.y)) projected.pixel = CULLED;
#endif
#if HAS_RICH_TEXT
    if (is_hidden) projected.pixel = CULLED;
#endif
#if HAS_VERTICES
    if (is_spare) projected.pixel = CULLED;
    if (mode == LINE) projected.w = 1.0;  // its `uv` is in the frame's pixels
#endif
    // The normal and shade maps leave out whatever is unlit or additive.
    bool has_surface = entry.is_mask || BLEND == ERASE || (is_lit && BLEND != ADD);
    if (RENDER_MODE != COLORS && !has_surface) projected.pixel = CULLED;

#if IN_MASK_ATLAS
    vec2 clip = move_to_atlas_slot(projected, entry);
#else
    vec2 clip = to_clip(projected.pixel).xy;
#endif
    gl_Position = vec4(clip, projected.depth, 1.0) * projected.w;
}
