// Names here end in an underscore, to stay out of the effects' way.
#include "srgb.glsl"
uniform sampler2D picture_;
uniform vec2 size_;   // of the view
uniform vec2 gains_;  // undo the source's headroom, and give the target its own
in vec2 at;
out vec4 color_;

vec4 source_(vec2 point) {
    return vec4(textureLod(picture_, vec2(point.x, size_.y - point.y) / size_, 0.0).rgb * gains_.x, 1.0);
}

STAGES

void main() {
    LOAD_;
    color_ = vec4(LAST_(vec2(at.x, 1.0 - at.y) * size_).rgb * gains_.y, 1.0);
}
