/* cuFFT's kernel, which does a Pass. In shared memory, element r of the block's transform g is at r group + g. */
#include "lines.h"

/* Where one of a block's transforms is. */
struct Place {
    int64_t from, to;
    uint32_t first_read, first_written;
};

template <typename R> struct Memory {
    static constexpr int CAPACITY = BLOCK_BYTES / sizeof(Complex<R>);
    Complex<R> buffers[2][CAPACITY], roots[CAPACITY / 2];
    Place places[LARGEST_GROUP];
};

DEVICE Place find_place(const Pass &pass, uint64_t number)
{
    uint32_t in_a_line = pass.size / pass.radix, j = number % in_a_line;
    Place place = {0, 0, j, j / pass.done * pass.done * pass.radix + j % pass.done};
    number /= in_a_line;
    UNROLLED for (int axis = 0; axis < OUTER_AXES; axis++)
    {
        int64_t index = number % pass.outer_sizes[axis];
        number /= pass.outer_sizes[axis];
        place.from += index * pass.from.outer_strides[axis];
        place.to += index * pass.to.outer_strides[axis];
    }
    return place;
}

/* Calls `visit(g, r)` for the thread's share of the elements. */
template <typename Visit> DEVICE void each_element(const Pass &pass, unsigned count, bool goes_along, Visit visit)
{
    for (unsigned i = THREAD; i < pass.radix << pass.group_bits; i += FFT_THREADS) {
        unsigned g = goes_along ? i / pass.radix : i % (1 << pass.group_bits);
        if (g < count)
            visit(g, goes_along ? i - g * pass.radix : i >> pass.group_bits);
    }
}

/* A step within the small transforms, as a pass is within a line. */
template <typename R> struct Step {
    typedef Complex<R> T;
    const Pass &pass;
    const T *from, *roots;
    T *to;
    unsigned done;

    /* A thread takes four elements and gives four. */
    DEVICE void by_four() const
    {
        unsigned quarter = pass.radix / 4 << pass.group_bits, run = done << pass.group_bits;
        unsigned root_step = pass.radix / (4 * done);
        for (unsigned i = THREAD; i < quarter; i += FFT_THREADS) {
            unsigned in_run = i & (run - 1), turn = (in_run >> pass.group_bits) * root_step;
            T a = from[i], b = from[i + quarter] * roots[turn], c = from[i + 2 * quarter] * roots[2 * turn];
            T d = from[i + 3 * quarter] * roots[3 * turn], odd = b - d;
            T turned = (R)pass.sign * T{-odd.imaginary, odd.real};
            T *first = to + 4 * (i - in_run) + in_run;
            first[0] = (a + c) + (b + d);
            first[run] = (a - c) + turned;
            first[2 * run] = (a + c) - (b + d);
            first[3 * run] = (a - c) - turned;
        }
    }

    /* A thread gives one element, as a sum. */
    DEVICE void by_any(unsigned factor) const
    {
        unsigned part = pass.radix / factor << pass.group_bits, root_step = pass.radix / (factor * done);
        for (unsigned i = THREAD; i < pass.radix << pass.group_bits; i += FFT_THREADS) {
            unsigned k = i >> pass.group_bits, joined = k / (factor * done), within = k - joined * factor * done;
            const T *term = from + ((joined * done + within % done) << pass.group_bits) + i % (1 << pass.group_bits);
            T sum = *term;
            for (unsigned r = 1, turn = 0; r < factor; r++) {
                turn += within * root_step;
                turn -= turn >= pass.radix ? pass.radix : 0;
                sum = sum + term[r * part] * roots[turn];
            }
            to[i] = sum;
        }
    }
};

/* Fours come first, so that `done` is a power of two for them. Gives the buffer that has the result. */
template <typename R> DEVICE int transform(const Pass &pass, Memory<R> &memory)
{
    int buffer = 0;
    for (unsigned done = 1, factor; done < pass.radix; done *= factor, buffer ^= 1) {
        unsigned left = pass.radix / done;
        factor = left % 4 ? 2 : 4;
        while (left % factor)
            factor++;
        Step<R> step = {pass, memory.buffers[buffer], memory.roots, memory.buffers[buffer ^ 1], done};
        if (factor == 4)
            step.by_four();
        else
            step.by_any(factor);
        __syncthreads();
    }
    return buffer;
}

template <typename R> DEVICE void run_pass(const Pass &pass)
{
    static SHARED Memory<R> memory;
    uint64_t first = (uint64_t)BLOCK << pass.group_bits;
    unsigned count = least<uint64_t>(pass.transforms - first, 1 << pass.group_bits);
    if (THREAD < count)
        memory.places[THREAD] = find_place(pass, first + THREAD);
    for (unsigned k = THREAD; k < pass.radix; k += FFT_THREADS)
        memory.roots[k] = root<R>(k, pass.radix, pass.sign);
    __syncthreads();
    each_element(pass, count, pass.reads_along, [&](unsigned g, unsigned r) INLINED {
        const Place &place = memory.places[g];
        uint32_t k = place.first_read + r * (pass.size / pass.radix);
        Complex<R> value = load_element<R>(pass.from, place.from, k, pass.size);
        if (pass.filter)
            value = value * global<Complex<R>>(pass.filter)[k];
        if (pass.done > 1)
            value = value * root<R>(r * (place.first_read % pass.done), pass.done * pass.radix, pass.sign);
        memory.buffers[0][(r << pass.group_bits) + g] = value;
    });
    __syncthreads();
    const Complex<R> *results = memory.buffers[transform(pass, memory)];
    each_element(pass, count, pass.writes_along, [&](unsigned g, unsigned r) INLINED {
        const Place &place = memory.places[g];
        store_element(pass.to, place.to, place.first_written + r * pass.done,
                      (R)pass.scale * results[(r << pass.group_bits) + g]);
    });
}

extern "C" __attribute__((global, launch_bounds(FFT_THREADS))) void cufft_pass_f32(Pass pass)
{
    run_pass<float>(pass);
}

extern "C" __attribute__((global, launch_bounds(FFT_THREADS))) void cufft_pass_f64(Pass pass)
{
    run_pass<double>(pass);
}
