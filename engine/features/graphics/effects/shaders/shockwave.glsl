uniform vec2 origin;
uniform float magnification, lag, radius, speed, range, width, strength;

vec4 effect(vec2 at) {
    vec2 away = (at - origin) / magnification;
    float ring = max(radius - speed * lag, 0.0), far = length(away);
    float across = clamp((far - ring) / width, -1.0, 1.0), bump = 1.0 - across * across;
    float push = bump * bump * strength * (1.0 - ring / range) * min(ring / width, 1.0);
    return vec4(-away / max(far, width) * push * magnification, 0.0, 0.0);
}
