// More uniform values than scalar registers, around operations whose results only look uniform.
#extension GL_KHR_shader_subgroup_arithmetic : require
#extension GL_KHR_shader_subgroup_clustered : require
#extension GL_EXT_control_flow_attributes : require
layout(local_size_x = 64) in;
layout(binding = 0) uniform Table { uvec4 rows[32]; };
layout(binding = 1) buffer Results { uint order[64], results[]; };

void main()
{
    uint i = gl_LocalInvocationIndex, sum = i;
    uvec4 held[32];
    [[unroll]] for (int k = 0; k < 32; k++)
        held[k] = rows[k] * rows[0].x + 1u;
    for (uint pass = 0u; pass < (rows[1].y & 1u) + 1u; pass++) {
        sum += subgroupInclusiveAdd(sum) + 3u * subgroupClusteredMax(sum, 4u);
        [[unroll]] for (int k = 0; k < 32; k++)
            sum = (sum ^ held[k].x) + (sum & held[k].y) + (held[k].z < held[k].w + pass ? sum >> 3 : held[k].w + pass);
    }
    uint chosen = rows[4].x;
    [[unroll]] for (int k = 0; k < 12; k++)
        chosen = chosen < rows[4].y ? rows[5 + k].x : rows[5 + k].y;
    results[i + 64u] = chosen;
    results[i] = sum + (atomicExchange(order[i], 7u) + 1u) * rows[2].z + (subgroupClusteredAdd(i, 8u) + 1u) * rows[3].z;
}
