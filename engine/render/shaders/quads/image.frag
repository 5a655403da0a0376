// Reads the atlas, for images, glyphs and textured polygons.
#if HAS_IMAGES
uniform sampler2D colors, indexes, normals, occlusion, shadows;  // the planes of one atlas page
uniform sampler2D palettes;
uniform vec2 atlas_texel;  // one over the page's size

#if HAS_MODE_DATA
// Where a polygon's texture is in the atlas, in texels. Its size is zero if it has none.
vec2 texture_corner() { return mode_data.xy; }
vec2 texture_size() { return mode_data.zw; }

bool is_textured() { return mode <= GLYPH || ((mode == SOLID || mode == FRINGE) && texture_size().x > 0.0); }
#else
bool is_textured() { return true; }
#endif

// From a value of `uv` to atlas texels.
vec2 atlas_position(vec2 point) {
    if (IS_FILTERED == 0 && HAS_POLYGONS == 0) return floor(point) + 0.5;
#if HAS_POLYGONS
    if (mode > GLYPH) point = texture_corner() + fract(point) * texture_size();
#endif
    return mode == PIXELS || is_on_grid() ? floor(point) + 0.5 : point;
}

#if HAS_INDEXES
vec4 palette_color(ivec2 texel) { return fetch(palettes, palette_start + int(texelFetch(indexes, texel, 0).r * 255.0 + 0.5)); }

// Bilinear filtering by hand, since the hardware would blend the indexes and not their colours.
vec4 image_color(vec2 position) {
    ivec2 corner = ivec2(floor(position - 0.5));
    vec2 weight = fract(position - 0.5);
    vec4 upper = mix(palette_color(corner), palette_color(corner + ivec2(1, 0)), weight.x);
    return mix(upper, mix(palette_color(corner + ivec2(0, 1)), palette_color(corner + 1), weight.x), weight.y);
}
#elif IS_FILTERED
vec4 image_color(vec2 position) { return textureLod(colors, position * atlas_texel, 0.0); }
#else
vec4 image_color(vec2 position) { return texelFetch(colors, ivec2(position), 0); }
#endif

vec4 read_plane(sampler2D plane) { return textureLod(plane, atlas_position(uv) * atlas_texel, 0.0); }
vec2 image_normal() { return (read_plane(normals).rg * 255.0 - 128.0) / 127.0; }
#endif
