// A group is a mask and the content that it clips. The two are drawn in separate slots of an
// offscreen texture, the mask atlas. masking/mask_pass.py writes these records.
uniform sampler2D groups;

struct Group {
    vec2 top_left, bottom_right;       // in the frame's pixels
    vec2 content_offset, mask_offset;  // from a pixel of the frame to its texel in the atlas
    float is_inverted, clips_layers, opacity, has_mask;
};

Group read_group(int index) {
    vec4 box = fetch(groups, index * 3), offsets = fetch(groups, index * 3 + 1), settings = fetch(groups, index * 3 + 2);
    return Group(box.xy, box.zw, offsets.xy, offsets.zw, settings.x, settings.y, settings.z, settings.w);
}
