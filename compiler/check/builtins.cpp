#include "compiler/check/builtins.h"

#include <algorithm>
#include <array>
#include <stdexcept>

namespace gyre::check {
namespace {

using enum Operation;

constexpr Kinds kFloats = only(Kind::Float);
constexpr Kinds kSymbols = only(Kind::Symbol);

constexpr auto kBuiltins = std::to_array<Builtin>({
    {Add, 2, 2, kPrimitives},  // joins symbols
    {Subtract, 2, 2, kNumerics},
    {Multiply, 2, 2, kNumerics},
    {Divide, 2, 2, kNumerics},
    {Modulo, 2, 2, kNumerics},
    {Power, 2, 2, kNumerics},
    {Min, 2, Builtin::kAnyNumber, kPrimitives},
    {Max, 2, Builtin::kAnyNumber, kPrimitives},
    {Negate, 1, 1, kNumerics},
    {Abs, 1, 1, kNumerics},
    {Sqrt, 1, 1, kFloats},
    {Log, 1, 1, kFloats},
    {Exp, 1, 1, kFloats},
    {Floor, 1, 1, kFloats},
    {Ceil, 1, 1, kFloats},
    {Round, 1, 2, kFloats, {}, true},
    {BitAnd, 2, 2, kIntegers},
    {BitOr, 2, 2, kIntegers},
    {BitXor, 2, 2, kIntegers},
    {BitNot, 1, 1, kIntegers},
    {ShiftLeft, 2, 2, kIntegers},
    {ShiftRight, 2, 2, kIntegers},
    {ShiftRightUnsigned, 2, 2, kIntegers},
    {LogicalAnd, 2, 2, kIntegers},
    {LogicalOr, 2, 2, kIntegers},
    {LogicalXor, 2, 2, kIntegers},
    {LogicalNot, 1, 1, kIntegers},
    {ToNumber, 1, 1, kPrimitives, Kind::Number},
    {ToUnsigned, 1, 1, kPrimitives, Kind::Unsigned},
    {ToFloat, 1, 1, kPrimitives, Kind::Float},
    {ToString, 1, 1, kPrimitives, Kind::Symbol},
    {Concatenate, 1, Builtin::kAnyNumber, kSymbols},
    {Length, 1, 1, kSymbols, Kind::Number},
    {Substring, 3, 3, kSymbols, {}, true},
    {Lower, 1, 1, kSymbols},
    {Upper, 1, 1, kSymbols},
    {Trim, 1, 1, kSymbols},
    {Replace, 3, 3, kSymbols},
    {Extract, 2, 2, kSymbols},
    {ToTime, 1, 1, kSymbols, Kind::Number},
    {FormatTime, 2, 2, kSymbols, {}, true},
    {Match, 2, 2, kSymbols, Kind::Number},
    {Contains, 2, 2, kSymbols, Kind::Number},
    {Fail, 1, 1, kSymbols, Kind::Number},
    {Ordinal, 1, 1, kAnyKind, Kind::Number},
    {Hash, 1, 1, kAnyKind, Kind::Number},
    {AutoIncrement, 0, 0, kAnyKind, Kind::Number},
});

}  // namespace

const Builtin* find_builtin(std::string_view name, size_t operands) {
  const Builtin* found = nullptr;
  for (const Builtin& candidate : kBuiltins) {
    if (spelling(candidate.operation) != name) continue;
    if (found == nullptr || candidate.fewest_operands == operands) found = &candidate;
  }
  return found;
}

const Builtin& builtin(Operation operation) {
  const auto* found = std::ranges::find(kBuiltins, operation, &Builtin::operation);
  if (found == kBuiltins.end()) throw std::logic_error("an operation without a signature");
  return *found;
}

std::vector<std::string_view> function_names() {
  std::vector<std::string_view> names{"range", "split"};
  for (const Builtin& candidate : kBuiltins) {
    if (!is_infix(candidate.operation)) names.push_back(spelling(candidate.operation));
  }
  return names;
}

}  // namespace gyre::check
