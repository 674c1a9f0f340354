#include "decimal.h"

#include <math.h>
#include <stdint.h>
#include <string.h>

enum { MAX_POWER = 22 }; /* the last power of ten that a double holds exactly */

static const double powers_of_ten[MAX_POWER + 1] = {1e0,  1e1,  1e2,  1e3,  1e4,  1e5,  1e6,  1e7,
                                                    1e8,  1e9,  1e10, 1e11, 1e12, 1e13, 1e14, 1e15,
                                                    1e16, 1e17, 1e18, 1e19, 1e20, 1e21, 1e22};

static inline int is_blank(char c) { return c == ' ' || c == '\t' || c == '\r'; }

static inline const char *read_digits(uint64_t *number, const char *p, const char *end) {
    uint64_t value = *number;
    for (; p < end && (unsigned)(*p - '0') < 10; p++) value = value * 10 + (unsigned)(*p - '0');
    *number = value;
    return p;
}

/* Whether an error of a few units in the last place could change which float `value` rounds to. */
static inline int is_near_tie(double value) {
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    return ((bits - 0x10000000u + 4) & 0x1FFFFFFFu) <= 8;
}

/* Returns where the number at p ends, or NULL to decline. */
static inline const char *parse_float(float *value, const char *p, const char *end) {
    const int negative = *p == '-';
    const char *const start = p += negative;
    uint64_t digits = 0, written_power = 0;
    p = read_digits(&digits, p, end);
    ptrdiff_t length = p - start, power = 0;
    if (p < end && *p == '.') {
        const char *fraction = ++p;
        p = read_digits(&digits, p, end);
        length += p - fraction;
        power = fraction - p;
    }
    if (length == 0) return NULL;
    for (const char *zero = start; length > 19 && zero < p && (*zero == '0' || *zero == '.'); zero++)
        length -= *zero == '0';
    if (length > 19) return NULL; /* `digits` may have overflowed */
    if (end - p > 1 && (*p == 'e' || *p == 'E')) {
        const char sign = p[1], *const first = p + 1 + (sign == '-' || sign == '+');
        p = read_digits(&written_power, first, end);
        if (p == first || p - first > 3) return NULL;
        power += sign == '-' ? -(ptrdiff_t)written_power : (ptrdiff_t)written_power;
    }
    if (power < -MAX_POWER || power > 0) return NULL;
    const double size = (double)digits / powers_of_ten[-power];
    if (digits >> 53 && is_near_tie(size)) return NULL;
    *value = (float)size * (float)(1 - 2 * negative);
    return p;
}

int w2v_parse_floats(float *values, const char *text, size_t bytes, size_t count) {
    const char *p = text, *const end = text + bytes;
    for (size_t k = 0; k < count; k++) {
        const char *const gap = p;
        while (p < end && is_blank(*p)) p++;
        if (p == gap || p == end || !(p = parse_float(values + k, p, end))) return -1;
    }
    while (p < end && is_blank(*p)) p++;
    return p == end ? 0 : -1;
}

/* `size` times 10^places, rounded to the nearest whole number, and to an even one at a tie. */
static inline uint32_t round_at(double size, int places) {
    const double pushes_out_fraction = 4503599627370496.0;
    return (uint32_t)(size * powers_of_ten[places] + pushes_out_fraction - pushes_out_fraction);
}

static inline int reads_back(float size, int places) {
    return (float)(round_at(size, places) / powers_of_ten[places]) == size;
}

static inline char *write_digits(char *p, uint32_t number, int count) {
    for (int k = count; k-- > 0; number /= 10) p[k] = (char)('0' + number % 10);
    return p + count;
}

/* `size` is 0, or lies between 1e-13 and 1e6. */
static inline char *format_size(char *p, float size) {
    int lead = size >= 1 ? 5 : size > 0 ? -1 : 0; /* the power of ten of the first digit */
    while (size > 0 && size * powers_of_ten[8 - lead] < 1e8) lead--;
    const int scientific = lead < -4;
    int places = 8 - lead; /* nine digits always suffice */
    while (places > 0 && reads_back(size, places - 1)) places--;
    const uint32_t digits = round_at(size, places);
    int length = 1;
    while (length < 10 && digits >= powers_of_ten[length]) length++;

    const int fraction = scientific ? length - 1 : places;
    const uint32_t unit = fraction < length ? (uint32_t)powers_of_ten[fraction] : UINT32_MAX;
    p = write_digits(p, digits / unit, fraction < length ? length - fraction : 1);
    if (fraction || !scientific) {
        *p++ = '.';
        p = write_digits(p, digits % unit, fraction ? fraction : 1);
    }
    if (!scientific) return p;
    memcpy(p, "e-", 2);
    return write_digits(p + 2, (uint32_t)(places - fraction), 2);
}

size_t w2v_format_floats(char *text, const float *values, size_t count) {
    char *p = text;
    for (size_t k = 0; k < count; k++) {
        const float size = fabsf(values[k]);
        if (size != 0 && !(size > 1e-13f && size < 1e6f)) return 0;
        memcpy(p, " -", 2);
        p = format_size(p + 1 + (signbit(values[k]) != 0), size);
    }
    return (size_t)(p - text);
}
