// Each step takes premises of lower height than its row, so the proof is well-founded, and of least height.
#include "compiler/why/proof.h"

#include <fmt/core.h>

#include <boost/container_hash/hash.hpp>
#include <unordered_map>

namespace gyre::why {
namespace {

using namespace logical;

constexpr uint64_t kMostContributions = 10'000;
/// A derivation is remembered if its search has tried more literals.
constexpr uint64_t kLongSearch = 100;

/// For a rule of a closure.
bool starts_with_link(const Rule& rule) {
  return std::get<Atom>(rule.body.front().node).relation != rule.head;
}

class Proof {
 public:
  Proof(Solver& solver, Derivations& remembered, SourceOf source_of, Explanation& explanation)
      : solver_(solver),
        model_(solver.model()),
        remembered_(remembered),
        source_of_(std::move(source_of)),
        explanation_(explanation),
        wording_(model_.program, explanation) {}

  StepId step_for(RelationId relation, Row row) {
    relation = model_.accounts[relation].closed_as.value_or(relation);
    Row key = row;
    key.push_back(relation.index);
    const auto [known, is_new] = known_.try_emplace(std::move(key));
    if (is_new) {
      known->second = relations_.add(relation);
      explanation_.steps.push_back({{&model_.schema(relation), std::move(row)}});
    }
    return known->second;
  }

  void complete(StepId id) {
    Step& step = explanation_.steps[id.index];
    if (step.rule || !step.source.empty()) return;
    Step whole{step.row};
    explain(relations_[id], whole);
    step = std::move(whole);
  }

 private:
  [[nodiscard]] bool is_own_recursion(RelationId head, RelationId read) const {
    return model_.accounts[head].layer == model_.accounts[read].layer;
  }

  /// If `height` is the least of the row, then one premise has the height below it.
  std::optional<Derivation> derive_by(const Rule& rule, const Row& row, Word height) {
    Derivation derivation{&rule, Binding(rule.variables.size()), goals_of(pointers_to(rule.body))};
    std::vector<Goal*> ranked;
    bool takes_any = height == solver_.holding(rule.head).underived || height == 1;
    for (Goal& goal : derivation.goals) {
      const Atom* atom = as_positive_atom(*goal.literal);
      if (atom == nullptr) continue;
      const Holding& holding = solver_.holding(atom->relation);
      if (holding.fixed_height >= height && !holding.heights) return std::nullopt;
      takes_any |= !holding.heights && holding.fixed_height + 1 == height;
      if (!holding.heights) continue;
      goal.heights =
          holding.history && is_own_recursion(rule.head, atom->relation) ? holding.history : holding.heights;
      goal.most = height - 1;
      if (holding.highest >= goal.most) ranked.push_back(&goal);
    }
    const bool is_rounded = adds_floats(rule);
    const auto is_float = [&](size_t column) {
      return is_rounded && rule.arguments[column].type == kFloatType;
    };
    const auto variable_of = [&](size_t column) { return std::get<VariableId>(rule.arguments[column].node); };
    Binding binding(rule.variables.size());
    for (size_t column = 0; column < row.size(); ++column) {
      if (!is_float(column)) binding[variable_of(column)] = row[column];
    }
    const auto found = [&] {
      for (size_t column = 0; column < row.size(); ++column) {
        if (is_float(column) && !is_close(row[column], binding[variable_of(column)].value_or(row[column])))
          return false;
      }
      derivation.binding = binding;
      return true;
    };
    if (takes_any)
      return solver_.solve(derivation.goals, binding, found) ? std::optional(derivation) : std::nullopt;
    for (Goal* highest : ranked) {
      highest->least = highest->most;
      if (solver_.solve(derivation.goals, binding, found)) return derivation;
      highest->least = 0;
      --highest->most;
    }
    return std::nullopt;
  }

  std::optional<Derivation> derive(RelationId relation, const Row& row, Word height) {
    if (const auto known = remembered_.find({relation, row}); known != remembered_.end())
      return known->second;
    const uint64_t before = solver_.work();
    for (const Rule& rule : model_.accounts[relation].rules) {
      std::optional<Derivation> derivation = derive_by(rule, row, height);
      if (!derivation) continue;
      if (solver_.work() - before > kLongSearch) remembered_.emplace(std::pair(relation, row), *derivation);
      return derivation;
    }
    return std::nullopt;
  }

