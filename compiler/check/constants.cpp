#include "compiler/check/constants.h"

#include <charconv>

namespace gyre::check {
namespace {

using Form = ast::Term::Form;

template <class Number, class... Base>
std::optional<Number> parsed(std::string_view text, Base... base) {
  Number number{};
  if (std::from_chars(text.data(), text.data() + text.size(), number, base...).ec != std::errc())
    return std::nullopt;
  return number;
}

std::optional<Word> record_value(const ast::Term& term, TypeId type, const Scope& scope, Context& context) {
  const Type& record = context.program.types[type];
  std::vector<Word> words;
  uint32_t branch = 0;
  if (record.algebraic) {
    if (term.form != Form::Constructor &&
        (term.form != Form::Dollar || context.parameter_names.find(scope, term.text))) {
      return std::nullopt;
    }
    const auto constructor = context.constructor_names.find(scope, scope.bound(term.text));
    if (!constructor || constructor->type != type) return std::nullopt;
    branch = constructor->position;
    words.push_back(branch);
  } else if (term.form != Form::Record) {
    return term.form == Form::Nil ? std::optional(kNil) : std::nullopt;
  }
  if (!append_constants(term.operands, record.branches[branch].fields, scope, context, words))
    return std::nullopt;
  return context.pool.intern_record(words);
}

}  // namespace

std::optional<Word> numeric_value(const ast::Term& literal, Kind kind) {
  const bool admitted = (literal.form == Form::Integer && is_numeric(kind)) ||
                        (literal.form == Form::Unsigned && kind == Kind::Unsigned) ||
                        (literal.form == Form::Float && kind == Kind::Float);
  if (!admitted) return std::nullopt;
  const bool negative = literal.text.starts_with('-');
  const std::string_view digits = std::string_view(literal.text).substr(negative ? 1 : 0);
  const int base = digits.starts_with("0x") ? 16 : digits.starts_with("0b") ? 2 : 10;
  if (kind == Kind::Float && base == 10) {
    const auto value = parsed<double>(literal.text);
    return value ? std::optional(from_float(*value)) : std::nullopt;
  }
  const auto magnitude = parsed<Word>(digits.substr(base == 10 ? 0 : 2), base);
  if (!magnitude) return std::nullopt;
  if (kind == Kind::Float) return from_float(static_cast<double>(*magnitude) * (negative ? -1 : 1));
  if (negative)
    return *magnitude <= (kind == Kind::Number ? kSignBit : 0) ? std::optional(-*magnitude) : std::nullopt;
  return kind == Kind::Unsigned || base != 10 || *magnitude < kSignBit ? magnitude : std::nullopt;
}

std::optional<Word> constant_value(const ast::Term& term, TypeId type, const Scope& scope, Context& context) {
  const Kind kind = context.program.types[type].kind;
  if (kind == Kind::Record) return record_value(term, type, scope, context);
  if (kind == Kind::Symbol && term.form == Form::String) return context.pool.intern_symbol(term.text);
  return numeric_value(term, kind);
}

bool append_constants(const std::vector<ast::Term>& terms, const std::vector<Attribute>& attributes,
                      const Scope& scope, Context& context, std::vector<Word>& words) {
  if (terms.size() != attributes.size()) return false;
  const size_t start = words.size();
  for (size_t position = 0; position < terms.size(); ++position) {
    const auto value = constant_value(terms[position], attributes[position].type, scope, context);
    if (!value) {
      words.resize(start);
      return false;
    }
    words.push_back(*value);
  }
  return true;
}

}  // namespace gyre::check
