// Each lamp is a fan of triangles around what it lights.
#define FADE 2.5  // texels; light that ended more sharply at a wall would have a jagged edge
#define FAINT 1e-4  // linear light, which is a third of a level on screen

out vec2 offset;        // from the lamp, in its radii. For a sun, x is along its rays
flat out vec4 power;    // and one over its height
flat out vec4 beam;     // its direction, and the cosines of its edge and its core
flat out vec3 extra;    // its row of the shadow map, a 31st of its depth, its mirror
flat out vec2 grazing;  // the width of a fade at a grazed wall; nearness across a ray, for a unit of slope

void main() {
    int number = gl_VertexID / (3 * WEDGES), wedge = gl_VertexID / 3 % WEDGES, corner = gl_VertexID % 3;
    vec4 place = fetch(lamps, number * 5), form = fetch(lamps, number * 5 + 1), cone = fetch(lamps, number * 5 + 3);
    float angle = form.x - (SUN == 1 ? 0.0 : form.y * rewind), step = 2.0 * cone.x / float(WEDGES);
    int spoke = cone.y < -1.0 ? (wedge + corner - 1) % WEDGES : wedge + corner - 1;  // no crack where it closes
    power = fetch(lamps, number * 5 + 2);
    // Near its rim a lamp has about 6 (1 - d)^3 of its strength. What is too faint to see is left out.
    float reach = SUN == 1 || HAS_IMAGE == 1 ? 1.0 : max(1.0 - pow(FAINT / 6.0 / max(power.r, max(power.g, power.b)), 1.0 / 3.0), 0.9);
    offset = corner == 0 ? vec2(0.0) : turned(vec2(reach / cos(step / 2.0), 0.0), angle - cone.x + step * float(spoke));
    gl_Position = to_clip(to_pixel(place.xy - place.zw * rewind + offset * form.z, view));
    if (SUN == 1) offset = turned(offset, -angle);
    beam = vec4(cos(angle), sin(angle), cone.y, cone.y < -1.0 ? -1.5 : max(cone.z, cone.y + 1e-6));
    extra = vec3((float(number) + 0.5) / shadows_size.y, fetch(lamps, number * 5 + 4).x / 31.0, form.w);
    grazing = vec2(FADE * texel / form.z, SLOPE_UNIT * (SUN == 1 ? 2.0 : RADIANS) / shadows_size.x);
}
