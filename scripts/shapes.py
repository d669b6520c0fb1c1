"""Shaders that grow with a size `n`, in the shapes that compilers tend to stumble over.

In a shape's text, «...» is repeated for each `i` below n, or below the count in «count: ...». A comma,
&& or || at its end only separates. `...` is an expression in n and i.
"""

import re
import subprocess
from dataclasses import dataclass
from pathlib import Path

COMMON = """#version 450
#extension GL_EXT_nonuniform_qualifier : enable
layout(set = 1, binding = 0) uniform sampler2D t;
"""

FRAMES = {
    "comp": COMMON + """layout(local_size_x = 64) in;
layout(binding = 0) buffer B { float f[]; } b;
layout(binding = 1) buffer U { uint u[]; } u;
%s
void main() { uint id = gl_GlobalInvocationID.x; uint k = u.u[id]; float x = b.f[id];
%s
b.f[id] = x; }
""",
    "frag": COMMON + """layout(location = 0) in vec4 p; layout(location = 1) flat in uint k;
layout(location = 0) out vec4 o;
%s
void main() { vec4 x = p;
%s
o = x; }
""",
}


@dataclass(frozen=True)
class Shape:
    body: str
    declarations: str = ""
    largest: int = 1000  # less where the validator, or the shader itself, would take many seconds
    stage: str = "comp"


def fill_in(text: str, n: int, i: int = 0) -> str:
    return re.sub(r"`(.*?)`", lambda match: str(eval(match[1], {"n": n, "i": i})), text)


def expand(text: str, n: int) -> str:
    def repeat(match: re.Match[str]) -> str:
        count = int(fill_in(match[1], n)) if match[1] else n
        return re.sub(r"(,|&&|\|\|)$", "", "\n".join(fill_in(match[2], n, i) for i in range(count)))

    return fill_in(re.sub(r"«(?:(\d+|`[^`]*`): )?(.*?)»", repeat, text), n)


def build_shape(work: Path, name: str, size: int) -> Path:
    shape = SHAPES[name]
    source = work / f"{name.replace(' ', '-')}-{size}.{shape.stage}"
    module = source.with_name(f"{source.name}.spv")
    if not module.exists():
        source.write_text(FRAMES[shape.stage] % (expand(shape.declarations, size), expand(shape.body, size)))
        subprocess.run(["glslangValidator", "--quiet", "--target-env", "vulkan1.2", source, "-o", module],
                       check=True)
    return module


def in_loop(body: str) -> str:
    return f"for (uint j = 0; j < k; j++) {{ {body} }}"


def interpreter(registers: int) -> Shape:
    case = (f"case `i`u: r`i % {registers}` = r`(i * 5 + 1) % {registers}` * `i`.5 + "
            f"r`(i * 3 + 2) % {registers}`.yzwx; break;")
    return Shape(f"«{registers}: vec4 r`i` = vec4(x);»" + in_loop(f"switch (u.u[j]) {{ «{case}» }}") +
                 f"«{registers}: x += dot(r`i`, r`i`);»")


def function(body: str) -> str:
    return f"float g(uint k, float x) {{ {body} return x; }}"


DEEP = 200
CALL = "x = g(k, x);"
STEP = "x = x * 1.5 + `i`.0;"
LOADS, SUM = "«float v`i` = b.f[id + `i`u];»", "«x += v`i`;»"
PARTNER = "v`(i * 7 + 1) % n`"
TABLE = "const float T[`n`] = float[](«`i * 7 % 1013`.25,»);"
ROWS = "layout(binding = 2) uniform C { vec4 v[`n`]; } c;"
SETTINGS = "layout(binding = 2) uniform C { uint count, mode; vec4 v[256]; } c;"

