// Places one corner of one quad. Nothing comes as an attribute: all is fetched from tables.
//
//   mode            header.yzw                           corner
//   SMOOTH, PIXELS  texels a unit, last level, palette   x, y, and the atlas texel
//   GLYPH           texels a unit, -, -                  x, y, and the atlas texel
//   BOX             corner radius, stroke width, -       the signs of x and y, and the half size
//   SOLID, FRINGE   own colour, thickness, texture       x, y, and the outward mitre
//   MAPPED          own colour, -, texture               x, y, and the place in the texture
//   FACE            own colour, draping, texture         x, y, z, and bytes: its normal's x, y; alpha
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

uniform usampler2D entries;  // row, with top bits for emissive and upright; quad; fill, or group; stroke.
                             // On a sheet, a second texel: slot, layer.
uniform sampler2D quads;
uniform sampler2D motion;
uniform sampler2D form;
uniform sampler2D frames;    // four rows to a texel
uniform float now;
uniform int copy_count;      // each quad is drawn this often in turn, for a layer that repeats
uniform sampler2D groups;    // its box in the frame; its two slots' offsets;
                             // is it inverted, does it clip layers, its opacity, has it a mask
#if ON_SHEET
uniform sampler2D views;     // by layer: its view; is it lit, is it the level, its period; its copies
uniform vec2 sheet_size;
#else
uniform vec4 view;
uniform float layer;
uniform bool is_level;
uniform vec4 copies;         // the first one's shift; how many there are across and down
uniform vec2 period;
#endif
#if VIEW != FLAT
#include "space.glsl"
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
    int corner_number = gl_VertexID & 3, number = gl_VertexID >> 2, copy = 0;
#if REPEATS
    copy = number % copy_count;
    number /= copy_count;
#endif
    bool is_lit = true, is_mask = false;
#if ON_SHEET
    uvec4 entry = texelFetch(entries, table_texel(number * 2), 0);
    ivec2 home = ivec2(texelFetch(entries, table_texel(number * 2 + 1), 0).xy);
    vec4 view = fetch(views, home.y * 3), copies = fetch(views, home.y * 3 + 2);
    vec2 period = fetch(views, home.y * 3 + 1).zw;
    is_mask = (home.x & 1) == 1;
    is_lit = fetch(views, home.y * 3 + 1).x > 0.0;
    bool is_level = fetch(views, home.y * 3 + 1).y > 0.0;
    float layer = float(home.y);
#else
    uvec4 entry = texelFetch(entries, table_texel(number), 0);
#endif
    int own_row = int(entry.x & 0x3FFFFFFFu), quad = int(entry.y);
    vec4 place = fetch(motion, own_row), pose = fetch(form, own_row), header = fetch(quads, quad * 5);
    fill = premultiplied(entry.z);
    vec4 stand_in = header;
    vec3 flight = vec3(0.0);  // of a particle, from where it was born; and the height of that
#if HAS_FRAMES
    if (int(header.x) == FRAMED) quad += 1 + int(header.y * min(fetch(frames, own_row >> 2)[own_row & 3], header.z));
#endif
#if HAS_MORPHS
    bool is_morph = int(header.x) == MORPH;
    vec4 step = is_morph ? fetch(steps, own_row * 2) : vec4(0.0);
    if (is_morph) quad = int(step.x + min(header.y, step.y - 1.0));
    if (is_morph && header.y >= step.y) corner_number = 0;  // this step has fewer quads
#endif
#if HAS_PARTICLES
    if (int(header.x) == PARTICLE) fly(stand_in, quad, place, pose, fill, flight);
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
    if (is_morph) {
        vec4 fit = fetch(steps, own_row * 2 + 1);
        corner.xy = corner.xy * fit.xy + fit.zw;
        header.z *= min(fit.x, fit.y);
    }
    if (step.w > 0.0) corner.xy += step.w * wobble(corner.xy, stand_in.zw, own_row);
    wash = is_morph ? premultiplied(entry.w) : vec4(0.0);
#endif
    vec2 local = corner.xy;
    bool is_face = mode == FACE;
#if HAS_FACES
    tilt = vec2(0.0);
#endif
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
    bool is_mapped = mode == MAPPED || mode == FACE;
    if (mode == SOLID || mode == FRINGE || is_mapped) {
        // The edge fades over one pixel. A thing thinner than that gets fainter instead.
        float solidity = is_mapped ? 1.0 : min(header.z * pixels, 1.0);
        float outer = float(mode == FRINGE && corner_number >= 2);
        vec2 outwards = is_mapped ? vec2(0.0) : corner.zw * (outer - solidity / 2.0) / pixels;
        local += outwards;
        shown = solidity * (1.0 - outer);
        vec2 draped = local;
#if HAS_FACES
        if (mode == FACE) {
            uvec3 bytes = uvec3(corner.w) >> uvec3(0, 8, 16) & 255u;
            tilt = vec2(bytes.xy) / 127.0 - 1.0;
            shown = float(bytes.z) / 255.0;
            if (int(header.z) == WALL) draped = vec2(dot(local, vec2(tilt.y, -tilt.x)), -corner.z);
            if (int(header.z) == SEEN && VIEW == ISOMETRIC) draped = turned(local, -view.w) * vec2(1.0, 0.5) - vec2(0.0, corner.z);
            if (int(header.z) == SEEN && VIEW == TOPDOWN) draped += 0.7 * corner.z;
        }
#endif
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
            at = mode == MAPPED ? corner.zw : (draped - start.xy) / span.xy;
#if HAS_NORMALS || STYLED
            texels = 1.0 / span.xy;
#endif
        }
