// Draws the insides of everything that casts shadows, for resolve.frag.
#include "lamps.glsl"

uniform sampler2D corners;  // of triangles: the position, and its move in the last tick

void main() {
    vec4 corner = fetch(corners, gl_VertexID);
    gl_Position = to_clip(to_pixel(corner.xy - corner.zw * rewind, view));
}
