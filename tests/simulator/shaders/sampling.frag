// Each way to choose a level, on each shape of image.
layout(location = 0) in vec4 at;
layout(location = 1) in vec4 to;
layout(location = 2) flat in vec4 layers;
layout(location = 0) out vec4 o[7];
layout(binding = 0) uniform sampler1DArray lines;
layout(binding = 1) uniform sampler2D plain;
layout(binding = 2) uniform sampler2DArray pages;
layout(binding = 3) uniform sampler3D volume;
layout(binding = 4) uniform samplerCubeArray skies;
layout(binding = 5) uniform sampler2DShadow shadow;
layout(binding = 6) uniform sampler2DArrayShadow shadows;
layout(binding = 7) uniform sampler2DMS samples;

void main()
{
    vec4 layer = abs(layers) + gl_FragCoord.x / 8.0 + 0.004;
    o[0] = texture(lines, vec2(at.x, layer.x)) + textureOffset(plain, at.xy, ivec2(1, -2)) + textureProj(plain, vec3(to.xy, 2));
    o[1] = texture(pages, vec3(at.zw, layer.y)) + textureOffset(volume, to.xyz, ivec3(-1, 0, 3), at.w);
    o[2] = texture(skies, vec4(at.xyz, layer.z)) + textureLod(skies, vec4(to.xyz, layer.w), at.x);
    o[3] = vec4(texture(shadow, at.xyz), textureOffset(shadow, to.xyz, ivec2(2, 1)), texture(shadows, vec4(at.xy, layer.x, to.w)), textureLod(shadow, to.wzy, at.y));
    o[4] = textureGrad(volume, at.xyz, to.xyz, to.wzy) + textureGradOffset(pages, vec3(to.xy, layer.z), at.xy, at.zw, ivec2(1));
    o[5] = vec4(textureSize(volume, 1), textureQueryLevels(plain)) + vec4(textureSize(pages, 0), textureSamples(samples));
    o[6] = textureGather(pages, vec3(to.zw, layer.w), 2) + texelFetch(samples, ivec2(gl_FragCoord), 1) + textureQueryLod(plain, to.xz).xyxy;
}