  /// The compiler's own relations give way to the rows that they are made from.
  void add_premises(std::span<const Goal> goals, std::vector<StepId>& premises) {
    for (const Goal& goal : goals) {
      const Atom* atom = as_positive_atom(*goal.literal);
      if (atom == nullptr || model_.accounts[atom->relation].is_hidden) continue;
      const std::optional<Derivation> projection =
          model_.schema(atom->relation).name.starts_with('#')
              ? derive(atom->relation, goal.row, solver_.height_of(atom->relation, goal.row).value())
              : std::nullopt;
      if (projection) {
        add_premises(projection->goals, premises);
      } else {
        premises.push_back(step_for(atom->relation, goal.row));
      }
    }
  }

  /// Only the rows that attain an extreme have a part in it.
  Total total_of(const Literal& literal, Derivation& derivation) {
    const auto& aggregate = std::get<Aggregate>(literal.node);
    Total total{wording_.text(literal, *derivation.rule, derivation.binding)};
    const Word result = derivation.binding[aggregate.result].value();
    solver_.for_each_term(aggregate, derivation.binding, [&](std::span<const Goal> goals, Word value) {
      if ((!counts_rows(aggregate.aggregator) && value != result) || ++total.count > kMostContributions)
        return;
      Contribution& contribution = total.contributions.emplace_back();
      if (aggregate.value) contribution.values = {{value, aggregate.value->type}};
      add_premises(goals, contribution.premises);
    });
    return total;
  }

  void describe(Derivation& derivation, Step& step) {
    const Rule& rule = *derivation.rule;
    step.rule = wording_.cite(rule);
    add_premises(derivation.goals, step.premises);
    Word highest = 0;
    for (const Goal& goal : derivation.goals) {
      const Literal& literal = *goal.literal;
      const auto* atom = std::get_if<Atom>(&literal.node);
      if (std::holds_alternative<Aggregate>(literal.node)) {
        step.totals.push_back(total_of(literal, derivation));
      } else if (std::holds_alternative<Comparison>(literal.node) && as_equality(literal) == nullptr &&
                 !wording_.is_implied(literal, rule)) {
        step.tests.push_back(wording_.text(literal, rule, derivation.binding));
      } else if (atom != nullptr && atom->negated) {
        step.absent.push_back(wording_.text(literal, rule, derivation.binding).substr(1));
      } else if (atom != nullptr && is_own_recursion(rule.head, atom->relation)) {
        const Word height = solver_.height_of(atom->relation, goal.row).value();
        if (step.continues && height <= highest) continue;
        highest = height;
        step.continues = step_for(atom->relation, goal.row);
      }
    }
  }

  /// Those of its own recursion may lead back to it, so they are no premises of the step itself.
  void add_derivations(RelationId relation, const Lookup::Pattern& key, Step& step) {
    const Columns& summed = model_.program.relations[relation].summed;
    Total& total = step.totals.emplace_back(wording_.qualifiers(relation));
    total.is_of_step = true;
    const auto add = [&](std::span<const Word> row) -> Contribution& {
      return total.contributions.emplace_back(mapped(summed, [&](uint32_t column) {
        return Value{row[column], model_.schema(relation).columns[column].type};
      }));
    };
    const Account& account = model_.accounts[relation];
    if (account.given && !account.supersteps) {
      std::map<Row, size_t> earlier;
      solver_.any_of(*account.given, key, [&](std::span<const Word> line) {
        const Row row(line.begin(), line.end() - 1);
        if (++total.count <= kMostContributions) add(line).source = source_of_(relation, row, earlier[row]++);
        return false;
      });
    }
    std::set<StepId> premises;
    for (const Rule& rule : account.rules) {
      std::vector<Goal> goals = goals_of(pointers_to(rule.body));
      Binding binding(rule.variables.size());
      const auto value_of = [&](const Expression& own) -> auto& {
        return binding[std::get<VariableId>(own.node)];
      };
      for (size_t column = 0; column < key.size(); ++column) value_of(rule.arguments[column]) = key[column];
      solver_.solve(goals, binding, [&] {
        if (++total.count > kMostContributions) return false;
        Contribution& contribution =
            add(mapped(rule.arguments, [&](const Expression& own) { return value_of(own).value_or(0); }));
        contribution.rule = wording_.cite(rule);
        add_premises(goals, contribution.premises);
        std::ranges::copy_if(contribution.premises, std::back_inserter(step.premises), [&](StepId own) {
          return !is_own_recursion(relation, relations_[own]) && premises.insert(own).second;
        });
        return false;
      });
    }
    step.rule = wording_.cite(relation);
  }

