// The loops in which kernels use ldmatrix and mma, each with several shapes of block. Size: trips round the loop.
#include <cuda_bf16.h>
#include <cuda_fp16.h>

#include "common.h"

// A warp makes 32 by 16 results from its own rows of A and the block's columns of B. A line of a stage is 32 bytes of
// K.
constexpr int MAX_WARPS = 4, ROWS = 32, COLUMNS = 16, LINES = MAX_WARPS * ROWS + COLUMNS, WORDS = 8;

enum Form {
    PLAIN,
    PIPELINED,    // loads its fragments a trip ahead, through addresses that the loop changes
    HALF_LOADS,   // B comes from ldmatrix.x2
    B_BY_WORDS,   // B comes from ordinary loads
    TRANSPOSED,   // A comes from ldmatrix.trans
    RESCALED,     // one accumulator is changed on each trip
    NESTED,       // an outer loop reads the sums
    LEAVES_EARLY, // a second way out, between two products
    WARPS_DIFFER, // in their number of trips, and the last exits at once
};

struct Halves {
    using Element = half;
    using Sum = float;
};

struct Bfloats {
    using Element = __nv_bfloat16;
    using Sum = float;
};

struct Bytes {
    using Element = signed char;
    using Sum = int;
};

#define MULTIPLY(Kind, form, constraint)                                                                         \
    __device__ void multiply(Kind, Kind::Sum(&c)[4], const unsigned (&a)[4], unsigned b0, unsigned b1)           \
    {                                                                                                            \
        asm volatile("mma.sync.aligned." form " {%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};" \
                     : constraint(c[0]), constraint(c[1]), constraint(c[2]), constraint(c[3])                    \
                     : "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]), "r"(b0), "r"(b1));                            \
    }

MULTIPLY(Halves, "m16n8k16.row.col.f32.f16.f16.f32", "+f")
MULTIPLY(Bfloats, "m16n8k16.row.col.f32.bf16.bf16.f32", "+f")
MULTIPLY(Bytes, "m16n8k32.row.col.s32.s8.s8.s32", "+r")

__device__ void load_four(unsigned (&words)[4], unsigned address)
{
    asm volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0, %1, %2, %3}, [%4];"
                 : "=r"(words[0]), "=r"(words[1]), "=r"(words[2]), "=r"(words[3])
                 : "r"(address)
                 : "memory");
}

__device__ void load_transposed(unsigned (&words)[4], unsigned address)
{
    asm volatile("ldmatrix.sync.aligned.m8n8.x4.trans.shared.b16 {%0, %1, %2, %3}, [%4];"
                 : "=r"(words[0]), "=r"(words[2]), "=r"(words[1]), "=r"(words[3])
                 : "r"(address)
                 : "memory");
}

__device__ void load_two(unsigned &first, unsigned &second, unsigned address)
{
    asm volatile("ldmatrix.sync.aligned.m8n8.x2.shared.b16 {%0, %1}, [%2];"
                 : "=r"(first), "=r"(second)
                 : "r"(address)
                 : "memory");
}

__host__ __device__ int trips_of(Form form, int trips, int warp)
{
    return form == WARPS_DIFFER ? (warp == MAX_WARPS - 1 ? 0 : trips - warp) : trips;
}

