// Gradients without quads, whose operands die at the sample; and every built-in output.
#extension GL_ARB_shader_viewport_layer_array : require
layout(location = 0) in vec4 a;
layout(location = 1) in vec4 b;
layout(location = 2) in vec4 c;
layout(location = 0) out vec4 o[3];
layout(binding = 0) uniform sampler2D plain;
layout(binding = 1) uniform samplerCube sky;
layout(binding = 2) uniform sampler3D volume;

void main()
{
    o[0] = textureGrad(sky, a.xyz, b.xyz, c.xyz);
    o[1] = textureGrad(volume, b.wzy, c.xyz * 2.0, a.xyz + 1.0);
    o[2] = 1.0 / (c * c + 1.0);
    gl_Position = textureGrad(plain, a.zw * 3.0, b.xy * 3.0, c.zw * 3.0);
    gl_PointSize = a.x;
    gl_ClipDistance[0] = a.y;
    gl_Layer = gl_VertexIndex & 3;
    gl_ViewportIndex = gl_VertexIndex >> 2 & 7;
}
