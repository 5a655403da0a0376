in float ray;
flat in vec4 ends, blocked;
flat in vec3 softness;
flat in vec2 limits;
flat in int depth;
out vec4 nearness;

float cross2(vec2 a, vec2 b) { return a.x * b.y - a.y * b.x; }

void main() {
    vec2 along = ends.zw - ends.xy;
    float middle = floor(ray) + 0.5;
    bool is_first = middle < (blocked.x + blocked.y) / 2.0;
    vec2 corner = is_first ? ends.xy : ends.zw;
#if SUN
    float across = middle / shadows_size.x * 2.0 - 1.0;
    float lean = along.x / max(along.y, 1e-9);
    vec2 sides = across + vec2(-1.0, 1.0) / shadows_size.x;
    vec2 walls = clamp(-(ends.x + (sides - ends.y) * lean + blocked.z * length(vec2(lean, 1.0))), limits.x, limits.y);
    float wall = (walls.x + walls.y) / 2.0, slope = (walls.y - walls.x) * shadows_size.x / 2.0;
    float corner_nearness = -corner.x, start = corner_nearness - 2.0 * softness.z, miss = abs(across - corner.y);
    float size = softness.x;
#else
    float turn = fract(middle / shadows_size.x), rise = turn < 0.5 ? 4.0 * turn - 1.0 : 3.0 - 4.0 * turn;
    vec2 way = vec2(turn < 0.5 ? 1.0 - abs(rise) : abs(rise) - 1.0, rise);
    float shortness = inversesqrt(dot(way, way)), half_angle = 2.0 * shortness * shortness / shadows_size.x;
    way *= shortness;
    vec2 facing = cross2(way, along) + vec2(half_angle, -half_angle) * dot(way, along);  // at the ray's two sides
    vec2 walls = clamp(facing / max(cross2(ends.xy, along) + blocked.z * length(along), 1e-12), limits.x, limits.y);
    float wall = (walls.x + walls.y) / 2.0, slope = (walls.y - walls.x) / wall * shadows_size.x / RADIANS;
    float corner_nearness = 1.0 / max(length(corner), 1e-6), start = 1.0 / (length(corner) + 2.0 * softness.z);
    float miss = abs(cross2(way, corner)) * corner_nearness;
    float size = min(softness.x, WIDEST / corner_nearness);
#endif
    nearness = vec4(-1e6);
    if (middle + 0.5 > blocked.x && middle - 0.5 < blocked.y) {
        nearness.x = packed_wall(wall, slope, depth);
    } else if ((int(blocked.w) & (is_first ? 1 : 2)) != 0) {
        nearness.yzw = min(corner_nearness - (miss * vec3(1.0, 2.0, 8.0) - softness.y) / size, start);
    }
}
