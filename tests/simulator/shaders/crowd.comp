// A large workgroup, whose waves must all fit in the registers to pass the barrier.
#extension GL_EXT_control_flow_attributes : require
layout(local_size_x = 1024) in;
layout(binding = 0) buffer Data { uvec4 inputs[64], results[]; };
shared uint turn;

void main()
{
    uint i = gl_LocalInvocationIndex;
    if (i == 1000u)
        turn = 5u;
    barrier();
    if (i % 256u >= 4u)
        return;
    uvec4 held[26], sum = uvec4(turn);
    [[unroll]] for (int k = 0; k < 26; k++)
        held[k] = inputs[(i + k) % 64u];
    for (uint pass = 0u; pass < turn - 3u; pass++) {
        [[unroll]] for (int k = 0; k < 26; k++)
            sum = 3u * sum.yzwx ^ held[k];
    }
    results[i] = sum;
}
