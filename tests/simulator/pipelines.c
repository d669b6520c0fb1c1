/* Pipelines for every target's simulator: each way in which stages hand values to each other. */
#include "simulator/pipelines.h"

#include "support/support.h"

#define EXTENSION(name) "#extension " name " : require\n"
#define UNIFORMS "layout(binding = 0) uniform U { vec4 u[8]; int n; };"
#define VIEWS EXTENSION("GL_EXT_multiview") UNIFORMS

#define VERTEX                                                                                               \
    "vert",                                                                                                  \
        "layout(location = 0) in vec4 p; layout(location = 1) in ivec2 k; layout(location = 0) out vec3 a;"  \
        "layout(location = 2) out ivec2 b; layout(location = 3) out vec2 c[2]; void main() {"                \
        "gl_Position = vec4(p.xyz, 1); a = p.wzx; b = k + gl_VertexIndex; c[0] = p.xy * 2; c[1] = vec2(3, "  \
        "p.w); }"
#define FROM_VERTEX                                                                                          \
    "layout(location = 0) in vec3 a[]; layout(location = 2) in ivec2 b[]; layout(location = 3) in vec2 "     \
    "c[][2];"
#define CONTROL(body)                                                                                        \
    "tesc", "layout(vertices = 3) out;" FROM_VERTEX "const int n = 3;\n#define i gl_InvocationID\n" body
#define LEVELS "gl_TessLevelOuter[i] = a[i].x; if (i == 0) gl_TessLevelInner[0] = a[1].y;"
#define PLAIN_CONTROL                                                                                        \
    CONTROL("layout(location = 0) out vec3 d[]; void main() { d[i] = a[i] + c[2 - i][1].xyy;"                \
            "gl_out[i].gl_Position = gl_in[i].gl_Position;" LEVELS "}")
#define PLAIN_EVALUATION                                                                                     \
    "tese", "layout(triangles) in; layout(location = 0) in vec3 d[]; layout(location = 0) out vec3 e;"       \
            "void main() { e = d[0] * gl_TessCoord.x + d[2] * gl_TessCoord.z; gl_Position = "                \
            "gl_in[1].gl_Position; }"
#define TO_FRAGMENT "layout(location = 0) out vec3 e;"
#define FRAGMENT(value)                                                                                      \
    "frag", VIEWS                                                                                            \
        "layout(location = 0) in vec3 e; layout(location = 0) out vec4 o; void main() { o = vec4(e, " value  \
        "); }"

