/* Functors of the width GYRE_FUNCTOR_BITS, which the library states. Without it, they are as for a default
   Soufflé, and it states nothing. */
#include <string.h>

#ifdef GYRE_FUNCTOR_BITS
#include <gyre/functors.h>
#else
#include <stdint.h>
typedef int32_t gyre_number;
typedef uint32_t gyre_unsigned;
typedef float gyre_float;
#endif

gyre_number sub(gyre_number left, gyre_number right) { return left - right; }

gyre_unsigned flip(gyre_unsigned value) { return ~value; }

gyre_float scale(gyre_float value, const char* text, gyre_number sign) { return value * strlen(text) * sign; }

const char* tail(const char* text) { return text + 1; }
