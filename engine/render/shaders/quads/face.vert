// Mode FACE: a polygon whose corners have height, such as the top or the side of a wall.
// A corner is x, y and height, then three bytes in one float: its normal's x and y, and its alpha.
#if HAS_FACES
int face_mapping(vec4 header) { return int(header.z); }

// Returns the point at which to read the face's texture, in the entity's units.
vec2 build_face(Vertex v, vec4 view) {
    float height = v.corner.z;
    uvec3 bytes = uvec3(v.corner.w) >> uvec3(0, 8, 16) & 255u;
    face_normal = vec2(bytes.xy) / 127.0 - 1.0;
    edge_coverage = float(bytes.z) / 255.0;

    int mapping = face_mapping(v.header);
    vec2 point = v.local;
    if (mapping == WALL) point = vec2(dot(v.local, vec2(face_normal.y, -face_normal.x)), -height);
    if (mapping == PROJECTED && PROJECTION == ISOMETRIC) point = rotated(v.local, -angle_of(view)) * vec2(1.0, 0.5) - vec2(0.0, height);
    if (mapping == PROJECTED && PROJECTION == TOPDOWN) point += 0.7 * height;
    return point;
}

// Back-face culling. It tests the wall's first corner, so that all four corners agree.
bool is_back_wall(Vertex v, vec2 origin, float angle, vec4 view) {
    if (face_mapping(v.header) != WALL) return false;
    vec2 first_corner = origin + rotated(corner_of(v.quad, 0).xy * v.transform.scale, angle);
    vec2 to_camera = PROJECTION == TOPDOWN ? centre_of(view) - first_corner : rotated(vec2(0.0, 1.0), angle_of(view));
    return dot(face_normal, to_camera) <= 0.0;
}
#endif
