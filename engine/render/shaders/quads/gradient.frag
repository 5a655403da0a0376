// A gradient is a grid of colours in the mesh pool. A linear or radial gradient has one row.
#if HAS_GRADIENTS
uniform sampler2D quads;

int first_grid_texel() { return int(gradient_grid.x); }
vec2 grid_size() { return gradient_grid.yz; }  // columns and rows
float radial_focus() { return gradient_grid.w; }  // its x in the unit circle; negative if not radial

bool has_gradient() { return grid_size().x > 0.0; }

vec4 grid_row_color(int row, float column) {
    int first = first_grid_texel() + row * int(grid_size().x);
    return mix(fetch(quads, first + int(column)), fetch(quads, first + int(ceil(column))), fract(column));
}

vec4 gradient_color(vec2 point) {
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
