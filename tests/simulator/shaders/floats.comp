#extension GL_KHR_shader_subgroup_arithmetic : require
layout(local_size_x = 128) in;
layout(binding = 0) readonly buffer Inputs { uvec4 inputs[]; };
layout(binding = 1) writeonly buffer Outputs { uvec4 outputs[]; };

void main()
{
    uint id = gl_LocalInvocationIndex;
    vec4 f = vec4(inputs[id] * 0x9e3779b1u >> 22) / 256.0 - 1.5;
    outputs[id] = floatBitsToUint(vec4(clamp(floor(f.x) * 0.5, 0.0, 1.0) - abs(f.y) * f.z, max(max(f.x, -f.y), f.w) * 4.0,
                                       sin(f.z) + inversesqrt(f.w + 2.0), f.x < f.y ? exp2(f.z) : fract(f.w)));
}
