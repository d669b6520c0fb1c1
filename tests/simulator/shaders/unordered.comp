// With SignedZeroInfNanPreserve, the opposite of a comparison holds for a NaN.
#extension GL_EXT_spirv_intrinsics : require
spirv_execution_mode(extensions = ["SPV_KHR_float_controls"], capabilities = [4466], 4461, 32);
layout(local_size_x = 64) in;
layout(binding = 0) buffer Data { vec4 reals[64]; uint results[]; };

void main()
{
    uint i = gl_LocalInvocationIndex, bits = 0u;
    vec4 x = reals[i] + 0.5;
    float y = i % 3u == 0u ? uintBitsToFloat(0x7fc00000u + i) : x.w;
    bits |= !(x.x < y) && i > 2u ? 1u : 0u;
    bits |= !(y <= x.y) || i == 9u ? 2u : 0u;
    bits |= x.z != y ? 4u : 0u;
    bits |= isnan(y) ? 8u : 0u;
    if (y < x.z)
        results[i + 64u] = i;
    for (uint k = 0u; k < 3u; k++) {
        if (y < x[k])
            break;
        bits += 16u;
    }
    results[i] = bits;
}
