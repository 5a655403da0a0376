uniform sampler2D blurred;
uniform vec3 extent;
uniform vec2 view_size;
uniform float intensity, threshold;

// A pixel gains only by how much brighter its surroundings are, so plain areas keep their colour.
vec4 effect(vec2 at) {
    vec3 own = source(at).rgb;
    vec3 glow = textureLod(blurred, vec2(at.x, view_size.y - at.y) / view_size * extent.xy, 0.0).rgb * extent.z;
    vec3 color = own + min(intensity, 1.0) * max(glow - max(own - threshold, 0.0), 0.0);
    // More of the same would make dark pixels outshine half-lit ones, and outline every edge.
    return vec4(color + max(1.0 - color, 0.0) * clamp((intensity - 1.0) * glow, 0.0, 1.0), 1.0);
}
