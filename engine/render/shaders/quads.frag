#define VARYING in
#include "varyings.glsl"
#include "tables.glsl"

uniform sampler2D colors, indexes, palettes, normals, occlusion, shadows;
uniform vec2 atlas_texel;
uniform sampler2D sheet;  // of the groups in this list
uniform sampler2D light;  // how white would look under it
uniform float gain, sheet_headroom;  // the first is one over the target's headroom
uniform vec2 frame_texel;

out vec4 result;

#if HAS_IMAGES
bool is_textured() {
#if HAS_SHAPES
    return mode <= GLYPH || ((mode == SOLID || mode == FRINGE) && box.z > 0.0);
#else
    return true;
#endif
}

vec2 in_atlas(vec2 where) {
#if HAS_POLYGONS
    if (mode > GLYPH) return box.xy + fract(where) * box.zw;
#endif
    return mode == PIXELS ? floor(where) + 0.5 : where;
}

#if HAS_INDEXES
vec4 indexed(ivec2 where) { return fetch(palettes, palette + int(texelFetch(indexes, where, 0).r * 255.0 + 0.5)); }

// The hardware would blend the indexes, and not their colours.
vec4 image_at(vec2 where) {
    ivec2 corner = ivec2(floor(where - 0.5));
    vec2 part = fract(where - 0.5);
    vec4 upper = mix(indexed(corner), indexed(corner + ivec2(1, 0)), part.x);
    return mix(upper, mix(indexed(corner + ivec2(0, 1)), indexed(corner + 1), part.x), part.y);
}
#else
vec4 image_at(vec2 where) { return textureLod(colors, where * atlas_texel, 0.0); }
#endif
#endif

#if HAS_GRADIENTS
uniform sampler2D quads;

vec4 along_row(int row, float across) {
    int first = int(grid.x) + row * int(grid.y);
    return mix(fetch(quads, first + int(across)), fetch(quads, first + int(ceil(across))), fract(across));
}

vec4 paint_at(vec2 where) {
    float lean = grid.w * where.x, room = 1.0 - grid.w * grid.w;
    if (grid.w >= 0.0) where.x = (sqrt(lean * lean + room * dot(where, where)) - lean) / room;
    where = clamp(where, 0.0, 1.0) * (grid.yz - 1.0);
#if HAS_BLENDS
    return mix(along_row(int(where.y), where.x), along_row(int(ceil(where.y)), where.x), fract(where.y));
#else
    return along_row(0, where.x);
#endif
}
#endif

// How much of this pixel a rounded box covers. Exact for upright edges, however close.
float box_cover(vec2 where, vec2 half_size, float radius) {
    vec2 from = abs(where);
    vec2 sides = clamp(half_size + 0.5 - from, 0.0, 1.0) - clamp(0.5 - half_size - from, 0.0, 1.0);
#if HAS_CORNERS
    float rounded = 0.5 + radius - length(max(from - half_size + radius, 0.0));
    if (radius >= 0.5) return clamp(rounded, 0.0, sides.x * sides.y);
#endif
    return sides.x * sides.y;
}

// The drawable's own colour, with its image read at `where`, and how much of the pixel it covers.
vec4 painted(vec2 where, out float covered) {
    vec4 color = fill;
    covered = 1.0;
#if HAS_IMAGES
    if (is_textured()) color *= image_at(in_atlas(where));
#endif
#if HAS_GRADIENTS
    if (grid.y > 0.0) color *= paint_at(where);
#endif
#if HAS_MORPHS
    color.rgb = color.rgb * (1.0 - wash.a) + wash.rgb * color.a;
#endif
#if HAS_POLYGONS
    covered = shown;
    color *= shown;
#endif
#if HAS_BOXES
    if (mode == BOX) {
        covered = box_cover(where, box.xy, box.z);
        color = fill * covered;
#if HAS_STROKES
        float outer = box_cover(where, box.xy + box.w, box.z > 0.0 ? box.z + box.w : 0.0);
        float inner = box_cover(where, max(box.xy - box.w, 0.0), box.z - box.w);
        // Three bands: the fill alone, the stroke over it, and the stroke alone.
        color = fill * inner + fill * (1.0 - stroke.a) * (covered - inner) + stroke * (outer - inner);
        covered = outer;
#endif
    }
#endif
    return color;
}

#if STYLED
vec4 styled_();

vec4 source(vec2 where) {
    float covered, covered_here;
    painted(at, covered_here);  // which the result is multiplied by, so it must not count twice
    vec4 color = painted(at + (where - point) * density, covered);
    bool is_outside = mode <= GLYPH && clamp(where, area.xy, area.zw) != where && where != point;
    return color.a > 0.0 && !is_outside ? vec4(color.rgb / color.a, color.a / max(covered, covered_here)) : vec4(0.0);
}

