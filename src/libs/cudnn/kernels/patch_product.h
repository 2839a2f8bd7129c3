/* Convolution as a tiled product whose second factor, the patches of the image, is gathered as it is read. */
#pragma once

#include "elements.h"
#include "libs/common/matrix_tile.h"
#include "libs/common/plain_tile.h"

/* A position of the window, or a tap with its channel. An element of the patches is at the sum of one of each. */
struct Displacement {
    uint32_t along[SPATIAL_AXES], offset;

    DEVICE void add_offsets(const Patches &patches)
    {
        UNROLLED for (int axis = 0; axis < SPATIAL_AXES; axis++) offset += along[axis] * patches.strides[axis];
    }

    static DEVICE Displacement of_position(const Patches &patches, uint32_t number)
    {
        Displacement position;
        UNROLLED for (int axis = SPATIAL_AXES - 1; axis >= 0; axis--) position.along[axis] =
            take(number, patches.positions[axis]) * patches.window.strides[axis] - patches.window.paddings[axis];
        position.offset = number * patches.batch_stride;
        position.add_offsets(patches);
        return position;
    }

    static DEVICE Displacement of_tap(const Patches &patches, uint32_t number)
    {
        Displacement tap;
        tap.offset = take(number, patches.taps[SPATIAL_AXES - 1]) / PATCH_UNIT;
        UNROLLED for (int axis = SPATIAL_AXES - 1; axis >= 0; axis--) tap.along[axis] =
            (axis ? take(number, patches.taps[axis - 1]) : number) * patches.window.dilations[axis];
        tap.add_offsets(patches);
        return tap;
    }
};

/* The source of panels for the patches. Lines are positions and a chunk has neighbouring channels, so the depth counts
 * the taps if it is DEEP and otherwise the positions. What lies across the depth stays the same from step to step. */
template <typename Share> struct PatchPanel : Share {
    typedef Pack<typename Share::Element, PATCH_UNIT> Unit;
    static constexpr bool DEEP = Share::DEEP;

    const Patches &patches;
    const Unit *image;
    uint32_t start;
    Displacement fixed[DEEP ? Share::COUNT : 1];

    /* Columns past the last repeat it. */
    DEVICE PatchPanel(const PatchProduct &job, unsigned group, uint32_t column, uint32_t start)
        : patches(job.patches), image(global<Unit>(job.image) + group * (job.image_group_stride / PATCH_UNIT)),
          start(start)
    {
        if constexpr (DEEP) {
            UNROLLED for (int i = 0; i < Share::COUNT; i++) fixed[i] =
                Displacement::of_position(patches, least(column + Share::line(i), job.columns - 1));
        } else {
            fixed[0] = Displacement::of_tap(patches, least(column + Share::position(), job.columns - Share::WIDTH));
        }
    }

    DEVICE void fetch(int depth)
    {
        UNROLLED for (int i = 0; i < Share::COUNT; i++)
        {
            unsigned step = DEEP ? Share::position() : Share::line(i);
            Displacement moving =
                DEEP ? Displacement::of_tap(patches, start + step) : Displacement::of_position(patches, start + step);
            const Displacement &still = fixed[DEEP ? i : 0];
            bool is_inside = (int)step < depth;
            UNROLLED for (int axis = 0; axis < SPATIAL_AXES; axis++) is_inside &=
                still.along[axis] + moving.along[axis] < patches.sizes[axis];
            const void *chunk = image + (uint32_t)(still.offset + moving.offset);
            this->chunks[i] = *global<typename Share::Words>(is_inside ? chunk : &zero_chunk);
        }
        start += Share::DEPTH;
    }
};

/* Packing leaves a source nothing to mend. */
template <typename Source> struct Packed : Source {
    using Source::Source;

    DEVICE bool is_ragged(int) const
    {
        return false;
    }

    template <typename Put> DEVICE void mend(int, Put) const
    {
    }
};

