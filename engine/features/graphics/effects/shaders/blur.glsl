// <blur>: shows the blurred copy of the picture that blurring.py has made.
uniform sampler2D blurred;
uniform vec2 blurred_extent;  // the fraction of `blurred` that holds the frame
uniform float blurred_headroom;
uniform vec2 view_size;

vec4 effect(vec2 at) {
    return textureLod(blurred, vec2(at.x, view_size.y - at.y) / view_size * blurred_extent, 0.0) * blurred_headroom;
}
