#include "compiler/syntax/fact_list.h"

#include <algorithm>

namespace gyre::ast {
namespace {

bool is_plain(const Term& term) {
  using enum Term::Form;
  switch (term.form) {
    case Integer:
    case Unsigned:
    case Float:
    case String:
    case Nil:
    case Dollar:
    case Record:
    case Constructor:
      return std::ranges::all_of(term.operands, is_plain);
    default:
      return false;
  }
}

}  // namespace

struct FactList::Cursor {
  std::deque<Cell>::const_iterator cell;
  std::string_view texts;

  Term::Form unpack(std::string& text, SourceSpan& span, std::vector<Term>& operands) {
    const Cell& packed = *cell++;
    text = texts.substr(0, packed.text_size);
    texts.remove_prefix(packed.text_size);
    span = packed.span;
    operands.resize(packed.operands);
    for (Term& operand : operands) operand.form = unpack(operand.text, operand.span, operand.operands);
    return packed.form;
  }
};

bool FactList::try_add(const Literal& atom) {
  if (atom.stage != Stage::Current || !std::ranges::all_of(atom.terms, is_plain)) return false;
  pack(Term::Form::Record, atom.text, atom.span, atom.terms);
  ++size_;
  return true;
}

void FactList::pack(Term::Form form, const std::string& text, SourceSpan span,
                    const std::vector<Term>& operands) {
  cells_.push_back({span, static_cast<uint32_t>(text.size()), static_cast<uint32_t>(operands.size()), form});
  texts_ += text;
  for (const Term& operand : operands) pack(operand.form, operand.text, operand.span, operand.operands);
}

void FactList::for_each(const std::function<void(const Literal&)>& visit) const {
  Literal atom{Literal::Form::Atom};
  for (Cursor cursor{cells_.begin(), texts_}; cursor.cell != cells_.end();) {
    cursor.unpack(atom.text, atom.span, atom.terms);
    visit(atom);
  }
}

}  // namespace gyre::ast
