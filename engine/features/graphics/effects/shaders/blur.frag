// One step of a blur; blurring.py defines which. Reads fall between texels, so the hardware averages them.
uniform sampler2D source;
uniform float threshold;   // FIRST_HALF: only brightness above this is kept
uniform sampler2D wider;   // SUM: the sum so far, at half this size
uniform vec2 weights;      // SUM: of `source` and of `wider`
uniform float sigma;       // GAUSSIAN: the standard deviation, in texels
uniform vec2 direction;    // GAUSSIAN: across or down
out vec4 color;

vec3 read(sampler2D image, vec2 texel) { return textureLod(image, texel / vec2(textureSize(image, 0)), 0.0).rgb; }

vec3 mean_of_four(sampler2D image, vec2 texel, float offset) {
    vec3 sum = read(image, texel + vec2(offset, offset)) + read(image, texel + vec2(-offset, offset));
    return (sum + read(image, texel + vec2(offset, -offset)) + read(image, texel - vec2(offset, offset))) / 4.0;
}

void main() {
    vec2 here = gl_FragCoord.xy;
#if defined(FIRST_HALF)
    vec3 sum = read(source, 2.0 * here);
    sum *= max(1.0 - threshold / max(max(sum.r, sum.g), max(sum.b, 1e-6)), 0.0);
#elif defined(HALF)
    vec3 sum = mean_of_four(source, 2.0 * here, 0.75);
#elif defined(SUM)
    vec3 sum = mean_of_four(source, here, 0.5) * weights.x + mean_of_four(wider, here / 2.0, 0.5) * weights.y;
#else  // GAUSSIAN. One read between two texels stands for both.
    vec3 sum = read(source, here);
    float total = 1.0;
    for (float tap = 1.0; tap < 3.0 * sigma + 0.5; tap += 2.0) {
        vec2 pair = exp(-0.5 * pow(vec2(tap, tap + 1.0) / sigma, vec2(2.0))) + 1e-12;  // their weights
        vec2 offset = direction * (tap + pair.y / (pair.x + pair.y));
        sum += (read(source, here + offset) + read(source, here - offset)) * (pair.x + pair.y);
        total += 2.0 * (pair.x + pair.y);
    }
    sum /= total;
#endif
    color = vec4(sum, 1.0);
}
