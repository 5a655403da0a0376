// Mode LINE. `uv` is in pixels: along the segment from its start, and across from its middle.
#if HAS_LINES
float line_coverage(vec2 point) {
    float span = mode_data.x, true_radius = mix(mode_data.y, mode_data.z, clamp(point.x / max(span, 1e-6), 0.0, 1.0));
    float radius = max(true_radius, 0.5);  // a line thinner than a pixel gets fainter instead
    bool is_end = point.x > span / 2.0;
    float beyond = is_end ? point.x - span : -point.x;
    vec2 end = is_end ? extra_mode_data.zw : extra_mode_data.xy;  // see `join_end`
    // The thinnest line on a grid has one pixel in each column or each row, and so no thick corners.
    if (is_on_grid() && radius < 0.51) radius = mode_data.w / 2.0;
    float outside = abs(point.y) - radius;
    if (end.x == END_BUTT) outside = max(outside, beyond);
    if (end.x == END_SQUARE) outside = max(outside, beyond - radius);
    if (beyond > 0.0 && (end.x == END_ROUND || end.x == END_ROUND_JOIN)) outside = length(vec2(beyond, point.y)) - radius;
    if (beyond > 0.0 && end.x == END_BEVEL) outside = max(outside, (beyond * abs(end.y) + outside) / length(vec2(1.0, end.y)));
    if (is_on_grid()) return float(outside < 0.0 && true_radius > 0.0);
    return clamp(0.5 - outside, 0.0, 1.0) * true_radius / radius;
}
#endif
