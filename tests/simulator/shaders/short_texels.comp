// Texels that are converted to or from 16 bits, in every number of channels.
#extension GL_EXT_shader_explicit_arithmetic_types_float16 : require
layout(local_size_x = 16) in;
layout(binding = 0) uniform sampler2D colors;
layout(binding = 1, rgba16f) uniform image2D four;
layout(binding = 2, r11f_g11f_b10f) writeonly uniform image2D three;
layout(binding = 3, r16f) writeonly uniform image2D one;

void main()
{
    int i = int(gl_LocalInvocationIndex);
    vec2 at = vec2(i, 3) / 16;
    f16vec4 all = f16vec4(textureLod(colors, at, 0)), gathered = f16vec4(textureGather(colors, at, 1));
    f16vec3 odd = f16vec3(textureLod(colors, at.yx, 1).xzw);
    float16_t last = float16_t(textureLod(colors, at, 2).w);
    imageStore(four, ivec2(i, 0), vec4(all * gathered.wzyx));
    imageStore(four, ivec2(i, 1), vec4(odd, 1));
    imageStore(four, ivec2(i, 2), vec4(f16vec4(imageLoad(four, ivec2(i, 5))).yxwz));
    imageStore(three, ivec2(i, 0), vec4(all.zyx + last, 0));
    imageStore(one, ivec2(i, 0), vec4(last));
}
