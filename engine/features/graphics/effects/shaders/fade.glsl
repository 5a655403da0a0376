uniform vec4 color;
uniform float amount;

vec4 effect(vec2 at) { return mix(min(source(at), 1.0), color, amount * color.a); }
