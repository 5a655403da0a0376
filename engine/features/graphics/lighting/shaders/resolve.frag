// Finishes the light map: adds the ambient light to that of the lamps, and encodes the sum as sRGB.
#include "lamps.glsl"

uniform sampler2D lamp_light;
uniform sampler2D solids;  // 1 inside whatever casts shadows
uniform vec3 ambient, ambient_sky, ambient_ground;
in vec2 at;
out vec4 light;

// `to_srgb` to within a fifth of a level up to white, and 1% beyond. Roots are far cheaper than powers.
vec3 fast_to_srgb(vec3 light) {
    vec3 root = sqrt(light), fourth_root = sqrt(root);
    vec3 curve = 0.57421 * root + 0.87756 * fourth_root - 0.47891 * sqrt(fourth_root) - 0.00720 * light + 0.03434;
    return mix(light * 12.92, curve, greaterThan(light, vec3(0.0031308)));
}

void main() {
    vec3 local_ambient = ambient;
#if HAS_NORMALS
    float down = normal_at(at).y;
    local_ambient = mix(ambient, down > 0.0 ? ambient_ground : ambient_sky, min(abs(down), 1.0));
#endif
#if HAS_SHADE
    local_ambient *= unshaded_at(at).x;
#endif
    vec4 direct = textureLod(lamp_light, at, 0.0);
#if HAS_SHADOW_MAP
    // Light that has entered a wall (alpha) must not come out of its far side.
    float outside = 1.0 - textureLod(solids, at, 0.0).r;
    direct.rgb *= 1.0 - outside * direct.a / (direct.r + direct.g + direct.b + 1e-9);
#endif
    light = vec4(fast_to_srgb(max(local_ambient + direct.rgb, 0.0)), 1.0);
}
