uniform sampler2D source;
in vec2 at;
out vec4 color;

void main() { color = vec4(textureLod(source, at, 0.0).rgb, 1.0); }
