#extension GL_KHR_shader_subgroup_arithmetic : require
layout(local_size_x = 128) in;
layout(binding = 0) readonly buffer Inputs { uvec4 inputs[]; };
layout(binding = 1) writeonly buffer Outputs { uvec4 outputs[]; };

shared uvec2 exchange[128];

void main()
{
    uint id = gl_LocalInvocationIndex;
    uvec4 u = inputs[id];
    exchange[id] = u.xy;
    barrier();
    uvec2 other = exchange[127u - id];
    if (id % 5u != 0u)
        outputs[id] = uvec4(other, subgroupAdd(u.z), subgroupExclusiveXor(u.w));
}