  /// The links from the row's first value to its second. None if its account does not derive it.
  std::vector<Row> chain_of(RelationId relation, Row row, Word height) {
    const RelationId links = model_.accounts[relation].links.value();
    std::vector<Row> chain;
    while (solver_.height_of(links, row) != height) {
      std::optional<Derivation> last = derive(relation, row, height);
      if (!last) return {};
      if (starts_with_link(*last->rule)) std::ranges::reverse(last->goals);
      chain.push_back(std::move(last->goals.back().row));
      if (last->goals.size() == 1) break;
      row = std::move(last->goals.front().row);
      height = solver_.height_of(relation, row).value();
      if (solver_.height_of(links, row) == height) chain.push_back(row);
    }
    std::ranges::reverse(chain);
    return chain;
  }

  /// Halving gives the transitive rule its least height. Returns the premises of the row that spans the
  /// chain.
  std::vector<StepId> halves_of(RelationId relation, std::span<const Row> chain, CitationId rule) {
    std::vector<StepId> halves;
    const size_t middle = (chain.size() + 1) / 2;
    for (const std::span<const Row> half : {chain.first(middle), chain.subspan(middle)}) {
      const Row row{half.front().front(), half.back().back()};
      Step& step = explanation_.steps[halves.emplace_back(step_for(relation, row)).index];
      if (step.rule || solver_.height_of(model_.accounts[relation].links.value(), row)) continue;
      std::vector<StepId> premises = halves_of(relation, half, rule);
      if (step.rule) continue;
      step.premises = std::move(premises);
      step.rule = rule;
    }
    if (starts_with_link(model_.accounts[relation].rules.back())) std::ranges::reverse(halves);
    return halves;
  }

  /// Returns false if the row is best explained as a link.
  bool add_chain(RelationId relation, Step& step) {
    const Account& account = model_.accounts[relation];
    const bool is_transitive = account.closure == Account::Closure::Transitive;
    const std::optional<Word> height = solver_.height_of(relation, step.row.values);
    const std::optional<Word> own = solver_.height_of(account.links.value(), step.row.values);
    if (own && (is_transitive || !height || own <= height)) return false;
    const std::vector<Row> chain = chain_of(relation, step.row.values, height.value());
    if (chain.empty()) return false;
    step.rule = is_transitive ? wording_.cite(account.rules.front()) : wording_.cite(relation);
    step.links = mapped(chain, [&](const Row& link) { return step_for(relation, link); });
    step.premises = is_transitive ? halves_of(relation, chain, *step.rule) : step.links;
    return true;
  }

  std::string source_of_underived(RelationId relation) {
    const Account& account = model_.accounts[relation];
    if (account.supersteps) {
      const std::optional<Row> last = solver_.find(*account.supersteps, {});
      return last ? fmt::format("before superstep {}", last->front()) : "its first value";
    }
    const Holding& holding = solver_.holding(relation);
    explanation_.lacks_history |=
        model_.layers[account.layer].recursive && holding.underived && !holding.history;
    return "a rule that does not give it again";
  }

  void explain(RelationId relation, Step& step) {
    const Row& row = step.row.values;
    if (model_.is_summed(relation)) {
      Lookup::Pattern key(row.begin(), row.end());
      for (const uint32_t column : model_.kept_columns(relation)) key[column].reset();
      add_derivations(relation, key, step);
      if (step.totals.front().count > 0) return;
      step = {std::move(step.row)};
    }
    step.was_replaced =
        solver_.holding(relation).history && !solver_.find(relation, {row.begin(), row.end()});
    const RelationId declared = relation;
    if (const std::optional<RelationId> links = model_.accounts[relation].links) {
      if (add_chain(relation, step)) return;
      if (solver_.height_of(*links, row)) relation = *links;
    }
    const Word height = solver_.height_of(relation, row).value();
    if (height == 0 && !model_.accounts[relation].supersteps) {
      step.source = source_of_(declared, row, 0);
    } else if (std::optional<Derivation> derivation = derive(relation, row, height)) {
      describe(*derivation, step);
    } else {
      step.source = source_of_underived(relation);
    }
  }

  Solver& solver_;
  const Model& model_;
  Derivations& remembered_;
  SourceOf source_of_;
  Explanation& explanation_;
  Wording wording_;
  IdVector<StepId, RelationId> relations_;
  std::unordered_map<Row, StepId, boost::hash<Row>> known_;  ///< By the row, with its relation at the end.
};

}  // namespace

void prove(RelationId relation, const Row& row, Solver& solver, Derivations& remembered, SourceOf source_of,
           Explanation& explanation) {
  const auto proof = std::make_shared<Proof>(solver, remembered, std::move(source_of), explanation);
  proof->step_for(relation, row);
  explanation.complete = std::bind_front(&Proof::complete, proof);
}

}  // namespace gyre::why
