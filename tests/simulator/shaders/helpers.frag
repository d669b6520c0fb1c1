// Helpers are needed to the end, descriptors differ within a quad, and the last varying is read in a branch.
#extension GL_EXT_nonuniform_qualifier : require
layout(location = 0) in vec4 at;
layout(location = 1) in vec4 late;
layout(location = 0) out vec4 o[3];
layout(binding = 0) uniform texture2D images[4];
layout(binding = 1) uniform sampler filters[4];
layout(binding = 2) buffer Shifts { vec2 shifts[]; };

void main()
{
    int column = int(gl_FragCoord.x) & 3;
    o[0] = textureLod(nonuniformEXT(sampler2D(images[1], filters[nonuniformEXT(column)])), at.xy, 0.0);
    o[1] = textureLod(nonuniformEXT(sampler2D(images[nonuniformEXT(column)], filters[2])), at.zw, 0.0);
    vec4 texel = texture(sampler2D(images[0], filters[0]), at.xy + shifts[column]);
    if (column == 1) {
        for (int i = 0; i < int(gl_FragCoord.y) - 9; i++)
            texel = texel.yzwx * 0.5 + late;
    }
    o[2] = dFdxFine(texel * texel) + dFdyFine(sqrt(abs(texel) + 1.0));
}