BRANCHES = {
    "switch": Shape("switch (k) { «case `i * 3`u: x = x * `i`.5 + b.f[`i`]; break;» }"),
    "fall-through": Shape("switch (k) { «case `i`u: x = x * `i`.5 + 1.0;» }"),
    "fall-through with stores": Shape("switch (k) { «case `i`u: b.f[id + `i`u] = x; x += 1.0;» }"),
    "cases that return": Shape(CALL, function("switch (k) { «case `i`u: return x * `i`.5;» }")),
    "cases that break early": Shape(
        "switch (k) { «case `i`u: if (x > `i`.0) break; x += b.f[`i`]; break;» }"),
    "uniform switch": Shape("switch (c.mode) { «case `i`u: x = x * `i`.5 + b.f[k + `i`u]; break;» }",
                            SETTINGS),
    "returns": Shape(f"«if (k == `i`u) {{ b.f[id] = x; return; }} {STEP}»"),
    "returns from a function": Shape(CALL, function(f"«if (k == `i`u) return x; {STEP}»")),
    "returns between loads": Shape(CALL, function("«if (k == `i`u) return x; x = x * 1.5 + b.f[`i`];»")),
    "returns from loops": Shape(
        CALL, function("«" + in_loop("x += b.f[j + `i`u]; if (x > `i`.0) return x;") + "»")),
    "returns with globals": Shape(
        "«32: g`i` = vec4(x);» g(k); «32: x += dot(g`i`, g`i`);»",
        "«32: vec4 g`i`;» void g(uint k) { «if (k == `i`u) return; g`i % 32` = g`(i + 7) "
        "% 32` * b.f[`i`];» }"),
    "continues": Shape(in_loop(f"uint q = u.u[j]; «if (q == `i`u) continue; {STEP}»")),
    "breaks": Shape(in_loop(f"uint q = u.u[j]; «if (q == `i`u) break; {STEP}»")),
    "ifs": Shape("«if (x > `i`.0) { b.f[id + `i`u] = x; x = x * 0.5 + b.f[k + `i`u]; }»"),
    "else-ifs": Shape("«if (k == `i`u) x = x * `i`.5 + b.f[`i`]; else» x = 0.0;", largest=DEEP),
    "nested ifs": Shape("«if (x > `i`.0) { x = x * 0.5 + b.f[k + `i`u];» «x += `i`.0; }»", largest=DEEP),
    "decided ifs": Shape(
        "int c = 0; «if (c == `i`) { c = `i + 1`; b.f[`i`] = x; } else b.f[k] = 1.0;» x += c;"),
    "equal arms": Shape("«if (k == `i`u) b.f[id] = x * x + sin(x);»"),
    "a chain of ands": Shape("if («b.f[k + `i`u] > x &&») x = 1.0;"),
    "specialized ifs": Shape("«if (S`i`) x = x * `i`.5 + b.f[`i`];»",
                             "«layout(constant_id = `i`) const bool S`i` = bool(`i % 2`);»"),
}

LOOPS_AND_CALLS = {
    "loops": Shape("«" + in_loop("x = x * 0.5 + b.f[j + `i`u];") + "»"),
    "short loops": Shape("«for (uint j = 0; j < 4u; j++) x = x * 0.5 + b.f[k + j + `i`u];»"),
    "nested loops": Shape("«for (uint j`i` = 0; j`i` < k; j`i`++) { x = x * 0.5 + b.f[j`i`];» «}»",
                          largest=100),
    "filter loops": Shape("«for (int j = 0; j < 5; j++) for (int m = 0; m < 5; m++) "
                          "x += textureLod(t, vec2(j + `i`, m) * float(k), 0.0).x;»", largest=DEEP),
    "calls": Shape("«x = g(x, `i`.0);»",
                   "float g(float x, float y) { if (x > y) return x * 0.5; return x + y; }"),
    "calls with returns": Shape("«x = g(k + `i`u, x);»",
                                function("«40: if (k == `i`u) return x; x = x * 1.5 + b.f[`i`];»"),
                                largest=50),
    "functions": Shape("«x = g`i`(x);»", "«float g`i`(float x) { return x * `i`.5 + b.f[`i`]; }»"),
    "deep calls": Shape("x = g`n`(x);",
                        "float g0(float x) { return x; } «float g`i + 1`(float x) { "
                        "return g`i`(x * 1.5) + `i`.0; }»"),
    "deep calls with returns": Shape(
        "x = g`n`(x, k);", "float g0(float x, uint k) { return x; } «float g`i + 1`(float x, uint k) { "
        "if (k == `i`u) return x; return g`i`(x * 1.5 + b.f[`i`], k) + `i`.0; }»"),
}

