#include "compiler/farm/independence.h"

#include <fmt/core.h>

#include <bit>
#include <ranges>

#include "compiler/farm/placing.h"
#include "optimizer/split/cross_unit.h"
#include "runtime/base/error.h"

namespace gyre::farm {
namespace {

using namespace logical;
using enum Dependence::Kind;

[[noreturn]] void refuse(const Program& program, SourceSpan span, const std::string& message) {
  throw Error(located_message(excerpt(program.sources, span), "error", message));
}

/// The subsets of the columns, the largest first. Of very many columns, only all and each alone.
std::vector<Columns> possible_keys(uint32_t arity) {
  constexpr uint32_t kMostCombined = 6;
  std::vector<Columns> keys(1);
  for (uint32_t column = 0; column < arity; ++column) keys.front().push_back(column);
  for (int size = arity > kMostCombined ? 0 : static_cast<int>(arity) - 1; size > 1; --size) {
    for (uint32_t subset = 0; subset < 1U << arity; ++subset) {
      if (std::popcount(subset) != size) continue;
      Columns& key = keys.emplace_back();
      std::ranges::copy_if(keys.front(), std::back_inserter(key),
                           [&](uint32_t column) { return ((subset >> column) & 1U) != 0; });
    }
  }
  for (uint32_t column = 0; column < arity && arity > 1; ++column) keys.push_back({column});
  return keys;
}

/// A proof for one key. It takes every relation for PerUnit that can be. Where a rule then needs all rows of
/// one that no loop leads to, such as the vertices' degrees, that becomes Whole, and the proof starts again.
class Proof {
 public:
  Proof(const Rewritten& rewritten, const std::vector<Component>& components, RelationId each, Columns key)
      : rewritten_(rewritten), components_(components), keys_(rewritten), each_(each), key_(std::move(key)) {}

  std::optional<Coupling> find_coupling() {
    std::optional<Coupling> first;
    while (const std::optional<Coupling> coupling = classify_all()) {
      if (!can_make_whole(*coupling)) return coupling;
      make_whole(coupling->foreign);
      if (!first) first = coupling;
    }
    for (const Block* block : blocks_of(rewritten_.program)) {
      if (std::optional<Coupling> coupling = check_ending(*block)) return coupling;
    }
    if (divides_work_) return std::nullopt;
    reached_ = 0;
    return first.value_or(
        Coupling{rewritten_.program.relations[each_].span,
                 fmt::format("no output is computed from one of them at a time. The rule that starts the "
                             "work must read '{0}' and pass it on, as in `reach(s, s) :- {0}(s).`",
                             rewritten_.name_of(each_))});
  }

  [[nodiscard]] const Dependences& dependences() const { return dependences_; }
  /// How many components it got past.
  [[nodiscard]] size_t reached() const { return reached_; }

 private:
  std::optional<Coupling> classify_all() {
    dependences_.assign(rewritten_.program.relations.size(), {});
    divides_work_ = false;
    const Block* of_each = nullptr;
    reached_ = 0;
    for (const Component& component : components_) {
      if (has(component.relations, each_)) {
        dependences_[each_] = {Whole, {key_}};
        of_each = component.block;
      } else if (reads(component, {Whole, PerUnit, Combined}) &&
                 (of_each == nullptr || component.block != of_each)) {
        if (std::optional<Coupling> coupling = classify(component)) return coupling;
      }
      ++reached_;
    }
    return std::nullopt;
  }

  [[nodiscard]] bool reads(const Component& component, std::initializer_list<Dependence::Kind> kinds) const {
    return std::ranges::any_of(component.reads,
                               [&](RelationId read) { return has(kinds, dependences_[read].kind); });
  }

