// Mode BOX: a rectangle or a circle, as one quad whose outline box.frag computes for each pixel.
#if HAS_BOXES
void build_box(inout Vertex v, Entry entry) {
    float corner_radius = v.header.y, stroke_width = v.header.z;
    vec2 corner_signs = v.corner.xy, half_size = v.corner.zw;
    vec4 in_pixels = vec4(half_size, corner_radius, stroke_width / 2.0) * v.pixels_per_unit;
    if (is_on_grid()) {  // nothing is thinner than a pixel, and a stroke is as thick on every side
        in_pixels.xy = max(in_pixels.xy, 0.5 * step(1e-4, in_pixels.xy));
        in_pixels.w = stroke_width > 0.0 ? max(floor(in_pixels.w * 2.0 + 0.49), 1.0) / 2.0 : 0.0;
        // The middle pixel of an odd stroke goes inside the box.
        in_pixels.xyz = max(in_pixels.xyz - fract(in_pixels.w), vec3(0.0, 0.0, min(in_pixels.z, 1e-3)));
    }
    // The quad takes in the outer half of the stroke, and one more pixel for antialiasing.
    uv = corner_signs * (in_pixels.xy + in_pixels.w + 1.0);
    v.local = uv / v.pixels_per_unit;
    mode_data = in_pixels;
    extra_mode_data = unpack_color(entry.stroke);
}
#endif
