// Draws each lamp as a fan of WEDGES triangles around the area that it lights.
#define VARYING out
#include "lamps.glsl"
#include "light_varyings.glsl"

#define FADE_TEXELS 2.5  // light that ended more sharply at a wall would have a jagged edge
#define FAINTEST 1e-4    // linear light, which is a third of an 8-bit level on screen

void main() {
    int index = gl_VertexID / (3 * WEDGES), wedge = gl_VertexID / 3 % WEDGES, corner = gl_VertexID % 3;
    Lamp lamp = read_lamp(index);
    bool is_full_circle = lamp.cos_cone < -1.0;
    float angle = lamp.angle - (SUN == 1 ? 0.0 : lamp.last_turn * rewind), wedge_angle = 2.0 * lamp.half_cone / float(WEDGES);
    int spoke = is_full_circle ? (wedge + corner - 1) % WEDGES : wedge + corner - 1;  // no crack where it closes
    // Near its rim a light has about 6 (1 - d)^3 of its strength. What is too faint to see is left out.
    float brightest = max(lamp.color.r, max(lamp.color.g, lamp.color.b));
    float extent = SUN == 1 || HAS_IMAGE == 1 ? 1.0 : max(1.0 - pow(FAINTEST / 6.0 / brightest, 1.0 / 3.0), 0.9);
    offset = corner == 0 ? vec2(0.0) : rotated(vec2(extent / cos(wedge_angle / 2.0), 0.0), angle - lamp.half_cone + wedge_angle * float(spoke));
    gl_Position = to_clip(to_pixel(lamp.position - lamp.last_move * rewind + offset * lamp.radius, view));
    if (SUN == 1) offset = rotated(offset, -angle);

    lamp_color = lamp.color;
    inverse_height = lamp.inverse_height;
    direction = vec2(cos(angle), sin(angle));
    cos_cone = lamp.cos_cone;
    cos_core = is_full_circle ? -1.5 : max(lamp.cos_core, lamp.cos_cone + 1e-6);
    shadow_row = (float(index) + 0.5) / shadow_map_size.y;
    depth_step = lamp.depth / DEPTH_STEPS;
    mirror = lamp.mirror;
    fade_width = FADE_TEXELS * texel_size / lamp.radius;
    nearness_per_slope = SLOPE_UNIT * (SUN == 1 ? 2.0 : RADIANS_PER_ROW) / shadow_map_size.x;
}
