// Pixel art in a frame with several pixels to a cell; see pixel_art.vert. Every pixel takes the values
// that the varyings have at the centre of its cell, and so the whole cell gets one colour.
#if ENLARGED
vec2 to_cell_centre;  // in the units of gl_FragCoord
#define AT_CELL_CENTRE(value) (value + dFdx(value) * to_cell_centre.x + dFdy(value) * to_cell_centre.y)

vec2 cell_uv, cell_local_point, cell_light_uv;
float cell_edge_coverage;
vec4 cell_vertex_color;

void move_to_cell_centre() {
    vec2 within_cell = fract((gl_FragCoord.xy - cell_grid.xy) / cell_grid.z);
    to_cell_centre = is_on_grid() && mode != GROUP ? (0.5 - within_cell) * cell_grid.z : vec2(0.0);
    cell_uv = AT_CELL_CENTRE(uv);
#if HAS_POLYGONS
    cell_edge_coverage = AT_CELL_CENTRE(edge_coverage);
#endif
#if HAS_VERTICES
    cell_vertex_color = clamp(AT_CELL_CENTRE(vertex_color), 0.0, 1.0);
#endif
#if HAS_CUSTOM_SHADER
    cell_local_point = AT_CELL_CENTRE(local_point);
#endif
#if LIT && PROJECTION != FLAT
    cell_light_uv = AT_CELL_CENTRE(light_uv);
#endif
#if HAS_IMAGES
    if (mode <= GLYPH && is_on_grid() && clamp(cell_uv, image_bounds.xy, image_bounds.zw) != cell_uv) discard;
#endif
}

#define uv cell_uv
#define edge_coverage cell_edge_coverage
#define vertex_color cell_vertex_color
#define local_point cell_local_point
#define light_uv cell_light_uv
#endif
