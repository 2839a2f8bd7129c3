// Kernels of the kinds that a language model runs. It prints a digest of each result, for comparison with another build
// of itself. Size: rows.
// benchmark size: 16384
#include "common.h"
#include "quantised.h"
#include "transformer.h"

constexpr int WIDTH = 4096, ROW_BLOCKS = WIDTH / BLOCK_VALUES, TOKENS = TILE_COLUMNS, HEADS = WIDTH / HEAD;

template <class T> static void print_digest(const char *name, const DeviceArray<T> &array, size_t count)
{
    std::vector<T> values = array.download();
    double digest = 0;
    for (size_t i = 0; i < count; i++)
        digest += fabs((double)values[i]) * (1 + i % 7);
    printf("digest of %s: %.9g\n", name, digest);
}

static std::vector<half> random_halves(size_t count)
{
    std::vector<half> halves;
    for (float value : random_floats(count))
        halves.push_back(__float2half(value));
    return halves;
}

template <class Block> static std::vector<Block> random_blocks(size_t count)
{
    std::vector<Block> blocks(count);
    for (Block &block : blocks) {
        for (size_t i = 1; i < sizeof block / 2; i++)
            ((unsigned short *)&block)[i] = (unsigned short)random_word();
        block.scale = __float2half((1 + random_word() % 64) / 1024.0f);
    }
    return blocks;
}

int main(int argc, char **argv)
{
    int rows = size_argument(argc, argv, TILE_ROWS, TILE_ROWS), few = std::max(rows / 16, TOKENS);
    size_t cells = (size_t)few * WIDTH, blocks = (size_t)rows * ROW_BLOCKS;
    DeviceArray<float> in(random_floats(cells)), other(random_floats(cells)),
        out(std::max<size_t>(cells, rows * TOKENS));
    DeviceArray<half> halves(random_halves((size_t)rows * WIDTH));
    DeviceArray<Weights4> weights4(random_blocks<Weights4>(blocks));
    DeviceArray<Weights8> weights8(random_blocks<Weights8>(blocks));
    DeviceArray<Activations> activations(cells / BLOCK_VALUES);
    DeviceArray<unsigned> numbers(random_words(few, TILE_ROWS - 1));
    DeviceArray<int> order(cells);
    const int *indices = (const int *)numbers.data;
    const half2 *pairs = (const half2 *)halves.data;
    const float2 *in_pairs = (const float2 *)in.data;

    auto measure = [&](const char *name, size_t count, auto launch) {
        printf("kernel: %s\n", name);
        timed(launch);
        print_digest(name, out, count);
    };
    measure("quantise", 0, [&] { quantise<<<dim3(WIDTH / 256, few), 256>>>(in.data, activations.data, WIDTH); });
    measure("dequantise", cells,
            [&] { dequantise<<<dim3(WIDTH / 512, few), 256>>>(weights4.data, indices, out.data, WIDTH, ROW_BLOCKS); });
    measure("matvec_q4", rows,
            [&] { matvec_q4<<<rows, dim3(WARP, 4)>>>(weights4.data, activations.data, out.data, ROW_BLOCKS); });
    measure("matmul_q8", rows * TOKENS, [&] {
        matmul_q8<<<rows / TILE_ROWS, dim3(WARP, TILE_WARPS)>>>(weights8.data, activations.data, out.data, ROW_BLOCKS,
                                                                rows);
    });
    measure("matvec_f16", rows, [&] { matvec_f16<<<rows, 128>>>(pairs, in_pairs, out.data, WIDTH / 2); });
    measure("rms_norm", cells, [&] { rms_norm<<<few, 256>>>(in.data, other.data, out.data, WIDTH, WIDTH, 1e-5f); });
    measure("softmax", cells,
            [&] { softmax<<<few, 256, WIDTH * sizeof(float)>>>(in.data, halves.data, out.data, WIDTH, 4); });
    measure("rope", cells,
            [&] { rope<<<few * HEADS, dim3(1, HEAD / 2)>>>(in.data, out.data, indices, HEAD, HEADS, 0.866f); });
    measure("swiglu", cells, [&] { swiglu<<<cells / 256, 256>>>(in.data, other.data, out.data, cells, WIDTH, WIDTH); });
    measure("attention", few * HEAD,
            [&] { attention<<<few, HEAD>>>(in_pairs, pairs, halves.data + WIDTH, out.data, 4 * HEAD, 0.3f); });
    measure("argsort", 0, [&] { argsort<<<few, 256, 256 * sizeof(int)>>>(in.data, order.data); });
    print_digest("order", order, few * 256);
    return verdict(true);
}
