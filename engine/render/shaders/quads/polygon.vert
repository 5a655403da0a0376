// The modes that make up a polygon. A corner is x and y, and then:
//   SOLID   a triangle of its inside       the outward mitre vector
//   FRINGE  the strip that fades one edge  the outward mitre vector
//   MAPPED  a triangle with hard edges     texture coordinates
//   FACE    see face.vert
#if HAS_POLYGONS
struct Polygon {
    vec4 tint;         // multiplies the entry's fill
    bool is_stroke;    // it takes the entry's stroke colour instead
    float thickness;   // its mean width, in the entity's units
    int texture_code;  // an image's quad; or -1 for none; or -2 minus a gradient's quad
    vec2 gradient_uv;  // of this corner
    vec4 gradient_axes;
};

Polygon read_polygon(vec4 header, vec4 corner) {
    vec4 tint = unpack_tint(max(header.y, 0.0), fract(header.x));
    Polygon polygon = Polygon(tint, header.y < 0.0, header.z, int(header.w), vec2(0.0), vec4(0.0));
#if HAS_GRADIENTS
    polygon.gradient_uv = to_gradient(polygon.texture_code, corner.xy);
    polygon.gradient_axes = gradient_axes_of(polygon.texture_code);
#endif
    return polygon;
}

#if HAS_IMAGES
// Repeats an image over the polygon. `uv` counts repeats, and image.frag wraps it.
void apply_texture(inout Vertex v, int image_quad, vec2 point) {
    ImageHeader image = image_header(header_of(image_quad));
    int quad = image_quad + mip_level(image, v.pixels_per_unit);
    vec4 top_left = corner_of(quad, 0), size = corner_of(quad, 2) - top_left;
    mode_data = vec4(top_left.zw, size.zw);
    uv = mode == MAPPED ? v.corner.zw : (point - top_left.xy) / size.xy;
    v.uv_per_unit = 1.0 / size.xy;
#if HAS_INDEXES
    palette_start = image.first_palette_color;
#endif
}
#endif

// Runs for quads of every mode, since they all need a neutral value in the polygon's varyings.
void build_polygon(inout Vertex v, inout Polygon polygon, Entry entry, vec4 view) {
    edge_coverage = 1.0;
#if HAS_FACES
    face_normal = vec2(0.0);
#endif
#if HAS_GRADIENTS
    bool has_gradient = (mode == SOLID || mode == FRINGE) && polygon.texture_code < -1;
    gradient_grid = has_gradient ? header_of(gradient_quad(polygon.texture_code)) : vec4(0.0);
#endif
    bool has_hard_edges = mode == MAPPED || mode == FACE;
    if (mode == SOLID || mode == FRINGE || has_hard_edges) {
        // The edge fades over one pixel. A polygon thinner than that gets fainter instead.
        float solidity = has_hard_edges ? 1.0 : min(polygon.thickness * v.pixels_per_unit, 1.0);
        float is_outer_corner = float(mode == FRINGE && v.corner_index >= 2);
        vec2 mitre = v.corner.zw;
        vec2 outwards = has_hard_edges ? vec2(0.0) : mitre * (is_outer_corner - solidity / 2.0) / v.pixels_per_unit;
        edge_coverage = solidity * (1.0 - is_outer_corner);
        if (is_on_grid() && !has_hard_edges) {
            // The edge is hard, where the coverage passes a half, and a thin polygon is widened.
            // In an enlarged frame, the fringe must hold every cell that the edge crosses.
            float edge = (1.0 - solidity) / 2.0, reach = ENLARGED == 1 ? 0.75 : 0.0;
            float pixels = is_outer_corner > 0.0 ? edge + reach : max(edge - reach, -polygon.thickness * v.pixels_per_unit / 2.0);
            outwards = mitre * pixels / v.pixels_per_unit;
            edge_coverage = mode == FRINGE ? 0.5 + edge - pixels : 1.0;
        }
        v.local += outwards;
        fill = polygon.is_stroke ? unpack_color(entry.stroke) : fill * polygon.tint;

        int code = polygon.texture_code;
        vec2 texture_point = v.local;
#if HAS_FACES
        if (mode == FACE) texture_point = build_face(v, view);
#endif
#if HAS_GRADIENTS
        if (has_gradient) uv = polygon.gradient_uv + to_gradient(code, outwards) - to_gradient(code, vec2(0.0));
#endif
#if HAS_RASTERS
        if (has_gradient && gradient_grid.y < 0.0) enter_raster_window(polygon.gradient_axes);
#endif
#if HAS_IMAGES
        if (code >= 0) apply_texture(v, code, texture_point);
#endif
        if (has_hard_edges) mode = SOLID;  // the fragment shader treats them alike
    }
}
#endif
