// The frame of a covered scene, seen through the translucent background of the overlay above it.
uniform sampler2D beneath;
uniform vec4 tint;  // premultiplied
uniform float gain;  // one over the target's headroom
in vec2 at;
out vec4 color;

void main() {
    color = vec4((textureLod(beneath, at, 0.0).rgb * (1.0 - tint.a) + tint.rgb) * gain, 1.0);
}
