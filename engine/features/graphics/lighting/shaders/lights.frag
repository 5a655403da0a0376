uniform sampler2D shadows, image;
uniform float image_corner;
uniform vec2 map_texel;

in vec2 offset;
flat in vec4 power, beam;
flat in vec3 extra;
flat in vec2 grazing;
out vec4 light;  // alpha is the part of it that only counts inside a wall

void main() {
    vec2 here = gl_FragCoord.xy * map_texel;
    vec3 color = power.rgb;
    float in_walls = 0.0;
#if SUN
    float strength = 1.0, far = offset.x, nearness = -far;
    vec2 way = beam.xy;
#if HAS_SHADE
    strength = openness_at(here).y;
#endif
#else
    float squared = dot(offset, offset), nearness = inversesqrt(max(squared, 1e-12)), far = squared * nearness;
    vec2 way = offset;
#if HAS_IMAGE
    vec2 place = vec2(dot(offset, beam.xy), dot(offset, beam.yx * vec2(-1.0, 1.0)) * extra.z) * image_corner;
    float strength = float(max(abs(place.x), abs(place.y)) < 1.0);
    color *= to_linear(texture(image, 0.5 + 0.5 * place).rgb);
#else
    float strength = max(1.0 - squared, 0.0) * (1.0 - far) * (1.0 - far) * (1.0 + 2.0 * far);
#endif
#if HAS_CONES
    strength *= smoothstep(beam.z, beam.w, dot(offset, beam.xy) * nearness);
#endif
#endif

#if HAS_NORMALS
    // Lambert's law, scaled so that a flat map is lit as no map is.
    vec3 normal = normal_at(here);
    strength *= max(normal.z - dot(normal.xy, way) * power.a, 0.0);
#endif

#if SHADED
    float along_row = SUN == 1 ? offset.y * 0.5 + 0.5 : bearing(offset);
    vec4 ray = textureLod(shadows, vec2(along_row, extra.x), 0.0);
    int bits = floatBitsToInt(ray.x);
    float root = float(bits << 20 >> 25), aside = fract(along_row * shadows_size.x) - 0.5;
    float wall = intBitsToFloat(bits & ~4095);
    wall += root * abs(root) * aside * grazing.y * (SUN == 1 ? 1.0 : wall);
    nearness = max(nearness, wall);  // a wall's face has the light that reaches its surface
    vec3 past = ray.yzw - nearness;
    vec2 parts = past.y < 0.0 ? vec2(past.x - past.y, past.x) : vec2(past.y - past.z, 7.0 * past.y - past.z);
    float open = past.x <= 0.0 ? 1.0 : parts.x / (parts.x + parts.y + 1e-9);
    strength *= open * open * (3.0 - 2.0 * open);
    float sunk = SUN == 1 ? far + wall : far - 1.0 / wall;
    float depth = extra.y * float(bits & 31), steepness = SLOPE_UNIT * root * root;
    float end = max(depth, min(depth, grazing.x) * steepness);
    // A wall too thin for the fade has the rest of it in front.
    float face = clamp((end - sunk) / max(end, 0.6 * grazing.x * steepness + 1e-9), 0.0, 1.0);
    strength *= face * face;
    if (sunk > 0.0) in_walls = strength * (color.r + color.g + color.b);
#endif
    light = LEAN == 1 ? vec4(vec3(way * power.a, 1.0) * strength * (color.r + color.g + color.b), 0.0)
                      : vec4(color * strength, in_walls);
}
