#include "tests/reference/evaluator.h"

#include <algorithm>

#include "runtime/base/overloaded.h"

namespace gyre::reference {
namespace {

using namespace logical;

/// The row with its kept columns blanked.
Row key_of(Row row, const Keep& keep) {
  for (const uint32_t column : keep.columns) row[column] = 0;
  return row;
}

Rows rows_of(const std::map<Row, Row>& by_key) {
  Rows rows;
  for (const auto& [key, row] : by_key) rows.insert(row);
  return rows;
}

bool is_recursive(const Rule& rule, const Group& group) {
  return std::ranges::any_of(rule.body, [&](const Literal& literal) {
    const auto* atom = std::get_if<Atom>(&literal.node);
    return atom != nullptr && std::ranges::count(group.relations, atom->relation) != 0;
  });
}

Rows first_choices(const Relation& relation, const Rows& old, const Rows& candidates) {
  Rows chosen = old;
  for (const Row& row : candidates) {
    const auto clashes = [&](const Row& other) {
      return std::ranges::any_of(relation.choice_domains, [&](const std::vector<uint32_t>& domain) {
        return std::ranges::all_of(domain, [&](uint32_t column) { return row[column] == other[column]; });
      });
    };
    if (std::ranges::none_of(chosen, clashes)) chosen.insert(row);
  }
  return chosen;
}

class Evaluator {
 public:
  Evaluator(World& world, IdVector<RelationId, Rows> given)
      : world_(world), program_(world.program), given_(std::move(given)) {
    for (const RelationId id : program_.relations.ids()) {
      const Relation& relation = program_.relations[id];
      const size_t arity = relation.schema.columns.size();
      for (size_t fact = 0; fact < relation.facts.count; ++fact) {
        const auto row = std::span(relation.facts.words).subspan(fact * arity, arity);
        given_[id].emplace(row.begin(), row.end());
      }
    }
  }

  Verdict run() {
    for (const Stratum& stratum : program_.strata) {
      match(stratum, [&](const Group& group) { run(group); }, [&](const Block& block) { run(block); });
    }
    return verdict_;
  }

 private:
  using Candidates = std::map<RelationId, Rows>;

  void report(Verdict verdict) { verdict_ = std::max(verdict_, verdict); }

  /// The first value is the input, the facts and what the rules that are not recursive derive.
  void run(const Group& group) {
    Candidates candidates;
    for (const RelationId id : group.relations) {
      world_.tables[id] = Table();
      candidates[id] = given_[id];
    }
    for (const Rule& rule : group.rules) {
      if (!is_recursive(rule, group)) derive(rule, group, candidates[rule.head]);
    }
    while (merge(candidates) && group.recursive && !reached_limit(group)) {
      for (const RelationId id : group.relations) candidates[id] = world_.tables[id].rows();
      for (const Rule& rule : group.rules) {
        if (is_recursive(rule, group)) derive(rule, group, candidates[rule.head]);
      }
    }
  }

  void derive(const Rule& rule, const Group& group, Rows& derived) {
    Solver solver(world_);
    const bool errs = solver.solve(rule.body, Binding(rule.variables.size()), [&](const Binding& binding) {
      Row row;
      for (const Expression& argument : rule.arguments) {
        const std::optional<Word> value = solver.evaluate(argument, binding);
        if (!value)
          return report(!group.recursive && is_written(rule.head) ? Verdict::MustFail : Verdict::MayFail);
        row.push_back(*value);
      }
      derived.insert(std::move(row));
    });
    if (errs) report(Verdict::MayFail);
  }

  /// Whether an output shows what the relation's own rules derive.
  [[nodiscard]] bool is_written(RelationId id) const {
    for (const Stratum& stratum : program_.strata) {
      const auto* block = std::get_if<Block>(&stratum);
      if (block != nullptr && std::ranges::count(block->states, id, &BlockState::current) != 0) return false;
    }
    return std::ranges::count(program_.outputs, id, &OutputDirective::relation) != 0;
  }

  [[nodiscard]] bool reached_limit(const Group& group) const {
    return std::ranges::any_of(group.relations, [&](RelationId id) {
      return world_.tables[id].rows().size() >= program_.relations[id].size_limit.value_or(UINT64_MAX);
    });
  }

  /// Makes the candidates that survive the new values. Returns whether any relation changed.
  bool merge(const Candidates& candidates) {
    bool changed = false;
    for (const auto& [id, rows] : candidates) changed |= replace(id, survivors(id, rows));
    return changed;
  }

