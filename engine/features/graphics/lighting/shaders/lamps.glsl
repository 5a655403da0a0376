// What every lighting shader starts with.
//
// A lamp is five texels, and its lengths are in its own radii:
//   0  x, y, and their last steps
//   1  angle, its last step, radius, mirror
//   2  linear red, green and blue; one over its height
//   3  half its cone; the cosines of that and of the beam's core; softness
//   4  its depth in walls
//
// Its row of the shadow map has a texel for each ray. Places on a ray are given by their nearness:
// one over the distance from a light, or the distance towards a sun. A texel holds the nearness of
// the first wall, and those at which soft edges have cut the light to 1, 1/2 and 1/8. For one soft
// edge, one over the light is linear in nearness, so a single read gives a smooth penumbra.
//
// The lowest bits of the wall's nearness hold two more numbers. Five say how much of the lamp's depth
// it is thick enough for. Seven hold its slope, which is how its nearness changes across the ray.
// Without that, a wall that the light only grazes would be a flight of steps.
#include "tables.glsl"
#include "view.glsl"
#include "srgb.glsl"

#define WIDEST 0.6  // a lamp is taken to be no larger than this part of its distance from a corner
#define RADIANS 6.0  // roughly, to a whole row; with it, a slope is about the tangent of incidence
#define SLOPE_UNIT 0.03

uniform sampler2D lamps, normals, shade;
uniform float surface_headroom;
uniform vec4 view;
uniform vec2 shadows_size;
uniform float texel;  // of the light map, in the world

// From 0 to 1 round the lamp, clockwise from the top. Far cheaper than the angle.
float bearing(vec2 ray) {
    float rise = ray.y / max(abs(ray.x) + abs(ray.y), 1e-12);
    return ray.x < 0.0 ? 0.75 - 0.25 * rise : 0.25 + 0.25 * rise;
}

// The slope is held as a signed square root, which is finer where it is small.
float packed_wall(float nearness, float slope, int depth) {
    int root = int(sign(slope) * min(sqrt(abs(slope) / SLOPE_UNIT), 63.0));
    return intBitsToFloat((floatBitsToInt(nearness) + 2048) & ~4095 | (root & 127) << 5 | depth);
}

vec3 normal_at(vec2 where) {
    vec4 held = textureLod(normals, where, 0.0);
    vec2 tilt = held.xy * (2.0 * surface_headroom) - held.a;
    return vec3(tilt, sqrt(max(1.0 - dot(tilt, tilt), 0.0)));
}

// How much ambient light, and how much sunlight, gets to the surface.
vec2 openness_at(vec2 where) { return 1.0 - textureLod(shade, where, 0.0).rg * surface_headroom; }
