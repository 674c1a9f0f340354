#include "../simd/targets.h"
#include "kernel.h"

W2V_DEFINE_DISPATCH(w2v_available_rnn_kernel, w2v_rnn_kernel)
