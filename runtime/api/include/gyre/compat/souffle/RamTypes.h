// Soufflé's names for the values that functors take and return. Compile with -DRAM_DOMAIN_SIZE=64 for
// 64 bits; the default is 32. The library states its width, so its users need no --functor-bits.
#pragma once
// NOLINTBEGIN(readability-identifier-naming,misc-definitions-in-headers)

// Here and in the neighbouring headers, sources count on standard headers that they do not include.
#include <array>
#include <cstdint>
#include <cstring>
#include <iostream>
#include <limits>
#include <type_traits>

#if !defined(RAM_DOMAIN_SIZE) && defined(GYRE_FUNCTOR_BITS)
#define RAM_DOMAIN_SIZE GYRE_FUNCTOR_BITS
#elif !defined(RAM_DOMAIN_SIZE)
#define RAM_DOMAIN_SIZE 32
#endif
#ifndef GYRE_FUNCTOR_BITS
#define GYRE_FUNCTOR_BITS RAM_DOMAIN_SIZE
#elif GYRE_FUNCTOR_BITS != RAM_DOMAIN_SIZE
#error "GYRE_FUNCTOR_BITS and RAM_DOMAIN_SIZE differ"
#endif

#include "../../functor_tables.h"
#include "../../functors.h"

// Gyre calls the stateful functors only of a library that has this.
extern "C" {
extern const uint32_t gyre_functor_tables __attribute__((weak, visibility("default")));
const uint32_t gyre_functor_tables = gyre::kFunctorTablesFormat;
}

namespace souffle {

using RamSigned = gyre_number;
using RamUnsigned = gyre_unsigned;
using RamFloat = gyre_float;
/// Any value: a number, the bits of an unsigned or a float, or the handle of a symbol or a record.
using RamDomain = RamSigned;

template <class Element, std::size_t Arity>
using Tuple = std::array<Element, Arity>;

template <class Type>
constexpr bool isRamType =
    std::is_same_v<Type, RamSigned> || std::is_same_v<Type, RamUnsigned> || std::is_same_v<Type, RamFloat>;

template <class To = RamDomain, class From>
To ramBitCast(From value) {
  static_assert(isRamType<To> && isRamType<From>, "ramBitCast is for RamSigned, RamUnsigned and RamFloat");
  return __builtin_bit_cast(To, value);
}

constexpr RamUnsigned MIN_RAM_UNSIGNED = 0;
constexpr RamUnsigned MAX_RAM_UNSIGNED = ~MIN_RAM_UNSIGNED;
constexpr RamSigned MAX_RAM_SIGNED = MAX_RAM_UNSIGNED / 2;
constexpr RamSigned MIN_RAM_SIGNED = -MAX_RAM_SIGNED - 1;
constexpr RamFloat MAX_RAM_FLOAT = std::numeric_limits<RamFloat>::max();
constexpr RamFloat MIN_RAM_FLOAT = -MAX_RAM_FLOAT;
constexpr RamDomain RAM_BIT_SHIFT_MASK = std::numeric_limits<RamSigned>::digits;

}  // namespace souffle

// NOLINTEND(readability-identifier-naming,misc-definitions-in-headers)
