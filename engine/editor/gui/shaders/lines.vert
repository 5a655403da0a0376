#include "tables.glsl"
uniform sampler2D lines;  // two texels for each line: its ends, then its colour and width
uniform vec2 game_size, frame_size;
out vec2 at;  // pixels along and across the line, from its start
flat out float span;  // the line's length
flat out vec4 style;  // colour, and width in pixels

const vec2 CORNERS[6] = vec2[](vec2(0, -1), vec2(1, -1), vec2(1, 1), vec2(0, -1), vec2(1, 1), vec2(0, 1));

void main() {
    vec4 ends = fetch(lines, gl_VertexID / 6 * 2) * (frame_size / game_size).xyxy;
    style = fetch(lines, gl_VertexID / 6 * 2 + 1);
    style.w *= max(frame_size.y / 720.0, 1.0);
    span = distance(ends.xy, ends.zw);
    vec2 along = span > 1e-3 ? (ends.zw - ends.xy) / span : vec2(1, 0);
    vec2 corner = CORNERS[gl_VertexID % 6];
    float reach = style.w / 2.0 + 1.0;
    at = vec2(mix(-reach, span + reach, corner.x), corner.y * reach);
    vec2 pixel = ends.xy + along * at.x + vec2(-along.y, along.x) * at.y;
    gl_Position = vec4((pixel / frame_size * 2.0 - 1.0) * vec2(1, -1), 0, 1);
}