vec2 point_() { return point; }
int row_() { return row; }
#endif

// The product of two sRGB colours as linear light would have it, to within 2/255, with no powers.
vec3 under(vec3 shine, vec4 color) {
    vec3 product = color.rgb * shine;
    vec3 excess = (0.055 / 1.055) * (color.a - color.rgb) * (1.0 - shine);
    return product - clamp(excess, -1.5 * product, 0.7 * product);
}

#if LIT && VIEW != FLAT
uniform sampler2D leans;  // the sum of the ways that light comes, over their heights; and of light
uniform vec3 ambient, sky, ground;

// With height, the light map lies on the ground, and each surface shades itself. Squares stand in
// for linear light.
vec3 shine_in_space() {
    vec3 shine = textureLod(light, in_light, 0.0).rgb;
#if HAS_FACES || HAS_NORMALS || HAS_OCCLUSION || HAS_SHADOWS
    vec3 around = ambient;
    vec2 lean = vec2(0.0), open = vec2(1.0);
#if HAS_FACES
    lean = tilt;
#endif
#if HAS_IMAGES
    vec2 place = in_atlas(at) * atlas_texel;
#if HAS_NORMALS
    vec2 normal = is_textured() ? (textureLod(normals, place, 0.0).rg * 255.0 - 128.0) / 127.0 : vec2(0.0);
    lean += mat2(facing) * normal;
    around = mix(ambient, normal.y > 0.0 ? sky : ground, abs(normal.y));
#endif
#if HAS_OCCLUSION
    if (is_textured()) open.x = textureLod(occlusion, place, 0.0).r;
#endif
#if HAS_SHADOWS
    if (is_textured()) open.y = textureLod(shadows, place, 0.0).r;
#endif
#endif
    vec3 sum = textureLod(leans, in_light, 0.0).xyz;
    vec2 way = sum.xy / (sum.z + 1e-6);
    float up = sqrt(max(1.0 - dot(lean, lean), 0.0));
    float facing_it = max(up - dot(lean, way) / mix(max(length(way), 0.25), 1.0, up), 0.0);
    shine = sqrt(around * around * open.x + max(shine * shine - ambient * ambient, 0.0) * facing_it * open.y);
#endif
    return shine;
}
#endif

void main() {
    float covered;
    vec4 color = painted(at, covered);
#if STYLED
    color = clamp(styled_(), 0.0, 1.0);
    color = vec4(color.rgb, 1.0) * color.a * covered;
#endif

#if LOOK != COLORS
    vec3 surface = LOOK == NORMALS ? vec3(0.5, 0.5, 1.0) : vec3(0.0);
#if HAS_IMAGES
    if (is_textured()) {
        vec2 place = in_atlas(at) * atlas_texel;
#if HAS_NORMALS
        vec2 normal = (textureLod(normals, place, 0.0).rg * 255.0 - 128.0) / 127.0;
        surface.xy = 0.5 + 0.5 * (mat2(facing) * normal);
#endif
#if HAS_OCCLUSION
        surface.r = 1.0 - textureLod(occlusion, place, 0.0).r;
#endif
#if HAS_SHADOWS
        surface.g = 1.0 - textureLod(shadows, place, 0.0).r;
#endif
    }
#endif
    color.rgb = surface * color.a;
#endif

#if HAS_FACES
    // So that a block has form in any light: a side that faces along y has 0.8, and along x 0.64.
    color.rgb *= 1.0 - dot(tilt * tilt, vec2(0.36, 0.2));
#endif
#if LIT && VIEW != FLAT
    if (lit > 0.0) color.rgb = under(shine_in_space(), color);
#elif LIT
#if ON_SHEET
    vec2 seen = (gl_FragCoord.xy - slot.xy) * frame_texel * vec2(1.0, -1.0) + vec2(0.0, 1.0);
#else
    vec2 seen = gl_FragCoord.xy * frame_texel;
#endif
    if (lit > 0.0) color.rgb = under(textureLod(light, seen, 0.0).rgb, color);
#endif

#if HAS_GROUPS
    if (mode == GROUP) {
        float mask = stroke.w > 0.0 ? texelFetch(sheet, ivec2(at + box.zw), 0).a : 0.0;
        color = texelFetch(sheet, ivec2(at + box.xy), 0);
        color.rgb *= sheet_headroom;
        covered = (stroke.x > 0.0 ? 1.0 - mask : mask) * stroke.z;
        color *= covered;
        covered *= color.a;
    }
#endif
#if ON_SHEET
    if (BLEND == ADD && slot.z == 0.0) color.a = 0.0;  // so that it still adds when its group is drawn
#endif
    if (BLEND == REPLACE && covered < 0.004) discard;  // or it would cut out the whole quad
    result = BLEND == MULTIPLY ? color : vec4(color.rgb * gain, color.a);
}
