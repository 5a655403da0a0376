in vec2 at;
flat in float span;
flat in vec4 style;
out vec4 color;

void main() {
    float away = distance(at, vec2(clamp(at.x, 0.0, span), 0));
    color = vec4(style.rgb, 1) * clamp(style.w / 2.0 + 0.5 - away, 0.0, 1.0);
}
