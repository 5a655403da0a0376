// Burns a drawable away from a glowing edge, as burnt goes from 0 to 1.
uniform float burnt;

vec4 effect(vec2 at) {
    vec2 bent = at / 15.0 + sin(at.yx / 9.0) * 0.7;
    float left = 0.55 + 0.2 * sin(bent.x) * sin(bent.y) - at.x / 1400.0 - burnt;
    vec4 color = source(at);
    vec3 ember = mix(vec3(1.0, 0.25, 0.05), vec3(1.0, 0.85, 0.3), smoothstep(0.0, 0.07, left));
    return vec4(mix(ember, color.rgb, smoothstep(0.07, 0.14, left)), color.a * smoothstep(0.0, 0.01, left));
}
