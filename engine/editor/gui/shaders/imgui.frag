uniform sampler2D image;
in vec2 at;
in vec4 tint;
out vec4 result;

void main() { result = tint * texture(image, at); }
