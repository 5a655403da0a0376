// Colours one pixel of one quad. As in quads.vert, each mode has its own file in quads/.
#define VARYING in
#include "tables.glsl"
#include "quads/varyings.glsl"
#include "quads/pixel_art.frag"
#include "quads/image.frag"
#include "quads/gradient.frag"
#include "quads/box.frag"
#include "quads/line.frag"
#include "quads/group.frag"
#include "quads/lighting.frag"

uniform float gain;  // one over the target's headroom
out vec4 result;

// The drawable's premultiplied colour before lighting, and how much of the pixel it covers.
vec4 base_color(vec2 point, out float coverage) {
    vec4 color = fill;
    coverage = 1.0;
#if HAS_IMAGES
    if (is_textured()) color *= image_color(atlas_position(point));
#endif
#if HAS_GRADIENTS
    if (has_gradient()) color *= gradient_color(point);
#endif
#if HAS_MORPHS || HAS_SILHOUETTES
    color.rgb = color.rgb * (1.0 - silhouette_color.a) + silhouette_color.rgb * color.a;
#endif
#if HAS_POLYGONS
    coverage = is_on_grid() ? step(0.5, edge_coverage) : edge_coverage;
    color *= coverage;
#endif
#if HAS_BOXES
    if (mode == BOX) color = box_color(point, coverage);
#endif
#if HAS_VERTICES
    color *= vertex_color;
#endif
#if HAS_TRIANGLES && HAS_IMAGES
    vec4 texel = texture(colors, point);  // outside the branch, or its mip level would be undefined
    vec2 image_size = vec2(textureSize(colors, 0));
    if (is_on_grid()) texel = textureLod(colors, (floor(point * image_size) + 0.5) / image_size, 0.0);
    if (mode == TRIANGLE && mode_data.x > 0.0) color *= texel;  // a mesh's image has its own page
#endif
#if HAS_LINES
    if (mode == LINE) {
        coverage = line_coverage(point);
        color *= coverage;
    }
#endif
    return color;
}

#include "quads/custom.frag"

void main() {
#if ENLARGED
    move_to_cell_centre();
#endif
    float coverage;
    vec4 color = base_color(uv, coverage);
#if HAS_CUSTOM_SHADER
    color = clamp(custom_color_(), 0.0, 1.0);
    color = vec4(color.rgb, 1.0) * color.a * coverage;
#endif
#if RENDER_MODE != COLORS
    color.rgb = surface_data() * color.a;
#endif
#if HAS_FACES
    // Fixed shading, so that a block looks solid in any light: 0.8 facing along y, and 0.64 along x.
    color.rgb *= 1.0 - dot(face_normal * face_normal, vec2(0.36, 0.2));
#endif
#if LIT
    if (takes_light > 0.0) color.rgb = apply_light(incoming_light(), color);
#endif
#if HAS_GROUPS
    if (mode == GROUP) color = group_color(coverage);
#endif
#if IN_MASK_ATLAS
    // With no alpha, an additive colour is still additive when its group is drawn.
    if (BLEND == ADD && is_in_mask == 0.0) color.a = 0.0;
#endif
    if (BLEND == REPLACE && coverage < 0.004) discard;  // or it would cut out the whole quad
    result = BLEND == MULTIPLY ? color : vec4(color.rgb * gain, color.a);
}
