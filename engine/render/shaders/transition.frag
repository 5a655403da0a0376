// From the last picture of one scene to the live picture of the next.
uniform sampler2D before, after;
uniform int kind;  // in the order of TransitionName
uniform float progress;
uniform vec2 size;
in vec2 at;
out vec4 color;

vec3 seen(sampler2D picture, float shift) {
    return textureLod(picture, at + vec2(shift, 0.0), 0.0).rgb;
}

void main() {
    float eased = smoothstep(0.0, 1.0, progress);
    float open = smoothstep(0.0, 1.0, abs(2.0 * progress - 1.0));  // 0 halfway
    vec3 either = progress < 0.5 ? seen(before, 0.0) : seen(after, 0.0);
    vec3 shown;
    if (kind == 0) {
        shown = either * open;
    } else if (kind == 1) {
        shown = mix(seen(before, 0.0), seen(after, 0.0), eased);
    } else if (kind == 2) {
        const float SOFT = 0.08;
        float edge = eased * (1.0 + SOFT);
        shown = mix(seen(after, 0.0), seen(before, 0.0), smoothstep(edge - SOFT, edge, at.x));
    } else if (kind == 3) {
        shown = at.x + eased < 1.0 ? seen(before, eased) : seen(after, eased - 1.0);
    } else {
        shown = either * clamp(open * (length(size) / 2.0 + 1.0) - length((at - 0.5) * size), 0.0, 1.0);
    }
    color = vec4(shown, 1.0);
}