  std::optional<Coupling> classify(const Component& component) {
    const RelationId first = component.relations.front();
    const bool after_loop = std::ranges::any_of(
        component.reads, [&](RelationId read) { return dependences_[read].follows_loop; });
    for (const RelationId relation : component.relations)
      dependences_[relation].follows_loop = after_loop || component.is_loop;
    const bool is_local = component.block != nullptr && !component.is_loop;
    if (whole_.contains(first)) {
      hold_whole(component);
      return std::nullopt;
    }
    const std::vector<Coupling> faults = place_per_unit(rewritten_, component, dependences_);
    if (faults.empty()) {
      divides_work_ = true;
      for (const RelationId relation : component.relations)
        dependences_[relation].is_summary = is_summary(relation, component);
      return std::nullopt;
    }
    if (is_local && !after_loop) return Coupling{faults.front().span, faults.front().reason, {first}};
    const auto mendable =
        std::ranges::find_if(faults, [&](const Coupling& own) { return can_make_whole(own); });
    if (dependences_[first].follows_loop && mendable != faults.end()) return *mendable;
    if ((component.is_loop || is_local) && (!after_loop || reads(component, {PerUnit})))
      return explain_loop(component, faults.front(), after_loop);
    for (const RelationId relation : component.relations) dependences_[relation].kind = Combined;
    return check_combining(component);
  }

  void hold_whole(const Component& component) {
    const RelationId relation = component.relations.front();
    dependences_[relation].kind = Whole;
    if (rewritten_.has_base_rows(relation) || !is_ordinary(rewritten_, relation)) return;
    std::vector<Columns> places = dependences_.places_in_head(component.rules.front());
    for (const Rule& rule : component.rules)
      std::erase_if(places, [&](const Columns& place) { return !dependences_.unit_atom_for(rule, place); });
    dependences_[relation].places = std::move(places);
  }

  [[nodiscard]] bool is_summary(RelationId id, const Component& component) const {
    const Relation& relation = rewritten_.program.relations[id];
    std::set<uint32_t> determined(dependences_[id].places.front().begin(),
                                  dependences_[id].places.front().end());
    if (relation.keep) determined.insert(relation.keep->columns.begin(), relation.keep->columns.end());
    const auto summarizes = [&](const Rule& rule) { return dependences_.summarizes(rule, each_, keys_); };
    return determined.size() == relation.schema.columns.size() ||
           (!component.is_loop && std::ranges::all_of(component.rules, summarizes));
  }

  std::optional<Coupling> check_combining(const Component& component) {
    for (const Rule& rule : component.subsumptions) {
      const auto is_per_unit = [&](RelationId read) {
        return dependences_.is(read, PerUnit) && reads_any(rule, {read});
      };
      if (std::ranges::any_of(component.reads, is_per_unit))
        return Coupling{rule.span, "this subsumption compares the rows of different units"};
    }
    for (const Rule& rule : component.rules) {
      if (dependences_.partitioning_atom(rule.body)) {
        divides_work_ = true;
        continue;
      }
      const CrossUnitReads reads = find_cross_unit_reads(rule, dependences_, rewritten_.fallibility());
      divides_work_ |= !reads.partials.empty();
      if (reads.coupled.empty()) continue;
      const std::vector<UnitAtom> sources = dependences_.unit_atoms(rule.body);
      const Literals foreign =
          dependences_.foreign_atoms(rule.body, sources.empty() ? UnitAtom{} : sources.front());
      Coupling coupling = foreign_coupling(rewritten_, rule, foreign.empty() ? reads.coupled : foreign);
      if (reads.held_back != nullptr) {
        coupling.span = reads.held_back->span;
        coupling.reason =
            "batches cannot compute this aggregate, since it needs a value from all units, or can fail where "
            "a test over all units would skip it. Where it can do without these, give it a rule of its own";
      }
      return coupling;
    }
    return std::nullopt;
  }

  /// For a part of a loop that is not per unit, and that the coordinator cannot take either.
  static Coupling explain_loop(const Component& component, Coupling fault, bool after_loop) {
    if (component.block != nullptr && component.block->until == component.relations.front())
      return ends_for_all(component);
    fault.reason +=
        after_loop ? ". A loop over all units can read only reduced results: compute those in a relation "
                     "that the loop does not change"
                   : ". A loop that depends on the units must be per unit, unless it follows one that is";
    return fault;
  }

  static Coupling ends_for_all(const Component& until) {
    return {until.rules.front().span,
            "this .until ends the loop for all units at once. Let each unit stop changing instead: the loop "
            "ends when nothing changes"};
  }

