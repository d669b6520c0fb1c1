/* Usage: direct3d11 OUTPUT VERTEX-SHADER PIXEL-SHADER...
 * Covers a small texture once with each pixel shader, and writes its bytes after each. */
#define COBJMACROS
#include <d3d11.h>
#include <stdio.h>
#include <stdlib.h>

enum { SIDE = 64, CONSTANT_COUNT = 64 };

static ID3D11Device *device;
static ID3D11DeviceContext *context;

static void require(int succeeded, const char *what)
{
    if (!succeeded) {
        fprintf(stderr, "failed: %s\n", what);
        exit(1);
    }
}

#define CHECK(call) require(SUCCEEDED(call), #call)

/* The result lasts until the next call. */
static const void *read_shader(const char *path, size_t *size)
{
    static char bytes[1 << 16];
    FILE *file = fopen(path, "rb");
    require(file != NULL, path);
    *size = fread(bytes, 1, sizeof bytes, file);
    fclose(file);
    return bytes;
}

static ID3D11Resource *create_texture(UINT bindings)
{
    static UINT noise[SIDE * SIDE];
    for (UINT i = 0; i < SIDE * SIDE; i++)
        noise[i] = i * 0x9e3779b1U;
    D3D11_TEXTURE2D_DESC description = {
        .Width = SIDE,
        .Height = SIDE,
        .MipLevels = 1,
        .ArraySize = 1,
        .Format = DXGI_FORMAT_R8G8B8A8_UNORM,
        .SampleDesc.Count = 1,
        .Usage = bindings ? D3D11_USAGE_DEFAULT : D3D11_USAGE_STAGING,
        .BindFlags = bindings,
        .CPUAccessFlags = bindings ? 0 : D3D11_CPU_ACCESS_READ,
    };
    D3D11_SUBRESOURCE_DATA data = {noise, SIDE * sizeof *noise, 0};
    ID3D11Texture2D *texture;
    CHECK(ID3D11Device_CreateTexture2D(device, &description, &data, &texture));
    return (ID3D11Resource *)texture;
}

/* The context keeps what is bound to it. */
static void bind_inputs(void)
{
    ID3D11Resource *texture = create_texture(D3D11_BIND_SHADER_RESOURCE);
    ID3D11ShaderResourceView *view;
    CHECK(ID3D11Device_CreateShaderResourceView(device, texture, NULL, &view));
    ID3D11DeviceContext_PSSetShaderResources(context, 0, 1, &view);

    const D3D11_TEXTURE_ADDRESS_MODE wrap = D3D11_TEXTURE_ADDRESS_WRAP;
    D3D11_SAMPLER_DESC filter = {D3D11_FILTER_MIN_MAG_MIP_LINEAR, wrap, wrap, wrap, .MaxLOD = 0};
    ID3D11SamplerState *sampler;
    CHECK(ID3D11Device_CreateSamplerState(device, &filter, &sampler));
    ID3D11DeviceContext_PSSetSamplers(context, 0, 1, &sampler);

    float values[CONSTANT_COUNT];
    for (int i = 0; i < CONSTANT_COUNT; i++)
        values[i] = (float)(i * 37 % CONSTANT_COUNT + 1) / 128;
    D3D11_BUFFER_DESC description = {.ByteWidth = sizeof values, .BindFlags = D3D11_BIND_CONSTANT_BUFFER};
    ID3D11Buffer *buffer;
    CHECK(ID3D11Device_CreateBuffer(device, &description, &(D3D11_SUBRESOURCE_DATA){.pSysMem = values},
                                    &buffer));
    ID3D11DeviceContext_PSSetConstantBuffers(context, 0, 1, &buffer);
}

static void bind_geometry(const char *path, ID3D11Resource *target)
{
    size_t size;
    const void *code = read_shader(path, &size);
    ID3D11VertexShader *shader;
    CHECK(ID3D11Device_CreateVertexShader(device, code, size, NULL, &shader));
    ID3D11DeviceContext_VSSetShader(context, shader, NULL, 0);
    ID3D11DeviceContext_IASetPrimitiveTopology(context, D3D11_PRIMITIVE_TOPOLOGY_TRIANGLELIST);
    const D3D11_VIEWPORT viewport = {0, 0, SIDE, SIDE, 0, 1};
    ID3D11DeviceContext_RSSetViewports(context, 1, &viewport);
    ID3D11RenderTargetView *view;
    CHECK(ID3D11Device_CreateRenderTargetView(device, target, NULL, &view));
    ID3D11DeviceContext_OMSetRenderTargets(context, 1, &view, NULL);
}

static void draw(const char *path)
{
    size_t size;
    const void *code = read_shader(path, &size);
    ID3D11PixelShader *shader;
    CHECK(ID3D11Device_CreatePixelShader(device, code, size, NULL, &shader));
    ID3D11DeviceContext_PSSetShader(context, shader, NULL, 0);
    ID3D11DeviceContext_Draw(context, 3, 0);
}

int main(int argc, char **argv)
{
    FILE *output = argc > 3 ? fopen(argv[1], "wb") : NULL;
    require(output != NULL, "opening the output");
    CHECK(D3D11CreateDevice(NULL, D3D_DRIVER_TYPE_HARDWARE, NULL, 0,
                            &(D3D_FEATURE_LEVEL){D3D_FEATURE_LEVEL_11_0}, 1, D3D11_SDK_VERSION, &device, NULL,
                            &context));
    ID3D11Resource *target = create_texture(D3D11_BIND_RENDER_TARGET), *copy = create_texture(0);
    bind_inputs();
    bind_geometry(argv[2], target);
    for (int i = 3; i < argc; i++) {
        draw(argv[i]);
        ID3D11DeviceContext_CopyResource(context, copy, target);
        D3D11_MAPPED_SUBRESOURCE mapped;
        CHECK(ID3D11DeviceContext_Map(context, copy, 0, D3D11_MAP_READ, 0, &mapped));
        for (UINT row = 0; row < SIDE; row++)
            fwrite((const char *)mapped.pData + row * mapped.RowPitch, sizeof(UINT), SIDE, output);
        ID3D11DeviceContext_Unmap(context, copy, 0);
    }
    require(fclose(output) == 0, "writing the output");

    /* DXVK compiles in the background, and must not be doing so while the process exits. */
    ID3D11DeviceContext_ClearState(context);
    ID3D11DeviceContext_Release(context);
    while (ID3D11Device_Release(device) > 0) {
    }
    return 0;
}
