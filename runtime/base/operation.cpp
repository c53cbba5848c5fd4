#include "runtime/base/operation.h"

#include <array>

namespace gyre {

std::string_view spelling(Operation operation) {
  static constexpr std::array<std::string_view, static_cast<size_t>(Operation::AutoIncrement) + 1> kSpellings{
      "+",      "-",       "*",     "/",         "%",           "^",           "min",       "max",
      "-",      "abs",     "sqrt",  "log",       "exp",         "floor",       "ceil",      "round",
      "band",   "bor",     "bxor",  "bnot",      "bshl",        "bshr",        "bshru",     "land",
      "lor",    "lxor",    "lnot",  "to_number", "to_unsigned", "to_float",    "to_string", "cat",
      "strlen", "substr",  "match", "contains",  "lower",       "upper",       "trim",      "replace",
      "finds",  "extract", "parts", "split",     "to_time",     "format_time", "fail",      "ord",
      "hash",   "as",      "fails", "autoinc"};
  return kSpellings[static_cast<size_t>(operation)];
}

bool is_infix(Operation operation) {
  return operation <= Operation::Power ||
         (operation >= Operation::BitAnd && operation <= Operation::LogicalXor &&
          operation != Operation::BitNot);
}

bool can_fail(Operation operation, Kind operand, bool wrap) {
  switch (operation) {
    case Operation::Add:
    case Operation::Subtract:
    case Operation::Multiply:
    case Operation::Negate:
    case Operation::Abs:
      return operand == Kind::Number && !wrap;
    case Operation::Power:
      return operand == Kind::Number;
    case Operation::Divide:
    case Operation::Modulo:
      return operand != Kind::Float;
    case Operation::ToNumber:
    case Operation::ToUnsigned:
      return operand == Kind::Symbol || operand == Kind::Float;
    case Operation::ToFloat:
      return operand == Kind::Symbol;
    case Operation::Match:
    case Operation::Replace:
    case Operation::Finds:
    case Operation::ToTime:
    case Operation::FormatTime:
    case Operation::Fail:
      return true;
    default:
      return false;
  }
}

}  // namespace gyre
