// The packed records that every mode reads. meshes.py and painters.py have their Python side.

uniform usampler2D entries;          // the draw list: one Entry for each quad to draw
uniform sampler2D quads;             // the mesh pool
uniform sampler2D positions;         // by entity row
uniform sampler2D rotations_scales;  // by entity row
uniform vec2 times;                  // the scene's time and real time at this frame, in seconds
float now;                           // whichever of those the quad's layer keeps

const int QUAD_TEXELS = 5;       // a header, then four corners
const vec2 CULLED = vec2(-1.0);  // a quad with all its corners at this pixel draws nothing

struct Entry {
    int row;  // of the entity whose transform applies
    bool is_emissive, is_upright;
    int quad;
    uint fill, stroke;  // packed colours. For a GROUP quad, `fill` is the group's index
    // Only in a mask atlas:
    int group;     // the group that the quad is drawn into
    bool is_mask;  // it belongs to that group's mask, and not to the content
    int layer;
};

Entry read_entry(int index) {
#if IN_MASK_ATLAS
    uvec4 texel = texelFetch(entries, table_texel(index * 2), 0);
    ivec2 slot_and_layer = ivec2(texelFetch(entries, table_texel(index * 2 + 1), 0).xy);
    int slot = slot_and_layer.x, layer = slot_and_layer.y;
#else
    uvec4 texel = texelFetch(entries, table_texel(index), 0);
    int slot = 0, layer = 0;
#endif
    int row = int(texel.x & 0x3FFFFFFFu);
    bool is_emissive = texel.x >= 0x80000000u, is_upright = (texel.x & 0x40000000u) != 0u;
    return Entry(row, is_emissive, is_upright, int(texel.y), texel.z, texel.w, slot >> 1, (slot & 1) == 1, layer);
}

// An entity's world transform at the last tick, and how it changed during that tick.
struct Transform {
    vec2 position, last_move;
    float angle, last_turn;  // degrees
    vec2 scale;              // x is negative if mirrored
};

Transform read_transform(int row) {
    vec4 position = fetch(positions, row), rotation_scale = fetch(rotations_scales, row);
    if (PIXEL_ART == 1) position.zw = vec2(0.0);  // pixel_grid.py has already rewound it
    return Transform(position.xy, position.zw, rotation_scale.x, rotation_scale.y, rotation_scale.zw);
}

// A header starts with the mode. Each mode's file names the rest, and the fields of a corner.
vec4 header_of(int quad) { return fetch(quads, quad * QUAD_TEXELS); }
vec4 corner_of(int quad, int index) { return fetch(quads, quad * QUAD_TEXELS + 1 + index); }
int mode_of(vec4 header) { return int(header.x); }

// From RGBA bytes, red lowest, to premultiplied colour.
vec4 unpack_color(uint bytes) {
    vec4 color = vec4(uvec4(bytes, bytes >> 8, bytes >> 16, bytes >> 24) & 255u) / 255.0;
    return vec4(color.rgb * color.a, color.a);
}

// A colour stored in floats, inverted so that zeros mean opaque white. The transparency is halved,
// so that it can be stored as the fraction of a whole number.
vec4 unpack_tint(float inverted_rgb, float half_transparency) {
    return unpack_color(~uint(inverted_rgb)) * (1.0 - 2.0 * half_transparency);
}

// The corner being placed. `main` passes it to each mode's functions in turn.
struct Vertex {
    int quad, corner_index;
    vec4 header, corner;
    Transform transform;
    vec2 travel;            // how far a particle has flown
    float birth_height;     // of a particle
    float pixels_per_unit;  // the frame's pixels to one unit of the entity's coordinates
    vec2 local;             // the corner, in the entity's coordinates
    vec2 uv_per_unit;       // how `uv` changes with `local`
};

Vertex start_vertex(Entry entry, int corner_index) {
    Transform transform = read_transform(entry.row);
    return Vertex(entry.quad, corner_index, header_of(entry.quad), vec4(0.0), transform, vec2(0.0), 0.0, 1.0, vec2(0.0), vec2(0.0));
}

// Where the corner lands in the frame.
struct Projected {
    vec2 pixel;            // from the frame's top left
    vec2 origin_pixel;     // the same for the entity's origin
    bool is_axis_aligned;  // neither rotated nor in perspective
    float base_height;     // of the entity, in a view with height
    float depth, w;        // as in gl_Position
};
