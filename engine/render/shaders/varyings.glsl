// What quads.vert hands to quads.frag. Each costs time, so a shader has only those that it needs.
#define HAS_SHAPES (HAS_BOXES || HAS_POLYGONS || HAS_GROUPS)

VARYING vec2 at;             // an atlas texel; pixels from a box's centre; repeats of a texture;
                             // or, for a group, the pixel of the frame
flat VARYING vec4 fill;
flat VARYING int mode;
#if HAS_SHAPES
flat VARYING vec4 stroke;    // for a group: its third texel of `groups`
flat VARYING vec4 box;       // in pixels: half size, corner radius, half the stroke.
                             // For a polygon: its texture's place in the atlas, or nothing.
                             // For a group: where its content and its mask are on the sheet.
#endif
#if HAS_POLYGONS
VARYING float shown;         // how much of the pixel is covered
#endif
#if HAS_GRADIENTS
flat VARYING vec4 grid;      // a paint's first texel, width, height and focus; `at` is then its place
#endif
#if HAS_MORPHS
flat VARYING vec4 wash;      // a colour laid over the drawing's own
#endif
#if HAS_FACES
VARYING vec2 tilt;           // the x and y of its normal
#endif
#if LIT && VIEW != FLAT
VARYING vec2 in_light;       // the place in the light map of the ground under it
#endif
#if HAS_INDEXES
flat VARYING int palette;
#endif
#if HAS_NORMALS
flat VARYING vec4 facing;    // turns a normal of the image into one of the world
#endif
#if LIT
flat VARYING float lit;
#endif
#if ON_SHEET
flat VARYING vec3 slot;      // from the frame to the sheet; and is this part of a mask
#endif
#if STYLED
VARYING vec2 point;          // in the entity's own terms
flat VARYING vec4 area;      // the quad's first and last corners, in the same
flat VARYING vec2 density;   // of `at`, for each unit of those
flat VARYING int row;
#endif
