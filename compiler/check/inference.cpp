#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <bit>

#include "compiler/check/builtins.h"
#include "compiler/check/constants.h"
#include "compiler/check/typing.h"
#include "optimizer/plan/classes.h"
#include "runtime/base/optional.h"

namespace gyre::check {
namespace {

using Form = Term::Form;
using Written = ast::Term::Form;
using logical::Aggregator;

/// What is known of a type so far.
struct Guess {
  Kinds kinds = kAnyKind;
  std::optional<TypeId> record;
};
using Slot = Classes<Guess>::Slot;

/// A `[...]` or `nil`, which says nothing about its fields until its type is known.
struct Shape {
  const Term* term;
  Slot slot;
  std::vector<Slot> fields;
};

bool is_nil(const Term& term) { return term.form == Form::Constant && term.source->form == Written::Nil; }

class Inference {
 public:
  Inference(Clause& clause, Context& context)
      : clause_(clause), context_(context), guesses_(clause.variables.size()) {}

  bool run() {
    const size_t faults = context_.diagnostics.faults();
    visit(clause_.body);
    visit_arguments(clause_.head, clause_.arguments);
    resolve_shapes();
    for (const auto& [slot, preferred] : preferences_) unify(slot, preferred);
    while (resolve_shapes() || match_untyped_shapes()) {
    }
    if (uses_faulty_type_ || context_.diagnostics.faults() > faults) return false;
    invent_record_types();
    for (const auto& [term, slot] : terms_) term->type = type_of(slot);
    return true;
  }

 private:
  Slot of_kinds(Kinds kinds) { return guesses_.add({kinds}); }

  Slot of_type(TypeId type) {
    const Kind kind = context_.program.types[type].kind;
    return guesses_.add({only(kind), kind == Kind::Record ? std::optional(type) : std::nullopt});
  }

  bool unify(Slot left, Slot right) {
    const Guess one = guesses_[left];
    const Guess other = guesses_[right];
    if ((one.kinds & other.kinds) == 0 || (one.record && other.record && one.record != other.record))
      return false;
    guesses_.merge(left, right, {one.kinds & other.kinds, one.record ? one.record : other.record});
    return true;
  }

  /// The primitive types have the numbers of their kinds.
  TypeId type_of(Slot slot) {
    const Guess& guess = guesses_[slot];
    return guess.record.value_or(TypeId{static_cast<uint32_t>(std::countr_zero(guess.kinds))});
  }

  std::string description(Slot slot, bool all_options) {
    const Guess guess = guesses_[slot];
    if (guess.record) return fmt::format("a value of type '{}'", context_.program.types[*guess.record].name);
    constexpr std::array<std::string_view, 5> kNames{"a number", "an unsigned", "a float", "a symbol",
                                                     "a record"};
    std::string text;
    for (Kinds rest = guess.kinds; rest != 0 && (all_options || text.empty()); rest &= rest - 1) {
      if (!text.empty()) text += std::has_single_bit(rest) ? " or " : ", ";
      text += kNames[static_cast<size_t>(std::countr_zero(rest))];
    }
    return text;
  }

  /// `user()` names what needs `term` to be like `wanted`.
  template <class User>
  void require(const Term& term, Slot actual, Slot wanted, User user) {
    if (unify(actual, wanted)) return;
    const Kinds needed = guesses_[wanted].kinds;
    if (term.form == Form::Constant && term.source->form == Written::Integer && (needed & kNumerics) != 0) {
      context_.diagnostics.error(
          term.span, fmt::format("{} is out of range for {}", term.source->text, description(wanted, true)));
      return;
    }
    std::string fix;
    if (is_nil(term)) fix = "; as a missing value, 'nil' stands in an atom, in a column that is 'optional'";
    if ((needed & kPrimitives) != 0 && (guesses_[actual].kinds & kPrimitives) != 0) {
      constexpr std::array<Operation, 4> kConversions{Operation::ToNumber, Operation::ToUnsigned,
                                                      Operation::ToFloat, Operation::ToString};
      const bool is_number_for_symbol = term.form == Form::Constant && needed == only(Kind::Symbol);
      fix = is_number_for_symbol
                ? "; put it in double quotes"
                : fmt::format("; convert it with {}(...)", spelling(kConversions[type_of(wanted).index]));
    }
    context_.diagnostics.error(
        term.span, fmt::format("{} is {}, but {} needs {}{}", term_label(term, clause_),
                               description(actual, false), user(), description(wanted, true), fix));
  }

