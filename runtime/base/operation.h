#pragma once

#include <cstdint>
#include <string_view>

#include "runtime/base/value.h"

namespace gyre {

/// The built-in functions. Each is overloaded on the kind of its first operand.
enum class Operation : uint8_t {
  // Two numeric operands of one kind. Min and Max also take symbols.
  Add,
  Subtract,
  Multiply,
  Divide,
  Modulo,
  Power,
  Min,
  Max,
  // One numeric operand.
  Negate,
  Abs,
  // One float.
  Sqrt,
  Log,
  Exp,
  Floor,
  Ceil,
  /// A float, and perhaps a number of digits.
  Round,
  // Numbers or unsigneds. Shift counts are taken modulo 64; the logical ones give 0 or 1.
  BitAnd,
  BitOr,
  BitXor,
  BitNot,
  ShiftLeft,
  ShiftRight,
  ShiftRightUnsigned,
  LogicalAnd,
  LogicalOr,
  LogicalXor,
  LogicalNot,
  // One operand of any primitive kind.
  ToNumber,
  ToUnsigned,
  ToFloat,
  ToString,
  // Symbols. Concatenate takes two or more. Match(pattern, text) and Contains(part, text) give 0 or 1.
  Concatenate,
  Length,
  Substring,
  Match,
  Contains,
  Lower,
  Upper,
  Trim,
  Replace,    ///< (pattern, with, text)
  Finds,      ///< (pattern, text): 1 if the pattern matches somewhere, and otherwise 0.
  Extract,    ///< (pattern, text): the first group of the first match, or the empty symbol.
  PartCount,  ///< (text, separator)
  Part,       ///< (text, separator, a number from 0): the empty symbol beyond the last.
  ToTime,
  FormatTime,  ///< (format, a number)
  /// One symbol: always an error, with that message.
  Fail,
  // One operand of any type, giving a number.
  Ordinal,
  Hash,
  /// The operand's word, read as the result's type: `as` between kinds.
  Reinterpret,
  /// One operand, giving 1 if computing it fails and otherwise 0. Only the optimizer writes it.
  Fails,
  /// No operands: a number that differs on every call.
  AutoIncrement,
};

/// How programs write it: "+", "band", "strlen".
std::string_view spelling(Operation operation);

/// Whether it stands between its two operands.
bool is_infix(Operation operation);

/// Whether some operands make it an error: overflow, division by zero, or a value that does not convert.
/// With `wrap`, overflow is no error.
bool can_fail(Operation operation, Kind operand, bool wrap);

}  // namespace gyre
