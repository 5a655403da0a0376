// Mode FRAMED: a proxy for an animated sprite, or for one piece of a nine-slice panel.
// The quads of all its frames are stored after it.
#if HAS_FRAMES
uniform sampler2D frames;  // each entity's current frame, with four entity rows to a texel

void select_frame(inout Vertex v, int row) {
    float quads_per_frame = v.header.y, last_frame = v.header.z, skipped_quads = v.header.w;
    float frame = last_frame > 0.0 ? fetch(frames, row >> 2)[row & 3] : 0.0;
    v.quad += 1 + int(skipped_quads) + int(quads_per_frame * min(frame, last_frame));
}
#endif
