uniform sampler2D blurred;
uniform vec3 extent;
uniform vec2 view_size;

vec4 effect(vec2 at) {
    return textureLod(blurred, vec2(at.x, view_size.y - at.y) / view_size * extent.xy, 0.0) * extent.z;
}
