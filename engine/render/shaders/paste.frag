// Copies a view's picture, with its alpha, to its viewport or its render texture.
uniform sampler2D source;
uniform float gain;  // converts from its headroom to that of the destination
uniform bool flips;  // a render texture's rows run downwards, as an image's do
in vec2 at;
out vec4 color;

void main() {
    color = textureLod(source, flips ? vec2(at.x, 1.0 - at.y) : at, 0.0);
    color.rgb *= gain;
}
