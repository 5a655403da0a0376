#include "tables.glsl"
uniform sampler2D groups, sheet;
uniform int group;
uniform vec2 size;
in vec2 at;
out vec4 color;

void main() {
    vec2 pixel = vec2(at.x, 1.0 - at.y) * size;
    vec4 sides = fetch(groups, group * 3);
    if (clamp(pixel, sides.xy, sides.zw) != pixel) discard;
    float mask = texelFetch(sheet, ivec2(pixel + fetch(groups, group * 3 + 1).zw), 0).a;
    color = vec4(fetch(groups, group * 3 + 2).x > 0.0 ? 1.0 - mask : mask);
}
