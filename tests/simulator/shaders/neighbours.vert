// Neighbouring components whose operations differ in one detail, so that they must not be joined.
layout(location = 0) in vec4 a;
layout(location = 1) in vec4 b;
layout(location = 2) in ivec4 n;
layout(location = 0) out vec4 o[8];
layout(location = 8) flat out ivec4 m[2];

void main()
{
    gl_Position = vec4(a.x + b.x, a.y - b.y, a.z + b.z, a.w - b.w);
    o[0] = vec4(a.x * b.x, -a.y * b.y, -a.z * b.z, a.w * b.w);
    o[1] = vec4(min(a.x, b.x), min(abs(a.y), b.y), min(a.z, -b.z), min(a.w, -abs(b.w)));
    o[2] = vec4(a.x + 0.5, clamp(a.y + 0.5, 0.0, 1.0), a.z + 0.5, a.w + 2.0);
    o[3] = vec4(max(a.x, b.x), max(a.y, b.x), max(a.z, b.z), max(a.z, b.w));
    o[4] = vec4(floor(a.x), floor(-a.y), ceil(a.z), floor(a.w));
    o[5] = vec4(a.x < b.x, a.y <= b.y, a.z > b.z, a.w < -b.w);
    o[6] = vec4(min(b.x, 1.0), min(-b.y, 1.0), min(-b.z, 1.0), min(abs(b.w), 1.0));
    o[7] = vec4(max(a.x, b.w), max(-a.y, b.w), max(a.z, b.w), max(a.w, -b.w));
    m[0] = ivec4(n.x >> 1, n.y >> 2, uint(-n.z) >> 2, n.w << 2);
    m[1] = ivec4(n.x & 5, ~n.y & 5, n.z & 6, ~n.w | 6);
}
