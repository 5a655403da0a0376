// What shadows.vert hands to shadows.frag. All but `ray` describe the edge.
VARYING float ray;                   // the position along the lamp's row, in texels
flat VARYING vec2 start, end;        // from the lamp, clockwise. For a sun, x is along its rays
flat VARYING vec2 blocked_rays;      // the first and last that the edge blocks fully
flat VARYING float bias;             // moves the wall away from the lamp, against self-shadowing
flat VARYING float flags;
flat VARYING float source_size;      // the lamp's softness
flat VARYING float min_penumbra;     // the least spread that keeps a shadow from looking jagged
flat VARYING float texel;            // of the light map, in the lamp's radii
flat VARYING vec2 nearness_range;    // the least and most that the wall can have
flat VARYING int depth_steps;

// Bits of `flags`: which ends cast a penumbra, and whether the wall goes on past its far end.
const int SOFT_START = 1, SOFT_END = 2, WALL_CONTINUES = 4;
