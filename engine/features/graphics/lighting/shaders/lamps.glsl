// Shared by the lighting shaders. A lamp is a <light> or a <sun>, and lengths are in its radii.
//
// Each lamp has one row of the shadow map, with a texel for each ray. A point on a ray is given by
// its *nearness*: one over its distance from a light, or its distance towards a sun. Blending with
// MAX then keeps the nearest wall. A texel holds:
//   x    the nearness of the first wall
//   yzw  the nearnesses at which a penumbra has cut the light to 1, 1/2 and 1/8
// In one penumbra, one over the light is linear in nearness, so a single read gives a smooth edge.
//
// The lowest 12 bits of x hold two more numbers. Five say how much of the lamp's `depth` the wall is
// thick enough for. Seven hold the wall's slope: how its nearness changes across the ray. Without
// the slope, a wall that the light only grazes would look like a flight of steps.
#include "tables.glsl"
#include "view.glsl"
#include "srgb.glsl"

#define MAX_SOURCE_SIZE 0.6  // a light's softness is capped at this fraction of its distance from a corner
#define RADIANS_PER_ROW 6.0  // roughly; it makes a slope about the tangent of the angle of incidence
#define SLOPE_UNIT 0.03
#define DEPTH_STEPS 31.0

uniform sampler2D lamps, normals, shade;
uniform float surface_headroom;  // of `normals` and `shade`
uniform vec4 view;
uniform vec2 shadow_map_size;
uniform float texel_size;  // of the light map, in the world

// `LampBatch.table` writes these.
struct Lamp {
    vec2 position, last_move;  // in the world
    float angle, last_turn;    // radians
    float radius;              // in the world
    float mirror;              // -1 or 1
    vec3 color;                // linear, times the intensity
    float inverse_height;
    float half_cone;           // radians
    float cos_cone, cos_core;  // of the beam's edge, or -2 with no cone; and of its full-strength part
    float softness;
    float depth;               // how far it shines into a wall
};

Lamp read_lamp(int index) {
    vec4 a = fetch(lamps, index * 5), b = fetch(lamps, index * 5 + 1), c = fetch(lamps, index * 5 + 2);
    vec4 d = fetch(lamps, index * 5 + 3), e = fetch(lamps, index * 5 + 4);
    return Lamp(a.xy, a.zw, b.x, b.y, b.z, b.w, c.rgb, c.a, d.x, d.y, d.z, d.w, e.x);
}

// From 0 to 1 round the lamp, clockwise from the top. Far cheaper than the true angle.
float pseudo_angle(vec2 ray) {
    float rise = ray.y / max(abs(ray.x) + abs(ray.y), 1e-12);
    return ray.x < 0.0 ? 0.75 - 0.25 * rise : 0.25 + 0.25 * rise;
}

// The slope is stored as a signed square root, which is more precise for small slopes.
float pack_wall(float nearness, float slope, int depth_steps) {
    int slope_root = int(sign(slope) * min(sqrt(abs(slope) / SLOPE_UNIT), 63.0));
    return intBitsToFloat((floatBitsToInt(nearness) + 2048) & ~4095 | (slope_root & 127) << 5 | depth_steps);
}

struct Wall { float nearness, slope_root, depth_steps; };

Wall unpack_wall(float stored) {
    int bits = floatBitsToInt(stored);
    return Wall(intBitsToFloat(bits & ~4095), float(bits << 20 >> 25), float(bits & 31));
}

vec3 normal_at(vec2 uv) {
    vec4 stored = textureLod(normals, uv, 0.0);
    vec2 xy = stored.xy * (2.0 * surface_headroom) - stored.a;
    return vec3(xy, sqrt(max(1.0 - dot(xy, xy), 0.0)));
}

// The fractions of ambient light (x) and of sunlight (y) that an image's own maps let through.
vec2 unshaded_at(vec2 uv) { return 1.0 - textureLod(shade, uv, 0.0).rg * surface_headroom; }
