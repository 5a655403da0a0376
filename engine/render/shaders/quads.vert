// Places one corner of one quad. Nothing comes as an attribute: all is fetched from tables.
//
//   mode            header.yzw                           corner
//   SMOOTH, PIXELS  texels a unit, last level, palette   x, y, and the atlas texel
//   GLYPH           texels a unit, -, -                  x, y, and the atlas texel
//   BOX             corner radius, stroke width, -       the signs of x and y, and the half size
//   SOLID, FRINGE   is the stroke, thickness, texture    x, y, and the outward mitre
//   GROUP           -                                    0 or 1 for x and y
#define VARYING out
#include "varyings.glsl"
#include "tables.glsl"
#include "view.glsl"

uniform usampler2D entries;  // row, with the top bit for emissive; quad; fill, or group; stroke.
                             // On a sheet, a second texel: slot, layer.
uniform sampler2D quads;
uniform sampler2D motion;
uniform sampler2D form;
uniform sampler2D groups;    // its box in the frame; its two slots' offsets; is it inverted
#if ON_SHEET
uniform sampler2D views;     // by layer: its view; is it lit
uniform vec2 sheet_size;
#else
uniform vec4 view;
#endif

vec4 premultiplied(uint bytes) {
    vec4 color = vec4(uvec4(bytes, bytes >> 8, bytes >> 16, bytes >> 24) & 255u) / 255.0;
    return vec4(color.rgb * color.a, color.a);
}

int level_of(vec4 header, float pixels) {
    return int(clamp(log2(header.y / pixels) + 0.3, 0.0, header.z));
}

void main() {
    int corner_number = gl_VertexID & 3;
    bool is_lit = true, is_mask = false;
#if ON_SHEET
    uvec4 entry = texelFetch(entries, table_texel((gl_VertexID >> 2) * 2), 0);
    ivec2 home = ivec2(texelFetch(entries, table_texel((gl_VertexID >> 2) * 2 + 1), 0).xy);
    vec4 view = fetch(views, home.y * 2);
    is_mask = (home.x & 1) == 1;
    is_lit = fetch(views, home.y * 2 + 1).x > 0.0;
#else
    uvec4 entry = texelFetch(entries, table_texel(gl_VertexID >> 2), 0);
#endif
    int own_row = int(entry.x & 0x7FFFFFFFu), quad = int(entry.y);
    vec4 place = fetch(motion, own_row), pose = fetch(form, own_row), header = fetch(quads, quad * 5);
    vec2 zoom = view.z * pixel_ratio;
    float pixels = max(pose.w * zoom.x, 1e-9);  // to a unit of the entity
    mode = int(header.x);
    fill = premultiplied(entry.z);
    is_lit = is_lit && entry.x < 0x80000000u && BLEND != MULTIPLY && BLEND != ERASE;

#if HAS_IMAGES
    int level = mode <= PIXELS ? level_of(header, pixels) : 0;
    if (level > 0) mode = SMOOTH;
    quad += level;
    vec4 image = header;
#endif
    vec4 corner = fetch(quads, quad * 5 + 1 + corner_number);
    vec2 local = corner.xy;
    at = corner.zw;
#if HAS_NORMALS || STYLED
    vec4 first = fetch(quads, quad * 5 + 1), last = fetch(quads, quad * 5 + 3);
    vec2 texels = (last.zw - first.zw) / (last.xy - first.xy);
#endif

#if HAS_SHAPES
    stroke = premultiplied(entry.w);
    box = mode == BOX ? vec4(corner.zw, header.y, header.z / 2.0) * pixels : vec4(0.0);
    if (mode == BOX) {
        at = corner.xy * (box.xy + box.w + 1.0);
        local = at / pixels;
    }
#endif
#if HAS_POLYGONS
    shown = 1.0;
    if (mode == SOLID || mode == FRINGE) {
        // The edge fades over one pixel. A thing thinner than that gets fainter instead.
        float solidity = min(header.z * pixels, 1.0);
        float outer = float(mode == FRINGE && corner_number >= 2);
        local += corner.zw * (outer - solidity / 2.0) / pixels;
        shown = solidity * (1.0 - outer);
        if (header.y > 0.0) fill = stroke;
#if HAS_IMAGES
        if (header.w >= 0.0) {
            image = fetch(quads, int(header.w) * 5);
            int tile = int(header.w) + level_of(image, pixels);
            vec4 start = fetch(quads, tile * 5 + 1), span = fetch(quads, tile * 5 + 3) - start;
            box = vec4(start.zw, span.zw);
            at = local / span.xy;
#if HAS_NORMALS || STYLED
            texels = 1.0 / span.xy;
#endif
        }
#endif
    }
#endif

    float angle = radians(pose.x - pose.y * rewind);
#if HAS_INDEXES
    palette = int(image.w);
#endif
#if HAS_NORMALS
    vec2 flip = sign(pose.zw * texels);
    facing = vec4(turned(vec2(flip.x, 0.0), angle), turned(vec2(0.0, -flip.y), angle));
#endif
#if LIT
    lit = float(is_lit && !is_mask && mode != GROUP);
#endif
#if STYLED
    point = local;
    area = vec4(min(first.xy, last.xy), max(first.xy, last.xy));
    density = mode == BOX ? vec2(pixels) : texels;
    row = own_row;
#endif

    local = turned(local * pose.zw, angle);
    vec2 origin = place.xy - place.zw * rewind;
    // Neighbours add up to the same number before anything is rounded, so they leave no crack.
    vec2 pixel = to_pixel(origin + local, view);
    if (mode == PIXELS) pixel -= 1.0 / 64.0;  // keeps edges off pixel centres, where ties vary
    if (mode == GLYPH && angle == 0.0 && view.w == 0.0 && abs(header.y / pixels - 1.0) < 1e-3) {
        pixel = floor(to_pixel(origin, view) + 0.51) + round(local * zoom);
    }
#if HAS_GROUPS
    if (mode == GROUP) {
        vec4 sides = fetch(groups, int(entry.z) * 3);
        at = pixel = mix(sides.xy, sides.zw, corner.xy);
        box = fetch(groups, int(entry.z) * 3 + 1);
        stroke = fetch(groups, int(entry.z) * 3 + 2);
        is_lit = BLEND != MULTIPLY;
    }
#endif
    // Only what takes light and hides what is behind it has a surface.
    if (LOOK != COLORS && !is_mask && BLEND != ERASE && (!is_lit || BLEND == ADD)) pixel = vec2(-1.0);

#if ON_SHEET
    vec4 sides = fetch(groups, (home.x >> 1) * 3), offsets = fetch(groups, (home.x >> 1) * 3 + 1);
    slot = vec3(is_mask ? offsets.zw : offsets.xy, is_mask);
    gl_ClipDistance[0] = pixel.x - sides.x;
    gl_ClipDistance[1] = pixel.y - sides.y;
    gl_ClipDistance[2] = sides.z - pixel.x;
    gl_ClipDistance[3] = sides.w - pixel.y;
    gl_Position = vec4((pixel + slot.xy) / sheet_size * 2.0 - 1.0, 0.0, 1.0);
#else
    gl_Position = to_clip(pixel);
#endif
}
