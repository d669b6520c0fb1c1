// With no varying to wait for, the rasterizer may start as soon as it has the position.
layout(location = 0) in vec4 position;
layout(binding = 0) buffer Seen { vec4 seen[]; };

void main()
{
    seen[gl_VertexIndex] = position;
    gl_Position = 2.0 * position;
}
