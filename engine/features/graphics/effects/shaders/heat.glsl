uniform vec2 origin;
uniform vec2 size = vec2(1e12);
uniform float magnification, time, strength, wavelength, speed;

vec4 effect(vec2 at) {
    vec2 away = (at - origin) / magnification;
    vec2 phase = (away + vec2(0.0, time * speed)) * (6.2831853 / wavelength);
    vec2 ripple = sin(phase.yx * vec2(1.0, 0.7) + 1.5 * sin(phase * vec2(0.43, 0.61))) * vec2(1.0, 0.5);
    float within = smoothstep(0.0, 0.7, 1.0 - length(away / max(size / 2.0, 1e-6)));
    return vec4(ripple * within * strength * magnification, 0.0, 0.0);
}
