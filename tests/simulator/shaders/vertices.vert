layout(location = 0) in vec4 position;
layout(location = 1) in vec3 normal;
layout(location = 3) in uvec2 bones;
layout(location = 0) out vec3 lit;
layout(location = 2) flat out ivec3 ids;
layout(location = 3) out vec2 corner;
layout(binding = 0) uniform Scene { mat4 view; vec4 shifts[16]; };
layout(binding = 2) uniform sampler2D heights;
layout(push_constant) uniform Draw { vec4 light; };

void main()
{
    const vec2 corners[6] = vec2[](vec2(0, 0), vec2(1, 0), vec2(0, 1), vec2(0, 0.5), vec2(0.75, 0), vec2(1, 1));
    vec4 moved = position + shifts[bones.x & 15u];
    if (bones.y > 3u)
        moved.y += textureLod(heights, position.xz, 1.0).x;
    gl_Position = view * moved;
    lit = normal * max(dot(normalize(normal), light.xyz), light.w);
    ids = ivec3(gl_VertexIndex, gl_InstanceIndex, gl_BaseVertex + 8 * gl_BaseInstance);
    corner = corners[uint(gl_VertexIndex) % 6u];
}
