// Hardly any word is reserved: `next`, `count` or `inline` is a name wherever its other role makes no sense.
#include <algorithm>

#include "compiler/syntax/limits.h"
#include "compiler/syntax/pieces.h"

namespace gyre::syntax {
namespace {

using enum TokenKind;

class Roles {
 public:
  explicit Roles(Piece& piece) : piece_(piece) {}

  void assign() {
    for (size_t position = 0; position < piece_.size(); ++position) {
      Token& token = piece_[position];
      if (token.is(Name)) token.kind = role_of_word(position);
      if (token.is(Dollar) && !at(position + 1).is(Name)) token.kind = Counter;
      if (token.is(Aggregator)) awaiting_colon_.push_back(open_.size());
      if (token.is(Colon) && in_aggregate_value()) awaiting_colon_.pop_back();
      if (token.opens()) open_.push_back(position);
      if (token.closes() && !open_.empty()) open_.pop_back();
      if (token.is(If, Until)) in_body_ = true;
      if (token.is(CloseParen) && open_.empty() && piece_.front().is(Decl, Functor)) after_columns_ = true;
    }
  }

 private:
  /// End beyond either end of the piece.
  [[nodiscard]] const Token& at(size_t position) const {
    return piece_[std::min(position, piece_.size() - 1)];
  }

  [[nodiscard]] TokenKind role_of_word(size_t position) const {
    const Token& word = at(position);
    const Token& before = at(position - 1);
    const Token& after = at(position + 1);
    if (before.is_directive() && !before.is(Until)) return Name;
    if (before.is(NameDot, Dollar, At, AtAt, Keep, Stage, Subtype, Bar) || after.is(NameDot)) return Name;
    if (is_label(position)) return Label;
    if (word.says("next", "update") && after.is(Name)) {
      const bool ends_directive = piece_.front().is_directive() && !in_body_ && !word.shares_line(after);
      return ends_directive ? Name : Stage;
    }
    if (in_body_ || !open_.empty()) {
      return word.says("count", "sum", "min", "max", "mean") && starts_aggregate(position) ? Aggregator
                                                                                           : Name;
    }
    if (!after_columns_ || before.is(Comma, Colon, ChoiceDomain, LessEqual)) return Name;
    if (word.says("optional") && lists_columns(position + 1)) return Optional;
    if (after.is(OpenParen, If)) return Name;
    const bool keeps = after.is(Integer, Dollar) || (after.is(Name) && at(position + 2).is(OpenParen));
    return word.says("keep") && keeps ? Keep : Qualifier;
  }

  [[nodiscard]] bool is_label(size_t position) const {
    if (!at(position + 1).is(Colon) || !at(position - 1).is(OpenParen, Comma) || open_.empty()) return false;
    const bool in_arguments = at(open_.back()).is(OpenParen) && at(open_.back() - 1).is(Name) &&
                              (after_columns_ || !piece_.front().is(Decl, Functor));
    return in_arguments && (!at(position).says("count") || at(position + 2).is(OpenParen) ||
                            !starts_aggregate(position) || has_other_label(open_.back()));
  }

  /// Without one, `r(count: f(x))` counts the rows of `f`.
  [[nodiscard]] bool has_other_label(size_t open) const {
    size_t depth = 0;
    for (size_t position = open; position < piece_.size(); ++position) {
      if (at(position).opens()) ++depth;
      if (at(position).closes() && --depth == 0) break;
      if (depth == 1 && at(position).is(OpenParen, Comma) && !at(position + 1).says("count") &&
          at(position + 2).is(Colon))
        return true;
    }
    return false;
  }

  /// Whether names in parentheses start here, and are no clause's head.
  [[nodiscard]] bool lists_columns(size_t position) const {
    if (!at(position++).is(OpenParen)) return false;
    while (at(position).is(Name, Comma)) ++position;
    return at(position).is(CloseParen) && !at(position + 1).is(Dot, If, Comma, LessEqual);
  }

  [[nodiscard]] bool starts_aggregate(size_t position) const {
    const Token& after = at(position + 1);
    if (after.is(Colon)) return starts_aggregate_body(position + 2);
    if (at(position).says("count")) return after.is(Name) && at(position + 2).is(Colon);
    if (after.is(OpenParen)) return value_goes_on(position + 1, false);
    return after.is(Name, Integer, Unsigned, Float, String, Minus, Prefix, Dollar, At, OpenBracket);
  }

  [[nodiscard]] bool in_aggregate_value() const {
    return !awaiting_colon_.empty() && awaiting_colon_.back() == open_.size();
  }

  /// Tells `count : edge(x, _)` from the column `count: number`, and from the variable in `max count :
  /// r(count)`.
  [[nodiscard]] bool starts_aggregate_body(size_t position) const {
    while (at(position).is(Name, NameDot)) ++position;
    return at(position).is(OpenParen, OpenBrace) && (!in_aggregate_value() || value_goes_on(position, true));
  }

  /// Whether more of an aggregate's value, or its colon, follows the brackets that open here. That tells
  /// `min (x + 1) : ...` from an atom, and the lack of commas tells it from the call `min(x, 1)`.
  [[nodiscard]] bool value_goes_on(size_t open, bool commas_allowed) const {
    size_t depth = 0;
    for (size_t position = open; position < piece_.size() && depth <= limits::kBracketDepth; ++position) {
      if (at(position).opens()) ++depth;
      if (at(position).is(Comma) && depth == 1 && !commas_allowed) return false;
      if (at(position).closes() && --depth == 0) return at(position + 1).is(Colon, Infix, Minus);
    }
    return false;
  }

  Piece& piece_;
  std::vector<size_t> open_;            ///< The positions of the brackets that are open.
  std::vector<size_t> awaiting_colon_;  ///< The depth of each aggregate whose value is being read.
  bool in_body_ = false;
  bool after_columns_ = false;
};

}  // namespace

void assign_roles(Piece& piece) { Roles(piece).assign(); }

}  // namespace gyre::syntax
