/* The loops of four conformance programs in plain C, for OpenMP to spread over all cores. Like those programs it takes
 * a size, and prints the time of the second of two rounds. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum {
    STENCIL_STEPS = 10,
    TILE = 16
};

typedef struct Body {
    float x, y, z, mass;
} Body;

/* Three arrays, each large enough for the program. */
typedef struct Arrays {
    void *a;
    void *b;
    void *c;
} Arrays;

static void vector_add(Arrays arrays, long n)
{
    const float *a = arrays.a;
    const float *b = arrays.b;
    float *c = arrays.c;
#pragma omp parallel for
    for (long i = 0; i < n; i++)
        c[i] = a[i] + b[i];
}

static void diffuse(const double *restrict in, double *restrict out, long n)
{
#pragma omp parallel for
    for (long y = 1; y < n - 1; y++)
        for (long i = y * n + 1; i < y * n + n - 1; i++)
            out[i] = 0.2 * (in[i] + in[i - 1] + in[i + 1] + in[i - n] + in[i + n]);
}

static void stencil(Arrays arrays, long n)
{
    for (int step = 0; step < STENCIL_STEPS; step += 2) {
        diffuse(arrays.a, arrays.b, n);
        diffuse(arrays.b, arrays.a, n);
    }
}

static void nbody(Arrays arrays, long n)
{
    const Body *bodies = arrays.a;
    Body *accelerations = arrays.c;
#pragma omp parallel for
    for (long i = 0; i < n; i++) {
        Body sum = {0};
        for (long j = 0; j < n; j++) {
            float x = bodies[j].x - bodies[i].x;
            float y = bodies[j].y - bodies[i].y;
            float z = bodies[j].z - bodies[i].z;
            float inverse = 1 / sqrtf(x * x + y * y + z * z + 0.01F);
            float pull = bodies[j].mass * inverse * inverse * inverse;
            sum.x += x * pull;
            sum.y += y * pull;
            sum.z += z * pull;
        }
        accelerations[i] = sum;
    }
}

static void load_tile(float tile[TILE][TILE], const float *matrix, long top, long left, long n)
{
    for (long y = 0; y < TILE; y++)
        for (long x = 0; x < TILE; x++)
            tile[y][x] = top + y < n && left + x < n ? matrix[(top + y) * n + left + x] : 0;
}

static void multiply_tile(Arrays arrays, long top, long left, long n)
{
    float a[TILE][TILE];
    float b[TILE][TILE];
    float sums[TILE][TILE] = {0};
    for (long base = 0; base < n; base += TILE) {
        load_tile(a, arrays.a, top, base, n);
        load_tile(b, arrays.b, base, left, n);
        for (int y = 0; y < TILE; y++)
            for (int x = 0; x < TILE; x++)
                for (int k = 0; k < TILE; k++)
                    sums[y][x] += a[y][k] * b[k][x];
    }
    for (long y = 0; y < TILE && top + y < n; y++)
        for (long x = 0; x < TILE && left + x < n; x++)
            ((float *)arrays.c)[(top + y) * n + left + x] = sums[y][x];
}

static void matmul_tiled(Arrays arrays, long n)
{
#pragma omp parallel for collapse(2)
    for (long top = 0; top < n; top += TILE)
        for (long left = 0; left < n; left += TILE)
            multiply_tile(arrays, top, left, n);
}

static const struct {
    const char *name;
    void (*run)(Arrays arrays, long n);
    int dimensions;
    int element_floats;
} programs[] = {
    {"vector_add", vector_add, 1, 1},
    {"stencil", stencil, 2, 2},
    {"nbody", nbody, 1, 4},
    {"matmul_tiled", matmul_tiled, 2, 1},
};

/* Numbers that are ordinary whether they are read as floats or as doubles. */
static float *new_numbers(long count)
{
    float *numbers = malloc(count * sizeof *numbers);
    for (long i = 0; numbers && i < count; i++)
        numbers[i] = 1 + (float)(i % 1000) / 1000;
    return numbers;
}

static double seconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec + now.tv_nsec / 1e9;
}

static int time_program(size_t program, long n)
{
    long count = (programs[program].dimensions == 2 ? n * n : n) * programs[program].element_floats;
    Arrays arrays = {new_numbers(count), new_numbers(count), new_numbers(count)};
    int status = arrays.a && arrays.b && arrays.c ? EXIT_SUCCESS : EXIT_FAILURE;
    if (status == EXIT_SUCCESS) {
        programs[program].run(arrays, n);
        double start = seconds();
        programs[program].run(arrays, n);
        printf("kernel time: %.4f ms\n", (seconds() - start) * 1e3);
    }
    free(arrays.a);
    free(arrays.b);
    free(arrays.c);
    return status;
}

int main(int argument_count, char **arguments)
{
    for (size_t i = 0; argument_count == 3 && i < sizeof programs / sizeof *programs; i++)
        if (strcmp(arguments[1], programs[i].name) == 0)
            return time_program(i, strtol(arguments[2], NULL, 10));
    fputs("usage: cpu_loops PROGRAM SIZE\n", stderr);
    return EXIT_FAILURE;
}
