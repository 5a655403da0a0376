// <heat>, a warp: returns how far to shift the picture at a point.
uniform vec2 origin;
uniform vec2 size = vec2(1e12);
uniform float magnification;  // the entity's scale times the camera's zoom
uniform float time, strength, wavelength, speed;

vec4 effect(vec2 at) {
    vec2 offset = (at - origin) / magnification;
    vec2 phase = (offset + vec2(0.0, time * speed)) * (6.2831853 / wavelength);
    vec2 ripple = sin(phase.yx * vec2(1.0, 0.7) + 1.5 * sin(phase * vec2(0.43, 0.61))) * vec2(1.0, 0.5);
    float falloff = smoothstep(0.0, 0.7, 1.0 - length(offset / max(size / 2.0, 1e-6)));
    return vec4(ripple * falloff * strength * magnification, 0.0, 0.0);
}
