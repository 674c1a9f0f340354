/* Vanishing gradients pass through the denormal numbers, on which x86 processors run up to 100 times slower. */
#pragma once

#if defined(__x86_64__) || defined(_M_X64)
#include <xmmintrin.h>

/* Makes this thread treat them as zero. Returns the mode to restore. */
static inline unsigned w2v_flush_denormals(void) {
    const unsigned mode = _mm_getcsr(), results_and_operands = 0x8040;
    _mm_setcsr(mode | results_and_operands);
    return mode;
}

static inline void w2v_restore_denormals(unsigned mode) { _mm_setcsr(mode); }
#else
static inline unsigned w2v_flush_denormals(void) { return 0; }
static inline void w2v_restore_denormals(unsigned mode) { (void)mode; }
#endif