template <class Kind, Form form>
__global__ void product(const unsigned *in, typename Kind::Sum *out, int trips, int stop)
{
    extern __shared__ __align__(16) unsigned stages[][LINES][WORDS];
    constexpr unsigned STAGE_BYTES = sizeof stages[0];
    int thread = threadIdx.y * blockDim.x + threadIdx.x, lane = thread % 32, warp = thread / 32;
    for (int i = thread; i < (trips + 1) * LINES * WORDS; i += blockDim.x * blockDim.y)
        stages[0][0][i] = in[i];
    __syncthreads();
    if (form == WARPS_DIFFER && warp == MAX_WARPS - 1)
        return;

    typename Kind::Sum sums[2][2][4];
    auto each_sum = [&](auto visit) {
#pragma unroll
        for (int i = 0; i < 16; i++)
            visit(sums[i / 8][i / 4 % 2][i % 4], out[(warp * ROWS + i / 8 * 16 + lane / 4 + (i & 2) * 4) * COLUMNS +
                                                     i / 4 % 2 * 8 + lane % 4 * 2 + i % 2]);
    };
    each_sum([](auto &sum, auto &cell) { sum = cell; });

    // The matrices of B come in an order of their own: both tiles' first step, and then their second.
    unsigned a_address = __cvta_generic_to_shared(&stages[0][warp * ROWS + lane % 16][lane / 16 * 4]);
    unsigned b_address = __cvta_generic_to_shared(&stages[0][LINES - COLUMNS + lane % 16][lane / 16 * 4]);
    unsigned half_address = __cvta_generic_to_shared(&stages[0][LINES - COLUMNS + lane % 8][lane / 8 % 2 * 4]);
    unsigned a[2][4], b[4];
    auto load = [&](int trip) {
        unsigned offset = form == PIPELINED ? 0 : trip * STAGE_BYTES;
        for (int i = 0; i < 2; i++)
            (form == TRANSPOSED ? load_transposed : load_four)(a[i], a_address + offset + 16 * i * sizeof stages[0][0]);
        if (form == HALF_LOADS) {
            load_two(b[0], b[2], half_address + offset);
            load_two(b[1], b[3], half_address + offset + 8 * sizeof stages[0][0]);
        } else if (form == B_BY_WORDS) {
            for (int i = 0; i < 4; i++)
                b[i] = stages[trip][LINES - COLUMNS + i % 2 * 8 + lane / 4][i / 2 * 4 + lane % 4];
        } else {
            load_four(b, b_address + offset);
        }
    };

    if (form == PIPELINED)
        load(0);
#pragma unroll 1
    for (int round = 0; round < (form == NESTED ? stop : 1); round++) {
#pragma unroll 1
        for (int trip = 0; trip < trips_of(form, trips, warp); trip++) {
            if (form != PIPELINED)
                load(trip);
            multiply(Kind(), sums[0][1], a[0], b[1], b[3]);
            multiply(Kind(), sums[0][0], a[0], b[0], b[2]);
            if (form == LEAVES_EARLY && trip == stop)
                break;
            multiply(Kind(), sums[1][0], a[1], b[0], b[2]);
            multiply(Kind(), sums[1][1], a[1], b[1], b[3]);
            if (form == RESCALED)
                for (auto &sum : sums[1][0])
                    sum = -sum;
            if (form == PIPELINED) {
                a_address += STAGE_BYTES;
                b_address += STAGE_BYTES;
                load(trip + 1);
                __syncthreads();
            }
        }
        if (form == NESTED)
            each_sum([](auto &sum, auto &) { sum *= 2; });
    }
    each_sum([](auto &sum, auto &cell) { cell = sum; });
}

constexpr int STOP = 2;

static double expected(Form form, const std::vector<int> &values, int depth, int trips, int row, int column, double sum)
{
    bool is_second = row % ROWS >= 16;
    for (int round = 0; round < (form == NESTED ? STOP : 1); round++) {
        for (int trip = 0; trip < trips_of(form, trips, row / ROWS); trip++) {
            if (form == LEAVES_EARLY && trip >= STOP + !is_second)
                break;
            const int *stage = &values[trip * LINES * depth];
            for (int k = 0; k < depth; k++)
                sum += stage[form == TRANSPOSED ? (row / 16 * 16 + k) * depth + row % 16 : row * depth + k] *
                       stage[(LINES - COLUMNS + column) * depth + k];
            sum *= form == RESCALED && is_second && column < 8 ? -1 : 1;
        }
        sum *= form == NESTED ? 2 : 1;
    }
    return sum;
}

// Small whole numbers make every sum exact.
template <class Kind, Form form> static bool check(int trips)
{
    using Element = typename Kind::Element;
    using Sum = typename Kind::Sum;
    int depth = WORDS * sizeof(unsigned) / sizeof(Element);
    std::vector<int> values((trips + 1) * LINES * depth);
    std::vector<Element> elements;
    for (int &value : values)
        elements.push_back((Element)(float)(value = (int)(random_word() % 15) - 7));
    DeviceArray<Element> in(elements);

    bool ok = true;
    for (dim3 block : {dim3(128), dim3(32, 4), dim3(96), dim3(16, 4)}) {
        std::vector<Sum> start(block.x * block.y / 32 * ROWS * COLUMNS);
        std::vector<double> want;
        for (size_t i = 0; i < start.size(); i++) {
            start[i] = (Sum)(random_word() % 100);
            want.push_back(expected(form, values, depth, trips, i / COLUMNS, i % COLUMNS, start[i]));
        }
        DeviceArray<Sum> out(start);
        product<Kind, form>
            <<<1, block, elements.size() * sizeof(Element)>>>((unsigned *)in.data, out.data, trips, STOP);
        CHECK(cudaGetLastError());
        if (!matches("c", out.download(), want)) {
            printf("in form %d, with a block of %u by %u and elements of %zu bytes\n", form, block.x, block.y,
                   sizeof(Element));
            ok = false;
        }
    }
    return ok;
}

int main(int argc, char **argv)
{
    int trips = std::min(size_argument(argc, argv, 5), 9);
    bool ok = true;
    timed([&] {
        ok &= check<Halves, PLAIN>(trips) & check<Halves, PLAIN>(0) & check<Halves, PIPELINED>(trips) &
              check<Halves, HALF_LOADS>(trips) & check<Halves, TRANSPOSED>(trips) & check<Halves, B_BY_WORDS>(trips) &
              check<Halves, RESCALED>(trips) & check<Halves, NESTED>(trips) & check<Halves, LEAVES_EARLY>(trips) &
              check<Halves, WARPS_DIFFER>(trips) & check<Bfloats, PLAIN>(trips) & check<Bytes, PIPELINED>(trips) &
              check<Bytes, B_BY_WORDS>(trips);
    });
    return verdict(ok);
}