const SimulatorPipeline simulator_pipelines[] = {
    {"tessellation", .stages = {VERTEX, PLAIN_CONTROL, PLAIN_EVALUATION, FRAGMENT("1")}},
    {"a primitive ID that only the fragment shader reads",
     .stages = {VERTEX, PLAIN_CONTROL, PLAIN_EVALUATION, FRAGMENT("gl_PrimitiveID")}},
    {"a store that no varying follows",
     .stages = {"vert",
                "layout(location = 0) in vec4 p; layout(binding = 0) buffer B { vec4 seen[]; };"
                "void main() { seen[gl_VertexIndex] = p; gl_Position = p; }",
                "frag", "layout(location = 0) out vec4 o; void main() { o = vec4(1); }"}},
    {"outputs that other invocations read",
     .stages =
         {VERTEX,
          CONTROL(
              "layout(location = 1) out ivec2 d[]; layout(location = 4) patch out vec2 s[3]; layout(location "
              "= 5 + 3) out float own[];"
              "void main() { d[i] = b[i] + gl_PrimitiveID; own[i] = 1; own[i] += a[i].z; s[i] = c[i][b[i].x "
              "& 1]; barrier();"
              "gl_TessLevelOuter[i] = own[(i + 1) % n] + s[2 - i].y + gl_PatchVerticesIn; barrier();"
              "own[i] = 2; if (i == 1) { gl_TessLevelOuter[3] = gl_TessLevelOuter[0]; gl_TessLevelInner = "
              "float[](own[1], 4); } }"),
          "tese",
          "layout(quads) in; layout(location = 1) in ivec2 d[]; layout(location = 4) patch in vec2 "
          "s[3];" TO_FRAGMENT "void main() { int k = gl_PrimitiveID % 3; e = vec3(s[k], d[k].y & 255);"
          "gl_Position = vec4(gl_TessCoord.xy, gl_TessLevelOuter[k] + gl_TessLevelInner[1], "
          "gl_PatchVerticesIn); "
          "}",
          FRAGMENT("1")}},
    {"a level that is read back and replaced",
     .stages =
         {VERTEX,
          CONTROL("void main() { if (i == 0) { gl_TessLevelOuter[0] = a[0].x; gl_TessLevelOuter[1] = a[1].x; "
                  "gl_TessLevelOuter[b[0].x & 1] = 7;"
                  "gl_TessLevelOuter[0] = min(gl_TessLevelOuter[0], 9); gl_TessLevelOuter[1] += "
                  "gl_TessLevelOuter[0];"
                  "gl_TessLevelOuter[2 + (b[0].y & 1)] = 5; gl_TessLevelInner[0] = 6; } }"),
          "tese",
          "layout(isolines, point_mode) in; void main() { gl_Position = vec4(gl_TessCoord, "
          "gl_TessLevelOuter[1]); gl_PointSize = 2; }"}},
    {"a patch that is copied and then indexed",
     .stages = {VERTEX,
                CONTROL(
                    "layout(location = 0) out vec3 d[]; struct V { vec4 p; vec3 a; }; void main() {"
                    "V same[3] = V[](V(gl_in[0].gl_Position, a[0]), V(gl_in[1].gl_Position, a[1]), "
                    "V(gl_in[2].gl_Position, a[2]));"
                    "vec3 turned[3] = vec3[](a[1], a[2], a[0]), changed[3] = vec3[](a[0], a[1], a[2]); "
                    "changed[b[0].x & 1].y = 5;"
                    "gl_out[i].gl_Position = same[i].p; d[i] = same[2 - i].a + turned[i] + changed[i];" LEVELS
                    "}"),
                PLAIN_EVALUATION, FRAGMENT("1")}},
    {"more control points than vertices",
     .stages = {VERTEX, "tesc",
                "layout(vertices = 13) out;" FROM_VERTEX "layout(location = 0) out vec3 d[][2]; void main() {"
                "for (int k = 0; k < 2; k++) d[gl_InvocationID][k ^ (b[0].x & 1)] = a[gl_InvocationID % "
                "gl_PatchVerticesIn] + k;"
                "gl_TessLevelOuter = float[](1, 2, 3, 4); gl_TessLevelInner = float[](5, 6); }",
                "tese",
                "layout(triangles) in; layout(location = 0) in vec3 d[][2];" TO_FRAGMENT
                "void main() { e = d[12][gl_PrimitiveID & 1] + d[gl_PrimitiveID % 13][0]; gl_Position = "
                "gl_TessCoord.xyzz; }",
                FRAGMENT("1")}},
    {"a lone control shader", .stages = {PLAIN_CONTROL}},
    {"a lone evaluation shader", .stages = {PLAIN_EVALUATION}},
    {"strips of triangles",
     .stages =
         {VERTEX, "geom",
          "layout(triangles, invocations = 2) in; layout(triangle_strip, max_vertices = 7) out;" FROM_VERTEX
              TO_FRAGMENT
          "void main() { for (int k = 0; k < 4 + (b[0].x & 3); k++) { e = a[k % 3] + c[1][k & "
          "1].xyx; gl_Position = gl_in[k % 3].gl_Position + k;"
          "gl_Layer = gl_InvocationID; gl_PrimitiveID = gl_PrimitiveIDIn * 2; EmitVertex(); if (k == (b[1].y "
          "& "
          "7)) EndPrimitive(); } }",
          FRAGMENT("gl_Layer + gl_PrimitiveID")}},
    {"a lone geometry shader with distances",
     .stages =
         {"geom",
          "layout(lines_adjacency) in; layout(line_strip, max_vertices = 2) out; in gl_PerVertex { vec4 "
          "gl_Position; float gl_ClipDistance[5];"
          "float gl_CullDistance[2]; } gl_in[]; out gl_PerVertex { vec4 gl_Position; float "
          "gl_ClipDistance[1]; float gl_CullDistance[1]; };"
          "void main() { for (int k = 0; k < 2; k++) { gl_Position = gl_in[3 * k].gl_Position;"
          "gl_ClipDistance[0] = gl_in[k].gl_ClipDistance[gl_PrimitiveIDIn % 5]; gl_CullDistance[0] = "
          "gl_in[2].gl_CullDistance[1]; EmitVertex(); } }"}},
    {"all five stages",
     .stages = {VERTEX, PLAIN_CONTROL, PLAIN_EVALUATION, "geom",
                "layout(triangles) in; layout(points, max_vertices = 3) out; layout(location = 0) in vec3 "
                "f[];" TO_FRAGMENT "void main() { for (int k = 0; k < 3; k++) { e = f[k] + gl_PrimitiveIDIn; "
                "gl_Position = gl_in[2 - k].gl_Position; gl_PointSize = 1; EmitVertex(); } }",
                FRAGMENT("1")}},
    {"feedback from a vertex shader", .is_for_lavapipe = true,
     .stages =
         {"vert",
          "layout(location = 0) in vec4 p; layout(location = 0, xfb_buffer = 0, xfb_offset = 4, xfb_stride = "
          "20) "
          "out vec3 e;"
          "layout(location = 1, xfb_buffer = 2, xfb_offset = 0) out int unread; void main() { e = p.xyz * 2; "
          "unread = gl_VertexIndex; gl_Position = p; }",
          FRAGMENT("1")}},
    {"feedback from two streams", .is_for_lavapipe = true,
     .stages =
         {VERTEX, "geom",
          "layout(triangles) in; layout(points, max_vertices = 4) out;" FROM_VERTEX
          "layout(location = 0, stream = 0, xfb_buffer = 0, xfb_offset = 0) out vec3 e; layout(location = 1, "
          "stream = 2, xfb_buffer = 1, xfb_offset = 0) out ivec2 g;"
          "void main() { for (int k = 0; k < 3; k++) { if ((b[k].x & 1) == 0) { g = b[k]; "
          "EmitStreamVertex(2); }"
          "else { e = a[k]; gl_Position = vec4(k); gl_PointSize = 1; EmitStreamVertex(0); } } }"}},
    {"a position for each view",
     .stages = {"vert",
                VIEWS "layout(location = 0) in vec4 p;" TO_FRAGMENT
                      "void main() { e = p.xyz; gl_Position = p * u[gl_ViewIndex] + u[7];"
                      "if (gl_ViewIndex == 1) gl_Position.x = -p.y; }",
                FRAGMENT("gl_ViewIndex")},
     .view_mask = 0xb},
    {"varyings for each view",
     .stages = {"vert",
                VIEWS "layout(location = 0) in vec4 p;" TO_FRAGMENT
                      "void main() { e = p.xyz + gl_ViewIndex; gl_Position = p * u[gl_ViewIndex]; }",
                FRAGMENT("1")},
     .view_mask = 0x6},
    {"views of a geometry shader",
     .stages = {"vert",
                VIEWS
                "layout(location = 0) in vec4 p; layout(location = 0) out vec3 a; void main() { a = p.xyz * "
                "u[gl_ViewIndex].xyz; gl_Position = p; }",
                "geom",
                VIEWS
                "layout(triangles) in; layout(triangle_strip, max_vertices = 3) out; layout(location = 0) in "
                "vec3 a[];" TO_FRAGMENT "void main() { for (int k = 0; k < 3; k++) { e = a[k]; gl_Position = "
                "gl_in[k].gl_Position + gl_ViewIndex; EmitVertex(); } }",
                FRAGMENT("gl_ViewIndex")},
     .view_mask = 0x3},
    {"views of a patch",
     .stages = {VERTEX, PLAIN_CONTROL, "tese",
                VIEWS "layout(triangles) in; layout(location = 0) in vec3 d[];" TO_FRAGMENT
                      "void main() { e = d[gl_ViewIndex]; gl_Position = u[gl_ViewIndex]; }",
                FRAGMENT("1")},
     .view_mask = 0x3},
    {"captured strips", .is_for_lavapipe = true,
     .stages = {VERTEX, "geom",
                "layout(triangles) in; layout(triangle_strip, max_vertices = 7) out;" FROM_VERTEX
                "layout(location = 0, xfb_offset = 0) out vec4 e;"
                "void main() { for (int k = 0; k < 7; k++) { e = vec4(a[k % 3].xy + c[1][k & 1], "
                "gl_in[2].gl_Position.z, k);"
                "EmitVertex(); if (k == (b[1].y & 7)) EndPrimitive(); } }"}},
    {"captured patches", .is_for_lavapipe = true,
     .stages =
         {VERTEX,
          CONTROL("layout(location = 0) out vec3 d[]; layout(location = 1) patch out float s[3]; void main() "
                  "{ d[i] = a[3 - i] + gl_PatchVerticesIn; barrier();"
                  "s[i] = d[(i + 1) % n].y + c[i][b[i].x & 1].y; gl_TessLevelOuter = float[](1, 1, 1, 1); "
                  "gl_TessLevelInner = float[](1, 1); }"),
          "tese",
          "layout(quads) in; layout(location = 0) in vec3 d[]; layout(location = 1) patch in float s[3];"
          "layout(location = 0, xfb_offset = 0) out vec4 e; void main() { e = vec4(d[2].xy, s[0] - s[2], "
          "gl_PatchVerticesIn + gl_TessLevelInner[1]); }"}},
    {0},
};

void simulator_assert_listed(SimulatorSetup setup, const SimulatorPipeline *pipeline,
                             const char *const *targets)
{
    SpirvModule modules[SIMULATOR_MOST_STAGES];
    size_t count = 0;
    for (const char *const *next = pipeline->stages; *next; next += 2)
        modules[count++] = test_glsl(next[0], next[1]);
    setup.state.view_mask = pipeline->view_mask;
    for (; *targets; targets++, setup.seed++) {
        setup.target = *targets;
        SimulatorResult result = simulator_check_pipeline(&setup, modules, count);
        if (result.verdict != SIMULATOR_RIGHT)
            fail_msg("%s on %s: %s", pipeline->name, *targets, result.detail);
        assert_true(result.compared > result.unjudged);
        if (setup.uses_lavapipe && !result.matches_lavapipe)
            fail_msg("%s was not run on lavapipe", pipeline->name);
    }
}