INTERPRETERS = {
    "interpreter": Shape("float r0 = x, r1 = 1.0, r2 = 2.0, r3 = 3.0;" + in_loop(
        "switch (u.u[j]) { «case `i`u: r`i % 4` = r`(i + 1) % 4` * `i`.5 + r`(i + 2) % 4`; break;» }") +
        "x = r0 + r1 + r2 + r3;"),
    "interpreter of 16 vectors": interpreter(16),
    "interpreter of 64 vectors": interpreter(64),
    "interpreter that grows": Shape("«float v`i` = x;»" + in_loop(
        "switch (u.u[j]) { «case `i`u: v`i` = v`(i + 1) % n` * 1.5 + v`(i + 2) % n`; break;» }") + SUM),
    "stack machine": Shape("float s[8]; uint top = 0;" + in_loop(
        "switch (u.u[j]) { «`n // 2`: case `2 * i`u: s[top++ & 7u] = x * `i`.5; break; "
        "case `2 * i + 1`u: x += s[--top & 7u] * `i`.5; break;» }")),
    "state machine": Shape("for (uint s = k; s < `n`u;) switch (s) { «case `i`u: x = x * 0.5 + b.f[`i`]; "
                           "s = x > `i`.0 ? `(i * 7 + 1) % n`u : `i + 1`u; break;» }"),
}

LIVE_VALUES = {
    "live values": Shape(LOADS + in_loop(f"«v`i` = v`i` * {PARTNER} + x;»") + SUM),
    "live values under ifs": Shape(
        LOADS + in_loop(f"«if (u.u[j] == `i`u) v`i` = {PARTNER} * b.f[j];»") + SUM),
    "live values past ifs": Shape(LOADS + "«if (x > `i`.0) { b.f[k + `i`u] = x; v`i` += x; }»" + SUM),
    "live uniforms": Shape(f"«uint v`i` = c.v[`i`];» for (uint j = 0; j < c.count; j++) {{ "
                           f"«v`i` = v`i` * {PARTNER} + j;» }}" + SUM,
                           "layout(binding = 2) readonly buffer C { uint count; uint v[]; } c;"),
    "live booleans": Shape("«bool v`i` = b.f[id + `i`u] > 0.0;»" + in_loop(f"«v`i` = v`i` != {PARTNER};»") +
                           "«x += v`i` ? 1.0 : 0.5;»"),
    "globals": Shape("«g`i` = b.f[k + `i`u]; if (g`i` > x) x += g`max(i - 1, 0)`;»", "«float g`i`;»"),
}

ARRAYS = {
    "table": Shape("x += T[k % `n`u];", TABLE),
    "table with some uses": Shape("«`n // 50`: x = x * 0.5 + T[(k + `i`u) % `n`u];»", TABLE),
    "table with 64 uses": Shape("«64: x = x * 0.5 + T[(k + `i`u) % `n`u];»", TABLE),
    "array": Shape("float a[`n`]; for (uint j = 0; j < `n`u; j++) a[j] = b.f[j]; a[k % `n`u] += x; "
                   "x = a[k * 7u % `n`u];"),
    "array with stores": Shape("float a[`n`]; «a[`i`] = x * `i`.5;» "
                               "«`n // 4`: a[(k + `i`u) % `n`u] += x; x = a[`i`];»"),
    "array of zeros": Shape("float a[`n`] = float[](«0.0,»); a[k] = x; x = a[k / 2u];"),
    "copied array": Shape("float a[`n`];" + in_loop("a[j] = b.f[j];") + "x = g(a, k) + g(a, k + 1u);",
                          "float g(float a[`n`], uint k) { a[k] += 1.0; return a[k / 2u]; }", largest=12000),
    "copied struct": Shape("W w = c.w[k];" + in_loop("w.a[j] += x; if (x > 0.0) w = c.w[j];") +
                           "c.w[id] = w;",
                           "struct W { vec4 a[`n`]; }; layout(binding = 2) buffer C { W w[]; } c;"),
    "copied uniforms": Shape("vec4 a[`n`] = c.v; x += a[k].x;", ROWS),
}