  template <class User>
  void expect(Term& term, Slot wanted, User user) {
    require(term, infer(term), wanted, user);
  }

  /// Of two values that must agree, one that is an integer is blamed before a float: it converts without
  /// loss.
  void agree(const Term& left, Slot left_slot, const Term& right, Slot right_slot, std::string_view sign) {
    const auto user = [&] { return fmt::format("'{}' takes operands of one type, and here", sign); };
    if (guesses_[right_slot].kinds == only(Kind::Float) && (guesses_[left_slot].kinds & kIntegers) != 0) {
      require(left, left_slot, right_slot, user);
    } else {
      require(right, right_slot, left_slot, user);
    }
  }

  /// Atoms come first, so that an error is blamed on the computation and not on the data.
  void visit(Body& body) {
    for (const bool positive : {true, false}) {
      for (Literal& literal : body) {
        if (literal.is_positive_atom() != positive) continue;
        if (const RelationId* relation = literal.relation()) {
          visit_arguments(*relation, literal.terms);
        } else {
          visit_comparison(literal);
        }
      }
    }
  }

  void visit_arguments(RelationId relation, std::vector<Term>& arguments) {
    const std::vector<Attribute>& columns = context_.program.relations[relation].schema.columns;
    for (size_t column = 0; column < arguments.size(); ++column) {
      const TypeId declared = columns[column].type;
      expect(arguments[column],
             of_type(is_nil(arguments[column]) ? declared : present_type(declared, context_.program.types)),
             [&] { return column_label(relation, column, context_); });
    }
  }

  void visit_comparison(Literal& literal) {
    const auto sign = std::get<logical::Comparator>(literal.meaning);
    const Slot left = infer(literal.terms[0]);
    agree(literal.terms[0], left, literal.terms[1], infer(literal.terms[1]), spelling(sign));
    if (sign == logical::Comparator::Equal || sign == logical::Comparator::NotEqual) return;
    require(literal.terms[0], left, of_kinds(kPrimitives),
            [&] { return fmt::format("'{}'", spelling(sign)); });
  }

  Slot infer(Term& term) {
    const Slot slot = slot_for(term);
    terms_.emplace_back(&term, slot);
    return slot;
  }

  Slot slot_for(Term& term) {
    switch (term.form) {
      case Form::Variable:
        return term.variable().index;
      case Form::Constant:
        return constant(term);
      case Form::Parameter:
        return of_type(context_.program.parameters[std::get<ParameterId>(term.meaning)].type);
      case Form::Superstep:
        return of_type(kNumberType);
      case Form::Unsupported:
        return of_type(kUnsignedType);
      case Form::Record:
        return record(term);
      case Form::Call:
        return term.means<FunctorId>() != nullptr ? user_call(term) : call(term);
      case Form::Cast:
        return cast(term);
      case Form::Range:
        if (term.means<Operation>() != nullptr) return operands_alike(term, 2, only(Kind::Symbol), "split");
        return operands_alike(term, term.operands.size(), kNumerics, "range");
      case Form::Aggregate:
        return aggregate(term);
      case Form::Wildcard:
        break;
    }
    return of_kinds(kAnyKind);
  }

