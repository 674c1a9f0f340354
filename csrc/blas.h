/* Fortran BLAS routines, handed in at run time so that nothing has to be linked. */
#ifndef W2V_BLAS_H
#define W2V_BLAS_H

typedef struct {
    void (*sgemm)(char *trans_a, char *trans_b, int *m, int *n, int *k, float *alpha, float *a, int *lda, float *b,
                  int *ldb, float *beta, float *c, int *ldc);
    void (*saxpy)(int *n, float *alpha, float *x, int *incx, float *y, int *incy);
    float (*sdot)(int *n, float *x, int *incx, float *y, int *incy);
} w2v_blas;

/* Row-major C (m, n) = op(A) op(B), where op is 'N' for the matrix itself or 'T' for its transpose. */
static inline void w2v_matmul(const w2v_blas *blas, float *c, const float *a, char op_a, const float *b, char op_b,
                              int m, int n, int k) {
    float one = 1, zero = 0;
    int lda = op_a == 'N' ? k : m, ldb = op_b == 'N' ? n : k;
    blas->sgemm(&op_b, &op_a, &n, &m, &k, &one, (float *)b, &ldb, (float *)a, &lda, &zero, c, &n);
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

#endif
