// Masking: drawing quads into the mask atlas, and then drawing the result.
#include "groups.glsl"

#if HAS_GROUPS
uniform vec2 mask_frame_size;  // the size of frame that the atlas was drawn for

// Mode GROUP: one quad over the group's box in the frame. Its corners' x and y are 0 or 1.
void place_group(inout Projected projected, Vertex v, Entry entry, Layer layer, bool is_billboard) {
    Group group = read_group(int(entry.fill));
    uv = mix(group.top_left, group.bottom_right, v.corner.xy);
    projected.pixel = uv * (2.0 * half_frame / mask_frame_size);
    mode_data = vec4(group.content_offset, group.mask_offset);
    extra_mode_data = vec4(group.is_inverted, group.opacity, group.has_mask, 0.0);
#if PROJECTION != FLAT
    float rise = is_billboard ? (projected.origin_pixel.y - projected.pixel.y) / (zoom_of(layer.view) * pixel_ratio.y) : 0.0;
    projected.depth = depth_of(group.clips_layers > 0.0 ? MAX_HEIGHT : projected.base_height + rise + DEPTH_BIAS, layer);
    projected.w = 1.0;
#endif
}
#endif

#if IN_MASK_ATLAS
uniform vec2 mask_atlas_size;

// Returns the corner's clip coordinates in the atlas, and keeps the quad out of neighbouring slots.
vec2 move_to_atlas_slot(Projected projected, Entry entry) {
    Group group = read_group(entry.group);
    vec2 pixel = projected.pixel, offset = entry.is_mask ? group.mask_offset : group.content_offset;
    slot_offset = offset;
    is_in_mask = float(entry.is_mask);
    gl_ClipDistance[0] = (pixel.x - group.top_left.x) * projected.w;
    gl_ClipDistance[1] = (pixel.y - group.top_left.y) * projected.w;
    gl_ClipDistance[2] = (group.bottom_right.x - pixel.x) * projected.w;
    gl_ClipDistance[3] = (group.bottom_right.y - pixel.y) * projected.w;
    return (pixel + offset) / mask_atlas_size * 2.0 - 1.0;
}
#endif