  bool replace(RelationId id, Rows rows) {
    world_.spend(1 + rows.size());
    if (rows == world_.tables[id].rows()) return false;
    world_.tables[id] = Table(std::move(rows));
    return true;
  }

  Rows survivors(RelationId id, const Rows& rows) {
    const Relation& relation = program_.relations[id];
    if (relation.keep) return best_rows(relation, rows);
    if (relation.equivalence) return equivalence_closure(rows);
    if (!relation.subsumptions.empty()) return unsubsumed(relation, rows);
    if (!relation.choice_domains.empty()) return first_choices(relation, world_.tables[id].rows(), rows);
    return rows;
  }

  [[nodiscard]] Rows best_rows(const Relation& relation, const Rows& rows) const {
    const Keep& keep = *relation.keep;
    const auto is_better = [&](const Row& row, const Row& other) {
      for (const uint32_t column : keep.columns) {
        const auto order =
            world_.operations.compare(row[column], other[column], relation.schema.columns[column].type);
        if (order != 0) return keep.merge == Merge::Greatest ? order > 0 : order < 0;
      }
      return false;
    };
    std::map<Row, Row> best;
    for (const Row& row : rows) {
      Row& holder = best.try_emplace(key_of(row, keep), row).first->second;
      if (is_better(row, holder)) holder = row;
    }
    return rows_of(best);
  }

  Rows equivalence_closure(const Rows& pairs) {
    std::map<Word, Word> class_of;
    for (const Row& pair : pairs) {
      for (const Word element : pair) class_of[element] = element;
    }
    for (const Row& pair : pairs) {
      const Word from = class_of[pair[0]];
      const Word to = class_of[pair[1]];
      if (from == to) continue;
      world_.spend(class_of.size());
      for (auto& [element, label] : class_of) label = label == from ? to : label;
    }
    world_.spend(class_of.size() * class_of.size());
    Rows closure;
    for (const auto& [left, left_class] : class_of) {
      for (const auto& [right, right_class] : class_of) {
        if (left_class == right_class) closure.insert({left, right});
      }
    }
    return closure;
  }

  Rows unsubsumed(const Relation& relation, const Rows& rows) {
    Solver solver(world_);
    Rows kept = rows;
    for (const Subsumption& rule : relation.subsumptions) {
      for (const Row& worse : rows) {
        for (const Row& better : rows) {
          if (worse == better) continue;
          Binding binding(rule.variables.size());
          for (size_t column = 0; column < worse.size(); ++column) {
            binding[rule.worse[column]] = worse[column];
            binding[rule.better[column]] = better[column];
          }
          if (solver.solve(rule.body, binding, [&](const Binding&) { kept.erase(worse); }))
            report(Verdict::MayFail);
        }
      }
    }
    return kept;
  }

  void run(const Block& block) {
    int64_t count = INT64_MAX;
    if (block.count) {
      const Rows& rows = world_.tables[*block.count].rows();
      count = rows.empty() ? -1 : to_number(rows.begin()->front());
      if (count < 0) report(Verdict::MayFail);
    }
    const bool ends_when_stable = !(block.reads_superstep && (block.count || block.until));
    for (world_.superstep = 1; world_.superstep <= count; ++world_.superstep) {
      for (const Group& group : block.groups) run(group);
      bool changed = false;
      for (const BlockState& state : block.states) changed |= replace(state.current, advanced(state));
      if (block.until && !world_.tables[*block.until].rows().empty()) break;
      if (!changed && ends_when_stable) break;
    }
  }

  [[nodiscard]] Rows advanced(const BlockState& state) const {
    if (!state.updates) return world_.tables[state.successor].rows();
    std::map<Row, Row> by_key;
    for (const RelationId id : {state.current, state.successor}) {
      for (const Row& row : world_.tables[id].rows()) by_key[key_of(row, *program_.relations[id].keep)] = row;
    }
    return rows_of(by_key);
  }

  World& world_;
  const Program& program_;
  IdVector<RelationId, Rows> given_;
  Verdict verdict_ = Verdict::Succeeds;
};

}  // namespace

Verdict evaluate_program(World& world, IdVector<RelationId, Rows> given) {
  world.tables.resize(world.program.relations.size());
  return Evaluator(world, std::move(given)).run();
}

}  // namespace gyre::reference
