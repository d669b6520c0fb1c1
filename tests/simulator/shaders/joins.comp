// Loads are still on their way where paths meet, and another number of them on each path.
layout(local_size_x = 64) in;
layout(binding = 0) coherent buffer Inputs { uint words[]; };
layout(binding = 1) buffer Results { uint results[]; };

void take(uint i, bool has_more, bool is_first)
{
    uint early = words[i], a = 0u, b = 0u;
    if (has_more == is_first) {
        a = words[2u * i + 64u];
        b = words[3u * i + 200u];
        results[i + 512u] = i;
    } else {
        results[i + 576u] = i;
    }
    if (early > 2u)
        results[i + 640u] = early;
    results[2u * i + 4000u] = a;
    results[3u * i + 8000u] = b;
}

void main()
{
    uint i = gl_LocalInvocationIndex;
    bool has_more = gl_WorkGroupID.x > 0u;
    take(i, has_more, true);
    take(i + 1000u, has_more, false);
}
