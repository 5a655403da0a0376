// Modes SMOOTH and PIXELS: an image from the atlas. A corner is x and y, then the atlas texel.
// Each smaller mip level is another quad, stored straight after the full-size quad.

struct ImageHeader {
    float texels_per_unit, last_mip_level;
    int first_palette_color;
};

ImageHeader image_header(vec4 header) { return ImageHeader(header.y, header.z, int(header.w)); }

vec2 texels_per_unit(int quad) {
    vec4 diagonal = corner_of(quad, 2) - corner_of(quad, 0);
    return diagonal.zw / diagonal.xy;
}

int mip_level(ImageHeader image, float pixels_per_unit) {
    if (is_on_grid()) return 0;
    return int(clamp(log2(image.texels_per_unit / pixels_per_unit) + 0.3, 0.0, image.last_mip_level));
}

void select_mip_level(inout Vertex v) {
    ImageHeader image = image_header(v.header);
    int level = mode <= PIXELS ? mip_level(image, v.pixels_per_unit) : 0;
    // Pixel art stays square on a sharp layer too, wherever it is enlarged.
    if (PIXEL_ART == 1 && mode == SMOOTH && v.pixels_per_unit >= image.texels_per_unit) mode = PIXELS;
    if (level > 0) mode = SMOOTH;  // shrunken pixel art would shimmer without filtering
    v.quad += level;
#if HAS_INDEXES
    palette_start = image.first_palette_color;
#endif
}

#if HAS_NORMALS
// A normal map turns and flips with its image. Its y points up, and the world's points down.
void orient_normal_map(Vertex v, float angle) {
    vec2 flip = sign(v.transform.scale * v.uv_per_unit);
    normal_matrix = vec4(rotated(vec2(flip.x, 0.0), angle), rotated(vec2(0.0, -flip.y), angle));
}
#endif
