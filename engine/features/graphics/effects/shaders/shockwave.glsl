// <shockwave>, a warp: returns how far to shift the picture at a point.
uniform vec2 origin;
uniform float magnification;  // the entity's scale times the camera's zoom
uniform float lag;            // seconds by which the frame is behind the last tick
uniform float radius, speed, range, width, strength;

vec4 effect(vec2 at) {
    vec2 offset = (at - origin) / magnification;
    float ring_radius = max(radius - speed * lag, 0.0), dist = length(offset);
    float across_ring = clamp((dist - ring_radius) / width, -1.0, 1.0), bump = 1.0 - across_ring * across_ring;
    float push = bump * bump * strength * (1.0 - ring_radius / range) * min(ring_radius / width, 1.0);
    return vec4(-offset / max(dist, width) * push * magnification, 0.0, 0.0);
}
