#include "compiler/check/strata.h"

#include <fmt/core.h>

#include "compiler/check/graph.h"

namespace gyre::check {
namespace {

/// The nodes are the relations, then the blocks. A state's own node is its first value, and its block's node
/// is its final value. A block depends on all that is inside it.
class Stratifier {
 public:
  explicit Stratifier(Context& context)
      : context_(context), graph_(context.relations.size() + context.blocks.size()) {}

  std::vector<logical::Stratum> run(std::vector<Clause>& clauses) {
    for (const Clause& clause : clauses) {
      for_each_read(clause, [&](const Literal& /*atom*/, uint32_t node, bool /*in_aggregate*/) {
        if (!clause.subsumption || node != clause.head.index) graph_[clause.head.index].push_back(node);
      });
    }
    for (const RelationId id : context_.relations.ids()) {
      const RelationInfo& info = context_.relations[id];
      if (const auto block = info.block ? info.block : info.advanced_by)
        graph_[node_of(*block)].push_back(id.index);
    }
    for (const BlockId id : context_.blocks.ids()) {
      if (const auto count = context_.blocks[id].count) graph_[node_of(id)].push_back(count->index);
    }
    order_ = condense(graph_);
    for (Clause& clause : clauses) check_cycles(clause);
    return strata();
  }

 private:
  [[nodiscard]] uint32_t node_of(BlockId block) const {
    return static_cast<uint32_t>(context_.relations.size()) + block.index;
  }
  [[nodiscard]] bool is_block(uint32_t node) const { return node >= context_.relations.size(); }
  [[nodiscard]] logical::Block& block_at(uint32_t node) const {
    return context_.blocks[{node - static_cast<uint32_t>(context_.relations.size())}];
  }

  template <class Visit>
  void for_each_read(const Clause& clause, Visit visit) const {
    const RelationInfo& head = context_.relations[clause.head];
    for_each_atom(clause, [&](const Literal& atom, bool in_aggregate) {
      if (clause.subsumption && (&atom == clause.body.data() || &atom == &clause.body[1])) return;
      const std::optional<BlockId> block = context_.relations[*atom.relation()].advanced_by;
      const bool sees_final_value = block && block != head.block && block != head.advanced_by;
      visit(atom, sees_final_value ? node_of(*block) : atom.relation()->index, in_aggregate);
    });
  }

  void check_cycles(Clause& clause) {
    const uint32_t component = order_.component_of[clause.head.index];
    for_each_read(clause, [&](const Literal& atom, uint32_t node, bool in_aggregate) {
      if (order_.component_of[node] != component) return;
      const std::string& name = context_.name_of(*atom.relation());
      if (is_block(node)) {
        report(clause, atom, node,
               fmt::format("the final value of '{}' is read here, but its block needs this rule first", name),
               "declare the relation and its rules inside the block, to compute it in every superstep");
      } else if (is_block(order_.components[component].back())) {
        return;  // The read of the block is the one to report.
      } else if (in_aggregate) {
        report(clause, atom, node, "recursion through an aggregate",
               "use 'keep min' or 'keep max' for a recursive extreme, 'keep sum' for a total, or '.iterate' "
               "for other loops");
      } else if (atom.negated) {
        report(clause, atom, node, "recursion through negation",
               "a relation must be complete before it is negated, so break the cycle or use '.iterate'");
      } else if (clause.subsumption) {
        context_.unsupported(fmt::format("a subsumption that reads '{}', which is computed with it", name),
                             atom.span);
        clause.broken = true;
      } else if (has_autoinc(clause)) {
        context_.diagnostics.error(clause.span,
                                   "'autoinc' in a recursive rule would never let it end; number the "
                                   "rows in a later rule");
      }
    });
  }

  void report(const Clause& clause, const Literal& atom, uint32_t node, const std::string& fault,
              std::string_view fix) {
    if (!reported_.insert(order_.component_of[node]).second) return;
    constexpr size_t kMostShown = 20;
    const std::vector<uint32_t> path = shortest_path(graph_, node, clause.head.index);
    std::string cycle = context_.name_of(clause.head);
    for (size_t step = 0; step < path.size(); ++step) {
      if (step < kMostShown || step + 1 == path.size()) {
        cycle += " -> " + (is_block(path[step]) ? ".iterate" : context_.name_of({path[step]}));
      } else if (step == kMostShown) {
        cycle += " -> ...";
      }
    }
    context_.diagnostics.error(atom.span, fmt::format("{} ({}); {}", fault, cycle, fix));
  }

  std::vector<logical::Stratum> strata() {
    std::vector<logical::Stratum> all;
    for (const std::vector<uint32_t>& nodes : order_.components) {
      if (is_block(nodes.back())) {
        all.emplace_back(std::move(block_at(nodes.back())));
        continue;
      }
      logical::Group group{.recursive = order_.cyclic[nodes.front()]};
      for (const uint32_t node : nodes) group.relations.push_back({node});
      if (const auto block = context_.relations[group.relations.front()].block) {
        context_.blocks[*block].groups.push_back(std::move(group));
      } else {
        all.emplace_back(std::move(group));
      }
    }
    return all;
  }

  Context& context_;
  Graph graph_;
  Condensation order_;
  std::set<uint32_t> reported_;  ///< Components.
};

}  // namespace

std::vector<logical::Stratum> stratify(std::vector<Clause>& clauses, Context& context) {
  return Stratifier(context).run(clauses);
}

}  // namespace gyre::check