  /// A batch leaves a loop when its own units no longer change, so they must never change again.
  [[nodiscard]] std::optional<Coupling> check_ending(const Block& block) const {
    const auto count = [&](Dependence::Kind kind) {
      return std::ranges::count_if(
          block.states, [&](const BlockState& state) { return dependences_.is(state.current, kind); });
    };
    const bool ends_late = count(Combined) > 0 || (block.until && dependences_.is(*block.until, Combined));
    if (ends_late && count(Combined) < std::ssize(block.states))
      return Coupling{block.span,
                      "the end of this loop depends on the results of all units, but some of what it changes "
                      "does not; give that a loop of its own"};
    if (count(PerUnit) == 0 || !block.reads_superstep || block.count || block.until) return std::nullopt;
    return Coupling{block.span,
                    "this loop reads $superstep, so how long it runs for one unit depends on the others; "
                    "count the steps in a column instead, as with `d + 1`, or give the loop a count"};
  }

  [[nodiscard]] bool can_make_whole(const Coupling& coupling) const {
    return !coupling.foreign.empty() && std::ranges::none_of(coupling.foreign, [&](RelationId read) {
      return dependences_[read].follows_loop;
    });
  }

  void make_whole(const RelationSet& relations) {
    whole_.insert(relations.begin(), relations.end());
    for (const Component& component : std::views::reverse(components_)) {
      if (whole_.contains(component.relations.front()))
        whole_.insert(component.reads.begin(), component.reads.end());
    }
  }

  const Rewritten& rewritten_;
  const std::vector<Component>& components_;
  Keys keys_;
  RelationId each_;
  Columns key_;
  RelationSet whole_;
  Dependences dependences_;
  bool divides_work_ = false;
  size_t reached_ = 0;
};

}  // namespace

Independence prove_independence(const Rewritten& rewritten, RelationId each) {
  const Relation& units = rewritten.program.relations[each];
  if (units.schema.columns.empty())
    refuse(rewritten.program, units.span, "--each needs a relation with columns");
  RelationSet wanted = wanted_relations(rewritten.program);
  wanted.insert(each);
  const std::vector<Component> components = components_for(rewritten, wanted);
  // The proof that got furthest, with the fewest columns to pass on, shows what no key can mend.
  std::multimap<std::pair<size_t, ptrdiff_t>, Coupling, std::greater<>> couplings;
  for (const Columns& key : possible_keys(static_cast<uint32_t>(units.schema.columns.size()))) {
    Proof proof(rewritten, components, each, key);
    if (std::optional<Coupling> coupling = proof.find_coupling()) {
      couplings.emplace(std::pair(proof.reached(), -std::ssize(key)), std::move(*coupling));
      continue;
    }
    Independence proven{key, proof.dependences()};
    for (const Component& component : components) {
      if (component.is_loop || component.block != nullptr)
        proven.in_loops.insert(component.relations.begin(), component.relations.end());
    }
    return proven;
  }
  const Coupling& furthest = couplings.begin()->second;
  refuse(rewritten.program, furthest.span,
         fmt::format("the rows of '{}' are not independent units: {}", units.schema.name, furthest.reason));
}

void require_repeatable(const Rewritten& rewritten, const RelationSet& of_batches,
                        const Dependences& dependences) {
  const Program& program = rewritten.program;
  const auto refuse_use = [&](SourceSpan span, std::string_view what) {
    refuse(program, span,
           fmt::format("a farm cannot use this {}, which may differ from worker to worker", what));
  };
  for (const Component& component : components_for(rewritten, of_batches)) {
    for (const RelationId relation : component.relations) {
      if (!program.relations[relation].choice_domains.empty() && !dependences.is(relation, PerUnit))
        refuse_use(program.relations[relation].span, "choice-domain");
    }
    for (const Rule& rule : component.rules) {
      if (is_impure(rule)) refuse_use(rule.span, "rule's autoinc");
      if (takes_ordinals(rule)) refuse_use(rule.span, "rule's ordinal of a symbol or record");
    }
  }
}

}  // namespace gyre::farm
