// Draws an edge as a line along its lamp's row, over the rays that it blocks or dims.
uniform sampler2D pairs;  // its ends, clockwise; their last steps; lamp, flags, thickness, is it a copy
                          // The flags: 1 and 2 for soft ends; 4 if the wall goes on from its far end

out float ray;            // in texels of the row
flat out vec4 ends;
flat out vec4 blocked;    // the first and last rays that it blocks; its bias; which ends are soft
flat out vec3 softness;   // the lamp's; the least spread that keeps an edge from looking jagged; a texel
flat out vec2 limits;     // the least and most nearness of its wall
flat out int depth;

void main() {
    int pair = (gl_VertexID >> 1) * 3;
    vec4 more = fetch(pairs, pair + 2);
    ends = fetch(pairs, pair) - fetch(pairs, pair + 1) * rewind;
    float grain = texel / fetch(lamps, int(more.x) * 5 + 1).z;
    float size = SOFT == 1 ? fetch(lamps, int(more.x) * 5 + 3).w : 0.0;
    vec2 is_soft = vec2(int(more.y) & 1, int(more.y) >> 1 & 1);
#if SUN
    softness = vec3(max(size, 1e-4), 1.5 * grain, grain);
    vec2 hard = ends.yw * 0.5 + 0.5;
    vec2 wide = hard + is_soft * vec2(-0.5, 0.5) * (softness.x * (1.0 - ends.xz) + softness.y);
#else
    vec2 nearness = inversesqrt(max(vec2(dot(ends.xy, ends.xy), dot(ends.zw, ends.zw)), 1e-12));
    softness = vec3(max(size, 0.5 * grain), grain * (0.6 + 0.6 * min(nearness.x, 4.0)), grain);
    vec2 spread = is_soft * clamp(min(vec2(softness.x), WIDEST / nearness) * (nearness - 1.0) + softness.y, 0.0, 0.9);  // sines
    vec2 hard = vec2(bearing(ends.xy), bearing(ends.zw));
    float sweep = fract(hard.y - hard.x);
    vec2 cosines = sqrt(1.0 - spread * spread);
    vec2 wide = vec2(
        bearing(ends.xy * cosines.x + ends.yx * vec2(spread.x, -spread.x)),
        bearing(ends.zw * cosines.y - ends.wz * vec2(spread.y, -spread.y)));
    vec2 extra = fract(vec2(hard.x - wide.x, wide.y - hard.y) + 0.1) - 0.1;
    hard.x = fract(hard.x - extra.x) + extra.x - more.w;
    hard.y = hard.x + (sweep > 0.75 ? sweep - 1.0 : sweep);  // it may face away for part of a tick
    wide = hard + vec2(-extra.x, extra.y);
#endif
    // Light must end a texel short of a wall's far side, or it would blur out through it.
    float room = more.z - 1.1 * grain, bias = min(0.6 * grain, room);
    depth = int(clamp((room - bias) / fetch(lamps, int(more.x) * 5 + 4).x, 0.0, 1.0) * 31.0);
#if SUN
    limits = vec2(-max(ends.x, ends.z) - abs(bias), -min(ends.x, ends.z) + abs(bias));
#else
    vec2 along = ends.zw - ends.xy;
    float nearest = length(ends.xy + along * clamp(-dot(ends.xy, along) / dot(along, along), 0.0, 1.0));
    limits = 1.0 / max(vec2(1.0 / min(nearness.x, nearness.y) + abs(bias), nearest - abs(bias)), 1e-6);
#endif
    if (more.y >= 4.0) limits.x = SUN == 1 ? -1e5 : 1e-3;
    blocked = vec4(hard * shadows_size.x, bias, more.y);
    ray = (gl_VertexID & 1) == 0 ? floor(wide.x * shadows_size.x) - 0.25 : ceil(wide.y * shadows_size.x) + 0.25;
    gl_Position = vec4(vec2(ray, more.x + 0.5) / shadows_size * 2.0 - 1.0, 0.0, 1.0);
}
