// Mode TILE: a proxy for a picture, as one tile layer shows it. Its entry says in which square.
// The header has the picture's quad and the size of a step. The corners have the fields below.
#if HAS_TILES
struct Tile {
    mat2 flips;
    vec2 centre;  // of the picture, from the top left of its square's bounding box
    vec2 step_size, steps;  // that top left is their product
};

Tile select_tile(inout Vertex v, Entry entry) {
    mat2 flips = mat2(corner_of(v.quad, 0).zw, corner_of(v.quad, 1).zw);
    vec2 steps = corner_of(v.quad, 3).zw + vec2(entry.stroke & 0xFFFFu, entry.stroke >> 16);
    Tile tile = Tile(flips, corner_of(v.quad, 2).zw, v.header.zw, steps);
    v.quad = int(v.header.y);
    return tile;
}

// Works in steps, so that neighbours round their shared corners alike, and leave no crack.
vec2 place_in_square(Tile tile, vec2 corner) {
    vec2 steps = (tile.flips * corner + tile.centre) / tile.step_size;
    steps = mix(steps, round(steps), lessThan(abs(steps - round(steps)), vec2(1e-4)));
    return (steps + tile.steps) * tile.step_size;
}

#if HAS_NORMALS
void orient_tile_normals(Vertex v, Tile tile, float angle) {
    vec2 mirror = sign(v.transform.scale);
    normal_matrix = vec4(rotated(tile.flips[0] * mirror, angle), rotated(-tile.flips[1] * mirror, angle));
}
#endif
#endif
