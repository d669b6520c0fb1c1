#extension GL_EXT_samplerless_texture_functions : require
layout(local_size_x = 128) in;
layout(binding = 0) readonly buffer Inputs { uvec4 inputs[]; };
layout(binding = 1) writeonly buffer Outputs { vec4 outputs[]; };
layout(binding = 2) uniform sampler linear;
layout(binding = 3) uniform texture2DArray layers;
layout(binding = 4) uniform textureCubeArray cubes;

void main()
{
    uint id = gl_LocalInvocationIndex;
    vec4 f = vec4(inputs[id] * 0x9e3779b1u >> 22) / 256.0 - 1.5;
    float layer = float(id % 4u) + 0.75;
    outputs[id] = textureLodOffset(sampler2DArray(layers, linear), vec3(f.xy, layer), f.z, ivec2(-3, 5)).wzyx;
    outputs[id + 128u] = textureLod(samplerCubeArray(cubes, linear), vec4(f.xyz, layer), f.w);
    outputs[id + 256u].x = textureGradOffset(sampler2DArrayShadow(layers, linear), vec4(f.xy, layer, f.z), f.yz, f.wx, ivec2(1, -2));
    outputs[id + 384u].xy = texelFetch(layers, ivec3(id, 3, id % 2u), int(id % 3u)).yw;
}
