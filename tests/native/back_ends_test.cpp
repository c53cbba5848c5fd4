// Both back ends against C++, for each operation of the IR.
#include <doctest/doctest.h>

#include <bit>
#include <cmath>
#include <functional>
#include <limits>
#include <numeric>
#include <optional>

#include "compiler/native/builder.h"
#include "compiler/native/code_cache.h"

namespace gyre::ir {
namespace {

using Words = std::vector<uint64_t>;
using Result = std::optional<uint64_t>;

constexpr uint64_t kLeast = uint64_t{1} << 63U;

/// A function that works on an array of words, with the code of both back ends.
class Compiled {
 public:
  explicit Compiled(const std::function<void(Builder&, Value words)>& write) {
    Builder builder;
    write(builder, builder.argument());
    const Function function = builder.take();
    quick_ = cache_.compile(function, false).function;
    optimized_ = cache_.compile(function, true).function;
  }

  void check(const Words& given, const Words& expected) const {
    for (const auto function : {quick_, optimized_}) {
      Words words = given;
      function(words.data());
      REQUIRE(words == expected);
    }
  }

 private:
  native::CodeCache cache_{""};
  void (*quick_)(void*);
  void (*optimized_)(void*);
};

int64_t as_signed(uint64_t bits) { return static_cast<int64_t>(bits); }
uint64_t bits_of(double real) { return std::bit_cast<uint64_t>(real); }

Result on_integers(Op op, uint64_t left, uint64_t right) {
  int64_t ignored = 0;
  const bool divides = right != 0 && (left != kLeast || as_signed(right) != -1);
  const auto provided = [](bool is_defined, auto value) {
    return is_defined ? Result(value()) : std::nullopt;
  };
  // clang-format off
  switch (op) {
    case Op::Add: return left + right;
    case Op::Subtract: return left - right;
    case Op::Multiply: return left * right;
    case Op::Divide: return provided(divides, [&] { return left / right; });
    case Op::Remainder: return provided(divides, [&] { return left % right; });
    case Op::SignedDivide: return provided(divides, [&] { return as_signed(left) / as_signed(right); });
    case Op::SignedRemainder: return provided(divides, [&] { return as_signed(left) % as_signed(right); });
    case Op::And: return left & right;
    case Op::Or: return left | right;
    case Op::Xor: return left ^ right;
    case Op::ShiftLeft: return provided(right < 64, [&] { return left << right; });
    case Op::ShiftRight: return provided(right < 64, [&] { return left >> right; });
    case Op::SignedShiftRight: return provided(right < 64, [&] { return as_signed(left) >> right; });
    case Op::Equal: return left == right;
    case Op::Differs: return left != right;
    case Op::Less: return left < right;
    case Op::AtMost: return left <= right;
    case Op::SignedLess: return as_signed(left) < as_signed(right);
    case Op::AddOverflows: return __builtin_add_overflow(as_signed(left), as_signed(right), &ignored);
    case Op::SubtractOverflows: return __builtin_sub_overflow(as_signed(left), as_signed(right), &ignored);
    default: return __builtin_mul_overflow(as_signed(left), as_signed(right), &ignored);
  }
  // clang-format on
}

TEST_CASE("operations on integers, with constants and as conditions") {
  const Words samples{0, 1, 5, 63, 0x7fff'ffff, 0x8000'0000, 0xffff'ffff, kLeast - 1, kLeast, ~uint64_t{0}};
  for (const Op op : {Op::Add,
                      Op::Subtract,
                      Op::Multiply,
                      Op::Divide,
                      Op::Remainder,
                      Op::SignedDivide,
                      Op::SignedRemainder,
                      Op::And,
                      Op::Or,
                      Op::Xor,
                      Op::ShiftLeft,
                      Op::ShiftRight,
                      Op::SignedShiftRight,
                      Op::Equal,
                      Op::Differs,
                      Op::Less,
                      Op::AtMost,
                      Op::SignedLess,
                      Op::AddOverflows,
                      Op::SubtractOverflows,
                      Op::MultiplyOverflows}) {
    for (const Result constant : {Result(), Result(5), Result(0x8000'0000), Result(~uint64_t{0})}) {
      const Compiled compiled([&](Builder& ir, Value words) {
        const auto result = [&] {
          return ir.apply(op, ir.load(words), constant ? Operand(*constant) : ir.load(ir.at(words, 8)));
        };
        ir.store(ir.at(words, 16), as_word(result()));
        ir.when(op >= Op::Equal ? !result() : equal(result(), 0), Odds::Even,
                [&] { ir.store(ir.at(words, 24), 1); });
      });
      for (const uint64_t left : samples) {
        for (const uint64_t right : constant ? Words{*constant} : samples) {
          if (const Result expected = on_integers(op, left, right))
            compiled.check({left, right, 0, 0}, {left, right, *expected, *expected == 0 ? 1U : 0U});
        }
      }
    }
  }
}

TEST_CASE("operations on reals") {
  constexpr double kInfinity = std::numeric_limits<double>::infinity();
  const std::vector<double> samples{-0.0, 0.25, -1.5, 1e300, kInfinity, std::nan("")};
  const auto canonical = [](double real) { return std::isnan(real) ? 1 : bits_of(real); };
  const Compiled compiled([](Builder& ir, Value words) {
    const Value left = ir.load_as(Type::Real, words);
    const Value right = ir.load_as(Type::Real, ir.at(words, 8));
    uint64_t offset = 8;
    const auto store = [&](Value real) {
      ir.store(ir.at(words, offset += 8), ir.select(ir.apply(Op::IsNan, real), 1, as_word(real)));
    };
    for (const Op op : {Op::RealAdd, Op::RealSubtract, Op::RealMultiply, Op::RealDivide})
      store(ir.apply(op, left, right));
    store(ir.apply(Op::Sqrt, left));
    for (const Op op : {Op::RealLess, Op::RealAtMost})
      ir.store(ir.at(words, offset += 8), as_word(ir.apply(op, left, right)));
  });
  for (const double left : samples) {
    for (const double right : samples) {
      compiled.check({bits_of(left), bits_of(right), 0, 0, 0, 0, 0, 0, 0},
                     {bits_of(left), bits_of(right), canonical(left + right), canonical(left - right),
                      canonical(left * right), canonical(left / right), canonical(std::sqrt(left)),
                      left < right ? 1U : 0U, left <= right ? 1U : 0U});
    }
  }
}

TEST_CASE("conversions, also those that only LLVM compiles") {
  const auto check = [](Op op, Type type, uint64_t given, uint64_t expected) {
    Compiled([&](Builder& ir, Value words) {
      ir.store(words, ir.apply(op, ir.load_as(type, words)));
    }).check({given}, {expected});
  };
  check(Op::SignedToReal, Type::Word, ~uint64_t{2}, bits_of(-3));
  check(Op::UnsignedToReal, Type::Word, kLeast, bits_of(0x1p63));
  check(Op::RealToSigned, Type::Real, bits_of(-3.75), ~uint64_t{2});
  check(Op::RealToUnsigned, Type::Real, bits_of(0x1p63), kLeast);
  check(Op::Floor, Type::Real, bits_of(-3.25), bits_of(-4));
  check(Op::Ceil, Type::Real, bits_of(-3.25), bits_of(-3));
  check(Op::TrailingZeros, Type::Word, kLeast, 63);
}

TEST_CASE("narrow and atomic accesses touch only their bytes") {
  constexpr uint64_t kHeld = 0x8877'6655'4433'2211;
  Compiled([](Builder& ir, Value words) {
    const auto word = [&](uint64_t position) { return ir.at(words, 8 * position); };
    ir.store(word(0), 0xffff, 1);
    ir.store(word(1), ir.load(ir.at(word(1), 7), 1), 4);
    ir.store(word(5), ir.exchange(word(2), 0x1ff, 1, Order::Acquire));
    ir.store(word(6), ir.compare_exchange(word(3), ir.value(0x4433'2211), ir.value(7), 4));
    ir.store(word(7), ir.compare_exchange(word(4), ir.value(1), ir.value(7), 8));
    ir.atomic_or(word(4), ir.value(0xff));
  })
      .check(Words(8, kHeld), {kHeld | 0xffU, 0x8877'6655'0000'0088, kHeld | 0xffU, 0x8877'6655'0000'0007,
                               kHeld | 0xffU, 0x11, 0x4433'2211, kHeld});
}

uint64_t weigh(uint64_t first, uint64_t second, uint64_t third, uint64_t fourth, uint64_t fifth) {
  return first + (2 * second) + (3 * third) + (4 * fourth) + (5 * fifth);
}

TEST_CASE("more values than registers live across calls and loops") {
  constexpr uint64_t kValues = 20;
  constexpr uint64_t kRounds = 3;
  const Compiled compiled([](Builder& ir, Value words) {
    const auto load_all = [&] {
      std::vector<Value> all;
      all.reserve(kValues);
      for (uint64_t position = 0; position < kValues; ++position)
        all.push_back(ir.load(ir.at(words, 8 * position)));
      return all;
    };
    const std::vector<Value> before = load_all();
    const Variable round = ir.variable(0);
    const Block body = ir.block();
    ir.jump_and_enter(body);
    const std::vector<Value> held = load_all();
    const Value weight = ir.call(as_pointer(ir.value(reinterpret_cast<uintptr_t>(&weigh))),
                                 {held[4], held[3], held[2], held[1], before[0]}, Type::Word);
    for (uint64_t position = 0; position < kValues; ++position)
      ir.store(ir.at(words, 8 * position), held[position] + before[position] + weight);
    round.set(round.get() + 1);
    ir.leave_if(round.get() < kRounds, body);
  });
  Words given(kValues);
  std::iota(given.begin(), given.end(), 1);
  Words expected = given;
  for (uint64_t round = 0; round < kRounds; ++round) {
    const uint64_t weight = weigh(expected[4], expected[3], expected[2], expected[1], given[0]);
    for (uint64_t position = 0; position < kValues; ++position)
      expected[position] += given[position] + weight;
  }
  compiled.check(given, expected);
}

}  // namespace
}  // namespace gyre::ir
