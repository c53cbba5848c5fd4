#include <fmt/core.h>

#include <algorithm>

#include "compiler/check/typing.h"
#include "optimizer/plan/classes.h"

namespace gyre::check {
namespace {

using Form = Term::Form;

/// The roots of the subtrees in which a value may lie. Empty if nothing restricts it.
using Domain = std::vector<DeclaredTypeId>;
using Slot = Classes<Domain>::Slot;

class SubtypeCheck {
 public:
  SubtypeCheck(const Clause& clause, Context& context)
      : clause_(clause), context_(context), domains_(clause.variables.size()) {}

  bool run() {
    const size_t faults = context_.diagnostics.faults();
    visit(clause_.body);
    const std::vector arguments = mapped(clause_.arguments, [&](const Term& term) { return slot_for(term); });
    for (const auto& [left, right] : compared_) unify(left, right);
    const Signature& columns = context_.relations[clause_.head].columns;
    for (size_t column = 0; column < std::min(columns.size(), arguments.size()); ++column) {
      const DeclaredType& type = context_.types[columns[column]];
      const Domain& domain = domains_[arguments[column]];
      if (std::ranges::all_of(domain, [&](DeclaredTypeId root) { return lies_in(root, type.subtrees); }))
        continue;
      const Term& term = clause_.arguments[column];
      context_.diagnostics.error(term.span,
                                 fmt::format("{0} may be any '{1}', but {2} holds only '{3}'; if it is one, "
                                             "say so with as(..., {3})",
                                             term_label(term, clause_), name(domain),
                                             column_label(clause_.head, column, context_), type.name));
    }
    return context_.diagnostics.faults() == faults;
  }

 private:
  [[nodiscard]] bool lies_in(DeclaredTypeId type, const Domain& domain) const {
    for (std::optional<DeclaredTypeId> above = type; above; above = context_.types[*above].parent) {
      if (std::ranges::binary_search(domain, *above)) return true;
    }
    return false;
  }

  [[nodiscard]] std::string name(const Domain& domain) const {
    const auto named = std::ranges::find(context_.types, domain, &DeclaredType::subtrees);
    if (named != context_.types.end()) return named->name;
    return joined(domain, [&](DeclaredTypeId root) { return context_.types[root].name; }, " | ");
  }

  /// False if the two have no value in common.
  bool unify(Slot left, Slot right) {
    const Domain& one = domains_[left];
    const Domain& other = domains_[right];
    Domain common;
    for (const auto& [from, within] : {std::pair(&one, &other), std::pair(&other, &one)}) {
      std::ranges::copy_if(*from, std::back_inserter(common), [&, in = within](DeclaredTypeId root) {
        return in->empty() || lies_in(root, *in);
      });
    }
    if (common.empty() && !one.empty()) return false;
    std::ranges::sort(common);
    common.erase(std::unique(common.begin(), common.end()), common.end());
    domains_.merge(left, right, std::move(common));
    return true;
  }

  void require(const Term& term, Slot wanted) {
    const Slot actual = slot_for(term);
    if (unify(actual, wanted)) return;
    context_.diagnostics.error(
        term.span, fmt::format("{0} has the type '{1}', and would need '{2}' here, but no value "
                               "has both; if that is meant, write as(..., {2})",
                               term_label(term, clause_), name(domains_[actual]), name(domains_[wanted])));
  }

  Slot of_type(DeclaredTypeId type) { return domains_.add(context_.types[type].subtrees); }

  /// Terms beyond `signature` are not restricted.
  void require_all(const std::vector<Term>& terms, const Signature& signature) {
    for (size_t position = 0; position < terms.size(); ++position) {
      require(terms[position], position < signature.size() ? of_type(signature[position]) : domains_.add({}));
    }
  }

  void visit(const Body& body) {
    for (const Literal& literal : body) {
      if (literal.is_positive_atom())
        require_all(literal.terms, context_.relations[*literal.relation()].columns);
    }
    for (const Literal& literal : body) {
      if (literal.negated) require_all(literal.terms, {});
      if (literal.relation() != nullptr) continue;
      const Slot left = slot_for(literal.terms[0]);
      if (literal.is_equality()) require(literal.terms[1], left);
      if (!literal.is_equality()) compared_.emplace_back(left, slot_for(literal.terms[1]));
    }
  }

  Slot slot_for(const Term& term) {
    if (term.form == Form::Variable) return term.variable().index;
    visit(term.body);
    if (is_extremum(term)) return slot_for(term.operands.front());
    if (const FunctorId* functor = term.means<FunctorId>()) {
      require_all(term.operands,
                  term.form == Form::Call ? context_.functors[*functor].parameters : Signature{});
      return of_type(context_.functors[*functor].result);
    }
    const BranchOf* branch = term.means<BranchOf>();
    require_all(
        term.operands,
        term.form == Form::Record
            ? context_.fields[term.type][branch == nullptr ? 0 : branch->position].value_or(Signature{})
            : Signature{});
    return term.form == Form::Cast ? of_type(std::get<DeclaredTypeId>(term.meaning)) : domains_.add({});
  }

  const Clause& clause_;
  Context& context_;
  Classes<Domain> domains_;
  /// The sides of inequalities. As in Soufflé, they narrow each other where they can.
  std::vector<std::pair<Slot, Slot>> compared_;
};

}  // namespace

bool check_subtypes(const Clause& clause, Context& context) { return SubtypeCheck(clause, context).run(); }

std::string term_label(const Term& term, const Clause& clause) {
  if (term.form == Form::Variable) return fmt::format("'{}'", clause.variables[term.variable()].name);
  if (const auto* operation = term.means<Operation>())
    return fmt::format("the result of '{}'", spelling(*operation));
  if (const auto* aggregator = term.means<logical::Aggregator>())
    return fmt::format("this '{}'", spelling(*aggregator));
  return term.form == Form::Constant ? "this constant" : "this value";
}

std::string column_label(RelationId relation, size_t column, const Context& context) {
  const Schema& schema = context.program.relations[relation].schema;
  if (schema.is_helper) return "the count of '.iterate'";
  return fmt::format("column '{}' of '{}'", schema.columns[column].name, schema.name);
}

}  // namespace gyre::check
