// Mode LINE: one segment of a line. The quad is a little larger than it, and line.frag trims it.
#if HAS_LINES
const float MITER_LIMIT = 4.0;  // the longest mitre, in line widths
const float NO_LENGTH = 1e-3;   // pixels

// How a segment ends at a join: one of the END_ constants, and the tangent of half the turn.
//
// Two segments share an edge along the bisector, so that a translucent line has no darker joins.
// Where a turn is too sharp for that, each gets a round end instead, and they overlap.
vec2 join_end(vec2 before, vec2 after, float reach, float join) {
    float shorter = min(length(before), length(after));
    float tangent = (before.x * after.y - before.y * after.x) / max(length(before) * length(after) + dot(before, after), 1e-12);
    bool is_gentle = dot(before, after) > length(before) * length(after) * (2.0 / MITER_LIMIT / MITER_LIMIT - 1.0);
    bool can_share = shorter > NO_LENGTH && is_gentle && abs(tangent) * reach <= shorter;
    return can_share ? vec2(join == END_ROUND ? END_ROUND_JOIN : join, tangent) : vec2(END_ROUND, 0.0);
}

// Returns false if there is nothing to draw.
bool build_line(inout Vertex v, Part part, int index, Entry entry, Layer layer) {
    int count = part.point_count, segments = max(part.is_closed ? count : count - 1, 1);
    int first = index / segments * count, segment = index % segments;

    // A line is widened as it is seen, so that an isometric view does not flatten it.
    bool is_tilted = PROJECTION == ISOMETRIC && layer.is_level && !entry.is_upright;
    mat2 to_view = mat2(v.pixels_per_unit);
    vec2 up = vec2(0.0);
    if (is_tilted) {
        float angle = radians(v.transform.angle - v.transform.last_turn * rewind) - angle_of(layer.view);
        vec2 x_axis = rotated(vec2(v.transform.scale.x < 0.0 ? -1.0 : 1.0, 0.0), angle), y_axis = rotated(vec2(0.0, 1.0), angle);
        to_view = mat2(1.0, 0.0, 0.0, 0.5) * mat2(x_axis, y_axis) * v.pixels_per_unit;
        up = vec2(0.0, -v.pixels_per_unit);
    }
    // From above, it is seen in perspective: divided by `w`, about the middle of the frame.
    vec2 eye = vec2(0.0);
    vec4 w = vec4(1.0);
#if PROJECTION == TOPDOWN
    float base = dot(fetch(heights, entry.row).xy, vec2(1.0, -rewind)) + v.birth_height;
    vec2 to_centre = centre_of(layer.view) - v.transform.position + v.transform.last_move * rewind;
    eye = rotated(to_centre, -radians(v.transform.angle - v.transform.last_turn * rewind)) / v.transform.scale;
#endif
    Point points[4];  // the segment's two, between their neighbours
    vec2 seen[4];
    for (int i = 0; i < 4; i++) {
        int at = segment + i - 1;
        points[i] = read_point(part, first + (part.is_closed ? (at + count) % count : clamp(at, 0, count - 1)));
#if PROJECTION == TOPDOWN
        if (layer.is_level) w[i] = perspective_w(base + points[i].height * v.transform.scale.y);
#endif
        seen[i] = to_view * (points[i].position - eye) / w[i] + up * points[i].height;
    }

    vec2 along = seen[2] - seen[1];
    float span = length(along);
    vec2 forward = span > NO_LENGTH ? along / span : vec2(1.0, 0.0), sideways = vec2(-forward.y, forward.x);
    vec2 radii = vec2(points[1].width, points[2].width) / w.yz * v.pixels_per_unit / 2.0;
    vec2 reaches = max(radii, 0.5) + 1.0;  // a pixel more, for antialiasing
    vec2 start = vec2(part.cap_and_join.x, 0.0), end = start;
    if (part.is_closed || segment > 0) start = join_end(seen[1] - seen[0], along, reaches.x, part.cap_and_join.y);
    if (part.is_closed || segment < segments - 1) end = join_end(along, seen[3] - seen[2], reaches.y, part.cap_and_join.y);
    vec2 on_screen = forward;  // its direction
    if (!is_tilted) on_screen = rotated(forward * sign(v.transform.scale), radians(v.transform.angle - v.transform.last_turn * rewind) - angle_of(layer.view));
    mode_data = vec4(span, radii, max(abs(on_screen.x), abs(on_screen.y)));
    extra_mode_data = vec4(start, end);

    bool is_end = v.corner_index >= 2;
    float side = v.corner_index == 0 || v.corner_index == 3 ? -1.0 : 1.0;
    vec2 own = is_end ? end : start;
    float reach = is_end ? reaches.y : reaches.x, beyond = -side * reach * own.y;
    if (own.x <= END_SQUARE) {  // a cap, whose quad keeps to the slope of a tapering segment
        beyond = reach;
        reach += reach * clamp((reach - (is_end ? reaches.x : reaches.y)) / max(span, NO_LENGTH), 0.0, 8.0);
    }
    uv = vec2(is_end ? span + beyond : -beyond, side * reach);
    Point point = points[is_end ? 2 : 1];
    vec2 corner = forward * (is_end ? beyond : -beyond) + sideways * uv.y;
    place_at(v, point.position + inverse(to_view) * corner * w[is_end ? 2 : 1], point);
    uv_per_local = transpose(mat2(forward, sideways)) * to_view;
    return span > NO_LENGTH || segments == 1;
}
#endif
