// Mode MORPH: a proxy for one polygon quad of a <drawing>, which may be changing shape.
// A change is split into steps. The pool holds a step's quads at its start, then the same at its end.
#if HAS_MORPHS
uniform sampler2D steps;  // two texels for each entity row

struct Morph {
    bool is_active;  // false for a quad of any other mode
    // From the proxy's header:
    float index;  // which of the step's quads it stands for
    float wobble_wavelength, wobble_speed;
    // From the first texel of `steps`, for the step that the entity has reached:
    float first_quad, quad_count;
    float progress;  // from 0 to 1
    float wobble_amount;
};

Morph read_morph(vec4 header, int row) {
    bool is_active = mode_of(header) == MORPH;
    vec4 texel = is_active ? fetch(steps, row * 2) : vec4(0.0);
    return Morph(is_active, header.y, header.z, header.w, texel.x, texel.y, texel.z, texel.w);
}

void select_morph_quad(inout Vertex v, Morph morph) {
    v.quad = int(morph.first_quad + min(morph.index, morph.quad_count - 1.0));
    if (morph.index >= morph.quad_count) v.corner_index = 0;  // a spare proxy shrinks to a point
}

// The row shifts the phase, so that entities do not wobble in unison.
vec2 wobble(vec2 point, Morph morph, int row) {
    vec2 phase = point * (6.2831853 / morph.wobble_wavelength) + float(row % 61);
    float beat = fract(now * morph.wobble_speed) * 6.2831853;
    return sin(phase.yx * vec2(1.0, 0.8) + beat + 0.7 * sin(phase * 0.6 - beat));
}

void apply_morph(inout Vertex v, inout Polygon polygon, Morph morph, Entry entry) {
    if (morph.progress > 0.0) {
        int end_quad = v.quad + int(morph.quad_count);
        vec4 end_corner = corner_of(end_quad, v.corner_index);
        Polygon end = read_polygon(header_of(end_quad), end_corner);
        polygon.tint = mix(polygon.tint, end.tint, morph.progress);
        polygon.thickness = mix(polygon.thickness, end.thickness, morph.progress);
        polygon.gradient_uv = mix(polygon.gradient_uv, end.gradient_uv, morph.progress);
        polygon.gradient_axes = mix(polygon.gradient_axes, end.gradient_axes, morph.progress);
        v.corner = mix(v.corner, end_corner, morph.progress);
    }
    if (morph.is_active) {  // fits the SVG's page to the drawing's `size` and `anchor`
        vec4 texel = fetch(steps, entry.row * 2 + 1);
        vec2 scale = texel.xy, shift = texel.zw;
        v.corner.xy = v.corner.xy * scale + shift;
        polygon.gradient_axes /= max(scale, 1e-9).xyxy;
        polygon.thickness *= min(scale.x, scale.y);
    }
    if (morph.wobble_amount > 0.0) v.corner.xy += morph.wobble_amount * wobble(v.corner.xy, morph, entry.row);
}
#endif
