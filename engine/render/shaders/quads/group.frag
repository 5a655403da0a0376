// Mode GROUP: the group's content from the mask atlas, multiplied by its mask's alpha.
#if HAS_GROUPS
uniform sampler2D mask_atlas;
uniform float mask_atlas_headroom;

vec4 group_color(out float coverage) {
    vec2 content_offset = mode_data.xy, mask_offset = mode_data.zw;
    bool is_inverted = extra_mode_data.x > 0.0, has_mask = extra_mode_data.z > 0.0;
    float opacity = extra_mode_data.y;

    float mask = has_mask ? texelFetch(mask_atlas, ivec2(uv + mask_offset), 0).a : 0.0;
    vec4 color = texelFetch(mask_atlas, ivec2(uv + content_offset), 0);
    color.rgb *= mask_atlas_headroom;
    coverage = (is_inverted ? 1.0 - mask : mask) * opacity;
    color *= coverage;
    coverage *= color.a;
    return color;
}
#endif
