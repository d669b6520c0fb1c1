// Operands just within and beyond what the short forms take, and modifiers on modifiers.
layout(local_size_x = 64) in;
layout(binding = 0) readonly buffer Inputs { uvec4 numbers[64]; vec4 reals[64]; };
layout(binding = 1) writeonly buffer Results { uvec4 products[64], tests[64]; vec4 signs[128], sums[128], parts[64]; };

void main()
{
    uint i = gl_LocalInvocationIndex;
    uvec4 n = numbers[i] * 0x9e3779b1u;
    products[i] = uvec4((n.x >> 7) * (n.y >> 8), (n.x >> 8) * (n.z >> 7), (n.z >> 15) * (n.w >> 16), (int(n.y) >> 7) * (int(n.w) >> 8));
    vec4 x = reals[i];
    precise bvec4 not_less = not(lessThan(x, x.yzwx));
    tests[i] = mix(n, n.wzyx, not_less) + uvec4(!(x.x >= x.z) && x.y < 1.0);
    signs[i] = vec4(abs(-x.x) * x.y, -abs(x.y) + x.z, abs(-x.z * x.w), -min(-abs(x.w), x.x));
    precise vec4 running = x;
    for (uint k = 0u; k < (i & 3u); k++) {
        running.y = running.x + x.y;
        running.z = running.y + x.z;
        running.w = running.z + x.w;
        running.x = running.w * 0.25;
    }
    sums[i] = running;
    parts[i] = 1.0 / x;
    vec4 y = reals[63u - i], z = reals[i ^ 5u];
    sums[i + 64u] = (x * 1.75 + y) * y + (y * 1.75 + z.zwxy) * z + (z * 1.75 + x.wzyx) * x;
    signs[i + 64u] = vec4(x.x, -x.y, x.z, -x.w) * y;
}
