// Mode BOX: a rectangle or a circle, as one quad whose outline box.frag computes for each pixel.
#if HAS_BOXES
void build_box(inout Vertex v, Entry entry) {
    float corner_radius = v.header.y, stroke_width = v.header.z;
    vec2 corner_signs = v.corner.xy, half_size = v.corner.zw;
    vec4 in_pixels = vec4(half_size, corner_radius, stroke_width / 2.0) * v.pixels_per_unit;
    // The quad takes in the outer half of the stroke, and one more pixel for antialiasing.
    uv = corner_signs * (in_pixels.xy + in_pixels.w + 1.0);
    v.local = uv / v.pixels_per_unit;
    mode_data = in_pixels;
    extra_mode_data = unpack_color(entry.stroke);
}
#endif
