// A layer's camera is a vec4, called a view. `Renderer.view_of` makes it.
vec2 centre_of(vec4 view) { return view.xy; }  // the point that is in the middle of the frame
float zoom_of(vec4 view) { return view.z; }
float angle_of(vec4 view) { return view.w; }  // radians

uniform float rewind;      // how far the frame is behind the last tick, from 0 to 1 tick
uniform vec2 pixel_ratio;  // the frame's pixels to one of the game's
uniform vec2 half_frame;   // half the frame's size, in its pixels

vec2 rotated(vec2 point, float angle) {
    return angle == 0.0 ? point : mat2(cos(angle), sin(angle), -sin(angle), cos(angle)) * point;
}

// From a point on a layer to pixels from the frame's top left.
vec2 to_pixel(vec2 point, vec4 view) {
    return rotated(point - centre_of(view), -angle_of(view)) * (zoom_of(view) * pixel_ratio) + half_frame;
}

vec4 to_clip(vec2 pixel) { return vec4((pixel / half_frame - 1.0) * vec2(1.0, -1.0), 0.0, 1.0); }
