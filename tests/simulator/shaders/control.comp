#extension GL_KHR_shader_subgroup_arithmetic : require
layout(local_size_x = 128) in;
layout(binding = 0) readonly buffer Inputs { uvec4 inputs[]; };
layout(binding = 1) writeonly buffer Outputs { uvec4 outputs[]; };

void main()
{
    uint id = gl_LocalInvocationIndex;
    uint n = id + 1u, steps = 0u, sum = inputs[0].x;
    while (n != 1u) {
        if (n % 2u == 0u) {
            n /= 2u;
            sum += inputs[n % 64u].y;
        } else {
            n = 3u * n + 1u;
            if (n > 200u)
                break;
        }
        steps++;
    }
    outputs[id] = uvec4(n, steps, sum, 0u);
}
