uniform vec2 view_size;
uniform vec4 color;
uniform float amount, start;

vec4 effect(vec2 at) {
    float shade = smoothstep(start, 1.0, length(at / view_size - 0.5) * sqrt(2.0));
    return mix(source(at), color, shade * amount * color.a);
}
