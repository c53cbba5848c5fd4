#include "optimizer/rewrite/decompose.h"

#include <fmt/core.h>

#include "optimizer/rewrite/lanes.h"
#include "optimizer/rewrite/unit_readers.h"
#include "optimizer/split/partials.h"
#include "runtime/base/overloaded.h"

namespace gyre {
namespace {

using namespace logical;

/// Whether a unit finds its rows in the rule's one atom by a look-up.
bool is_lookup(const Rule& rule, uint32_t pivot) {
  const VariableId* variable = as_variable(rule.arguments[pivot]);
  return variable != nullptr && rule.body.size() == 1 && as_positive_atom(rule.body.front()) != nullptr;
}

/// Whether one variable has the same values in its atom as the other in its own.
bool gives_same_values(const Atom& atom, VariableId variable, const Atom& other, VariableId other_variable) {
  // A variable that stands once, and is not the listed one, is as good as a wildcard.
  const auto pattern = [](const Atom& source, VariableId listed) {
    std::vector<std::variant<std::monostate, Word, std::pair<bool, ptrdiff_t>>> terms;
    for (const Term& term : source.terms) {
      auto& meaning = terms.emplace_back();
      if (const auto* constant = std::get_if<Constant>(&term)) meaning = constant->value;
      const VariableId* own = as_variable(term);
      const auto is_own = [&](const Term& any) { return is_variable(any, *own); };
      if (own != nullptr && (*own == listed || std::ranges::count_if(source.terms, is_own) > 1))
        meaning =
            std::pair(*own == listed, std::ranges::find_if(source.terms, is_own) - source.terms.begin());
    }
    return terms;
  };
  return atom.relation == other.relation && pattern(atom, variable) == pattern(other, other_variable);
}

class Decomposer {
 public:
  Decomposer(Rewritten& rewritten, const Pivots& pivots)
      : rewritten_(rewritten),
        program_(rewritten.program),
        pivots_(pivots),
        slices_(rewritten, pivots),
        whole_(pivots.begin()->first),
        pivot_(program_.relations[whole_].schema.columns[pivots.at(whole_)]),
        units_{{rewritten.add_relation("units of " + rewritten.name_of(whole_), whole_, {pivot_})}, {}},
        decomposition_{units_.relations.front(), {}, {}},
        unit_(rewritten.add_context(fmt::format("unit{}", rewritten.decompositions.size()), pivot_.type,
                                    resource::Context::Unit)) {}

  void decompose(size_t stratum, UnitReaders& readers) {
    add_fixpoint(std::get<Group>(std::move(program_.strata[stratum])));
    for (const UnitReader& reader : readers.rules) {
      match(
          reader.reads, [&](VariableId unit) { collect(*reader.rule, unit); },
          [&](OverAllUnits) { keep_parts(*reader.rule); },
          [&](const CrossUnitReads& reads) { reduce(*reader.rule, reads, readers.dependences); });
    }
    serve_outputs();
    for (const Group& group : inside_) {
      for (const RelationId relation : group.relations)
        rewritten_.roles[relation].decomposition = static_cast<uint32_t>(rewritten_.decompositions.size());
    }
    rewritten_.decompositions.push_back(decomposition_);
    rewritten_.notes.push_back(fmt::format("{} is computed for {} {} at a time, and never held whole{}",
                                           rewritten_.name_of(whole_),
                                           decomposition_.lanes ? "up to 64 values of" : "one", pivot_.name,
                                           decomposition_.streamed ? "; its rows stream to the output" : ""));
    std::vector<Stratum> added(seeds_.begin(), seeds_.end());
    added.emplace_back(std::move(units_));
    added.insert(added.end(), inside_.begin(), inside_.end());
    added.insert(added.end(), afterwards_.begin(), afterwards_.end());
    std::vector<Stratum>& strata = program_.strata;
    strata.insert(strata.begin() + static_cast<ptrdiff_t>(readers.place), added.begin(), added.end());
    strata.erase(strata.begin() + static_cast<ptrdiff_t>(stratum));
  }

 private:
  /// The atom gives the variable its dense id.
  void bind_to_unit(const Rule& rule, Scope& scope, VariableId variable) const {
    scope.push_back({Atom{decomposition_.units, {variable}}, rule.span});
    scope.push_back(equality(variable_expression(rule, variable), {unit_, pivot_.type, rule.span}));
  }

