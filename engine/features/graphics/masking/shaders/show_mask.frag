// For --show: draws one group's mask as white on clear, at its place in the frame.
#include "tables.glsl"
#include "groups.glsl"
uniform sampler2D mask_atlas;
uniform int group_index;
uniform vec2 size;  // of the frame, in pixels
in vec2 at;
out vec4 color;

void main() {
    vec2 pixel = vec2(at.x, 1.0 - at.y) * size;
    Group group = read_group(group_index);
    if (clamp(pixel, group.top_left, group.bottom_right) != pixel) discard;
    float mask = texelFetch(mask_atlas, ivec2(pixel + group.mask_offset), 0).a;
    color = vec4(group.is_inverted > 0.0 ? 1.0 - mask : mask);
}
