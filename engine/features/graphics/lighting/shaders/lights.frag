// Adds one lamp's light to the light map; or with DIRECTIONS, to the map of where light comes from.
#define VARYING in
#include "lamps.glsl"
#include "light_varyings.glsl"

uniform sampler2D shadow_map, image;
uniform float image_corner;    // the distance to the image's corner, in half widths
uniform vec2 light_map_texel;  // one over the light map's size
out vec4 light;                // alpha is the part of the light that counts only inside a wall

void main() {
    vec2 uv = gl_FragCoord.xy * light_map_texel;
    vec3 color = lamp_color;
    float inside_wall = 0.0;
#if SUN
    float strength = 1.0, dist = offset.x, nearness = -dist;
    vec2 ray = direction;
#if HAS_SHADE
    strength = unshaded_at(uv).y;
#endif
#else
    float dist_squared = dot(offset, offset), nearness = inversesqrt(max(dist_squared, 1e-12)), dist = dist_squared * nearness;
    vec2 ray = offset;
#if HAS_IMAGE
    vec2 in_image = vec2(dot(offset, direction), dot(offset, direction.yx * vec2(-1.0, 1.0)) * mirror) * image_corner;
    float strength = float(max(abs(in_image.x), abs(in_image.y)) < 1.0);
    color *= to_linear(texture(image, 0.5 + 0.5 * in_image).rgb);
#else
    float strength = max(1.0 - dist_squared, 0.0) * (1.0 - dist) * (1.0 - dist) * (1.0 + 2.0 * dist);
#endif
#if HAS_CONES
    strength *= smoothstep(cos_cone, cos_core, dot(offset, direction) * nearness);
#endif
#endif

#if HAS_NORMALS
    // Lambert's law, scaled so that a flat normal map looks the same as having none.
    vec3 normal = normal_at(uv);
    strength *= max(normal.z - dot(normal.xy, ray) * inverse_height, 0.0);
#endif

#if HAS_SHADOW_MAP
    float along_row = SUN == 1 ? offset.y * 0.5 + 0.5 : pseudo_angle(offset);
    vec4 stored = textureLod(shadow_map, vec2(along_row, shadow_row), 0.0);
    Wall wall = unpack_wall(stored.x);
    float off_ray_centre = fract(along_row * shadow_map_size.x) - 0.5;
    wall.nearness += wall.slope_root * abs(wall.slope_root) * off_ray_centre * nearness_per_slope * (SUN == 1 ? 1.0 : wall.nearness);
    nearness = max(nearness, wall.nearness);  // a point inside a wall has the penumbra of its surface

    // The penumbra: one over the light is interpolated between the three stored nearnesses.
    vec3 past = stored.yzw - nearness;
    vec2 lit_and_dark = past.y < 0.0 ? vec2(past.x - past.y, past.x) : vec2(past.y - past.z, 7.0 * past.y - past.z);
    float visibility = past.x <= 0.0 ? 1.0 : lit_and_dark.x / (lit_and_dark.x + lit_and_dark.y + 1e-9);
    strength *= visibility * visibility * (3.0 - 2.0 * visibility);

    // Light fades out inside the wall. For a wall too thin for that, the fade starts in front of it.
    float penetration = SUN == 1 ? dist + wall.nearness : dist - 1.0 / wall.nearness;
    float depth = depth_step * wall.depth_steps, slope = SLOPE_UNIT * wall.slope_root * wall.slope_root;
    float fade_end = max(depth, min(depth, fade_width) * slope);
    float fade = clamp((fade_end - penetration) / max(fade_end, 0.6 * fade_width * slope + 1e-9), 0.0, 1.0);
    strength *= fade * fade;
    if (penetration > 0.0) inside_wall = strength * (color.r + color.g + color.b);
#endif
    light = DIRECTIONS == 1 ? vec4(vec3(ray * inverse_height, 1.0) * strength * (color.r + color.g + color.b), 0.0)
                            : vec4(color * strength, inside_wall);
}
