// A derivative of what was computed after the last varying and the last sample.
layout(location = 0) in vec4 at;
layout(location = 0) out vec4 o;
layout(binding = 0) uniform sampler2D image;

void main()
{
    vec4 texel = texture(image, at.xy) + at;
    for (int i = 0; i < 6; i++)
        texel = texel.yzwx * 0.25 + sqrt(abs(texel) + 1.0);
    o = dFdxFine(texel) + dFdyCoarse(texel.wzyx) * texel;
}
