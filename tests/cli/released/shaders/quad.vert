#version 450
layout(location = 0) in vec2 corner;
layout(location = 0) out vec2 uv;
void main()
{
    uv = corner * 0.5 + 0.5;
    gl_Position = vec4(corner, 0, 1);
}
