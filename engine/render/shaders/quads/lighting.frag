// A quad's two parts in lighting: giving the lighting pass its surface, and taking the result.

// What the render modes NORMALS and SHADE draw in place of a colour.
vec3 surface_data() {
    vec3 data = RENDER_MODE == NORMALS ? vec3(0.5, 0.5, 1.0) : vec3(0.0);
#if HAS_NORMALS
    if (is_textured()) data.xy = 0.5 + 0.5 * (mat2(normal_matrix) * image_normal());
#endif
#if HAS_OCCLUSION
    if (is_textured()) data.r = 1.0 - read_plane(occlusion).r;
#endif
#if HAS_SHADOWS
    if (is_textured()) data.g = 1.0 - read_plane(shadows).r;
#endif
    return data;
}

#if LIT
uniform sampler2D light_map;  // how white would look at each point, in sRGB

// Multiplies two sRGB colours as if in linear light, to within 2/255, without a costly pow().
vec3 apply_light(vec3 light, vec4 color) {
    vec3 product = color.rgb * light;
    vec3 excess = (0.055 / 1.055) * (color.a - color.rgb) * (1.0 - light);
    return product - clamp(excess, -1.5 * product, 0.7 * product);
}

#if PROJECTION == FLAT
uniform vec2 frame_texel;      // one over the frame's size
uniform vec2 light_map_shift;  // it stays on whole pixels of the level while the camera glides

// The light map covers the frame, and normal maps have already been applied to it.
vec3 incoming_light() {
    vec2 pixel = gl_FragCoord.xy;
#if ENLARGED
    pixel += to_cell_centre;
#endif
#if IN_MASK_ATLAS
    vec2 point = (pixel - slot_offset) * frame_texel * vec2(1.0, -1.0) + vec2(0.0, 1.0);
#else
    vec2 point = pixel * frame_texel;
#endif
#if ENLARGED
    point += light_map_shift;
#endif
    return textureLod(light_map, point, 0.0).rgb;
}
#else
// Summed over all lamps. xy: the direction of its light over the lamp's height, times its
// brightness. z: its brightness.
uniform sampler2D light_directions;
uniform vec3 ambient, ambient_sky, ambient_ground;

// With height, the light map lies on the ground, and each surface applies its own normal here.
// Squaring stands in for converting sRGB to linear light.
vec3 incoming_light() {
    vec3 light = textureLod(light_map, light_uv, 0.0).rgb;
#if HAS_FACES || HAS_NORMALS || HAS_OCCLUSION || HAS_SHADOWS
    vec3 local_ambient = ambient;
    vec2 normal = vec2(0.0);
    float ambient_share = 1.0, direct_share = 1.0;
#if HAS_FACES
    normal = face_normal;
#endif
#if HAS_NORMALS
    vec2 mapped = is_textured() ? image_normal() : vec2(0.0);
    normal += mat2(normal_matrix) * mapped;
    local_ambient = mix(ambient, mapped.y > 0.0 ? ambient_sky : ambient_ground, abs(mapped.y));
#endif
#if HAS_OCCLUSION
    if (is_textured()) ambient_share = read_plane(occlusion).r;
#endif
#if HAS_SHADOWS
    if (is_textured()) direct_share = read_plane(shadows).r;
#endif
    vec3 sums = textureLod(light_directions, light_uv, 0.0).xyz;
    vec2 direction = sums.xy / (sums.z + 1e-6);
    float normal_z = sqrt(max(1.0 - dot(normal, normal), 0.0));
    float lambert = max(normal_z - dot(normal, direction) / mix(max(length(direction), 0.25), 1.0, normal_z), 0.0);
    vec3 direct = max(light * light - ambient * ambient, 0.0);
    light = sqrt(local_ambient * local_ambient * ambient_share + direct * lambert * direct_share);
#endif
    return light;
}
#endif
#endif
