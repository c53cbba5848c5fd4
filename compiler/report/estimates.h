// The sizes that relations are likely to reach, worked out from those of the inputs.
#pragma once

#include <map>

#include "optimizer/plan/plan.h"
#include "runtime/encoding/base_rows.h"
#include "runtime/schedule/cost.h"

namespace gyre {

struct RelationSize {
  double rows = 0;
  std::vector<double> distinct;  ///< By column. One that is left out counts as distinct in every row.
};

/// Of the facts and input of declared relations.
using BaseSizes = std::map<RelationId, RelationSize>;

BaseSizes measure(const IdVector<RelationId, BaseRows>& base);

class Estimates final : public Statistics {
 public:
  explicit Estimates(const Plan& plan) : plan_(plan), relations_(plan.schedule.relations.size()) {}

  double rows(Read read) override;
  double distinct(Read read, uint32_t column) override;
  const std::vector<IndexKey>& indexes(Read read) override;

  /// Sets what one operator, known by its address, adds to a relation. It replaces that operator's earlier
  /// share, so that a loop can be gone through several times.
  void contribute(RelationId relation, const void* source, RelationSize size);
  void clear(RelationId relation) { relations_[relation] = {}; }
  void add_index(Read read, const IndexKey& key) { indexes_[read].push_back(key); }

  /// The size of these columns of a store.
  RelationSize projected(Read read, const Columns& columns);
  /// The size of a rule's head, for this many bindings of its body.
  RelationSize derived(const Query& query, double bindings);

 private:
  struct Estimated {
    std::map<const void*, double> shares;
    RelationSize size;
  };

  const Plan& plan_;
  IdVector<RelationId, Estimated> relations_;
  std::map<Read, std::vector<IndexKey>> indexes_;
};

}  // namespace gyre
