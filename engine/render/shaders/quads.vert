// Places one corner of one quad. Nothing comes as an attribute: all is fetched from tables.
//
//   mode            header.yzw                        corner
//   SMOOTH, PIXELS  texels a unit, last level, -      x, y, and the atlas texel
//   GLYPH           texels a unit, -, -               x, y, and the atlas texel
//   BOX             corner radius, stroke width, -    the signs of x and y, and the half size
//   SOLID, FRINGE   is the stroke, thickness, texture x, y, and the outward mitre

uniform usampler2D entries;  // row, quad, fill, stroke
uniform sampler2D quads;
uniform sampler2D motion;
uniform sampler2D form;
uniform float rewind;        // the part of the last tick that is still to be shown
uniform vec2 centre;         // the point of the layer that is in the middle of the target
uniform vec2 zoom;           // target pixels a unit
uniform float turn;          // of the camera, in radians
uniform vec2 half_target;

out vec2 at;                 // an atlas texel; pixels from a box's centre; or repeats of a texture
flat out vec4 fill;
flat out int mode;
#if SHAPES
out float shown;             // how much of a polygon's pixel is covered
flat out vec4 stroke;
flat out vec4 box;           // in pixels: half size, corner radius, half the stroke.
                             // For a polygon: its texture's place in the atlas, or nothing.
#endif

ivec2 texel(int index) { return ivec2(index & 1023, index >> 10); }

vec4 premultiplied(uint bytes) {
    vec4 color = vec4(uvec4(bytes, bytes >> 8, bytes >> 16, bytes >> 24) & 255u) / 255.0;
    return vec4(color.rgb * color.a, color.a);
}

int level_of(vec4 header, float pixels) {
    return int(clamp(log2(header.y / pixels) + 0.3, 0.0, header.z));
}

vec2 turned(vec2 point, float angle) {
    return angle == 0.0 ? point : mat2(cos(angle), sin(angle), -sin(angle), cos(angle)) * point;
}

void main() {
    int corner_number = gl_VertexID & 3;
    uvec4 entry = texelFetch(entries, texel(gl_VertexID >> 2), 0);
    vec4 place = texelFetch(motion, texel(int(entry.x)), 0);
    vec4 pose = texelFetch(form, texel(int(entry.x)), 0);
    vec4 header = texelFetch(quads, texel(int(entry.y) * 5), 0);
    float pixels = max(pose.w * zoom.x, 1e-9);  // to a unit of the entity
    mode = int(header.x);
    fill = premultiplied(entry.z);

    int level = 0;
    if (mode <= PIXELS) level = level_of(header, pixels);
    if (level > 0) mode = SMOOTH;
    vec4 corner = texelFetch(quads, texel((int(entry.y) + level) * 5 + 1 + corner_number), 0);
    vec2 local = corner.xy;
    at = corner.zw;

#if SHAPES
    stroke = premultiplied(entry.w);
    shown = 1.0;
    box = vec4(corner.zw, header.y, header.z / 2.0) * pixels;
    if (mode == BOX) {
        at = corner.xy * (box.xy + box.w + 1.0);
        local = at / pixels;
    } else if (mode >= SOLID) {
        // The edge fades over one pixel. A thing thinner than that gets fainter instead.
        float solidity = min(header.z * pixels, 1.0);
        float outer = float(mode == FRINGE && corner_number >= 2);
        local += corner.zw * (outer - solidity / 2.0) / pixels;
        shown = solidity * (1.0 - outer);
        box = vec4(0.0);
        if (header.w >= 0.0) {
            int image = int(header.w);
            image += level_of(texelFetch(quads, texel(image * 5), 0), pixels);
            vec4 first = texelFetch(quads, texel(image * 5 + 1), 0);
            vec4 span = texelFetch(quads, texel(image * 5 + 3), 0) - first;
            box = vec4(first.zw, span.zw);
            at = local / span.xy;
        }
        if (header.y > 0.0) fill = stroke;
    }
#endif

    float angle = radians(pose.x - pose.y * rewind);
    local = turned(local * pose.zw, angle);
    vec2 origin = place.xy - place.zw * rewind;
    // Neighbours add up to the same number before anything is rounded, so they leave no crack.
    vec2 pixel = turned((origin + local) - centre, -turn) * zoom + half_target;
    if (mode == PIXELS) pixel -= 1.0 / 64.0;  // keeps edges off pixel centres, where ties vary
    if (mode == GLYPH && angle == 0.0 && turn == 0.0 && abs(header.y / pixels - 1.0) < 1e-3) {
        pixel = floor((origin - centre) * zoom + half_target + 0.51) + round(local * zoom);
    }
    gl_Position = vec4((pixel / half_target - 1.0) * vec2(1.0, -1.0), 0.0, 1.0);
}