STRAIGHT_CODE = {
    "arithmetic": Shape("«x = x * x + `i`.0;»"),
    "stores": Shape("«b.f[id * `n`u + `i`u] = x * `i`.5;»"),
    "loads": Shape("«x += b.f[k + `i`u];»"),
    "barriers": Shape("«s[(id + `i`u) & 1023u] = x; barrier(); x += s[(k + `i`u) & 1023u];»",
                      "shared float s[1024];"),
    "uniform rows": Shape("vec4 s = vec4(x); «s = s * 0.5 + c.v[`i`];» x = s.x + s.y + s.z + s.w + c.v[k].x;",
                          ROWS),
    "uniform members": Shape("vec4 s = vec4(x); «s = s * 0.5 + c.v`i`;» x = s.x + s.y + s.z + s.w;",
                             "layout(binding = 2) uniform C { «vec4 v`i`;» } c;"),
    "matrices": Shape("mat4 m = mat4(x); «m = m * c.m[`i`];» x = determinant(m);",
                      "layout(binding = 2) uniform C { mat4 m[`n`]; } c;"),
    "bindless": Shape("«x += textureLod(many[nonuniformEXT(k + `i`u)], vec2(x), 0.0).x;»",
                      "layout(binding = 2) uniform sampler2D many[];"),
    "bindings": Shape("«x += textureLod(t`i`, vec2(k), 0.0).x;»",
                      "«layout(binding = `i + 2`) uniform sampler2D t`i`;»"),
    "specialized constants": Shape("x += S`n`;",
                                   "layout(constant_id = 0) const int S0 = 1; «const int "
                                   "S`i + 1` = S`i` * 3 + `i`;»"),
    "hash": Shape("uint w[16]; for (int j = 0; j < 16; j++) w[j] = u.u[id + j]; uint a = k, c = id; "
                  "«w[`i % 16`] += (w[`(i + 1) % 16`] >> 7 | w[`(i + 1) % 16`] << 25) ^ w[`(i + 9) % 16`]; "
                  "a = (a >> 6 | a << 26) + (c & a) + w[`i % 16`]; c ^= a;» x = a + c;"),
}

FRAGMENTS = {
    "features": Shape("«if ((floatBitsToUint(c.v[`i // 32`].x) & `1 << i % 32`u) != 0u) "
                      "x = x * c.v[`i % 200 + 40`] + texture(t, x.xy + `i`.0);»", SETTINGS, stage="frag"),
    "materials": Shape("switch (k) { «case `i`u: x = texture(t, p.xy * `i`.5) * c.v[`i % 256`]; "
                       "x.rgb = normalize(x.rgb); break;» }", SETTINGS, stage="frag"),
    "discards": Shape("«x += texture(t, x.xy); if (x.w < `i`.0) discard;»", stage="frag"),
    "lights": Shape("for (uint j = 0; j < c.count; j++) { vec4 d = c.v[j] - p; "
                    "«if (d[`i % 4`] > `i`.0) continue; "
                    "d = d * d.yzwx + `i`.0;» x += d * textureLod(t, d.xy, 0.0); }", SETTINGS, stage="frag"),
    "cascades": Shape("«if (p.z < c.v[`i`].w) x = textureLod(t, p.xy * c.v[`i`].xy, 0.0); else» x = vec4(1);",
                      SETTINGS, DEEP, "frag"),
}

SHAPES = BRANCHES | LOOPS_AND_CALLS | INTERPRETERS | LIVE_VALUES | ARRAYS | STRAIGHT_CODE | FRAGMENTS
