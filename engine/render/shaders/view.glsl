// A view is the point of a layer that is in the middle of the frame, then the zoom, then the turn.
uniform float rewind;      // the part of the last tick that is still to be shown
uniform vec2 pixel_ratio;  // the frame's pixels to one of the game's
uniform vec2 half_frame;

vec2 turned(vec2 point, float angle) {
    return angle == 0.0 ? point : mat2(cos(angle), sin(angle), -sin(angle), cos(angle)) * point;
}

// From the frame's top left.
vec2 to_pixel(vec2 point, vec4 view) {
    return turned(point - view.xy, -view.w) * (view.z * pixel_ratio) + half_frame;
}

vec4 to_clip(vec2 pixel) { return vec4((pixel / half_frame - 1.0) * vec2(1.0, -1.0), 0.0, 1.0); }
