// Places one corner of one quad. Nothing comes as an attribute: all is fetched from tables.
//
//   mode            header.yzw                           corner
//   SMOOTH, PIXELS  texels a unit, last level, palette   x, y, and the atlas texel
//   GLYPH           texels a unit, -, -                  x, y, and the atlas texel
//   BOX             corner radius, stroke width, -       the signs of x and y, and the half size
//   SOLID, FRINGE   own colour, thickness, texture       x, y, and the outward mitre
//   MAPPED          own colour, -, texture               x, y, and the place in the texture
//   GROUP           -                                    0 or 1 for x and y
//   FRAMED          quads to a frame, last frame, -      the frames follow it
//   MORPH           its number; a wobble's length, speed see morphs.glsl
//   PARTICLE                                             see particles.glsl
//
// A polygon's own colour is -1 for the stroke. Its texture is a quad, or -1 for none, or else -2
// less the quad of a paint: first texel, width, height and focus; then the rows of its matrix.
#define VARYING out
#include "varyings.glsl"
#include "tables.glsl"
#include "view.glsl"

uniform usampler2D entries;  // row, with the top bit for emissive; quad; fill, or group; stroke.
                             // On a sheet, a second texel: slot, layer.
uniform sampler2D quads;
uniform sampler2D motion;
uniform sampler2D form;
uniform sampler2D frames;    // four rows to a texel
uniform float now;
uniform bool is_copy;        // of a layer that repeats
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

// What it takes from white, as three bytes; and half its clearness.
vec4 own_color(float taken, float clearness) {
    return premultiplied(~uint(taken)) * (1.0 - 2.0 * clearness);
}

vec2 in_paint(float paint, vec2 point) {
    int first = (-2 - int(paint)) * 5;
    return vec3(point, 1.0) * mat2x3(fetch(quads, first + 1).xyz, fetch(quads, first + 2).xyz);
}

#if HAS_MORPHS
#include "morphs.glsl"
#endif
#if HAS_PARTICLES
#include "particles.glsl"
#endif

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
    fill = premultiplied(entry.z);
    vec4 stand_in = header;
#if HAS_FRAMES
    if (int(header.x) == FRAMED) quad += 1 + int(header.y * min(fetch(frames, own_row >> 2)[own_row & 3], header.z));
#endif
#if HAS_MORPHS
    bool is_morph = int(header.x) == MORPH;
    vec4 step = is_morph ? fetch(steps, own_row) : vec4(0.0);
    if (is_morph) quad = int(step.x + min(header.y, step.y - 1.0));
    if (is_morph && header.y >= step.y) corner_number = 0;  // this step has fewer quads
#endif
#if HAS_PARTICLES
    if (int(header.x) == PARTICLE) fly(stand_in, quad, place, pose, fill);
#endif
#if HAS_FRAMES || HAS_MORPHS || HAS_PARTICLES
    header = fetch(quads, quad * 5);
#endif
    vec2 zoom = view.z * pixel_ratio;
    float pixels = max(pose.w * zoom.x, 1e-9);  // to a unit of the entity
    mode = int(header.x);
    is_lit = is_lit && entry.x < 0x80000000u && BLEND != MULTIPLY && BLEND != ERASE;

#if HAS_IMAGES
    int level = mode <= PIXELS ? level_of(header, pixels) : 0;
    if (level > 0) mode = SMOOTH;
    quad += level;
    vec4 image = header;
#endif
    vec4 corner = fetch(quads, quad * 5 + 1 + corner_number);
#if HAS_POLYGONS
    vec4 own = own_color(max(header.y, 0.0), fract(header.x));
#endif
#if HAS_GRADIENTS
    bool is_painted = (mode == SOLID || mode == FRINGE) && header.w < -1.0;
    vec2 painted_at = in_paint(min(header.w, -2.0), corner.xy);
    grid = is_painted ? fetch(quads, (-2 - int(header.w)) * 5) : vec4(0.0);
#endif
#if HAS_MORPHS
    if (step.z > 0.0) {
        vec4 later = fetch(quads, (quad + int(step.y)) * 5);
        vec4 end = fetch(quads, (quad + int(step.y)) * 5 + 1 + corner_number);
        own = mix(own, own_color(later.y, fract(later.x)), step.z);
        header.z = mix(header.z, later.z, step.z);
        corner = mix(corner, end, step.z);
#if HAS_GRADIENTS
        painted_at = mix(painted_at, in_paint(min(later.w, -2.0), end.xy), step.z);
#endif
    }
    if (step.w > 0.0) corner.xy += step.w * wobble(corner.xy, stand_in.zw, own_row);
    wash = is_morph ? premultiplied(entry.w) : vec4(0.0);
#endif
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
    if (mode == SOLID || mode == FRINGE || mode == MAPPED) {
        // The edge fades over one pixel. A thing thinner than that gets fainter instead.
        float solidity = mode == MAPPED ? 1.0 : min(header.z * pixels, 1.0);
        float outer = float(mode == FRINGE && corner_number >= 2);
        vec2 outwards = mode == MAPPED ? vec2(0.0) : corner.zw * (outer - solidity / 2.0) / pixels;
        local += outwards;
        shown = solidity * (1.0 - outer);
        fill = header.y < 0.0 ? stroke : fill * own;
#if HAS_GRADIENTS
        if (is_painted) at = painted_at + in_paint(header.w, outwards) - in_paint(header.w, vec2(0.0));
#endif
#if HAS_IMAGES
        if (header.w >= 0.0) {
            image = fetch(quads, int(header.w) * 5);
            int tile = int(header.w) + level_of(image, pixels);
            vec4 start = fetch(quads, tile * 5 + 1), span = fetch(quads, tile * 5 + 3) - start;
            box = vec4(start.zw, span.zw);
            at = mode == MAPPED ? corner.zw : (local - start.xy) / span.xy;
#if HAS_NORMALS || STYLED
            texels = 1.0 / span.xy;
#endif
        }
#endif
        if (mode == MAPPED) mode = SOLID;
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
        if (is_copy) pixel = vec2(-1.0);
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
