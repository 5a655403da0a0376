// Draws an edge as a line along its lamp's row of the shadow map, over the rays that it blocks or dims.
#define VARYING out
#include "lamps.glsl"
#include "shadow_varyings.glsl"

uniform sampler2D edges;  // three texels for each pair of an edge and a lamp; see batches.py

void main() {
    int first = (gl_VertexID >> 1) * 3;
    vec4 ends = fetch(edges, first) - fetch(edges, first + 1) * rewind, details = fetch(edges, first + 2);
    float row = details.x, thickness = details.z;
    float is_wrapped_copy = details.w;  // 1 for the second drawing of an edge that crosses the row's ends
    Lamp lamp = read_lamp(int(row));
    start = ends.xy;
    end = ends.zw;
    flags = details.y;
    texel = texel_size / lamp.radius;
    float softness = SOFT == 1 ? lamp.softness : 0.0;
    vec2 is_soft = vec2((int(flags) & SOFT_START) != 0, (int(flags) & SOFT_END) != 0);

    // `umbra` and `penumbra` are ranges of the row, which runs from 0 to 1.
#if SUN
    source_size = max(softness, 1e-4);
    min_penumbra = 1.5 * texel;
    vec2 umbra = vec2(start.y, end.y) * 0.5 + 0.5;
    vec2 penumbra = umbra + is_soft * vec2(-0.5, 0.5) * (source_size * (1.0 - vec2(start.x, end.x)) + min_penumbra);
#else
    vec2 nearness = inversesqrt(max(vec2(dot(start, start), dot(end, end)), 1e-12));
    source_size = max(softness, 0.5 * texel);
    min_penumbra = texel * (0.6 + 0.6 * min(nearness.x, 4.0));
    // The angle by which the penumbra spreads from each end.
    vec2 sines = is_soft * clamp(min(vec2(source_size), MAX_SOURCE_SIZE / nearness) * (nearness - 1.0) + min_penumbra, 0.0, 0.9);
    vec2 cosines = sqrt(1.0 - sines * sines);
    vec2 umbra = vec2(pseudo_angle(start), pseudo_angle(end));
    vec2 penumbra = vec2(
        pseudo_angle(start * cosines.x + start.yx * vec2(sines.x, -sines.x)),
        pseudo_angle(end * cosines.y - end.yx * vec2(sines.y, -sines.y)));
    // Angles wrap at 1, so both ranges are unwrapped to rise from their start.
    float sweep = fract(umbra.y - umbra.x);
    vec2 margins = fract(vec2(umbra.x - penumbra.x, penumbra.y - umbra.y) + 0.1) - 0.1;
    umbra.x = fract(umbra.x - margins.x) + margins.x - is_wrapped_copy;
    umbra.y = umbra.x + (sweep > 0.75 ? sweep - 1.0 : sweep);  // the edge may face away for part of a tick
    penumbra = umbra + vec2(-margins.x, margins.y);
#endif

    // Light must end a texel short of a wall's far side, or it would blur out through it.
    float usable_thickness = thickness - 1.1 * texel;
    bias = min(0.6 * texel, usable_thickness);
    depth_steps = int(clamp((usable_thickness - bias) / lamp.depth, 0.0, 1.0) * DEPTH_STEPS);
#if SUN
    nearness_range = vec2(-max(start.x, end.x) - abs(bias), -min(start.x, end.x) + abs(bias));
#else
    vec2 along = end - start;
    float nearest = length(start + along * clamp(-dot(start, along) / dot(along, along), 0.0, 1.0));
    nearness_range = 1.0 / max(vec2(1.0 / min(nearness.x, nearness.y) + abs(bias), nearest - abs(bias)), 1e-6);
#endif
    if ((int(flags) & WALL_CONTINUES) != 0) nearness_range.x = SUN == 1 ? -1e5 : 1e-3;

    blocked_rays = umbra * shadow_map_size.x;
    ray = (gl_VertexID & 1) == 0 ? floor(penumbra.x * shadow_map_size.x) - 0.25 : ceil(penumbra.y * shadow_map_size.x) + 0.25;
    gl_Position = vec4(vec2(ray, row + 0.5) / shadow_map_size * 2.0 - 1.0, 0.0, 1.0);
}
