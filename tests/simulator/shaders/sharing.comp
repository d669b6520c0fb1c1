#extension GL_KHR_memory_scope_semantics : require
layout(local_size_x = 256) in;
layout(binding = 0) coherent buffer Messages { uint flags[256], sent[256], received[]; };
layout(binding = 1) buffer Results { uint results[]; };
shared uint words[256];

void main()
{
    uint i = gl_LocalInvocationIndex;
    words[i] = results[i] * 3u;
    barrier();
    sent[i] = words[255u - i];
    memoryBarrierBuffer();
    uint seen = atomicAdd(flags[i], 1u);
    memoryBarrierBuffer();
    results[i] = received[i] + seen;
}
