// The varyings that an author's <shader> needs. See custom.frag.
#if HAS_CUSTOM_SHADER
void set_custom_shader_inputs(Vertex v, int row) {
    vec2 first = corner_of(v.quad, 0).xy, opposite = corner_of(v.quad, 2).xy;
    local_point = v.local;
    local_bounds = vec4(min(first, opposite), max(first, opposite));
    vec2 scale = mode == BOX ? vec2(v.pixels_per_unit) : v.uv_per_unit;
    local_to_uv = vec4(scale.x, 0.0, 0.0, scale.y);
    entity_row = row;
}
#endif
