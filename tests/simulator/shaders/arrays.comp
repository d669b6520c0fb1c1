// Spills lie beyond a private array that is larger than an instruction's offset reaches.
#extension GL_EXT_control_flow_attributes : require
layout(local_size_x = 8) in;
layout(binding = 0) buffer Data { uvec4 inputs[32], results[]; };

void main()
{
    uint i = gl_LocalInvocationIndex, words[1100];
    uvec4 held[12], sum = uvec4(0);
    [[dont_unroll]] for (uint k = 0u; k < 160u; k++)
        words[k] = words[1099u - k] = k + i;
    [[unroll]] for (int k = 0; k < 12; k++)
        held[k] = inputs[i + k];
    [[dont_unroll]] for (uint k = 0u; k < 160u; k++) {
        sum += words[k] + words[1099u - k];
        [[unroll]] for (int j = 0; j < 12; j++)
            sum = 3u * sum.yzwx ^ held[j];
    }
    results[i] = sum;
}
