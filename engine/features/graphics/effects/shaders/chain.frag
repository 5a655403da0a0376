// The template for one pass of effects. chain.py fills in the three names in capitals.
// Names here end in an underscore, so that they do not clash with an effect's own.
#include "srgb.glsl"
uniform sampler2D picture_;
uniform vec2 size_;   // the game's size
uniform vec2 gains_;  // the source's headroom, and one over the target's
in vec2 at;
out vec4 color_;

vec4 source_(vec2 point) {
    return vec4(textureLod(picture_, vec2(point.x, size_.y - point.y) / size_, 0.0).rgb * gains_.x, 1.0);
}

EFFECTS_

void main() {
    SET_UNIFORMS_;
    color_ = vec4(LAST_EFFECT_(vec2(at.x, 1.0 - at.y) * size_).rgb * gains_.y, 1.0);
}
