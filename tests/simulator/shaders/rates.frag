#extension GL_EXT_fragment_shading_rate : require
layout(location = 0) out ivec4 o;

void main()
{
    o = ivec4(gl_ShadingRateEXT, gl_FrontFacing, gl_FragCoord.xy);
}
