/* The kernel for compilers without vector types: BLAS for the products, and gates one unit at a time. */
#include <math.h>

typedef float vec;
#define LANES 1
#define INLINE static inline
#define TARGET

INLINE vec larger(vec a, vec b) { return a > b ? a : b; }
INLINE vec exponential(vec x) { return expf(x); }
INLINE vec sigmoid(vec x) { return 1 / (1 + expf(-x)); }

#include "gates.h"
#include "softmax.h"
#include "transpose.h"

static void product(const w2v_product *p) {
    if (p->start != p->c)
        for (size_t i = 0; i < p->m; i++)
            memcpy(p->c + i * p->c_stride, p->start + i * p->start_stride, p->n * sizeof(float));
    const w2v_operand a = {p->a, p->a_stride, p->is_a_transposed ? 'T' : 'N'}, b = {p->b, p->b_stride, 'N'};
    w2v_gemm(p->blas, p->c, p->c_stride, 1, a, b, p->m, p->n, p->k);
}

const w2v_rnn_kernel w2v_rnn_kernel_blas = {"blas", product, transpose, softmax, GATE_ROUTINES};
