/* Fortran BLAS routines, handed in at run time so that nothing has to be linked. */
#pragma once

#include <stddef.h>

typedef struct {
    void (*sgemm)(char *trans_a, char *trans_b, int *m, int *n, int *k, float *alpha, float *a, int *lda, float *b,
                  int *ldb, float *beta, float *c, int *ldc);
    void (*saxpy)(int *n, float *alpha, float *x, int *incx, float *y, int *incy);
    float (*sdot)(int *n, float *x, int *incx, float *y, int *incy);
} w2v_blas;

typedef struct {
    const float *values;
    size_t stride; /* floats from one row to the next */
    char op;       /* 'N' for the matrix itself, or 'T' for its transpose */
} w2v_operand;

/* Row-major C (m, n) = op(A) op(B) + kept * C */
static inline void w2v_gemm(const w2v_blas *blas, float *c, size_t c_stride, float kept, w2v_operand a, w2v_operand b,
                            size_t m, size_t n, size_t k) {
    float one = 1;
    int rows = (int)m, columns = (int)n, depth = (int)k, lda = (int)a.stride, ldb = (int)b.stride, ldc = (int)c_stride;
    blas->sgemm(&b.op, &a.op, &columns, &rows, &depth, &one, (float *)b.values, &ldb, (float *)a.values, &lda, &kept, c,
                &ldc);
}

/* C = op(A) op(B), for matrices whose rows are adjacent. */
static inline void w2v_matmul(const w2v_blas *blas, float *c, const float *a, char op_a, const float *b, char op_b,
                              size_t m, size_t n, size_t k) {
    const w2v_operand left = {a, op_a == 'N' ? k : m, op_a}, right = {b, op_b == 'N' ? n : k, op_b};
    w2v_gemm(blas, c, n, 0, left, right, m, n, k);
}

/* y += scale * x */
static inline void w2v_axpy(const w2v_blas *blas, float *y, const float *x, float scale, int n) {
    int stride = 1;
    blas->saxpy(&n, &scale, (float *)x, &stride, y, &stride);
}

static inline float w2v_dot(const w2v_blas *blas, const float *x, const float *y, int n) {
    int stride = 1;
    return blas->sdot(&n, (float *)x, &stride, (float *)y, &stride);
}
