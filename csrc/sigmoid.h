#pragma once

/* The sigmoid is within float rounding of 0 or 1 beyond this score. */
#define W2V_MAX_SCORE 17.0f
