// What an author's <shader> can call. effects/custom.py appends their code, and `custom_color_`.
#if HAS_CUSTOM_SHADER
vec4 custom_color_();

// The drawable's colour at a point in the entity's coordinates, not premultiplied.
vec4 source(vec2 point) {
    float coverage, coverage_here;
    base_color(uv, coverage_here);  // `main` multiplies by this, so it is divided out here
    vec4 color = base_color(uv + (point - local_point) * mat2(local_to_uv), coverage);
    bool is_off_image = mode <= GLYPH && clamp(point, local_bounds.xy, local_bounds.zw) != point && point != local_point;
    return color.a > 0.0 && !is_off_image ? vec4(color.rgb / color.a, color.a / max(coverage, coverage_here)) : vec4(0.0);
}

vec2 local_point_() { return local_point; }
int entity_row_() { return entity_row; }
#endif
