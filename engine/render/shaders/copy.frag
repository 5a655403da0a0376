// Copies a target. `gain` converts from its headroom to that of the destination.
uniform sampler2D source;
uniform float gain;
in vec2 at;
out vec4 color;

void main() { color = vec4(textureLod(source, at, 0.0).rgb * gain, 1.0); }
