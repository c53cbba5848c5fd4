#include "tests/reference/evaluator.h"

#include <algorithm>
#include <cmath>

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
  Evaluator(World& world, IdVector<RelationId, Bag> given)
      : world_(world), program_(world.program), given_(std::move(given)) {
    for (const RelationId id : program_.relations.ids()) {
      const Relation& relation = program_.relations[id];
      const size_t arity = relation.schema.columns.size();
      for (size_t fact = 0; fact < relation.facts.count; ++fact) {
        const auto row = std::span(relation.facts.words).subspan(fact * arity, arity);
        given_[id].emplace_back(row.begin(), row.end());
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
  using Candidates = std::map<RelationId, Bag>;

  void report(Verdict verdict) { verdict_ = std::max(verdict_, verdict); }

  /// The first value is the input, the facts and what the rules that are not recursive derive.
  void run(const Group& group) {
    Candidates candidates;
    for (const RelationId id : group.relations) {
      world_.tables[id] = Table();
      candidates[id] = given_[id];
    }
    if (group.recursive && std::ranges::any_of(group.relations, [&](RelationId id) {
          return !program_.relations[id].summed.empty();
        }))
      return recompute(group);
    for (const Rule& rule : group.rules) {
      if (!is_recursive(rule, group)) derive(rule, group, candidates[rule.head]);
    }
    while (merge(candidates) && group.recursive && !reached_limit(group)) {
      for (const RelationId id : group.relations)
        candidates[id].assign(world_.tables[id].rows().begin(), world_.tables[id].rows().end());
      for (const Rule& rule : group.rules) {
        if (is_recursive(rule, group)) derive(rule, group, candidates[rule.head]);
      }
    }
  }

  /// A recursion with a sum: each superstep computes all relations from those of the last.
  void recompute(const Group& group) {
    for (bool settled = false; !settled;) {
      Candidates candidates;
      for (const RelationId id : group.relations) candidates[id] = given_[id];
      for (const Rule& rule : group.rules) derive(rule, group, candidates[rule.head]);
      settled = true;
      for (const auto& [id, rows] : candidates) {
        const Rows old = world_.tables[id].rows();
        replace(id, survivors(id, rows));
        settled = settled && are_close(program_.relations[id], old, world_.tables[id].rows());
      }
    }
  }

  [[nodiscard]] bool are_close(const Relation& relation, const Rows& old, const Rows& now) const {
    const auto by_key = [&](const Rows& rows) {
      std::map<Row, Row> keyed;
      for (const Row& row : rows) keyed[key_of(row, {.columns = relation.summed})] = row;
      return keyed;
    };
    return std::ranges::equal(by_key(old), by_key(now), [&](const auto& one, const auto& other) {
      return one.first == other.first && std::ranges::all_of(relation.summed, [&](uint32_t column) {
               const Word left = one.second[column];
               const Word right = other.second[column];
               return left == right ||
                      (relation.schema.columns[column].type == kFloatType &&
                       std::abs(to_float(left) - to_float(right)) < 1e-12 * std::abs(to_float(left)));
             });
    });
  }

  void derive(const Rule& rule, const Group& group, Bag& derived) {
    Solver solver(world_);
    const bool errs = solver.solve(rule.body, Binding(rule.variables.size()), [&](const Binding& binding) {
      Row row;
      for (const Expression& argument : rule.arguments) {
        const std::optional<Word> value = solver.evaluate(argument, binding);
        if (!value)
          return report(!group.recursive && is_written(rule.head) ? Verdict::MustFail : Verdict::MayFail);
        row.push_back(*value);
      }
      derived.push_back(std::move(row));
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

  Rows survivors(RelationId id, const Bag& derived) {
    const Relation& relation = program_.relations[id];
    if (!relation.summed.empty()) return totals(relation, derived);
    Rows rows(derived.begin(), derived.end());
    if (relation.keep) return best_rows(relation, *relation.keep, 1, rows);
    if (relation.several) {
      const Word count = Solver(world_).evaluate(relation.several->count, {}).value();
      return best_rows(relation, relation.several->order, to_number(count), rows);
    }
    if (relation.equivalence) return equivalence_closure(rows);
    if (!relation.subsumptions.empty()) return unsubsumed(relation, rows);
    if (!relation.choice_domains.empty()) return first_choices(relation, world_.tables[id].rows(), rows);
    return rows;
  }

  Rows totals(const Relation& relation, const Bag& derived) {
    std::map<Row, Bag> by_key;
    for (const Row& row : derived) by_key[key_of(row, {.columns = relation.summed})].push_back(row);
    Rows rows;
    for (const auto& [key, terms] : by_key) {
      Row row = key;
      for (const uint32_t column : relation.summed) {
        const Kind kind = program_.types[relation.schema.columns[column].type].kind;
        double real = 0;
        Wide whole = 0;
        for (const Row& term : terms) {
          real += to_float(term[column]);
          whole += widen(term[column], kind);
        }
        const std::optional<Word> total =
            kind == Kind::Float ? from_float(real) : world_.operations.narrow(whole, kind);
        if (!total) report(Verdict::MayFail);
        row[column] = total.value_or(0);
      }
      rows.insert(row);
    }
    return rows;
  }

  [[nodiscard]] Rows best_rows(const Relation& relation, const Keep& keep, int64_t count,
                               const Rows& rows) const {
    const auto is_better = [&](const Row& row, const Row& other) {
      for (const uint32_t column : keep.columns) {
        const auto order =
            world_.operations.compare(row[column], other[column], relation.schema.columns[column].type);
        if (order != 0) return keep.merge == Merge::Greatest ? order > 0 : order < 0;
      }
      return false;
    };
    Bag sorted(rows.begin(), rows.end());
    std::ranges::sort(sorted, is_better);
    std::map<Row, int64_t> taken;
    Rows best;
    for (const Row& row : sorted) {
      if (++taken[key_of(row, keep)] <= count) best.insert(row);
    }
    return best;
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
      const Keep keep = program_.relations[id].keep.value_or(Keep{.columns = program_.relations[id].summed});
      for (const Row& row : world_.tables[id].rows()) by_key[key_of(row, keep)] = row;
    }
    return rows_of(by_key);
  }

  World& world_;
  const Program& program_;
  IdVector<RelationId, Bag> given_;
  Verdict verdict_ = Verdict::Succeeds;
};

}  // namespace

Verdict evaluate_program(World& world, IdVector<RelationId, Bag> given) {
  world.tables.resize(world.program.relations.size());
  return Evaluator(world, std::move(given)).run();
}

}  // namespace gyre::reference
