#include "compiler/syntax/rule_builder.h"

#include <fmt/core.h>

#include <charconv>

#include "compiler/syntax/limits.h"
#include "runtime/base/lists.h"

namespace gyre::syntax {
namespace {

using ast::Literal;
using ast::Term;
using Form = Term::Form;

std::string string_value(const Token& token) {
  constexpr std::string_view kEscapes = "\"'\\abfnrtv";
  constexpr std::string_view kMeanings = "\"'\\\a\b\f\n\r\t\v";
  const std::string_view text = token.text.substr(1, token.text.size() - 2);
  std::string value;
  for (size_t at = 0; at < text.size(); ++at) {
    if (text[at] != '\\') {
      value += text[at];
    } else if (const size_t escape = kEscapes.find(text[++at]); escape != std::string_view::npos) {
      value += kMeanings[escape];
    } else if (text[at] == '\r') {
      ++at;
    } else if (text[at] != '\n') {
      fail(token.span, R"(unknown escape in this symbol; a backslash is written '\\')");
    }
  }
  return value;
}

/// `1.2.3.4` is the signed 32-bit number with these four bytes.
std::string address_value(const Token& token) {
  uint32_t value = 0;
  for (size_t at = 0; at < token.text.size(); ++at) {
    uint8_t byte = 0;
    const auto [end, error] =
        std::from_chars(token.text.data() + at, token.text.data() + token.text.size(), byte);
    if (error != std::errc()) fail(token.span, "each part of an address is at most 255");
    value = value << 8U | byte;
    at = static_cast<size_t>(end - token.text.data());
  }
  return std::to_string(static_cast<int32_t>(value));
}

Term constant(const Token& token) {
  switch (token.kind) {
    case TokenKind::Unsigned:
      return {Form::Unsigned, std::string(token.text.substr(0, token.text.size() - 1)), token.span};
    case TokenKind::Float:
      return {Form::Float, std::string(token.text), token.span};
    case TokenKind::Address:
      return {Form::Integer, address_value(token), token.span};
    case TokenKind::String:
      return {Form::String, string_value(token), token.span};
    case TokenKind::Counter:
      return {Form::Call, "autoinc", token.span};
    default:
      return {Form::Integer, std::string(token.text), token.span};
  }
}

uint32_t depth_of(const Literal& literal) {
  uint32_t depth = 0;
  for (const Term& term : literal.terms) depth = std::max(depth, term.depth);
  for (const Literal& part : literal.parts) depth = std::max(depth, depth_of(part));
  return depth;
}

Term with_depth(Term term) {
  for (const Term& operand : term.operands) term.depth = std::max(term.depth, operand.depth + 1);
  for (const Literal& literal : term.body) term.depth = std::max(term.depth, depth_of(literal) + 1);
  if (term.depth > limits::kExpressionDepth) {
    fail(term.span,
         fmt::format("an expression may be at most {} operations deep; name a part with a variable",
                     limits::kExpressionDepth));
  }
  return term;
}

template <class... Operands>
Term operation(const Token& sign, Operands... operands) {
  Term term{Form::Call, std::string(sign.text), sign.span};
  (term.operands.push_back(std::move(operands)), ...);
  return with_depth(std::move(term));
}

/// A minus sign is part of a number.
Term with_prefix(const Token& sign, Term operand, const Token& last) {
  const bool is_number = operand.form == Form::Integer || operand.form == Form::Float;
  if (!sign.is(TokenKind::Minus) || !is_number || operand.text.starts_with('-'))
    return operation(sign, std::move(operand));
  operand.text.insert(0, 1, '-');
  operand.span = sign.span_to(last);
  return operand;
}

int precedence(const Token& sign) {
  constexpr std::array<std::string_view, 6> kLoosestFirst{"lor", "lxor", "land", "bor", "bxor", "band"};
  constexpr int kShift = kLoosestFirst.size();
  if (sign.says("*", "/", "%")) return kShift + 2;
  if (sign.says("+", "-")) return kShift + 1;
  return static_cast<int>(std::ranges::find(kLoosestFirst, sign.text) - kLoosestFirst.begin());
}

/// A list of one part is that part.
Literal unwrapped(Literal list) {
  return list.parts.size() == 1 ? std::move(list.parts.front()) : std::move(list);
}

}  // namespace

void fail(SourceSpan span, std::string message) { throw ParseFailure({span, std::move(message)}); }

std::optional<ast::Rule> flat_fact(std::span<const Token> piece) {
  using enum TokenKind;
  const size_t size = piece.size();
  if (size < 6 || !piece[0].is(Name) || !piece[1].is(OpenParen) || !piece[size - 3].is(CloseParen) ||
      !piece[size - 2].is(Dot))
    return std::nullopt;
  Literal atom{Literal::Form::Atom, std::string(piece[0].text), piece[0].span};
  atom.terms.reserve((size - 4) / 2);
  for (size_t at = 2; at < size - 2; at += 2) {
    const Token* sign = piece[at].is(Minus) ? &piece[at++] : nullptr;
    if (!piece[at].is(Integer, Unsigned, Float, String) || (!piece[at + 1].is(Comma) && at != size - 4))
      return std::nullopt;
    Term value = constant(piece[at]);
    atom.terms.push_back(sign != nullptr ? with_prefix(*sign, std::move(value), piece[at])
                                         : std::move(value));
  }
  ast::Rule fact;
  fact.heads.push_back(std::move(atom));
  return fact;
}

SourceSpan RuleBuilder::span(const antlr4::ParserRuleContext* tree) const {
  return token(tree->start).span_to(token(tree->stop));
}

ast::Name RuleBuilder::name(const antlr4::Token* parsed) const {
  const Token& word = token(parsed);
  return {word.is(TokenKind::String) ? string_value(word) : std::string(word.text), word.span};
}

ast::Name RuleBuilder::name(const Grammar::NameContext* tree) const {
  return {joined(tree->parts, [&](const antlr4::Token* part) { return token(part).text; }, "."), span(tree)};
}

ast::Rule RuleBuilder::rule(const Grammar::ClauseContext* tree) const {
  ast::Rule result;
  for (const auto* head : tree->heads) result.heads.push_back(atom(head));
  if (tree->better != nullptr) result.better = atom(tree->better);
  if (tree->condition != nullptr) result.body = body(tree->condition);
  return result;
}

Literal RuleBuilder::body(const Grammar::BodyContext* tree) const {
  Literal any{Literal::Form::Any, "", span(tree)};
  for (const auto* alternative : tree->alternatives) {
    Literal all{Literal::Form::All, "", span(alternative)};
    for (const auto* literal : alternative->literals) {
      Literal& part = all.parts.emplace_back(condition(literal));
      if (literal->negations.size() % 2 == 1) part.negated = !part.negated;
    }
    any.parts.push_back(unwrapped(std::move(all)));
  }
  return unwrapped(std::move(any));
}

Literal RuleBuilder::atom(const antlr4::Token* stage, const Grammar::NameContext* relation,
                          const Grammar::ExpressionsContext* arguments) const {
  ast::Name label = name(relation);
  Literal result{Literal::Form::Atom, std::move(label.text), label.span, terms(arguments)};
  if (stage != nullptr) result.stage = token(stage).says("next") ? ast::Stage::Next : ast::Stage::Update;
  return result;
}

Literal RuleBuilder::atom(const Grammar::AtomContext* tree) const {
  return atom(tree->stage, tree->relation, tree->arguments);
}

Literal RuleBuilder::condition(const Grammar::LiteralContext* tree) const {
  if (tree->comparator != nullptr) {
    const Token& sign = token(tree->comparator);
    Literal comparison{Literal::Form::Comparison, std::string(sign.text), sign.span};
    comparison.terms.push_back(term(tree->left));
    comparison.terms.push_back(term(tree->right));
    return comparison;
  }
  const auto* only = tree->left->operands.front();
  if (tree->left->operators.empty() && only->prefixes.empty()) {
    if (only->group != nullptr) return body(only->group);
    if (only->label != nullptr && (only->sigil == nullptr || token(only->sigil).is(TokenKind::Stage))) {
      if (only->arguments != nullptr) return atom(only->sigil, only->label, only->arguments);
      const ast::Name label = name(only->label);
      if (label.text == "true") return {Literal::Form::All, "", label.span};
      if (label.text == "false") return {Literal::Form::Any, "", label.span};
      fail(label.span,
           fmt::format("'{0}' is no condition; an atom has parentheses, as in '{0}()'", label.text));
    }
  }
  fail(span(tree), "this value is no condition; compare it with another, as in 'x = ...'");
}

std::vector<Term> RuleBuilder::terms(const Grammar::ExpressionsContext* tree) const {
  return mapped(tree->items, [&](const auto* item) {
    if (item->label == nullptr) return term(item->value);
    ast::Name label = name(item->label);
    return with_depth({Form::Labelled, std::move(label.text), label.span, {term(item->value)}});
  });
}

Term RuleBuilder::term(const Grammar::ExpressionContext* tree) const {
  size_t next = 0;
  return infix(tree, next, 0);
}

/// Reads from operand `next` on, while the operators bind at least as tightly as `loosest`.
Term RuleBuilder::infix(const Grammar::ExpressionContext* tree, size_t& next, int loosest) const {
  Term left = power(tree, next);
  while (next < tree->operands.size()) {
    const Token& sign = token(tree->operators[next - 1]);
    if (precedence(sign) < loosest) break;
    left = operation(sign, std::move(left), infix(tree, next, precedence(sign) + 1));
  }
  return left;
}

/// A run of `^` groups from the right, and `-a ^ b` is `-(a ^ b)`.
Term RuleBuilder::power(const Grammar::ExpressionContext* tree, size_t& next) const {
  const size_t first = next++;
  while (next < tree->operands.size() && token(tree->operators[next - 1]).says("^")) ++next;
  Term result;
  for (size_t position = next; position-- > first;) {
    Term base = primary(tree->operands[position]);
    if (position + 1 < next)
      base = operation(token(tree->operators[position]), std::move(base), std::move(result));
    result = prefixed(tree->operands[position], std::move(base));
  }
  return result;
}

Term RuleBuilder::prefixed(const Grammar::OperandContext* tree, Term operand) const {
  for (size_t position = tree->prefixes.size(); position-- > 0;) {
    operand = with_prefix(token(tree->prefixes[position]), std::move(operand), token(tree->stop));
  }
  return operand;
}

Term RuleBuilder::primary(const Grammar::OperandContext* tree) const {
  if (tree->constant != nullptr) return constant(token(tree->constant));
  if (tree->label != nullptr) return named(tree);
  if (tree->fold != nullptr) return aggregate(tree->fold);
  if (tree->bracket != nullptr) {
    return with_depth(
        {Form::Record, "", token(tree->bracket).span_to(token(tree->stop)), terms(tree->arguments)});
  }
  const auto* inner = tree->group->alternatives.front()->literals.front();
  if (inner->left->start != tree->group->start || inner->left->stop != tree->group->stop) {
    fail(span(tree->group), "expected one value between these parentheses; a record is written '[a, b]'");
  }
  return term(inner->left);
}

Term RuleBuilder::named(const Grammar::OperandContext* tree) const {
  ast::Name label = name(tree->label);
  const Token sigil = tree->sigil == nullptr ? Token{} : token(tree->sigil);
  if (sigil.is(TokenKind::Stage))
    fail(sigil.span, "an atom is a condition, and has no value to compute with");
  if (tree->sigil != nullptr) label.span = sigil.span_to(token(tree->label->stop));
  if (tree->arguments == nullptr) {
    if (sigil.is(TokenKind::At)) fail(label.span, "a functor is called with parentheses");
    return sigil.is(TokenKind::Dollar) ? Term{Form::Dollar, std::move(label.text), label.span}
                                       : word(std::move(label));
  }
  Term call{Form::Call, std::move(label.text), label.span, terms(tree->arguments)};
  if (sigil.is(TokenKind::Dollar)) call.form = Form::Constructor;
  if (sigil.is(TokenKind::At)) call.form = Form::UserCall;
  if (call.form == Form::Call && call.text == "as") {
    if (call.operands.size() != 2 || call.operands.back().form != Form::Variable) {
      fail(call.span, "a cast is written 'as(value, Type)'");
    }
    call.form = Form::Cast;
    call.text = std::move(call.operands.back().text);
    call.operands.pop_back();
  }
  return with_depth(std::move(call));
}

/// The predefined macros are known here too, so that they alone call for no preprocessor.
Term RuleBuilder::word(ast::Name name) const {
  if (name.text == "_") return {Form::Wildcard, "_", name.span};
  if (name.text == "nil") return {Form::Nil, "nil", name.span};
  if (name.text == "RAM_DOMAIN_SIZE") return {Form::Integer, "64", name.span};
  if (name.text == "__LINE__") return {Form::Integer, std::to_string(name.span.line), name.span};
  if (name.text == "__FILE__") return {Form::String, files_[name.span.file].name, name.span};
  return {Form::Variable, std::move(name.text), name.span};
}

Term RuleBuilder::aggregate(const Grammar::AggregateContext* tree) const {
  ast::Name label = name(tree->word);
  Term result{tree->first == nullptr ? Form::Aggregate : Form::UserAggregate, std::move(label.text),
              label.span};
  if (tree->value != nullptr) result.operands.push_back(term(tree->value));
  if (tree->first != nullptr) {
    result.operands.push_back(term(tree->first));
  } else if (result.text == "count" && tree->value != nullptr) {
    fail(span(tree->value), "'count' takes no value; write 'count : { ... }'");
  } else if (result.text != "count" && tree->value == nullptr) {
    fail(result.span, fmt::format("'{0}' needs a value, as in '{0} x : {{ ... }}'", result.text));
  }
  result.body.push_back(tree->single != nullptr ? atom(tree->single) : body(tree->condition));
  return with_depth(std::move(result));
}

}  // namespace gyre::syntax
