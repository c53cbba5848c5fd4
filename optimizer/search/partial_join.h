#pragma once

#include "optimizer/plan/steps.h"

namespace gyre {

/// A list that only grows. Copies share the items that they have in common, so a copy takes constant time.
template <class Item>
class Trail {
 public:
  void push_back(Item item) { last_ = std::make_shared<const Link>(Link{std::move(item), std::move(last_)}); }

  [[nodiscard]] std::vector<Item> items() const {
    std::vector<Item> all;
    for (const Link* link = last_.get(); link != nullptr; link = link->before.get())
      all.push_back(link->item);
    std::ranges::reverse(all);
    return all;
  }

 private:
  struct Link {
    Item item;
    std::shared_ptr<const Link> before;
  };

  std::shared_ptr<const Link> last_;
};

/// The steps chosen so far for one scope: a task's body, or an aggregate's.
struct PartialJoin {
  struct Binding {
    std::optional<ColumnOf> source;
    uint32_t depth = 0;  ///< How many loops are open where it is bound.
    double times = 1;    ///< How often that is expected to happen.
  };

  logical::Literals open;                                      ///< Not placed yet.
  boost::container::flat_set<const logical::Literal*> placed;  ///< In this scope and the enclosing ones.
  logical::VariableSet bound;
  IdVector<logical::VariableId, Binding> bindings;
  Trail<physical::Step> steps;
  Trail<CostTerm> cost;
  Estimate estimate;
  std::vector<resource::Index> paid_indexes;
  /// The driver gives this variable its values in order.
  std::optional<logical::VariableId> sorted_by;
  uint32_t depth = 0;
  bool intersects = false;
  bool has_failed = false;  ///< In an audit: past the step that must fail.

  /// Adds a cost term. An index is paid for once.
  void charge(CostTerm term, Statistics& statistics) {
    if (term.index) {
      const resource::Index index{*term.read, *term.index};
      if (logical::has(paid_indexes, index)) {
        term.index.reset();
      } else {
        paid_indexes.push_back(index);
      }
    }
    estimate = extend(estimate, term, statistics);
    cost.push_back(std::move(term));
  }

  void bind(logical::VariableId variable, std::optional<ColumnOf> source = {}) {
    if (bound.insert(variable).second) bindings[variable] = {source, depth, estimate.rows};
  }

  void close(const logical::Literal* literal) {
    std::erase(open, literal);
    placed.insert(literal);
  }
};

/// What a scope asks of its steps.
struct ScopeNeeds {
  bool may_drive = false;  ///< Its first loop is dealt out by the runtime.
  bool distinct = false;   ///< Each combination of the variables' values must come once.
  bool ordered = false;    ///< They must come in an order that depends on the rows alone.
};

}  // namespace gyre
