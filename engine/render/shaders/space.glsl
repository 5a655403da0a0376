// A view with height. Along any line of sight, higher is nearer, so height serves as depth.
uniform sampler2D lifts;  // by row: its height, and its last step
uniform float eye;        // its height, in a top-down view
uniform float layer_count;
uniform vec4 light_view;
uniform vec2 middle;      // of the level, in the frame
uniform vec3 light_half;  // of what the light map covers; and how far off a wall it is read

#define HIGHEST 4096.0
#define LIFT 2.0  // so that what stands on a face is not cut by it

// The pixel, and what it was divided by. View.project does the same.
vec3 project(vec3 point, vec4 view) {
    vec2 away = to_pixel(point.xy, view) - half_frame;
    float w = VIEW == TOPDOWN ? max(1.0 - point.z / eye, 0.125) : 1.0;
    if (VIEW == ISOMETRIC) away.y = away.y / 2.0 - point.z * view.z * pixel_ratio.y;
    return vec3(away / w + half_frame, w);
}

// Each layer has a range of its own, nearer than the last.
float depth_of(float z, float layer) {
    float near = VIEW == TOPDOWN ? 0.12 / max(1.0 - z / eye, 0.125) : 0.5 + 0.5 * z / HIGHEST;
    return 1.0 - 2.0 * (layer + clamp(near, 0.001, 0.999)) / layer_count;
}

vec2 in_light_map(vec2 point) {
    return turned(point - light_view.xy, -light_view.w) / light_half.xy * vec2(0.5, -0.5) + 0.5;
}
