uniform sampler2D corners;  // of triangles, with their last steps

void main() {
    vec4 corner = fetch(corners, gl_VertexID);
    gl_Position = to_clip(to_pixel(corner.xy - corner.zw * rewind, view));
}
