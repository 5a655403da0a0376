// The template for one pass of effects. chain.py fills in the three names in capitals.
// Names here end in an underscore, so that they do not clash with an effect's own.
#include "srgb.glsl"
uniform sampler2D picture_;
uniform vec2 size_;   // the game's size
uniform vec2 gains_;  // the source's headroom, and one over the target's
// For pixel art. Effects run at the centres of the level's pixels, which are shifted by `grid_.xy`
// while the camera glides. `grid_.z` is 0 in any other game.
uniform vec3 grid_;
vec2 off_centre_ = vec2(0.0);
in vec2 at;
out vec4 color_;

vec4 source_(vec2 point) {
    if (grid_.z > 0.0) point = floor(point - grid_.xy) + 0.5 + grid_.xy + off_centre_;
    return vec4(textureLod(picture_, vec2(point.x, size_.y - point.y) / size_, 0.0).rgb * gains_.x, 1.0);
}

EFFECTS_

void main() {
    SET_UNIFORMS_;
    vec2 point_ = vec2(at.x, 1.0 - at.y) * size_;
    if (grid_.z > 0.0) off_centre_ = fract(point_ - grid_.xy) - 0.5;
    color_ = vec4(LAST_EFFECT_(point_ - off_centre_).rgb * gains_.y, 1.0);
}
