// A drawing's quads only count: each stands for one quad of the step that its entity has reached.
// A step is the quads at its start, and then the same at its end.
uniform sampler2D steps;  // two to a row: the step's first quad, its count, how far it has got, and
                          // wobble; then its stretch and its shift

vec2 wobble(vec2 point, vec2 length_and_speed, int row) {
    vec2 phase = point * (6.2831853 / length_and_speed.x) + float(row % 61);
    float beat = fract(now * length_and_speed.y) * 6.2831853;
    return sin(phase.yx * vec2(1.0, 0.8) + beat + 0.7 * sin(phase * 0.6 - beat));
}
