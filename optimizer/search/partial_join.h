#pragma once

#include "optimizer/plan/steps.h"

namespace gyre {

/// A list that only grows. Copies share the items that they have in common, so a copy takes constant time.
template <class Item>
class Trail {
 public:
  void push_back(Item item) {
    last_ = std::make_shared<const Link>(Link{std::move(item), std::move(last_)});
    ++size_;
  }
  [[nodiscard]] uint32_t size() const { return size_; }

  [[nodiscard]] std::vector<Item> items() const {
    std::vector<Item> all;
    for_each([&](const Item& item) { all.push_back(item); });
    std::ranges::reverse(all);
    return all;
  }

  /// The latest first.
  template <class Visit>
  void for_each(const Visit& visit) const {
    for (const Link* link = last_.get(); link != nullptr; link = link->before.get()) visit(link->item);
  }

 private:
  struct Link {
    Item item;
    std::shared_ptr<const Link> before;
  };

  std::shared_ptr<const Link> last_;
  uint32_t size_ = 0;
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
  Trail<resource::Index> paid_indexes;
  /// The driver gives this variable its values in order.
  std::optional<logical::VariableId> sorted_by;
  uint32_t depth = 0;
  uint32_t atoms = 0;  ///< Numbers those that have been read, in this scope and the enclosing ones.
  bool intersects = false;
  bool has_failed = false;  ///< In an audit: past the step that must fail.

  [[nodiscard]] bool has_paid_for(Read read, const IndexKey& key) const {
    bool paid = false;
    paid_indexes.for_each(
        [&](const resource::Index& index) { paid |= index.read == read && index.key == key; });
    return paid;
  }

  /// Adds a cost term. An index is paid for once.
  void charge(CostTerm term, Statistics& statistics) {
    if (term.index && has_paid_for(*term.read, *term.index)) term.index.reset();
    if (term.index) paid_indexes.push_back({*term.read, *term.index});
    estimate = extend(estimate, term, statistics);
    cost.push_back(std::move(term));
  }

  /// The step belongs to the last cost term.
  void add(physical::Step step) {
    step.term = cost.size() - 1;
    steps.push_back(std::move(step));
  }

  void bind(logical::VariableId variable, std::optional<ColumnOf> source = {}) {
    if (bound.insert(variable).second) bindings[variable] = {source, depth, estimate.rows};
  }

  void close(const logical::Literal* literal) {
    std::erase(open, literal);
    placed.insert(literal);
  }
};

/// The literal is known by its place in the program's text, so that a subject also holds in a library.
inline Subject subject_of(const logical::Literal& literal, const CostTerm& term) {
  const auto add = [](Subject subject, uint64_t part) { return mix(subject + 1, part, true); };
  Subject subject = add(add(add(0, literal.span.line), literal.span.column), literal.node.index());
  subject = add(add(subject, term.in_masks ? 1 : 0), term.read ? term.read->relation.index : 0);
  subject = add(subject, std::bit_cast<uint64_t>(term.selectivity));
  for (const uint32_t column : term.distinct_on) subject = add(subject, column);
  for (const JoinColumn& join : term.bound) {
    subject = add(subject, ~join.column);
    if (join.source) subject = add(add(subject, join.source->read.relation.index), join.source->column);
  }
  return subject;
}

/// What a scope asks of its steps.
struct ScopeNeeds {
  bool may_drive = false;  ///< Its first loop is dealt out by the runtime.
  bool distinct = false;   ///< Each combination of the variables' values must come once.
  bool ordered = false;    ///< They must come in an order that depends on the rows alone.
  const logical::Aggregate* fold = nullptr;
};

}  // namespace gyre