#endif
        if (is_mapped) mode = SOLID;
    }
#endif

    bool stands = VIEW == ISOMETRIC && is_level && (entry.x & 0x40000000u) != 0u;
    float angle = stands && int(stand_in.x) != PARTICLE ? 0.0 : radians(pose.x - pose.y * rewind);
#if HAS_FACES
    tilt = turned(tilt * sign(pose.zw), angle);
#endif
#if HAS_INDEXES
    palette = int(image.w);
#endif
#if HAS_NORMALS
    vec2 flip = sign(pose.zw * texels);
    float lying = angle + (stands ? view.w : 0.0);
    facing = vec4(turned(vec2(flip.x, 0.0), lying), turned(vec2(0.0, -flip.y), lying));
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

    local = turned(local * pose.zw, angle) + flight.xy;
    vec2 origin = place.xy - place.zw * rewind;
#if REPEATS
    origin += copies.xy + period * vec2(copy % int(copies.z), copy / int(copies.z));
#endif
    // Neighbours add up to the same number before anything is rounded, so they leave no crack.
    vec2 pixel = to_pixel(origin + local, view), anchor = to_pixel(origin, view);
    bool is_straight = angle == 0.0 && view.w == 0.0;
    float depth = 0.0, w = 1.0;
#if VIEW != FLAT
    vec2 lift = fetch(lifts, own_row).xy, ground = stands ? origin : origin + local;
    float foot = lift.x - lift.y * rewind + flight.z, z = foot + (is_face ? corner.z * pose.w : 0.0);
    if (is_level) {
        vec3 seen = project(vec3(ground, z), view);
        pixel = seen.xy + (stands ? local * zoom : vec2(0.0));
        anchor = project(vec3(origin, foot), view).xy;
        w = seen.z;
        is_straight = stands || (is_straight && w == 1.0);
    }
    depth = depth_of(z + (is_face ? 0.0 : LIFT) - (stands ? local.y : 0.0), layer);
#if HAS_FACES
    if (is_face && int(header.z) == WALL) {  // one that is turned away is not drawn
        vec2 start = origin + turned(fetch(quads, quad * 5 + 1).xy * pose.zw, angle);
        if (dot(tilt, VIEW == TOPDOWN ? view.xy - start : turned(vec2(0.0, 1.0), view.w)) <= 0.0) pixel = vec2(-1.0);
    }
    ground += tilt * light_half.z * smoothstep(0.6, 0.9, length(tilt));
#endif
#if LIT
    // What is not part of the level has the light of the ground that is seen behind it.
    vec2 behind = (pixel - half_frame) / (light_view.z * pixel_ratio) * vec2(1.0, VIEW == ISOMETRIC ? 2.0 : 1.0);
    in_light = in_light_map(is_level ? ground : middle + turned(behind, light_view.w));
#endif
#endif
    if (mode == PIXELS) pixel -= 1.0 / 64.0;  // keeps edges off pixel centres, where ties vary
    if (mode == GLYPH && is_straight && abs(header.y / pixels - 1.0) < 1e-3) {
        pixel = floor(anchor + 0.51) + round(local * zoom);
    }
#if HAS_GROUPS
    if (mode == GROUP) {
        vec4 sides = fetch(groups, int(entry.z) * 3);
        at = pixel = mix(sides.xy, sides.zw, corner.xy);
        box = fetch(groups, int(entry.z) * 3 + 1);
        stroke = fetch(groups, int(entry.z) * 3 + 2);
        is_lit = BLEND != MULTIPLY;
#if VIEW != FLAT
        float rise = stands ? (anchor.y - pixel.y) / zoom.y : 0.0;
        depth = depth_of(stroke.y > 0.0 ? HIGHEST : foot + rise + LIFT, layer);
        w = 1.0;
#endif
        if (copy > 0) pixel = vec2(-1.0);
    }
#endif
#if REPEATS
    if (copy >= int(copies.z * copies.w)) pixel = vec2(-1.0);
#endif
    // Only what takes light and hides what is behind it has a surface.
    if (LOOK != COLORS && !is_mask && BLEND != ERASE && (!is_lit || BLEND == ADD)) pixel = vec2(-1.0);

#if ON_SHEET
    vec4 sides = fetch(groups, (home.x >> 1) * 3), offsets = fetch(groups, (home.x >> 1) * 3 + 1);
    slot = vec3(is_mask ? offsets.zw : offsets.xy, is_mask);
    gl_ClipDistance[0] = (pixel.x - sides.x) * w;
    gl_ClipDistance[1] = (pixel.y - sides.y) * w;
    gl_ClipDistance[2] = (sides.z - pixel.x) * w;
    gl_ClipDistance[3] = (sides.w - pixel.y) * w;
    gl_Position = vec4((pixel + slot.xy) / sheet_size * 2.0 - 1.0, depth, 1.0) * w;
#else
    gl_Position = vec4(to_clip(pixel).xy, depth, 1.0) * w;
#endif
}