  void add_units(const Rule& rule, const Literal& atom, VariableId variable) {
    const Atom& source = std::get<Atom>(atom.node);
    const auto lists_them = [&](const Rule& earlier) {
      return gives_same_values(std::get<Atom>(earlier.body.front().node),
                               *as_variable(earlier.arguments.front()), source, variable);
    };
    if (std::ranges::any_of(units_.rules, lists_them)) return;
    units_.rules.push_back(
        {decomposition_.units, {variable_expression(rule, variable)}, {atom}, rule.variables, rule.span});
  }

  /// Gives the rule a head of its own, and leaves in its place one that copies from there.
  Rule divert(Rule& rule, const std::string& name) {
    const Relation declared = program_.relations[rule.head];
    Rule diverted = std::exchange(rule, rule_of_variables(program_, rule.head));
    diverted.head = rewritten_.add_relation(name + declared.schema.name, rule.head, declared.schema.columns);
    program_.relations[diverted.head].keep = declared.keep;
    rule.body = {atom_like_head(rule, diverted.head)};
    return diverted;
  }

  void add_fixpoint(Group group) {
    for (const RelationId relation : group.relations) decomposition_.locals.push_back(slices_.of(relation));
    std::optional<LaneRewrite> lanes = LaneRewrite::of(rewritten_, group, pivots_);
    if (lanes) lanes->declare(decomposition_.locals, decomposition_.units);
    for (Rule& rule : group.rules) {
      const uint32_t pivot = pivots_.at(rule.head);
      if (!reads_any(rule, group.relations)) {
        if (!is_lookup(rule, pivot)) {
          Rule seed = divert(rule, "seeds of ");
          seeds_.push_back({{seed.head}, {seed}});
        }
        add_units(rule, rule.body.front(), *as_variable(rule.arguments[pivot]));
      }
      const Expression value = slices_.derive(rule);
      if (lanes) {
        lanes->rewrite(rule, value);
      } else if (!is_unused(value, rule)) {
        bind_to_unit(rule, rule.body, *as_variable(value));
      }
    }
    group.relations = decomposition_.locals;
    inside_ = lanes ? lanes->finish(std::move(group.rules), decomposition_) : std::vector{std::move(group)};
  }

  void run_inside(Rule rule, VariableId unit) {
    slices_.read(rule);
    bind_to_unit(rule, rule.body, unit);
    inside_.push_back({{rule.head}, {rule}});
  }

  void collect(Rule& rule, VariableId unit) {
    const Literal& source = *source_of_unit(rule.body, unit, pivots_);
    if (!pivots_.contains(std::get<Atom>(source.node).relation)) add_units(rule, source, unit);
    run_inside(divert(rule, "collected "), unit);
  }

  /// Gives what the scope's atoms have in their pivots the unit's value.
  void limit_to_unit(const Rule& rule, Scope& scope,
                     const IdVector<VariableId, uint32_t>& occurrences) const {
    Scope limits;
    for (Literal& literal : scope) {
      if (auto* aggregate = std::get_if<Aggregate>(&literal.node))
        limit_to_unit(rule, aggregate->body, occurrences);
      const Atom* atom = as_positive_atom(literal);
      if (atom == nullptr || !pivots_.contains(atom->relation)) continue;
      const Term& term = atom->terms[pivots_.at(atom->relation)];
      if (const auto* constant = std::get_if<Constant>(&term))
        limits.push_back(equality({*constant, pivot_.type, rule.span}, {unit_, pivot_.type, rule.span}));
      if (as_variable(term) != nullptr && occurrences[*as_variable(term)] > 1)
        bind_to_unit(rule, limits, *as_variable(term));
    }
    scope.insert(scope.end(), limits.begin(), limits.end());
  }

  /// Each unit derives its partial results, and merges them into those of all.
  void reduce(Rule& reader, const CrossUnitReads& reads, Dependences& dependences) {
    PartialResults partials(rewritten_, dependences);
    partials.combine(reader, reads);
    for (Group& group : partials.take_groups()) {
      if (group.rules.empty()) continue;
      Rule& rule = group.rules.front();
      limit_to_unit(rule, rule.body, count_occurrences(rule));
      slices_.read(rule);
      decomposition_.locals.push_back(rule.head);
      inside_.push_back(std::move(group));
    }
    for (Reduction reduction : partials.reductions()) {
      if (reduction.keep && reduction.keep->merge == Merge::Sum) {
        auto [totals, rules] = add_totals(rewritten_, reduction);
        afterwards_.push_back({{std::exchange(reduction.target, totals)}, std::move(rules)});
      }
      program_.relations[reduction.target].keep = reduction.keep;
      Rule rule = rule_of_variables(program_, reduction.target);
      rule.body = {atom_like_head(rule, reduction.source)};
      inside_.push_back({{rule.head}, {rule}});
    }
  }

