// Mode GLYPH: a letter. It is stored and coloured as an image is, but has no mip levels.

// A glyph drawn at the size it was rasterised at is sharp only if it sits on whole pixels.
void snap_glyph(inout Projected projected, Vertex v, vec2 offset_in_pixels) {
    float scale = image_header(v.header).texels_per_unit / v.pixels_per_unit;
    if (projected.is_axis_aligned && abs(scale - 1.0) < 1e-3) {
        projected.pixel = floor(projected.origin_pixel + 0.51) + round(offset_in_pixels);
    }
}

#if HAS_RICH_TEXT
uniform sampler2D texts;  // by entity row: how many characters are shown, or -1; and the text's size

// The header's z is 0 for the entry's fill, -1 for its stroke, and otherwise 1 more than a tint.
// Its w is 4 times the character's number from 1, plus 1 for a wave and 2 for a shake.
// Returns whether the glyph is shown.
bool style_glyph(inout Vertex v, Entry entry) {
    if (v.header.w == 0.0) return true;  // plain text in the same draw call
    float color = v.header.z;
    if (color < 0.0) fill = unpack_color(entry.stroke);
    if (color > 0.0) fill = unpack_tint(color - 1.0, fract(v.header.x)) * fill.a;

    int flags = int(v.header.w), number = flags >> 2;
    vec2 text = fetch(texts, entry.row).xy, motion = vec2(0.0);
    if ((flags & 1) != 0) motion.y = 0.12 * sin(now * 7.0 - float(number) * 0.7);
    if ((flags & 2) != 0) {
        uint noise = (uint(now * 24.0) * 7919u + uint(number)) * 2654435761u;
        noise = (noise ^ noise >> 15) * 2246822519u;
        motion += 0.12 * (vec2(noise >> 24, noise >> 16 & 255u) / 255.0 - 0.5);
    }
    v.local += is_on_grid() ? round(motion * text.y) : motion * text.y;
    return text.x < 0.0 || float(number) <= text.x;
}
#endif
