// Writes one texel of the shadow map: where its ray meets this edge, or the edge's penumbra.
#define VARYING in
#include "lamps.glsl"
#include "shadow_varyings.glsl"

out vec4 nearness;

float cross2(vec2 a, vec2 b) { return a.x * b.y - a.y * b.x; }

void main() {
    vec2 along = end - start;
    float ray_centre = floor(ray) + 0.5;
    bool is_nearer_start = ray_centre < (blocked_rays.x + blocked_rays.y) / 2.0;
    vec2 corner = is_nearer_start ? start : end;

    // A ray is a texel wide. `hits` is the wall's nearness at its two sides, which gives the slope.
    // `miss` is how far the ray passes from the corner.
#if SUN
    float ray_y = ray_centre / shadow_map_size.x * 2.0 - 1.0;
    float x_per_y = along.x / max(along.y, 1e-9);
    vec2 sides = ray_y + vec2(-1.0, 1.0) / shadow_map_size.x;
    vec2 hits = clamp(-(start.x + (sides - start.y) * x_per_y + bias * length(vec2(x_per_y, 1.0))), nearness_range.x, nearness_range.y);
    float wall = (hits.x + hits.y) / 2.0, slope = (hits.y - hits.x) * shadow_map_size.x / 2.0;
    float corner_nearness = -corner.x, penumbra_start = corner_nearness - 2.0 * texel, miss = abs(ray_y - corner.y);
    float size = source_size;
#else
    // The inverse of `pseudo_angle`.
    float angle = fract(ray_centre / shadow_map_size.x), rise = angle < 0.5 ? 4.0 * angle - 1.0 : 3.0 - 4.0 * angle;
    vec2 direction = vec2(angle < 0.5 ? 1.0 - abs(rise) : abs(rise) - 1.0, rise);
    float inverse_length = inversesqrt(dot(direction, direction));
    float half_ray_angle = 2.0 * inverse_length * inverse_length / shadow_map_size.x;
    direction *= inverse_length;
    vec2 facing = cross2(direction, along) + vec2(half_ray_angle, -half_ray_angle) * dot(direction, along);
    vec2 hits = clamp(facing / max(cross2(start, along) + bias * length(along), 1e-12), nearness_range.x, nearness_range.y);
    float wall = (hits.x + hits.y) / 2.0, slope = (hits.y - hits.x) / wall * shadow_map_size.x / RADIANS_PER_ROW;
    float corner_nearness = 1.0 / max(length(corner), 1e-6), penumbra_start = 1.0 / (length(corner) + 2.0 * texel);
    float miss = abs(cross2(direction, corner)) * corner_nearness;
    float size = min(source_size, MAX_SOURCE_SIZE / corner_nearness);
#endif
    nearness = vec4(-1e6);  // blending with MAX ignores this
    if (ray_centre + 0.5 > blocked_rays.x && ray_centre - 0.5 < blocked_rays.y) {
        nearness.x = pack_wall(wall, slope, depth_steps);
    } else if ((int(flags) & (is_nearer_start ? SOFT_START : SOFT_END)) != 0) {
        nearness.yzw = min(corner_nearness - (miss * vec3(1.0, 2.0, 8.0) - min_penumbra) / size, penumbra_start);
    }
}
