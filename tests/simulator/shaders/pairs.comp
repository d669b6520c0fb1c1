// Many independent multiply-adds of each form, which a chip with dual issue pairs where their banks allow.
#extension GL_EXT_control_flow_attributes : require
layout(local_size_x = 8) in;
layout(binding = 0) readonly buffer Inputs { vec4 inputs[]; };
layout(binding = 1) writeonly buffer Results { vec4 results[]; };

void main()
{
    uint i = gl_LocalInvocationIndex;
    vec4 x = inputs[i], y = inputs[i + 8u], z = inputs[i + 16u];
    [[unroll]] for (int k = 0; k < 6; k++) {
        vec4 scale = vec4(3, 5, 7, 9) / 8.0 + 1.25 * k;
        results[i + 16u * k] = vec4(x.x * scale.x + y.y, x.y * z.x + x.z * y.w, x.z * scale.y + z.z, y.x * z.y + z.w * x.w);
        results[i + 16u * k + 8u] = vec4(y.x * scale.z + x.w, x.x * y.y + scale.x, z.y * scale.w + y.z, z.x * z.z + y.w * x.y);
        vec4 old = x;
        x = y.yzwx, y = z.zwxy, z = old;
    }
}
