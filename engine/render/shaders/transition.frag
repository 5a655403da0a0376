// Blends from the last picture of one scene to the live picture of the next.
uniform sampler2D before, after;
uniform int style;       // an index into TransitionName
uniform float progress;  // from 0 to 1
uniform vec2 size;       // of the frame, in pixels; for pixel art, in the game's
uniform bool is_pixel_art;
in vec2 at;
out vec4 color;

const int FADE = 0, DISSOLVE = 1, WIPE = 2, SLIDE = 3;  // any other is the iris

vec3 read(sampler2D picture, float shift_x) {
    return textureLod(picture, at + vec2(shift_x, 0.0), 0.0).rgb;
}

void main() {
    float eased = smoothstep(0.0, 1.0, progress);
    float openness = smoothstep(0.0, 1.0, abs(2.0 * progress - 1.0));  // 1 at each end, and 0 halfway
    vec3 current = progress < 0.5 ? read(before, 0.0) : read(after, 0.0);
    vec2 point = is_pixel_art ? (floor(at * size) + 0.5) / size : at;
    vec3 mixed;
    if (style == FADE) {
        mixed = current * openness;
    } else if (style == DISSOLVE) {
        mixed = mix(read(before, 0.0), read(after, 0.0), eased);
    } else if (style == WIPE) {
        const float EDGE_WIDTH = 0.08;
        float edge = eased * (1.0 + EDGE_WIDTH);
        mixed = mix(read(after, 0.0), read(before, 0.0), smoothstep(edge - EDGE_WIDTH, edge, point.x));
    } else if (style == SLIDE) {
        if (is_pixel_art) eased = round(eased * size.x) / size.x;
        mixed = at.x + eased < 1.0 ? read(before, eased) : read(after, eased - 1.0);
    } else {
        float inside = openness * (length(size) / 2.0 + 1.0) - length((point - 0.5) * size);
        mixed = current * (is_pixel_art ? step(0.5, inside) : clamp(inside, 0.0, 1.0));
    }
    color = vec4(mixed, 1.0);
}