template <typename Element, int ROWS, int COLUMNS, bool FORWARDS> struct PatchTile {
    static constexpr int ROW_AXIS = FORWARDS ? AXIS_CHANNEL : AXIS_BATCH;

    const PatchProduct &job;
    uint32_t row, column, group, split;
    int depth;

    DEVICE PatchTile(const PatchProduct &job) : job(job)
    {
        uint32_t down = (job.rows + ROWS - 1) / ROWS, across = (job.columns + COLUMNS - 1) / COLUMNS;
        row = BLOCK % down * ROWS;
        column = BLOCK / down % across * COLUMNS;
        group = BLOCK / down / across % job.groups;
        split = BLOCK / down / across / job.groups;
        depth = least(job.partials.depth, job.depth - start());
    }

    DEVICE uint32_t start() const
    {
        return split * job.partials.depth;
    }

    template <typename Bits, int DEPTH, int WIDTH> DEVICE auto matrix_panel() const
    {
        int64_t line = FORWARDS ? row : start(), position = FORWARDS ? start() : row;
        uint32_t rows = FORWARDS ? job.rows : (job.rows + WIDTH - 1) / WIDTH * WIDTH;
        return Packed<PlainPanel<Bits, ROWS, DEPTH, FORWARDS, WIDTH, BLOCK_THREADS>>(
            global<Bits>(job.matrix) + group * job.matrix_group_stride + line * job.line_stride + position,
            job.line_stride, rows - row);
    }

    template <typename Bits, int DEPTH, int WIDTH> DEVICE auto patch_panel() const
    {
        typedef PanelShare<Bits, COLUMNS, DEPTH, FORWARDS, WIDTH, BLOCK_THREADS> Share;
        return Packed<PatchPanel<Share>>(job, group, column, start());
    }

    /* A thread's share of a column: fours of sums, from `first` on and `step` apart. */
    struct Fours {
        float *sums;
        int first, step, count;

        template <typename Stored> DEVICE void write(Stored *to, int64_t stride, float factor) const
        {
            bool is_aligned = stride == 1 && (uintptr_t)to % sizeof(Pack<Stored, 4>) == 0;
            for (int i = first; i < count; i += step) {
                Pack<float, 4> four = *(const Pack<float, 4> *)&sums[i];
                Pack<Stored, 4> values;
                UNROLLED for (int e = 0; e < 4; e++) values.items[e] = (Stored)(factor * four.items[e]);
                if (is_aligned && i + 4 <= count) {
                    *(Pack<Stored, 4> *)&to[i] = values;
                    continue;
                }
                UNROLLED for (int e = 0; e < 4; e++) if (i + e < count) to[(i + e) * stride] = values.items[e];
            }
        }
    };

    DEVICE void write_column(uint32_t j, Fours fours) const
    {
        const Tensor &output = job.epilogue.output.tensor, &partial = job.partials.first;
        Point point(job.column_walk, j);
        if (point.at[AXIS_CHANNEL] >= (uint32_t)output.sizes[AXIS_CHANNEL])
            return;
        point.at[AXIS_GROUP] = group;
        point.at[ROW_AXIS] = row;
        if (partial.data)
            return fours.write(global<float>(partial.data) + split * job.partials.spacing + point.offset(partial),
                               partial.strides[ROW_AXIS], 1);
        Element *to = global<Element>(output.data) + point.offset(output);
        bool is_fused = !is_bare<float>(job.epilogue);
        for (int i = fours.first; is_fused && i < fours.count; i += i % 4 == 3 ? fours.step - 3 : 1) {
            point.at[ROW_AXIS] = row + i;
            fours.sums[i] = finished(job.epilogue, point, fours.sums[i]);
        }
        fours.write(to, output.strides[ROW_AXIS], is_fused ? 1 : bare_factor<float>(job.epilogue));
    }

    /* Threads share the columns so that neighbours write neighbours. */
    template <int WIDTH, typename Stage> DEVICE void finish(void *memory, Stage stage) const
    {
        constexpr int SHARES = BLOCK_THREADS / WIDTH;
        auto *columns = (float (*)[ROWS + 4]) memory;
        bool rows_are_close = job.epilogue.output.tensor.strides[ROW_AXIS] == 1;
        int j = rows_are_close ? THREAD / SHARES : THREAD % WIDTH;
        int share = rows_are_close ? THREAD % SHARES : THREAD / WIDTH;
        int height = least<uint32_t>(ROWS, job.rows - row), width = least<uint32_t>(COLUMNS, job.columns - column);
        for (int first = 0; first < width; first += WIDTH) {
            stage(first, columns);
            __syncthreads();
            if (first + j < width)
                write_column(column + first + j, {columns[j], 4 * share, 4 * SHARES, height});
            __syncthreads();
        }
    }
};

template <int ROWS, int COLUMNS, bool FORWARDS, typename Element, int DEPTH>
DEVICE void plain_patch_product(const PatchProduct &job)
{
    PatchTile<Element, ROWS, COLUMNS, FORWARDS> tile(job);
    multiply_widened(tile, tile.template matrix_panel<Element, DEPTH, 4>(),
                     tile.template patch_panel<Element, DEPTH, 4>());
}

template <int ROWS, int COLUMNS, bool FORWARDS, typename Element, int DEPTH>
DEVICE void matrix_patch_product(const PatchProduct &job)
{
    PatchTile<Element, ROWS, COLUMNS, FORWARDS> tile(job);
    multiply_on_matrix_units<Element, ROWS / 32, BLOCK_THREADS / ROWS>(
        tile, tile.template matrix_panel<uint16_t, DEPTH, 8>(), tile.template patch_panel<uint16_t, DEPTH, 8>());
}
