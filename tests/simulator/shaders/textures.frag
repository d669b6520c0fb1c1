layout(location = 0) in vec4 at;
layout(location = 2) flat in int kind;
layout(location = 0) out vec4 color;
layout(location = 2) out vec4 extra;
layout(binding = 0) uniform sampler2D plain;
layout(binding = 1) uniform sampler2DArrayShadow shadows;
layout(binding = 2) uniform samplerCube sky;
layout(binding = 3) uniform sampler1D ramp;

void main()
{
    color = texture(plain, at.xy) + texture(plain, at.zw * at.x, at.y) + texture(ramp, at.z);
    extra = textureGrad(plain, at.yx, at.zw, at.xz) + texture(sky, at.xyz) * fwidth(at.w);
    if (kind > 2 || gl_FragCoord.x > 9.0)
        extra += textureGather(shadows, vec3(at.xy, kind), at.w) + vec4(textureSize(plain, 1), 0, 0);
    if (gl_FragCoord.y > 16.0)
        discard;
}
