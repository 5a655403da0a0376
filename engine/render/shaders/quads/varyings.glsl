// What quads.vert hands to quads.frag. Each costs time, so a shader has only those that it needs.
#define HAS_VERTICES (HAS_LINES || HAS_TRIANGLES)
#define HAS_MODE_DATA (HAS_BOXES || HAS_POLYGONS || HAS_GROUPS || HAS_VERTICES)

#if HAS_LINES
// How a segment of a line ends: LINE_ENDS in canvas_parts.py, and one more. The first three are caps.
const float END_ROUND = 0.0, END_BUTT = 1.0, END_SQUARE = 2.0, END_MITER = 3.0, END_BEVEL = 4.0, END_ROUND_JOIN = 5.0;
#endif

// For an image, the atlas texel. For a box, pixels from its centre. For a polygon, the point in
// its texture or gradient. For a group, the pixel of the frame.
VARYING vec2 uv;
flat VARYING vec4 fill;
flat VARYING int mode;
#if HAS_MODE_DATA
flat VARYING vec4 mode_data, extra_mode_data;  // shared: each mode's .frag names their fields
#endif
#if HAS_POLYGONS
VARYING float edge_coverage;         // falls from 1 to 0 across the antialiased edge
#endif
#if HAS_VERTICES
VARYING vec4 vertex_color;
#endif
#if HAS_GRADIENTS
flat VARYING vec4 gradient_grid;     // see gradient.frag
#endif
#if HAS_MORPHS || HAS_SILHOUETTES
flat VARYING vec4 silhouette_color;  // laid over a drawing's or a sprite's own colours
#endif
#if HAS_FACES
VARYING vec2 face_normal;            // its x and y, so zero on level ground
#endif
#if LIT && PROJECTION != FLAT
VARYING vec2 light_uv;               // where the ground under this pixel is in the light map
#endif
#if HAS_INDEXES
flat VARYING int palette_start;      // an index into `palettes`
#endif
#if HAS_NORMALS
flat VARYING vec4 normal_matrix;     // a mat2, from the normal map's axes to the world's
#endif
#if LIT
flat VARYING float takes_light;
#endif
#if IN_MASK_ATLAS
flat VARYING vec2 slot_offset;       // from a pixel of the frame to its texel in the atlas
flat VARYING float is_in_mask;       // the quad is part of a mask, and not of what that clips
#endif
#if PIXEL_ART
flat VARYING float on_grid;          // 0 on a sharp layer
bool is_on_grid() { return on_grid > 0.0; }
#else
bool is_on_grid() { return false; }
#endif
#if ENLARGED
flat VARYING vec3 cell_grid;         // a corner of a cell as a gl_FragCoord, and a cell's size
flat VARYING vec4 image_bounds;      // an image's first and last values of `uv`
#endif
#if HAS_CUSTOM_SHADER
VARYING vec2 local_point;            // in the entity's coordinates
flat VARYING vec4 local_bounds;      // the quad's left, top, right and bottom, in the same
flat VARYING vec4 local_to_uv;       // the rows of a matrix, from a change of `local_point` to one of `uv`
flat VARYING int entity_row;
#endif
