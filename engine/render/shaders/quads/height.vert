// Top-down and isometric views. Along any line of sight higher is nearer, so height serves as depth.
#if PROJECTION != FLAT
uniform sampler2D heights;    // by entity row: its height, and the change in the last tick
uniform float camera_height;  // in a top-down view
uniform float layer_count;

const float MAX_HEIGHT = 4096.0;
const float DEPTH_BIAS = 2.0;  // added to a sprite's height, so that the floor does not cut into it

float perspective_w(float height) { return PROJECTION == TOPDOWN ? max(1.0 - height / camera_height, 0.125) : 1.0; }

// Returns the pixel, and the perspective divisor. `View.project` is the same in Python.
vec3 project(vec3 point, vec4 view) {
    vec2 from_centre = to_pixel(point.xy, view) - half_frame;
    float w = perspective_w(point.z);
    if (PROJECTION == ISOMETRIC) from_centre.y = from_centre.y / 2.0 - point.z * zoom_of(view) * pixel_ratio.y;
    return vec3(from_centre / w + half_frame, w);
}

// Each layer has its own range of the depth buffer, nearer than the layer before.
float depth_of(float height, Layer layer) {
    float nearness = PROJECTION == TOPDOWN ? 0.12 / max(1.0 - height / camera_height, 0.125) : 0.5 + 0.5 * height / MAX_HEIGHT;
    return 1.0 - 2.0 * (layer.index + clamp(nearness, 0.001, 0.999)) / layer_count;
}

// `origin` is the entity's position in the world, and `offset` leads from there to the corner.
void apply_height(inout Projected projected, Vertex v, int row, Layer layer, vec2 origin, vec2 offset, bool is_billboard, bool is_face) {
    vec2 height_and_change = fetch(heights, row).xy;
    projected.base_height = height_and_change.x - height_and_change.y * rewind + v.birth_height;
    float height = projected.base_height + (is_face ? v.corner.z * v.transform.scale.y : 0.0);
    if (layer.is_level) {
        vec3 point = project(vec3(is_billboard ? origin : origin + offset, height), layer.view);
        projected.pixel = point.xy + (is_billboard ? offset * (zoom_of(layer.view) * pixel_ratio) : vec2(0.0));
        projected.origin_pixel = project(vec3(origin, projected.base_height), layer.view).xy;
        projected.w = point.z;
        projected.is_axis_aligned = is_billboard || (projected.is_axis_aligned && projected.w == 1.0);
    }
    projected.depth = depth_of(height + (is_face ? 0.0 : DEPTH_BIAS) - (is_billboard ? offset.y : 0.0), layer);
}

#if LIT
// The light map lies on the ground.
uniform vec4 light_view;           // its centre and angle, and the camera's zoom
uniform vec2 light_half_size;      // in the world
uniform float wall_light_offset;   // a wall reads the map this far in front of itself, clear of its own shadow
uniform vec2 level_centre;         // the point of the level that is in the middle of the frame

// `ground` is the point of the world under the corner.
void locate_in_light_map(Projected projected, Layer layer, vec2 ground) {
#if HAS_FACES
    ground += face_normal * wall_light_offset * smoothstep(0.6, 0.9, length(face_normal));
#endif
    // A parallax or screen layer takes the light of the ground that is seen behind it.
    vec2 behind = (projected.pixel - half_frame) / (zoom_of(light_view) * pixel_ratio) * vec2(1.0, PROJECTION == ISOMETRIC ? 2.0 : 1.0);
    vec2 point = layer.is_level ? ground : level_centre + rotated(behind, angle_of(light_view));
    light_uv = rotated(point - centre_of(light_view), -angle_of(light_view)) / light_half_size * vec2(0.5, -0.5) + 0.5;
}
#endif
#endif
