uniform vec2 window_size;
in vec2 position, uv;
in vec4 color;
out vec2 at;
out vec4 tint;

void main() {
    at = uv;
    tint = color;
    gl_Position = vec4((position / window_size * 2.0 - 1.0) * vec2(1.0, -1.0), 0.0, 1.0);
}
