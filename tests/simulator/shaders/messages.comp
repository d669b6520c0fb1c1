// Data goes out before a flag is set, and comes in after one is read, in a workgroup of one wave.
#extension GL_KHR_memory_scope_semantics : require
layout(local_size_x = 32) in;
layout(binding = 0) coherent buffer Messages { uint flags[4][32], sent[3][32], received[3][32]; };
layout(binding = 1) buffer Results { uint results[]; };
layout(binding = 2, r32ui) uniform coherent uimage2D board;

void main()
{
    uint i = gl_LocalInvocationIndex, sum = received[2][1];
    sent[0][i] = i;
    atomicStore(flags[0][i], 1u, gl_ScopeDevice, gl_StorageSemanticsBuffer, gl_SemanticsRelease);
    sent[1][i] = 2u * i;
    memoryBarrier(gl_ScopeDevice, gl_StorageSemanticsBuffer, gl_SemanticsRelease);
    atomicOr(flags[1][i], 4u);
    sum += atomicLoad(flags[2][i], gl_ScopeDevice, gl_StorageSemanticsBuffer, gl_SemanticsAcquire);
    sum += received[0][i];
    imageStore(board, ivec2(i, 0), uvec4(i));
    memoryBarrierImage();
    uint ticket = imageAtomicAdd(board, ivec2(i, 1), 1u);
    memoryBarrierImage();
    results[i] = sum + ticket + imageLoad(board, ivec2(i, 2)).x;
}
