#extension GL_EXT_demote_to_helper_invocation : require
layout(location = 0) in vec4 smoothed;
layout(location = 1) flat in int constant;
layout(location = 2) noperspective in float linear;
layout(location = 0) out vec4 color;
layout(location = 1) out vec4 gathered;
layout(location = 2) out vec4 slopes;
layout(binding = 0) uniform sampler2D image;

void main()
{
    if (int(gl_FragCoord.x) % 5 == 1)
        demote;
    color = texture(image, smoothed.xy) + vec4(linear, constant, textureSize(image, 0));
    gathered = textureGather(image, smoothed.zw, 1);
    slopes = vec4(dFdxFine(smoothed.x * linear), dFdyCoarse(smoothed.y), gl_FragCoord.y, gl_FrontFacing);
}
