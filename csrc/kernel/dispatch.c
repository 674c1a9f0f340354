#include "kernel.h"
#include "../simd/targets.h"

W2V_DEFINE_DISPATCH(w2v_available_kernel, w2v_kernel)
