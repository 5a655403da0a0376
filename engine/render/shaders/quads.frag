uniform sampler2D atlas;
uniform vec2 atlas_texel;

in vec2 at;
flat in vec4 fill;
flat in int mode;
#if SHAPES
in float shown;
flat in vec4 stroke;
flat in vec4 box;
#endif

out vec4 color;

// How much of this pixel a rounded box covers. Exact for upright edges, however close.
float cover(vec2 half_size, float radius) {
    vec2 from = abs(at);
    vec2 sides = clamp(half_size + 0.5 - from, 0.0, 1.0) - clamp(0.5 - half_size - from, 0.0, 1.0);
    float rounded = 0.5 + radius - length(max(from - half_size + radius, 0.0));
    return radius < 0.5 ? sides.x * sides.y : clamp(rounded, 0.0, sides.x * sides.y);
}

void main() {
#if SHAPES
    if (mode >= BOX) {
        float covered = shown;
        color = fill * shown;
        if (mode != BOX && box.z > 0.0) {
            color *= textureLod(atlas, (box.xy + fract(at) * box.zw) * atlas_texel, 0.0);
        } else if (mode == BOX) {
            float outer = cover(box.xy + box.w, box.z > 0.0 ? box.z + box.w : 0.0);
            float inner = cover(max(box.xy - box.w, 0.0), box.z - box.w);
            float filled = cover(box.xy, box.z);
            // Three bands: the fill alone, the stroke over it, and the stroke alone.
            color = fill * inner + fill * (1.0 - stroke.a) * (filled - inner) + stroke * (outer - inner);
            covered = outer;
        }
        if (covered <= 0.0) discard;  // or `replace` would cut out the whole quad
        return;
    }
#endif
    vec2 texel = mode == PIXELS ? floor(at) + 0.5 : at;
    color = fill * textureLod(atlas, texel * atlas_texel, 0.0);
}
