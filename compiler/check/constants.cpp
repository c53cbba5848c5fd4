#include "compiler/check/constants.h"

#include "runtime/base/number_text.h"
#include "runtime/base/optional.h"

namespace gyre::check {
namespace {

using Form = ast::Term::Form;

std::optional<Word> record_value(const ast::Term& term, TypeId type, const Scope& scope, Context& context) {
  const Type& record = context.program.types[type];
  std::vector<Word> words;
  uint32_t branch = 0;
  if (is_optional(record) && term.form != Form::Nil) {
    const auto value = constant_value(term, present_type(type, context.program.types), scope, context);
    return value ? std::optional(boxed(*value, context.pool)) : std::nullopt;
  }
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
  const bool gives_bits =
      kind == Kind::Number && (literal.text.starts_with("0x") || literal.text.starts_with("0b"));
  return parse_numeric(literal.text, gives_bits ? Kind::Unsigned : kind);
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
