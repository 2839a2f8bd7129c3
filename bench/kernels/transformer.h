// The floating-point kernels of a transformer's layer.
#pragma once

#include "warp.h"

extern "C" __global__ void rms_norm(const float *in, const float *gains, float *out, int width, long long stride,
                                    float epsilon)
{
    in += blockIdx.x * stride;
    out += blockIdx.x * stride;
    float squares = 0;
    for (int i = threadIdx.x; i < width; i += blockDim.x)
        squares += in[i] * in[i];
    float scale = rsqrtf(over_block<warp_sum>(squares, 0) / width + epsilon);
    for (int i = threadIdx.x; i < width; i += blockDim.x)
        out[i] = scale * in[i] * gains[i];
}

extern "C" __global__ void softmax(const float *in, const half *mask, float *out, int width, float scale)
{
    extern __shared__ float row[];
    in += (long long)blockIdx.x * width;
    out += (long long)blockIdx.x * width;
    float largest = -INFINITY, sum = 0;
    for (int i = threadIdx.x; i < width; i += blockDim.x) {
        row[i] = in[i] * scale + (mask ? __half2float(mask[i]) : 0);
        largest = fmaxf(largest, row[i]);
    }
    largest = over_block<warp_max>(largest, -INFINITY);
    for (int i = threadIdx.x; i < width; i += blockDim.x) {
        row[i] = expf(row[i] - largest);
        sum += row[i];
    }
    float inverse = 1 / over_block<warp_sum>(sum, 0);
    for (int i = threadIdx.x; i < width; i += blockDim.x)
        out[i] = row[i] * inverse;
}

extern "C" __global__ void rope(const float *in, float *out, const int *positions, int width, int heads, float ratio)
{
    int pair = blockIdx.y * blockDim.y + threadIdx.y;
    if (2 * pair >= width)
        return;
    int row = blockIdx.x * blockDim.x + threadIdx.x, i = row * width + 2 * pair;
    float angle = positions[row / heads] * powf(ratio, (float)pair);
    float cosine = cosf(angle), sine = sinf(angle), x = in[i], y = in[i + 1];
    out[i] = x * cosine - y * sine;
    out[i + 1] = x * sine + y * cosine;
}

extern "C" __global__ void swiglu(const float *gates, const float *values, float *out, long long count, long long width,
                                  long long stride)
{
    long long i = (long long)blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= count)
        return;
    long long from = i / width * stride + i % width;
    out[i] = gates[from] / (1 + expf(-gates[from])) * values[from];
}

extern "C" __global__ void matvec_f16(const half2 *__restrict__ weights, const float2 *__restrict__ vector,
                                      float *__restrict__ out, int pairs)
{
    weights += (long long)blockIdx.x * pairs;
    float sum = 0;
    for (int i = threadIdx.x; i < pairs; i += 128) {
        float2 weight = __half22float2(weights[i]);
        sum += weight.x * vector[i].x + weight.y * vector[i].y;
    }
    sum = over_block<warp_sum>(sum, 0);
    if (threadIdx.x == 0)
        out[blockIdx.x] = sum;
}

constexpr int HEAD = 128;

// One query for each block, with a running softmax over chunks of as many keys as there are threads.
extern "C" __global__ void __launch_bounds__(HEAD)
    attention(const float2 *__restrict__ queries, const half2 *__restrict__ keys, const half *__restrict__ values,
              float *__restrict__ out, int length, float scale)
{
    __shared__ float scores[HEAD], maxima[HEAD / WARP];
    int lane = threadIdx.x % WARP, warp = threadIdx.x / WARP;
    half2 query[HEAD / 2 / WARP];
#pragma unroll
    for (int i = 0; i < HEAD / 2 / WARP; i++) {
        float2 pair = queries[blockIdx.x * HEAD / 2 + i * WARP + lane];
        query[i] = __floats2half2_rn(pair.x * scale, pair.y * scale);
    }
    float largest = -INFINITY, total = 0, result = 0;
    for (int first = 0; first < length; first += HEAD) {
        float now = largest;
#pragma unroll 8
        for (int i = 0; i < WARP; i++) {
            int key = i * (HEAD / WARP) + warp;
            const half2 *row = keys + (first + key) * (HEAD / 2) + lane;
            half2 dot = __hfma2(row[WARP], query[1], __hmul2(row[0], query[0]));
            float score = warp_sum(__low2float(dot) + __high2float(dot));
            now = fmaxf(now, score);
            if (lane == 0)
                scores[key] = score;
        }
        if (lane == 0)
            maxima[warp] = now;
        __syncthreads();
        now = warp_max(maxima[lane % (HEAD / WARP)]);
        float shrink = expf(largest - now), weight = expf(scores[threadIdx.x] - now);
        scores[threadIdx.x] = weight;
        largest = now;
        total = total * shrink + weight;
        result *= shrink;
        __syncthreads();
#pragma unroll 16
        for (int key = 0; key < HEAD; key++)
            result += scores[key] * __half2float(values[(first + key) * HEAD + threadIdx.x]);
        __syncthreads();
    }
    out[blockIdx.x * HEAD + threadIdx.x] = result / over_block<warp_sum>(total, 0);
}

// A bitonic sort of a row's indices, as experts and tokens are chosen by.
extern "C" __global__ void argsort(const float *in, int *out)
{
    extern __shared__ int order[];
    int own = threadIdx.x, width = blockDim.x;
    in += blockIdx.x * width;
    order[own] = own;
    __syncthreads();
    for (int run = 2; run <= width; run *= 2) {
        for (int distance = run / 2; distance > 0; distance /= 2) {
            int other = own ^ distance;
            if (other > own && (in[order[own]] > in[order[other]]) == !(own & run)) {
                int index = order[own];
                order[own] = order[other];
                order[other] = index;
            }
            __syncthreads();
        }
    }
    out[blockIdx.x * width + own] = order[own];
}
