// The syntax of rules, as written: nothing is looked up yet.
#pragma once

#include <string>
#include <vector>

#include "runtime/base/source.h"

namespace gyre::ast {

struct Name {
  std::string text;  ///< With its qualifiers: "a.edge".
  SourceSpan span;
};

struct Literal;

struct Term {
  enum class Form : uint8_t {
    Variable,
    Wildcard,
    Integer,        ///< `text` has the sign and the digits. It may be of any numeric type.
    Unsigned,       ///< Likewise, without the `u`.
    Float,          ///< Likewise.
    String,         ///< `text` is the value.
    Nil,            ///< `nil`
    Record,         ///< `[operands]`
    Dollar,         ///< `$text`: a parameter, `$superstep`, or a constructor without fields.
    Constructor,    ///< `$text(operands)`
    Call,           ///< An operator or a built-in function.
    UserCall,       ///< `@text(operands)`
    Cast,           ///< `as(operand, text)`
    Aggregate,      ///< `text operand : { body }`, where `count` has no operand.
    UserAggregate,  ///< `@@text operand : operand, { body }`
    Labelled,       ///< `text: operand`, the argument for the column of that name.
  };

  Form form = Form::Wildcard;
  std::string text;
  SourceSpan span;
  std::vector<Term> operands;
  std::vector<Literal> body;  ///< One literal for an aggregate, else none.
  uint32_t depth = 0;         ///< The levels of terms below it.
};

/// Which value of a relation an atom means inside `.iterate`.
enum class Stage : uint8_t { Current, Next, Update };

struct Literal {
  enum class Form : uint8_t {
    Atom,        ///< `text(terms)`, also for `match` and `contains`.
    Comparison,  ///< `text` stands between two terms.
    All,         ///< The conjunction of `parts`; `true` has none.
    Any,         ///< Their disjunction; `false` has none.
  };

  Form form = Form::All;
  std::string text;
  SourceSpan span;
  std::vector<Term> terms;
  std::vector<Literal> parts;
  Stage stage = Stage::Current;
  bool negated = false;
};

}  // namespace gyre::ast
