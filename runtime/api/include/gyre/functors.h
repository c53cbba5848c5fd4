/* Lets a library of functors state the width of its numbers, so that its users need no --functor-bits.
 *
 *   #define GYRE_FUNCTOR_BITS 64
 *   #include <gyre/functors.h>
 *
 *   gyre_number twice(gyre_number x) { return 2 * x; }
 *
 * A default Soufflé has 32 bits. Any number of a library's files may include this, all with one width. */
#ifndef GYRE_FUNCTORS_H
#define GYRE_FUNCTORS_H
/* NOLINTBEGIN(modernize-use-using,readability-identifier-naming,misc-definitions-in-headers) */

#include <stdint.h>

#if GYRE_FUNCTOR_BITS == 32
typedef int32_t gyre_number;
typedef uint32_t gyre_unsigned;
typedef float gyre_float;
#elif GYRE_FUNCTOR_BITS == 64
typedef int64_t gyre_number;
typedef uint64_t gyre_unsigned;
typedef double gyre_float;
#else
#error "define GYRE_FUNCTOR_BITS as 32 or 64 before including gyre/functors.h"
#endif

#ifdef __cplusplus
extern "C" {
#endif

/* What Gyre looks up. It is weak, so that several files may define it. */
extern const uint32_t gyre_functor_bits __attribute__((weak, visibility("default")));
const uint32_t gyre_functor_bits = GYRE_FUNCTOR_BITS;

#ifdef __cplusplus
}
#endif

/* NOLINTEND(modernize-use-using,readability-identifier-naming,misc-definitions-in-headers) */
#endif
