// Constant offsets on both sides of what the fields of each kind of access hold.
#extension GL_EXT_control_flow_attributes : require
layout(local_size_x = 16) in;
layout(binding = 0) buffer Data { uint words[]; };
layout(binding = 1) buffer Results { uvec4 results[]; };
struct Triple { uint a, b, c; };
layout(binding = 2) buffer Triples { Triple triples[]; };
shared uint near[4200];
shared uvec4 tail[16];

void main()
{
    const uint edges[] = uint[](64u, 128u, 256u, 512u, 1024u, 2048u, 4096u);
    uint i = 3u * gl_LocalInvocationIndex;
    uvec4 sum = uvec4(0);
    [[unroll]] for (int k = 0; k < 7; k++) {
        uint at = i + edges[k] - 1u;
        near[at] = words[at];
        near[at + 1u] = words[at + 1u];
        near[at + 2u] = words[gl_WorkGroupID.x + edges[k]];
        barrier();
    }
    [[unroll]] for (int k = 0; k < 7; k++) {
        uint at = (i ^ 3u) % 45u + edges[k] - 1u;
        sum = 3u * sum.yzwx + uvec4(near[at], near[at + 1u], 0, 0);
    }
    tail[gl_LocalInvocationIndex] = sum;
    barrier();
    uvec4 whole = tail[15u - gl_LocalInvocationIndex];
    sum += uvec4(whole.yz, tail[gl_LocalInvocationIndex ^ 1u].xw);
    int down = -int(i), start = 300 + int(gl_WorkGroupID.y);
    sum += uvec4(words[3 * down + start], words[int(i) * -5 + 4 * start], words[(start + int(i)) - 7], words[(i + 9u) & ~3u]);
    sum.x += triples[int(i) * -5 + 300].b + triples[int(i) * -3 + start].c;
    results[gl_LocalInvocationIndex] = sum;
}
