/* Runs a sweep forward and backward without Python, for a processor that only an emulator has. See test_neon.py.
 * Standard input holds the sizes, the batch and the arrays. The arrays go back to standard output. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "rnn/sweep.h"

static void sgemm(char *op_a, char *op_b, int *m, int *n, int *k, float *alpha, float *a, int *lda, float *b, int *ldb,
                  float *beta, float *c, int *ldc) {
    for (int i = 0; i < *m; i++)
        for (int j = 0; j < *n; j++) {
            float sum = *beta ? *beta * c[i + j * *ldc] : 0;
            for (int p = 0; p < *k; p++)
                sum += *alpha * a[*op_a == 'N' ? i + p * *lda : p + i * *lda] *
                       b[*op_b == 'N' ? p + j * *ldb : j + p * *ldb];
            c[i + j * *ldc] = sum;
        }
}

static int run_softmax(void) {
    static float row[1000];
    const size_t count = fread(row, sizeof *row, 1000, stdin);
    w2v_available_rnn_kernel(0)->softmax(row, count, 1);
    return fwrite(row, sizeof *row, count, stdout) != count;
}

int main(int argc, char **argv) {
    if (argc > 1 && !strcmp(argv[1], "softmax")) return run_softmax();
    static int64_t input[1 << 20];
    const char *end = (char *)input + fread(input, 1, sizeof input, stdin);
    const w2v_cell cell = input[0];
    const size_t D = input[1], H = input[2], B = input[3], T = input[4 + B];
    const w2v_batch batch = {B, T, input + 4, input + 5 + B};
    const size_t weight_count = (D + H + 2) * w2v_gate_stride(cell, H);
    float *weights = (float *)(input + 5 + 2 * B), *inputs = weights + weight_count, *outputs = inputs + T * D;
    float *state = outputs + T * H, *d_weights = state + 2 * B * H, *d_inputs = d_weights + weight_count;
    float *d_outputs = d_inputs + T * D, *d_state = d_outputs + T * H, *norms = d_state + 2 * B * H;

    w2v_sweep sweep = {w2v_available_rnn_kernel(0), &(w2v_blas){sgemm}, cell, D, H, 0, 1, &batch, weights, inputs};
    sweep.output_stride = H;
    if (strcmp(sweep.kernel->name, "neon") || end != (char *)(norms + T)) abort();
    sweep.workspace = malloc(w2v_sweep_workspace(&sweep) * sizeof(float));
    w2v_sweep_forward(outputs, state, &sweep);
    w2v_sweep_backward(&(w2v_sweep_gradients){d_weights, d_inputs, d_state, norms, d_outputs, SIZE_MAX}, &sweep);
    fwrite(weights, 1, end - (char *)weights, stdout);
    return 0;
}