  Slot constant(const Term& term) {
    if (term.source->form == Written::String) return of_type(kSymbolType);
    if (term.source->form == Written::Nil)
      return shapes_.emplace_back(Shape{&term, of_kinds(only(Kind::Record))}).slot;
    Kinds kinds = 0;
    for (const Kind kind : {Kind::Number, Kind::Unsigned, Kind::Float}) {
      if (numeric_value(*term.source, kind)) kinds |= only(kind);
    }
    if (kinds == 0) context_.diagnostics.error(term.span, "this does not fit in 64 bits");
    return of_kinds(kinds == 0 ? kNumerics : kinds);
  }

  Slot record(Term& term) {
    const BranchOf* branch = term.means<BranchOf>();
    Shape shape{&term, branch != nullptr ? of_type(branch->type) : of_kinds(only(Kind::Record))};
    for (Term& field : term.operands) shape.fields.push_back(infer(field));
    if (branch == nullptr) return shapes_.emplace_back(std::move(shape)).slot;
    require_fields(shape, *branch);
    return shape.slot;
  }

  void require_fields(const Shape& shape, BranchOf of) {
    const Type& type = context_.program.types[of.type];
    const Branch& branch = type.branches[of.position];
    if (!context_.fields[of.type][of.position]) {
      uses_faulty_type_ = true;
      return;
    }
    for (size_t field = 0; field < branch.fields.size(); ++field) {
      require(shape.term->operands[field], shape.fields[field], of_type(branch.fields[field].type), [&] {
        return fmt::format("field '{}' of '{}'", branch.fields[field].name,
                           type.algebraic ? branch.name : type.name);
      });
    }
  }

  Slot operands_alike(Term& term, size_t count, Kinds kinds, std::string_view name) {
    Slot first = of_kinds(kinds);
    for (size_t position = 0; position < count; ++position) {
      const Slot slot = infer(term.operands[position]);
      const size_t faults = context_.diagnostics.faults();
      require(term.operands[position], slot, of_kinds(kinds), [&] { return fmt::format("'{}'", name); });
      if (context_.diagnostics.faults() == faults) {
        if (position == 0) first = slot;
        agree(term.operands.front(), first, term.operands[position], slot, name);
      }
      // The result is left open, so that one slip is not reported again by each operator around it.
      if (context_.diagnostics.faults() > faults) first = of_kinds(kinds);
    }
    return first;
  }

  Slot call(Term& term) {
    const Builtin& function = builtin(std::get<Operation>(term.meaning));
    const size_t alike = function.counts ? 1 : term.operands.size();
    const Slot operands = operands_alike(term, alike, function.operands, spelling(function.operation));
    for (size_t position = alike; position < term.operands.size(); ++position) {
      expect(term.operands[position], of_type(kNumberType),
             [&] { return fmt::format("'{}'", spelling(function.operation)); });
    }
    return function.result ? of_kinds(only(*function.result)) : operands;
  }

  Slot user_call(Term& term) {
    const Functor& functor = context_.program.functors[std::get<FunctorId>(term.meaning)];
    for (size_t position = 0; position < term.operands.size(); ++position) {
      expect(term.operands[position], of_type(functor.parameters[position]),
             [&] { return fmt::format("argument {} of '@{}'", position + 1, functor.name); });
    }
    return of_type(functor.result);
  }

  Slot cast(Term& term) {
    const TypeId target = context_.base_of(std::get<DeclaredTypeId>(term.meaning));
    Term& operand = term.operands.front();
    if (operand.form == Form::Constant) {
      expect(operand, of_type(target), [] { return "'as', with a constant,"; });
    } else {
      preferences_.emplace_back(infer(operand), of_type(target));
    }
    return of_type(target);
  }

