// One step of a blur. Each read falls between texels, so that the hardware averages them.
uniform sampler2D source, wider;
uniform float threshold, spread;
uniform vec2 way, shares;
out vec4 color;

vec3 read(sampler2D image, vec2 texel) { return textureLod(image, texel / vec2(textureSize(image, 0)), 0.0).rgb; }

vec3 around(sampler2D image, vec2 texel, float by) {
    vec3 sum = read(image, texel + vec2(by, by)) + read(image, texel + vec2(-by, by));
    return (sum + read(image, texel + vec2(by, -by)) + read(image, texel - vec2(by, by))) / 4.0;
}

void main() {
    vec2 here = gl_FragCoord.xy;
#if defined(FIRST_HALF)
    vec3 sum = read(source, 2.0 * here);
    sum *= max(1.0 - threshold / max(max(sum.r, sum.g), max(sum.b, 1e-6)), 0.0);
#elif defined(HALF)
    vec3 sum = around(source, 2.0 * here, 0.75);
#elif defined(SUM)
    vec3 sum = around(source, here, 0.5) * shares.x + around(wider, here / 2.0, 0.5) * shares.y;
#else
    vec3 sum = read(source, here);
    float total = 1.0;
    for (float near = 1.0; near < 3.0 * spread + 0.5; near += 2.0) {
        vec2 pair = exp(-0.5 * pow(vec2(near, near + 1.0) / spread, vec2(2.0))) + 1e-12;
        vec2 offset = way * (near + pair.y / (pair.x + pair.y));
        sum += (read(source, here + offset) + read(source, here - offset)) * (pair.x + pair.y);
        total += 2.0 * (pair.x + pair.y);
    }
    sum /= total;
#endif
    color = vec4(sum, 1.0);
}
