// Adds the ambient light, and encodes the sum as white would look under it.
uniform sampler2D total, solids;
uniform vec3 ambient, sky, ground;
in vec2 at;
out vec4 light;

// `to_srgb` to within a fifth of a level up to white, and 1% beyond. Roots are far cheaper than powers.
vec3 encoded(vec3 light) {
    vec3 second = sqrt(light), fourth = sqrt(second);
    vec3 curve = 0.57421 * second + 0.87756 * fourth - 0.47891 * sqrt(fourth) - 0.00720 * light + 0.03434;
    return mix(light * 12.92, curve, greaterThan(light, vec3(0.0031308)));
}

void main() {
    vec3 around = ambient;
#if HAS_NORMALS
    float down = normal_at(at).y;
    around = mix(ambient, down > 0.0 ? ground : sky, min(abs(down), 1.0));
#endif
#if HAS_SHADE
    around *= openness_at(at).x;
#endif
    vec4 direct = textureLod(total, at, 0.0);
#if SHADED
    float outside = 1.0 - textureLod(solids, at, 0.0).r;
    direct.rgb *= 1.0 - outside * direct.a / (direct.r + direct.g + direct.b + 1e-9);
#endif
    light = vec4(encoded(max(around + direct.rgb, 0.0)), 1.0);
}
