// Pixel art. A *cell* is one pixel of the game. It is several of the frame's when ENLARGED, as under
// a gliding camera. Each layer has its own grid of cells, and so has the entity that is followed.
#if PIXEL_ART
float cell_size = 1.0;  // in the frame's pixels

void start_pixel_art(Layer layer) {
    on_grid = float(!layer.is_sharp);
    if (!layer.is_sharp) cell_size = pixel_ratio.x;
}

// Makes an image's quad a cell larger all round, so that it covers every cell whose centre it holds.
void grow_image(inout Vertex v) {
#if ENLARGED && HAS_IMAGES
    vec4 first = corner_of(v.quad, 0), opposite = corner_of(v.quad, 2);
    image_bounds = vec4(min(first.zw, opposite.zw), max(first.zw, opposite.zw));
    if (mode <= GLYPH && is_on_grid() && all(notEqual(first.xy, opposite.xy))) {
        vec2 outwards = sign(2.0 * v.local - first.xy - opposite.xy) * 0.75 / v.pixels_per_unit;
        v.local += outwards;
        uv += outwards * texels_per_unit(v.quad);
    }
#endif
}

// The pixel of the frame at which one of the quad's cells has a corner.
vec2 grid_corner_of(Projected projected, Entry entry, Layer layer) {
    bool is_followed = fetch(positions, entry.row).z > 0.0;
    vec2 pixel = to_pixel(fract(layer.first_copy_shift), layer.view);  // a layer may drift
    if (PROJECTION == ISOMETRIC && layer.is_level) pixel.y = (pixel.y + half_frame.y) / 2.0;
    return floor((is_followed ? projected.origin_pixel : pixel) + 0.5);
}

// pixel_grid.py has rounded the positions of entities, except for billboards and particles.
void snap_to_grid(inout Projected projected, Vertex v, Entry entry, Layer layer, bool is_particle, bool is_billboard) {
    vec2 grid_corner = grid_corner_of(projected, entry, layer);
    if (is_particle || is_billboard) {
        vec2 travel = rotated(v.travel, is_billboard ? 0.0 : -angle_of(layer.view)) * zoom_of(layer.view) * pixel_ratio;
        vec2 centre = projected.origin_pixel + travel;
        projected.pixel += grid_corner + floor((centre - grid_corner) / cell_size + 0.37) * cell_size - centre;
    }
#if HAS_BOXES
    // A box of an odd size is centred on a cell, and not on a corner between four.
    vec2 box_size = 2.0 * (mode_data.xy + mode_data.w);
    if (mode == BOX && projected.is_axis_aligned) projected.pixel += mod(round(box_size), 2.0) * cell_size / 2.0;
#endif
    // Keeps edges off the centres of cells, where drivers break ties differently. A circle would
    // become lopsided.
    if (mode != BOX || v.header.y == 0.0) projected.pixel += cell_size / 64.0;
#if ENLARGED
#if IN_MASK_ATLAS
    Group group = read_group(entry.group);
    cell_grid = vec3(grid_corner + (entry.is_mask ? group.mask_offset : group.content_offset), cell_size);
#else
    cell_grid = vec3(grid_corner.x, 2.0 * half_frame.y - grid_corner.y, cell_size);
#endif
    cell_grid.xy -= cell_size * floor(cell_grid.xy / cell_size);  // for precision
#endif
}
#endif
