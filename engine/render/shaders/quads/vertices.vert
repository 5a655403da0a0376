// What the modes LINE and TRIANGLE share. Such a quad is a proxy: its header holds the index of a
// segment or a triangle, and its entry's stroke is the address of a part in the vertex table.
// canvas_parts.py writes a part: two texels of header, three for each point, then any triangles.
#if HAS_VERTICES
uniform sampler2D vertices;

struct Part {
    int address, quad_count;
    bool is_in_world;  // its points are the world's, and not the entity's
    int point_count;   // of the mesh, or of each line
    bool is_closed, has_image;
    vec2 cap_and_join;
};

Part read_part(Entry entry) {
    int address = int(entry.stroke);
    vec4 header = fetch(vertices, address);
    return Part(address, int(header.x), header.y > 0.0, int(header.z), header.w > 0.0, header.w > 0.0, fetch(vertices, address + 1).xy);
}

struct Point {
    vec2 position;  // at this frame
    float height, width;
    vec2 uv;
    vec4 color;  // premultiplied
};

int point_address(Part part, int index) { return part.address + 2 + 3 * index; }

Point read_point(Part part, int index) {
    int address = point_address(part, index);
    vec4 place = fetch(vertices, address), move_and_uv = fetch(vertices, address + 1), color = fetch(vertices, address + 2);
    return Point(place.xy - move_and_uv.xy * rewind, place.z, place.w, move_and_uv.zw, vec4(color.rgb * color.a, color.a));
}

mat2 uv_per_local = mat2(0.0);  // for an author's <shader>

// Takes the entity's transform away, for a part that is placed in the world.
void detach_from_entity(inout Vertex v, inout Entry entry) {
    v.transform = Transform(vec2(0.0), vec2(0.0), 0.0, 0.0, vec2(1.0));
    entry.is_upright = false;
#if PROJECTION != FLAT
    v.birth_height = dot(fetch(heights, entry.row).xy, vec2(-1.0, rewind));
#endif
}

void place_at(inout Vertex v, vec2 local, Point point) {
    v.local = local;
    v.birth_height += point.height * v.transform.scale.y;
    vertex_color = point.color;
}

#if HAS_TRIANGLES
// Mode TRIANGLE: one triangle of a mesh, with hard edges.
void build_triangle(inout Vertex v, Part part, int index) {
    ivec3 corners = ivec3(fetch(vertices, point_address(part, part.point_count) + index).xyz);
    Point point = read_point(part, corners[min(v.corner_index, 2)]);
    place_at(v, point.position, point);
    uv = point.uv;
    mode_data.x = float(part.has_image);
#if HAS_CUSTOM_SHADER
    Point a = read_point(part, corners.x), b = read_point(part, corners.y), c = read_point(part, corners.z);
    uv_per_local = mat2(b.uv - a.uv, c.uv - a.uv) * inverse(mat2(b.position - a.position, c.position - a.position));
#endif
}
#endif
#endif
