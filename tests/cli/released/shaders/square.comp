#version 450
layout(local_size_x = 64) in;
layout(binding = 1) buffer Values { float values[]; };
void main()
{
    values[gl_GlobalInvocationID.x] *= values[gl_GlobalInvocationID.x];
}
