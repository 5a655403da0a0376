uniform float exposure;

// Narkowicz's fit to the ACES curve, with the input scaled so that middle grey stays as it is.
vec4 effect(vec2 at) {
    vec3 light = to_linear(source(at).rgb) * (exposure * 0.72);
    return vec4(to_srgb(light * (2.51 * light + 0.03) / (light * (2.43 * light + 0.59) + 0.14)), 1.0);
}
