in float ray;
flat in vec4 ends, blocked;
flat in vec3 softness;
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
    float slope = along.x / max(along.y, 1e-9);
    float far = ends.x + (across - ends.y) * slope + blocked.z * length(vec2(slope, 1.0));
    float wall = -clamp(far, min(ends.x, ends.z) - abs(blocked.z), max(ends.x, ends.z) + abs(blocked.z));
    float corner_nearness = -corner.x, start = corner_nearness - 2.0 * softness.z, miss = abs(across - corner.y);
    float size = softness.x;
#else
    float turn = fract(middle / shadows_size.x), rise = turn < 0.5 ? 4.0 * turn - 1.0 : 3.0 - 4.0 * turn;
    vec2 way = normalize(vec2(turn < 0.5 ? 1.0 - abs(rise) : abs(rise) - 1.0, rise));
    float far = (cross2(ends.xy, along) + blocked.z * length(along)) / max(cross2(way, along), 1e-12);
    float nearest = length(ends.xy + along * clamp(-dot(ends.xy, along) / dot(along, along), 0.0, 1.0));
    float farthest = max(length(ends.xy), length(ends.zw));
    float wall = 1.0 / max(clamp(far, nearest - abs(blocked.z), farthest + abs(blocked.z)), 1e-6);
    float corner_nearness = 1.0 / max(length(corner), 1e-6), start = 1.0 / (length(corner) + 2.0 * softness.z);
    float miss = abs(cross2(way, corner)) * corner_nearness;
    float size = min(softness.x, WIDEST / corner_nearness);
#endif
    nearness = vec4(-1e6);
    if (middle + 0.5 > blocked.x && middle - 0.5 < blocked.y) {
        nearness.x = intBitsToFloat(floatBitsToInt(wall) & ~31 | depth);
    } else if ((int(blocked.w) & (is_first ? 1 : 2)) != 0) {
        nearness.yzw = min(corner_nearness - (miss * vec3(1.0, 2.0, 8.0) - softness.y) / size, start);
    }
}
