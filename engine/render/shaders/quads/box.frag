// Mode BOX. All lengths are in the frame's pixels, and points are from the box's centre.
#if HAS_BOXES
// How much of the pixel a rounded box covers. Exact for axis-aligned edges, however thin the box.
float box_coverage(vec2 point, vec2 half_size, float radius) {
    vec2 folded = abs(point);
    vec2 per_axis = clamp(half_size + 0.5 - folded, 0.0, 1.0) - clamp(0.5 - half_size - folded, 0.0, 1.0);
    if (is_on_grid()) per_axis = step(folded, half_size);
#if HAS_CORNERS
    float rounded = 0.5 + radius - length(max(folded - half_size + radius, 0.0));
    if (is_on_grid()) rounded = step(0.62, rounded);  // a half would leave small circles square
    if (radius >= 0.5) return clamp(rounded, 0.0, per_axis.x * per_axis.y);
#endif
    return per_axis.x * per_axis.y;
}

vec4 box_color(vec2 point, out float coverage) {
    vec2 half_size = mode_data.xy;
    float radius = mode_data.z, half_stroke = mode_data.w;
    float filled = box_coverage(point, half_size, radius);
#if HAS_STROKES
    vec4 stroke = extra_mode_data;
    float outer = box_coverage(point, half_size + half_stroke, radius > 0.0 ? radius + half_stroke : 0.0);
    float inner = box_coverage(point, max(half_size - half_stroke, 0.0), radius - half_stroke);
    coverage = outer;
    // Three bands: the fill alone, the stroke over it, and the stroke alone.
    return fill * inner + fill * (1.0 - stroke.a) * (filled - inner) + stroke * (outer - inner);
#else
    coverage = filled;
    return fill * filled;
#endif
}
#endif
