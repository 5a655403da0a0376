// The layer that a quad is on: its camera, and its copies if it repeats.

struct Layer {
    float index;
    vec4 view;  // see view.glsl
    bool is_lit;
    bool is_level;  // it moves with the world: no parallax, and not fixed to the screen
    bool is_sharp;  // it is drawn at the window's resolution
    bool is_screen;
    vec2 period;    // the distance between copies
    vec2 first_copy_shift, copy_counts;
};

uniform int copy_count;  // each quad is drawn this many times in a row

#if IN_MASK_ATLAS
uniform sampler2D layers;  // three texels each, since one draw call mixes quads of several layers

Layer read_layer(Entry entry) {
    int first = entry.layer * 3;
    vec4 view = fetch(layers, first), settings = fetch(layers, first + 1), copies = fetch(layers, first + 2);
    return Layer(float(entry.layer), view, settings.x > 0.0, settings.y == 1.0, settings.y == 2.0, settings.x < 0.0, settings.zw, copies.xy, copies.zw);
}
#else
uniform float layer_index;
uniform vec4 view;
uniform bool is_level, is_sharp, is_screen;
uniform vec2 period;
uniform vec4 copies;

// An unlit layer is drawn with LIT off, so `is_lit` can stay true.
Layer read_layer(Entry entry) { return Layer(layer_index, view, true, is_level, is_sharp, is_screen, period, copies.xy, copies.zw); }
#endif

vec2 copy_shift(Layer layer, int copy) {
    int columns = int(layer.copy_counts.x);
    return layer.first_copy_shift + layer.period * vec2(copy % columns, copy / columns);
}
