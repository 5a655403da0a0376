// Adds the ambient light, and encodes the sum as white would look under it.
uniform sampler2D total, solids;
uniform vec3 ambient, sky, ground;
in vec2 at;
out vec4 light;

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
    light = vec4(to_srgb(max(around + direct.rgb, 0.0)), 1.0);
}
