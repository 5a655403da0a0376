// A polygon's gradient. Its record in the pool is a texel for `gradient_grid` (see gradient.frag),
// then the two rows of the matrix that leads from the entity's coordinates to the gradient's.
#if HAS_GRADIENTS
// A polygon without a gradient gets quad 0, which is harmless to read.
int gradient_quad(int texture_code) { return -2 - min(texture_code, -2); }

vec2 to_gradient(int texture_code, vec2 point) {
    int first = gradient_quad(texture_code) * QUAD_TEXELS;
    return vec3(point, 1.0) * mat2x3(fetch(quads, first + 1).xyz, fetch(quads, first + 2).xyz);
}

// The rows of that matrix, without its translation.
vec4 gradient_axes_of(int texture_code) {
    int first = gradient_quad(texture_code) * QUAD_TEXELS;
    return vec4(fetch(quads, first + 1).xy, fetch(quads, first + 2).xy);
}

#if HAS_RASTERS
uniform sampler2D raster_windows;

// A raster's record names a window, which has two texels: where its cells are, with their columns and
// rows; and its corner on the page, with its cells to a unit. This turns `uv` from the page to cells.
void enter_raster_window(inout vec4 axes) {
    int window = int(gradient_grid.x);
    vec4 place = fetch(raster_windows, 2 * window + 1);
    gradient_grid = fetch(raster_windows, 2 * window) * vec4(1.0, -1.0, 1.0, 1.0);
    uv = (uv - place.xy) * place.z;
    axes *= place.z;
}
#endif
#endif
