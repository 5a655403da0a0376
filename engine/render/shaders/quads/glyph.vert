// Mode GLYPH: a letter. It is stored and coloured as an image is, but has no mip levels.

// A glyph drawn at the size it was rasterised at is sharp only if it sits on whole pixels.
void snap_glyph(inout Projected projected, Vertex v, vec2 offset_in_pixels) {
    float scale = image_header(v.header).texels_per_unit / v.pixels_per_unit;
    if (projected.is_axis_aligned && abs(scale - 1.0) < 1e-3) {
        projected.pixel = floor(projected.origin_pixel + 0.51) + round(offset_in_pixels);
    }
}
