out vec4 inside;

void main() { inside = vec4(1.0); }
