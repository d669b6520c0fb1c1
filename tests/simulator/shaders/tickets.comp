// Atomics hand out places, and lanes branch on them. Any order gives the same result.
#extension GL_KHR_shader_subgroup_clustered : require
layout(local_size_x = 160) in;
layout(binding = 0) buffer Lists { uint counts[4], sums[4], lists[4][512], clusters[]; };
layout(binding = 1) uniform Table { uvec4 table[8]; };
layout(binding = 2, r32ui) uniform uimage2D heads;
shared uint taken;

void append(uint list, uint ticket)
{
    lists[list][ticket] = table[ticket & 7u].x + ticket;
    if (ticket % 3u == 0u)
        atomicAdd(sums[list], ticket);
}

void main()
{
    uint i = gl_LocalInvocationIndex;
    if (i == 0u)
        taken = 0u;
    barrier();
    append(0u, atomicAdd(counts[0], 1u));
    append(1u, imageAtomicAdd(heads, ivec2(0), 1u));
    if (i % 5u < 2u) {
        append(2u, atomicAdd(counts[2], 3u));
        append(3u, atomicAdd(taken, 2u));
        uint present = subgroupClusteredAdd(table[0].y | 1u, 4u);
        if (present > (table[0].y | 1u))
            clusters[i] = table[present & 7u].z;
    }
}
