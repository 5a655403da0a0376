// Mode PARTICLE: a proxy that records only a particle's birth. Its position now follows from its
// age, so the CPU never updates it. particles/painter.py writes both of these records.
#if HAS_PARTICLES
struct Particle {
    int style;  // the first texel of its ParticleStyle
    float birth_time;
    uint seed;
    vec2 position;
    float emitter_angle;  // radians
    float emitter_scale;  // negative if mirrored
    vec2 inherited_velocity;
    vec4 tint;
    float height;
};

Particle read_particle(int quad, vec4 header) {
    vec4 a = corner_of(quad, 0), b = corner_of(quad, 1), c = corner_of(quad, 2);
    return Particle(int(header.y), header.z, uint(header.w), a.xy, a.z, a.w, b.xy, unpack_tint(b.z, b.w), c.x);
}

// The settings of one <particles>. In the pool, its lists of colours, sizes and tints follow it.
struct ParticleStyle {
    vec2 life_range, speed_range;
    float direction, spread;  // radians
    vec2 gravity;
    float damping;
    vec2 spin_range;  // degrees a second
    float size_variety;
    int picture_quad;
    bool aligns_to_velocity;
    float start_angle_spread;  // degrees
    float tint_count, color_count, size_count;
};

const int STYLE_TEXELS = 5;

ParticleStyle read_style(int first) {
    vec4 a = fetch(quads, first), b = fetch(quads, first + 1), c = fetch(quads, first + 2);
    vec4 d = fetch(quads, first + 3), e = fetch(quads, first + 4);
    return ParticleStyle(a.xy, a.zw, b.x, b.y, b.zw, c.x, c.yz, c.w, int(d.x), d.y > 0.0, d.z, d.w, e.x, e.y);
}

// The next number from 0 to 1 of a PCG generator.
float random(inout uint seed) {
    seed = seed * 747796405u + 2891336453u;
    uint bits = ((seed >> ((seed >> 28) + 4u)) ^ seed) * 277803737u;
    return float((bits >> 22 ^ bits) >> 8) / 16777216.0;
}

float random_in(vec2 range, inout uint seed) { return mix(range.x, range.y, random(seed)); }

// Interpolates along `count` texels that are spread evenly over the particle's life.
vec4 over_life(int first, float count, float life_fraction) {
    float index = life_fraction * (count - 1.0);
    return mix(fetch(quads, first + int(index)), fetch(quads, first + int(ceil(index))), fract(index));
}

// Gives the vertex the particle's picture, transform and colour.
void simulate_particle(inout Vertex v) {
    Particle particle = read_particle(v.quad, v.header);
    ParticleStyle style = read_style(particle.style);
    uint seed = particle.seed;
    float age = now - particle.birth_time, life_fraction = age / random_in(style.life_range, seed);
    bool is_alive = age > -1e-4 && life_fraction < 1.0;
    life_fraction = clamp(life_fraction, 0.0, 1.0);

    float heading = style.direction + style.spread * (random(seed) - 0.5);
    vec2 launch = rotated(vec2(random_in(style.speed_range, seed), 0.0), heading);
    vec2 emitter_scale = vec2(particle.emitter_scale, abs(particle.emitter_scale));
    launch = rotated(launch * emitter_scale, particle.emitter_angle) + particle.inherited_velocity;

    // Motion with drag, in closed form. `glide` is the distance covered for each unit of launch
    // speed, and `fall` for each unit of gravity.
    float damping = style.damping, speed_left = exp(-damping * age);
    float glide = damping < 0.02 ? age : (1.0 - speed_left) / damping;
    float fall = damping < 0.02 ? 0.5 * age * age : (age - glide) / damping;
    v.travel = launch * glide + style.gravity * fall;
    v.birth_height = particle.height;

    vec2 velocity = launch * speed_left + style.gravity * glide;
    float start_angle = style.start_angle_spread * (random(seed) - 0.5);
    float angle = start_angle + random_in(style.spin_range, seed) * age;
    if (style.aligns_to_velocity) angle = degrees(atan(velocity.y, velocity.x + 1e-9));

    int colors = particle.style + STYLE_TEXELS, sizes = colors + int(style.color_count), tints = sizes + int(style.size_count);
    float size = over_life(sizes, style.size_count, life_fraction).x * (1.0 - style.size_variety * random(seed)) * emitter_scale.y;
    v.transform = Transform(particle.position, vec2(0.0), angle, 0.0, vec2(is_alive ? size : 0.0));
    fill = over_life(colors, style.color_count, life_fraction) * fetch(quads, tints + int(random(seed) * style.tint_count));
    fill *= particle.tint;
    v.quad = style.picture_quad;
}
#endif
