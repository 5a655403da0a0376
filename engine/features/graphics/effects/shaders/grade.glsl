uniform float brightness, contrast, saturation;
uniform vec3 tint, lift;

vec4 effect(vec2 at) {
    vec3 color = max((source(at).rgb * brightness - 0.5) * contrast + 0.5, 0.0);
    color = max(mix(vec3(dot(color, vec3(0.213, 0.715, 0.072))), color, saturation), 0.0) * tint;
    return vec4(color + lift * max(1.0 - color, 0.0), 1.0);
}
