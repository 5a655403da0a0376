// Mirrors the picture in rippling water below the line y = shore.
uniform float time;
uniform float shore;
uniform vec3 water;

vec4 effect(vec2 at) {
    float depth = at.y - shore;
    if (depth < 0.0) return source(at);
    float ripple = sin(sqrt(depth) * 7.0 - time * 3.0 + sin(at.x / 70.0));
    vec3 mirrored = source(vec2(at.x + ripple * depth * 0.04, shore - depth * 1.5)).rgb;
    return vec4(mix(mirrored, water, 0.3 + depth / 500.0 + ripple * 0.04), 1.0);
}
