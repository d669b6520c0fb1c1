#extension GL_KHR_shader_subgroup_arithmetic : require
layout(local_size_x = 128) in;
layout(binding = 0) readonly buffer Inputs { uvec4 inputs[]; };
layout(binding = 1) writeonly buffer Outputs { uvec4 outputs[]; };

void main()
{
    uint id = gl_LocalInvocationIndex;
    uvec4 u = inputs[id] * 0x9e3779b1u + id;
    uint high, low;
    umulExtended(u.x, u.y, high, low);
    outputs[id] = uvec4(u.x / (u.y >> 20 | 1u) + high, bitfieldInsert(u.z, u.w, 5, 9) ^ bitCount(low),
                        findMSB(u.w >> id % 32u) + bitfieldExtract(int(u.x), 3, 11),
                        clamp(int(u.y), -5, 900) + (u.z >> 8 & 255u) + bitfieldReverse(u.w));
}
