// Each kind of memory is read after another wave has written it, at uniform and at divergent addresses.
layout(local_size_x = 256) in;
layout(binding = 0) buffer Data { uint first, words[256], results[]; };
layout(binding = 1, rgba32i) uniform iimage2D picture;
layout(binding = 2, r32f) uniform imageBuffer texels;
shared uint count, pairs[800];

void main()
{
    uint i = gl_LocalInvocationIndex, other = 255u - i;
    if (i == 200u)
        first = count = 77u;
    words[i] = 3u * i;
    imageStore(picture, ivec2(i, 1), ivec4(i, -1, 0, i));
    imageStore(texels, int(i), vec4(i));
    for (uint k = 0u; k < 3u; k++)
        pairs[i + 256u * k] = i + k;
    groupMemoryBarrier();
    barrier();
    uint sum = first + count + words[other] + words[gl_WorkGroupID.x];
    sum += pairs[other + 254u] * pairs[other + 255u] + pairs[i + 255u] * pairs[i + 256u];
    barrier();
    pairs[i] = sum;
    barrier();
    ivec4 texel = imageLoad(picture, ivec2(other, 1));
    results[i] = pairs[other] + texel.x + 5 * texel.y + texel.z + uint(imageLoad(texels, int(other)).x);
}
