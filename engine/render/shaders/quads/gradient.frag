// A gradient is a grid of colours in the mesh pool. A linear or radial gradient has one row.
#if HAS_GRADIENTS
uniform sampler2D quads;

int first_grid_texel() { return int(gradient_grid.x); }
vec2 grid_size() { return gradient_grid.yz; }  // columns and rows
float radial_focus() { return gradient_grid.w; }  // its x in the unit circle; negative if not radial

bool has_gradient() { return grid_size().x != 0.0; }

#if HAS_RASTERS
uniform sampler2D raster_windows, raster_tiles;

// For a raster, the grid is a window's cells and its column count is negated. A cell is the corner
// and the side of a square of `raster_tiles`, in texels. A side of 0 is clear.
vec4 raster_color(vec2 point) {
    vec2 size = abs(grid_size());
    point = clamp(point, vec2(0.0), size - 1e-3);
    vec2 cell = floor(point);
    vec4 square = fetch(raster_windows, first_grid_texel() + int(cell.y * size.x + cell.x));
    vec2 texel = square.xy + (point - cell) * square.z;
    return square.z > 0.0 ? textureLod(raster_tiles, texel / vec2(textureSize(raster_tiles, 0)), 0.0) : vec4(0.0);
}
#endif

vec4 grid_row_color(int row, float column) {
    int first = first_grid_texel() + row * int(grid_size().x);
    return mix(fetch(quads, first + int(column)), fetch(quads, first + int(ceil(column))), fract(column));
}

vec4 gradient_color(vec2 point) {
#if HAS_RASTERS
    if (grid_size().x < 0.0) return raster_color(point);
#endif
    // Radial: solves a quadratic for how far the point is along the ray from the focus to the rim.
    float focus = radial_focus(), b = focus * point.x, a = 1.0 - focus * focus;
    if (focus >= 0.0) point.x = (sqrt(b * b + a * dot(point, point)) - b) / a;
    vec2 cell = clamp(point, 0.0, 1.0) * (grid_size() - 1.0);
#if HAS_GRADIENT_ROWS
    return mix(grid_row_color(int(cell.y), cell.x), grid_row_color(int(ceil(cell.y)), cell.x), fract(cell.y));
#else
    return grid_row_color(0, cell.x);
#endif
}
#endif
