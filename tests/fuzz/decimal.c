/* libFuzzer target: the number parser and printer of vector files, against the C library's. */
#include "decimal.h"

#include <assert.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

static void assert_reads_as(const char *text, size_t bytes, const float *values, size_t count) {
    char *ended = calloc(bytes + 1, 1), *at = memcpy(ended, text, bytes);
    for (size_t k = 0; k < count; k++) {
        const float expected = (float)strtod(at, &at);
        assert(memcmp(&expected, values + k, sizeof expected) == 0);
    }
    assert(at + strspn(at, " \t\r") == ended + bytes);
    free(ended);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    for (size_t count = 1; count <= 3 && size; count++) {
        float *values = malloc(count * sizeof *values);
        if (w2v_parse_floats(values, (const char *)data, size, count) == 0)
            assert_reads_as((const char *)data, size, values, count);
        if (size >= count * sizeof *values) {
            char *text = malloc(count * W2V_MAX_DECIMAL_BYTES);
            const size_t bytes = w2v_format_floats(text, memcpy(values, data, count * sizeof *values), count);
            if (bytes) assert_reads_as(text, bytes, values, count);
            free(text);
        }
        free(values);
    }
    return 0;
}
