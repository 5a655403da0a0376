// <bloom>: adds the glow that blurring.py has made.
uniform sampler2D blurred;
uniform vec2 blurred_extent;  // the fraction of `blurred` that holds the frame
uniform float blurred_headroom;
uniform vec2 view_size;
uniform float intensity, threshold;

// A pixel gains only by how much brighter its surroundings are, so plain areas keep their colour.
vec4 effect(vec2 at) {
    vec3 base = source(at).rgb;
    vec3 glow = textureLod(blurred, vec2(at.x, view_size.y - at.y) / view_size * blurred_extent, 0.0).rgb * blurred_headroom;
    vec3 color = base + min(intensity, 1.0) * max(glow - max(base - threshold, 0.0), 0.0);
    // Intensity above 1 is a screen blend. Adding more would make dark pixels outshine half-lit ones.
    return vec4(color + max(1.0 - color, 0.0) * clamp((intensity - 1.0) * glow, 0.0, 1.0), 1.0);
}
