Texture2D picture : register(t0);
SamplerState linear_wrap : register(s0);
cbuffer Constants : register(b0) { float4 values[16]; };

struct Varyings {
    float4 position : SV_Position;
    float2 uv : TEXCOORD0;
};

Varyings cover(uint index : SV_VertexID)
{
    Varyings result;
    result.uv = float2(index * 2 & 2, index & 2);
    result.position = float4(result.uv.x * 2 - 1, 1 - result.uv.y * 2, 0, 1);
    return result;
}

float4 blur(Varyings input) : SV_Target
{
    float3 sum = 0;
    [unroll] for (int i = 0; i < 6; i++)
        sum += picture.Sample(linear_wrap, input.uv + values[i].xy).rgb * values[i].z;
    return float4(saturate(sum / (1 + sum)), 1);
}

float4 shade(Varyings input) : SV_Target
{
    float3 normal = normalize(picture.Sample(linear_wrap, input.uv).xyz + 0.25), color = 0;
    int count = values[1].x * 32;
    [loop] for (int i = 0; i < count; i++) {
        float3 to_light = values[i].xyz - float3(input.uv, 0);
        color += pow(saturate(dot(normal, normalize(to_light))), 4) * values[i].wzy;
    }
    return float4(color, 1);
}

float4 cut_out(Varyings input) : SV_Target
{
    float4 texel = picture.Load(int3(input.position.xy, 0));
    clip(texel.a - 0.5);
    return float4(texel.rg, abs(ddx(input.uv.x)) * 32, 1);
}