  /// Each unit aggregates its own rows, and the rule then aggregates those results.
  void keep_parts(Rule& rule) {
    for (Literal& literal : rule.body) {
      auto* total = std::get_if<Aggregate>(&literal.node);
      if (total == nullptr || pivot_terms(literal, pivots_).empty()) continue;
      const TypeId type = rule.variables[total->result].type;
      const VariableId* named = as_variable(*pivot_terms(literal, pivots_).front());
      const VariableId unit = named != nullptr ? *named : add_variable(rule, pivot_.type);
      const VariableId part = add_variable(rule, type);
      const RelationId partials = rewritten_.add_relation("partial results of " + rewritten_.name_of(whole_),
                                                          whole_, {pivot_, {"value", type}});
      Aggregate partial = *total;
      partial.result = part;
      Rule of_unit = rule_like(rule, std::array{unit, part}, {{std::move(partial), literal.span}});
      of_unit.head = partials;
      run_inside(std::move(of_unit), unit);
      combine_parts(literal, rule, partials, unit, part);
    }
  }

  void serve_outputs() {
    for (uint32_t number = 0; number < rewritten_.outputs.size(); ++number) {
      ScheduledOutput& output = rewritten_.outputs[number];
      if (!pivots_.contains(output.needs)) continue;
      if (output.directive.size_only) {
        Rule rule = counting_rule(rewritten_, output);
        keep_parts(rule);
        afterwards_.push_back({{rule.head}, {rule}});
      } else {
        output.streamed = true;
        decomposition_.streamed = output.needs = slices_.of(output.needs);
        decomposition_.streams_to = number;
      }
    }
  }

  Rewritten& rewritten_;
  Program& program_;
  const Pivots& pivots_;
  Slices slices_;
  RelationId whole_;
  Attribute pivot_;
  Group units_;
  Decomposition decomposition_;
  ParameterId unit_;
  std::vector<Group> seeds_;
  std::vector<Group> inside_;
  std::vector<Group> afterwards_;
};

/// A stream must come in the order of the units.
bool is_wanted_by_unit(const Program& program, const Pivots& pivots) {
  return std::ranges::all_of(pivots, [&](const auto& pivot) {
    const Want want = program.relations[pivot.first].want;
    return want <= Want::Count || (want == Want::Stream && pivot.second == 0);
  });
}

/// A unit has a fixed cost, so it must be able to grow large: it needs a key besides the pivot, and a join
/// in its recursion.
bool is_worthwhile(const Rewritten& rewritten, const Group& group) {
  for (const RelationId relation : group.relations) {
    const Relation& declared = rewritten.program.relations[relation];
    if (declared.schema.columns.size() < 2 + (declared.keep ? declared.keep->columns.size() : 0))
      return false;
  }
  const auto joins = [&](const Rule& rule) {
    return reads_any(rule, group.relations) && std::ranges::count_if(rule.body, as_positive_atom) > 1;
  };
  return std::ranges::any_of(group.rules, joins);
}

}  // namespace

void decompose_fixpoints(Rewritten& rewritten, RelationSet held_whole,
                         const std::function<bool(const RuleSet&)>& can_run_anywhere) {
  const Program& program = rewritten.program;
  held_whole.merge(block_relations(program));
  // Backwards, since a decomposition changes only the strata from its own on.
  for (size_t stratum = program.strata.size(); stratum-- > 0;) {
    const Group* group = divisible_group(rewritten, stratum, held_whole);
    if (group == nullptr || !is_worthwhile(rewritten, *group)) continue;
    const size_t arity = program.relations[group->relations.front()].schema.columns.size();
    for (uint32_t column = 0; column < arity; ++column) {
      const std::optional<Pivots> pivots = find_pivots(program, *group, column);
      if (!pivots || !is_wanted_by_unit(program, *pivots)) continue;
      std::optional<UnitReaders> readers = find_unit_readers(rewritten, stratum, *pivots);
      if (!readers) continue;
      RuleSet rules;
      for (const Rule& rule : group->rules) rules.insert(&rule);
      for (const UnitReader& reader : readers->rules) rules.insert(reader.rule);
      if (can_run_anywhere(rules)) Decomposer(rewritten, *pivots).decompose(stratum, *readers);
      break;
    }
  }
}

}  // namespace gyre
