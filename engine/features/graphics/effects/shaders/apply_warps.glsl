// Shifts the picture by the sum of the warps, which chain.py has drawn into `warps`.
uniform sampler2D warps;
uniform vec2 view_size;

vec4 effect(vec2 at) { return source(at + textureLod(warps, vec2(at.x, view_size.y - at.y) / view_size, 0.0).xy); }
