// A particle's quad says only how it was born. Where it is now follows from its age.
//   header  mode, its style's first texel, time of birth, seed
//   1       x, y, and the emitter's angle and scale, which is negative if mirrored
//   2       the speed that it took from the emitter; its tint, as in a polygon's header
//   3       the emitter's height
// A style is:
//   0  least and most life; least and most speed
//   1  direction, spread, gravity
//   2  damping, least and most spin, how much sizes vary
//   3  the quad of its picture, does it point its way, its first turn, how many tints
//   4  how many colours, how many sizes
//   then the colours over life, the sizes over life, and the tints to choose from

float chance(inout uint seed) {
    seed = seed * 747796405u + 2891336453u;
    uint bits = ((seed >> ((seed >> 28) + 4u)) ^ seed) * 277803737u;
    return float((bits >> 22 ^ bits) >> 8) / 16777216.0;
}

vec4 over_life(int first, float count, float part) {
    float place = part * (count - 1.0);
    return mix(fetch(quads, first + int(place)), fetch(quads, first + int(ceil(place))), fract(place));
}

void fly(vec4 header, inout int quad, out vec4 place, out vec4 pose, out vec4 color, out vec3 flight) {
    int style = int(header.y);
    uint seed = uint(header.w);
    vec4 birth = fetch(quads, quad * 5 + 1), gift = fetch(quads, quad * 5 + 2);
    vec4 ranges = fetch(quads, style), aim = fetch(quads, style + 1), motion = fetch(quads, style + 2);
    vec4 look = fetch(quads, style + 3), counts = fetch(quads, style + 4);
    float age = now - header.z, part = age / mix(ranges.x, ranges.y, chance(seed));
    bool is_alive = age > -1e-4 && part < 1.0;
    part = clamp(part, 0.0, 1.0);

    float heading = aim.x + aim.y * (chance(seed) - 0.5), speed = mix(ranges.z, ranges.w, chance(seed));
    vec2 start = turned(turned(vec2(speed, 0.0), heading) * vec2(birth.w, abs(birth.w)), birth.z) + gift.xy;
    float damping = motion.x, kept = exp(-damping * age);
    float glide = damping < 0.02 ? age : (1.0 - kept) / damping, fall = damping < 0.02 ? 0.5 * age * age : (age - glide) / damping;
    place = vec4(birth.xy, 0.0, 0.0);
    flight = vec3(start * glide + aim.zw * fall, fetch(quads, quad * 5 + 3).x);

    vec2 way = start * kept + aim.zw * glide;
    float angle = look.z * (chance(seed) - 0.5) + mix(motion.y, motion.z, chance(seed)) * age;
    if (look.y > 0.0) angle = degrees(atan(way.y, way.x + 1e-9));
    int colors = style + 5, sizes = colors + int(counts.x), tints = sizes + int(counts.y);
    float size = over_life(sizes, counts.y, part).x * (1.0 - motion.w * chance(seed)) * abs(birth.w);
    pose = vec4(angle, 0.0, vec2(is_alive ? size : 0.0));
    color = over_life(colors, counts.x, part) * fetch(quads, tints + int(chance(seed) * look.w));
    color *= own_color(gift.z, gift.w);
    quad = int(look.x);
}
