// Mode FRAMED: a proxy for an animated sprite. The quads of all its frames are stored after it.
#if HAS_FRAMES
uniform sampler2D frames;  // each entity's current frame, with four entity rows to a texel

void select_frame(inout Vertex v, int row) {
    float quads_per_frame = v.header.y, last_frame = v.header.z;
    float frame = fetch(frames, row >> 2)[row & 3];
    v.quad += 1 + int(quads_per_frame * min(frame, last_frame));
}
#endif