  Slot aggregate(Term& term) {
    visit(term.body);
    if (const FunctorId* functor = term.means<FunctorId>()) {
      const Slot result = of_type(context_.program.functors[*functor].result);
      for (Term& operand : term.operands) preferences_.emplace_back(infer(operand), result);
      return result;
    }
    const auto aggregator = std::get<Aggregator>(term.meaning);
    if (aggregator == Aggregator::Count) return of_type(kNumberType);
    const Slot value =
        operands_alike(term, 1, is_extremum(term) ? kAnyKind : kNumerics, spelling(aggregator));
    if (aggregator != Aggregator::Mean) return value;
    return preferences_.emplace_back(value, of_type(kFloatType)).second;
  }

  /// Types the fields of each shape whose type is known, outermost first. Whether there was one.
  bool resolve_shapes() {
    bool any = false;
    for (size_t before = 0; before != shapes_.size();) {
      before = shapes_.size();
      std::vector<Shape> waiting;
      for (; !shapes_.empty(); shapes_.pop_back()) {
        const std::optional<TypeId> type = guesses_[shapes_.back().slot].record;
        if (type) resolve(shapes_.back(), *type);
        if (!type) waiting.push_back(std::move(shapes_.back()));
      }
      any = any || waiting.size() < before;
      shapes_ = std::move(waiting);
    }
    return any;
  }

  void resolve(const Shape& shape, TypeId id) {
    const Type& type = context_.program.types[id];
    const Branch& branch = type.branches.front();
    if (type.algebraic) {
      context_.diagnostics.error(shape.term->span, fmt::format("'{}' is an algebraic type; write one of its "
                                                               "constructors here, such as '${}(...)'",
                                                               type.name, branch.name));
    } else if (shape.term->form == Form::Record && shape.fields.size() != branch.fields.size()) {
      context_.diagnostics.error(shape.term->span,
                                 fmt::format("'{}' has {}, not {}", type.name,
                                             counted(branch.fields.size(), "field"), shape.fields.size()));
    } else if (shape.term->form == Form::Record) {
      require_fields(shape, {id, 0});
    }
  }

  /// Records that belong to no declared type still agree with each other. Whether two were matched.
  bool match_untyped_shapes() {
    std::map<Slot, Shape> models;
    std::vector<Shape> kept;
    for (Shape& shape : shapes_) {
      const auto model = is_nil(*shape.term) ? models.end() : models.find(guesses_.root(shape.slot));
      if (model == models.end()) {
        if (!is_nil(*shape.term)) models.emplace(guesses_.root(shape.slot), shape);
        kept.push_back(std::move(shape));
      } else if (const std::vector<Slot>& fields = model->second.fields;
                 fields.size() != shape.fields.size()) {
        context_.diagnostics.error(shape.term->span, fmt::format("this record is compared with one of {}",
                                                                 counted(fields.size(), "field")));
      } else {
        for (size_t field = 0; field < fields.size(); ++field) {
          require(shape.term->operands[field], shape.fields[field], fields[field],
                  [] { return "the other record"; });
        }
      }
    }
    shapes_.swap(kept);
    return shapes_.size() < kept.size();
  }

  void invent_record_types() {
    for (const Shape& shape : shapes_) {
      if (guesses_[shape.slot].record) continue;
      guesses_[shape.slot].record = context_.program.types.add({Kind::Record, "#record", false, {{}}});
      context_.fields.emplace_back(1);
    }
    for (const Shape& shape : shapes_) {
      std::vector<Attribute>& fields = context_.program.types[type_of(shape.slot)].branches.front().fields;
      for (const Slot field : shape.fields)
        fields.push_back({fmt::format("field{}", fields.size() + 1), type_of(field)});
    }
  }

  Clause& clause_;
  Context& context_;
  Classes<Guess> guesses_;
  std::vector<std::pair<Term*, Slot>> terms_;
  std::vector<Shape> shapes_;
  std::vector<std::pair<Slot, Slot>> preferences_;  ///< Unified at the end, where that is still possible.
  bool uses_faulty_type_ = false;
};

}  // namespace

bool infer_types(Clause& clause, Context& context) { return Inference(clause, context).run(); }

}  // namespace gyre::check
