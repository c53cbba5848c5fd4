#include "compiler/report/estimates.h"

#include <bit>
#include <cmath>

#include "runtime/schedule/views.h"

namespace gyre {
namespace {

constexpr double kMostRows = 1e12;
/// The part of a solution set that a typical superstep changes.
constexpr double kWorkingShare = 0.125;

/// Linear counting: the share of a bitmap that hashed values leave clear tells how many differ.
double count_distinct(const BaseRows& rows, size_t column) {
  std::vector<bool> seen(std::bit_ceil(std::max<size_t>(row_count(rows), 1U << 16U)));
  auto clear = static_cast<double>(seen.size());
  for (const std::shared_ptr<BaseBatch>& batch : rows) {
    const Chunk& chunk = batch->words.chunk;
    for (size_t row = 0; row < chunk.count; ++row) {
      const size_t bit = mix(mix(0, chunk.columns[column][row], true), 0, true) % seen.size();
      clear -= seen[bit] ? 0 : 1;
      seen[bit] = true;
    }
  }
  const auto bits = static_cast<double>(seen.size());
  return std::round(bits * std::log(bits / std::max(clear, 1.0)));
}

}  // namespace

BaseSizes measure(const IdVector<RelationId, BaseRows>& base) {
  BaseSizes sizes;
  for (const RelationId relation : base.ids()) {
    if (row_count(base[relation]) == 0) continue;
    RelationSize& size = sizes[relation];
    size.rows = static_cast<double>(row_count(base[relation]));
    for (size_t column = 0; column < base[relation].front()->bits.size(); ++column)
      size.distinct.push_back(count_distinct(base[relation], column));
  }
  return sizes;
}

double Estimates::rows(Read read) {
  const double whole = relations_[read.relation].size.rows;
  return std::ceil(read.version == Version::Solution ? whole : whole * kWorkingShare);
}

double Estimates::distinct(Read read, uint32_t column) {
  const std::vector<double>& known = relations_[read.relation].size.distinct;
  return column < known.size() ? std::min(known[column], rows(read)) : 0;
}

const std::vector<IndexKey>& Estimates::indexes(Read read) { return indexes_[read]; }

void Estimates::contribute(RelationId relation, const void* source, RelationSize size) {
  const RelationLayout& layout = plan_.schedule.relations[relation].layout;
  Estimated& estimated = relations_[relation];
  RelationSize& total = estimated.size;
  size.distinct.resize(layout.arity(), size.rows);
  total.distinct.resize(layout.arity());
  for (const uint32_t column : layout.all_columns())
    total.distinct[column] = std::max(total.distinct[column], std::min(size.distinct[column], size.rows));
  estimated.shares[source] = std::min(size.rows, kMostRows);
  double sum = 0;
  for (const auto& share : estimated.shares) sum += share.second;
  double keys = 1;
  for (const uint32_t column : layout.keys) keys = std::min(keys * total.distinct[column], kMostRows);
  total.rows = std::min(sum, keys);
}

RelationSize Estimates::projected(Read read, const Columns& columns) {
  return {rows(read), mapped(columns, [&](uint32_t column) { return distinct(read, column); })};
}

RelationSize Estimates::derived(const Query& query, double bindings) {
  std::map<logical::VariableId, double> values;
  for (const logical::Literal* literal : query.body) {
    const logical::Atom* atom = logical::as_positive_atom(*literal);
    for (uint32_t column = 0; atom != nullptr && column < atom->terms.size(); ++column) {
      const auto* variable = std::get_if<logical::VariableId>(&atom->terms[column]);
      if (variable == nullptr) continue;
      double& count = values.try_emplace(*variable, bindings).first->second;
      count = std::min(count, distinct({atom->relation}, column));
    }
  }
  RelationSize size{bindings};
  for (const logical::Expression& argument : query.rule->arguments) {
    const auto* variable = std::get_if<logical::VariableId>(&argument.node);
    if (variable != nullptr && values.contains(*variable)) {
      size.distinct.push_back(values[*variable]);
    } else {
      size.distinct.push_back(std::holds_alternative<logical::Constant>(argument.node) ? 1 : bindings);
    }
  }
  return size;
}

}  // namespace gyre
