// A user's library, for the tests of `.functor`.
#define GYRE_FUNCTOR_BITS 64
#include <gyre/functors.h>

#include <cstring>

extern "C" {

double weigh(int64_t offset, double factor, const char* text, uint64_t large) {
  return (factor * static_cast<double>(std::strlen(text) + (large >> 60U))) + static_cast<double>(offset);
}

const char* after_colon(const char* text) {
  const char* colon = std::strchr(text, ':');
  return colon == nullptr ? nullptr : colon + 1;
}

int64_t least() { return INT64_MIN; }
}
