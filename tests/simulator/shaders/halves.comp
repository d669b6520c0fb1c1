// More values of 16 bits than the registers that their short forms can name.
#extension GL_EXT_shader_explicit_arithmetic_types_float16 : require
#extension GL_EXT_control_flow_attributes : require
layout(local_size_x = 4) in;
layout(binding = 0) buffer Data { vec4 inputs[40], results[]; };

void main()
{
    uint i = gl_LocalInvocationIndex;
    vec4 held[36];
    [[unroll]] for (int k = 0; k < 36; k++)
        held[k] = inputs[i + k];
    [[dont_unroll]] for (uint pass = 0u; pass < gl_NumWorkGroups.x; pass++) {
        [[unroll]] for (int k = 0; k < 36; k++)
            results[i + 4u * k + 144u * pass] = vec4(floor(f16vec4(held[k] + pass)));
    }
}
