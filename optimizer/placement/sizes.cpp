#include "optimizer/placement/sizes.h"

#include <cmath>

namespace gyre {
namespace {

using namespace logical;

constexpr double kUnknownInputRows = 10'000;
constexpr double kRowsPerRange = 100;
constexpr double kMostRows = 1e15;
constexpr int kRecursionRounds = 8;

Size uniform(double rows, const Relation& relation) {
  const size_t arity = relation.schema.columns.size();
  return {rows, std::vector<double>(arity, rows), std::vector<double>(arity), std::vector<double>(arity, 1)};
}

/// `size` may have a further column, which numbers the lines of an input.
void widen(Size& size, const Size& other) {
  for (size_t column = 0; column < other.distinct.size(); ++column) {
    size.distinct[column] = std::max(size.distinct[column], other.distinct[column]);
    size.most[column] = std::max(size.most[column], other.most[column]);
    size.evenness[column] = std::min(size.evenness[column], other.evenness[column]);
  }
}

void unite(Size& size, const Size& other) {
  size.rows += other.rows;
  widen(size, other);
}

}  // namespace

double partitions_reached(double rows, uint32_t partitions) {
  return partitions * (1 - std::pow(1 - (1.0 / partitions), rows));
}

double combined_rows(double derived, double distinct, uint32_t partitions) {
  return distinct <= 0 ? 0 : std::min(derived, distinct * partitions_reached(derived / distinct, partitions));
}

Sizes::Sizes(const Rewritten& rewritten, const InputSizes& inputs, uint32_t partitions)
    : rewritten_(rewritten), partitions_(partitions) {
  const Program& program = rewritten.program;
  IdVector<RelationId, uint8_t> is_input(program.relations.size());
  for (const InputDirective& input : program.inputs) is_input[input.relation] = 1;
  for (const RelationId id : program.relations.ids()) {
    const Relation& relation = program.relations[id];
    Size& base = base_.emplace_back(uniform(0, relation));
    const std::optional<RelationId> declared = rewritten.roles[id].base_of;
    if (!declared) continue;
    base = uniform(static_cast<double>(program.relations[*declared].facts.count), relation);
    if (is_input[*declared] == 0) continue;
    const auto known = inputs.find(*declared);
    unite(base, known != inputs.end() ? known->second : uniform(kUnknownInputRows, relation));
  }
  sizes_ = base_;
  for (const Stratum& stratum : program.strata)
    std::visit([&](const auto& part) { estimate(part); }, stratum);
}

void Sizes::add_atom(const Atom& atom, Join& join) const {
  const Size& size = sizes_[atom.relation];
  double projected = 1;
  double matches = 1;
  for (size_t column = 0; column < atom.terms.size(); ++column) {
    if (is_wildcard(atom.terms[column])) continue;
    const double distinct = std::max(size.distinct[column], 1.0);
    projected *= distinct;
    const VariableId* variable = as_variable(atom.terms[column]);
    if (variable == nullptr) {
      matches /= distinct;
    } else if (const auto [known, is_new] = join.distinct.emplace(*variable, distinct); !is_new) {
      matches /= std::max(known->second, distinct);
      known->second = std::min(known->second, distinct);
    }
  }
  const double rows = std::min(size.rows, projected);
  join.rows = std::min(join.rows * matches * rows, kMostRows);
  for (size_t column = 0; column < atom.terms.size(); ++column) {
    const VariableId* variable = as_variable(atom.terms[column]);
    if (variable == nullptr) continue;
    double& evenness = join.evenness.emplace(*variable, 1).first->second;
    evenness = std::min(evenness, size.evenness[column]);
    if (size.most[column] == 0) continue;
    const double most = std::min(size.most[column], projected / std::max(size.distinct[column], 1.0));
    join.frequency[*variable] = std::max(join.frequency[*variable], std::min(most / rows, 1.0));
  }
}

Sizes::Join Sizes::join(const std::vector<Literal>& body) const {
  Join join;
  for (const Literal& literal : body) {
    if (const Atom* atom = as_positive_atom(literal)) add_atom(*atom, join);
  }
  for (const Literal& literal : body) {
    const auto* range = std::get_if<Range>(&literal.node);
    if (range != nullptr && join.distinct.emplace(range->variable, kRowsPerRange).second)
      join.rows = std::min(join.rows * kRowsPerRange, kMostRows);
  }
  return join;
}

Size Sizes::derived_by(const Rule& rule) const {
  const Join body = join(rule.body);
  Size size{body.rows, {}};
  for (const Expression& argument : rule.arguments) {
    double distinct = 1;
    for (const VariableId variable : variables_of(argument)) {
      const auto known = body.distinct.find(variable);
      distinct *= known != body.distinct.end() ? known->second : body.rows;
    }
    size.distinct.push_back(std::min(distinct, body.rows));
    const VariableId* passed = as_variable(argument);
    size.evenness.push_back(passed != nullptr && body.evenness.contains(*passed) ? body.evenness.at(*passed)
                                                                                 : 1);
    size.most.push_back(
        passed != nullptr && body.frequency.contains(*passed) ? body.frequency.at(*passed) * body.rows : 0);
  }
  if (const std::optional<VariableId> divider = rewritten_.roles[rule.head].partial_by) {
    // Divided by one of its own columns, only a frequent value's group has several parts.
    if (!body.distinct.contains(*divider))
      size.rows = size.evenness.front() * combined_rows(rows(std::get<Atom>(rule.body.front().node).relation),
                                                        size.rows, partitions_);
    size.distinct.back() = size.rows;
    size.distinct[size.distinct.size() - 2] = partitions_;
  }
  return size;
}

void Sizes::limit_by_key(RelationId relation, Size& size) const {
  const std::optional<Keep>& keep = rewritten_.program.relations[relation].keep;
  double keys = 1;
  for (uint32_t column = 0; column < size.distinct.size(); ++column) {
    if (!keep || !contains(keep->columns, column)) keys *= std::max(size.distinct[column], 1.0);
  }
  size.rows = std::min({size.rows, keys, kMostRows});
  for (uint32_t column = 0; column < size.distinct.size(); ++column) {
    double& most = size.most[column];
    most = std::min({most, size.rows, keys / std::max(size.distinct[column], 1.0)});
    if (most < kLeastFrequentRows) most = 0;
    size.distinct[column] = std::min(size.distinct[column], size.rows);
  }
}

void Sizes::estimate(const Group& group) {
  for (int round = 0; round < (group.recursive ? kRecursionRounds : 1); ++round) {
    std::map<RelationId, Size> next;
    for (const RelationId relation : group.relations) {
      const std::optional<RelationId> pairs = rewritten_.roles[relation].classes_of;
      next[relation] = pairs ? sizes_[*pairs] : base_[relation];
    }
    for (const Rule& rule : group.rules) unite(next.at(rule.head), derived_by(rule));
    for (auto& [relation, size] : next) {
      limit_by_key(relation, size);
      sizes_[relation] = std::move(size);
    }
  }
}

/// A state is taken to be as large as the larger of its first two values.
void Sizes::estimate(const Block& block) {
  for (const Group& group : block.groups) estimate(group);
  for (const BlockState& state : block.states) {
    Size& current = sizes_[state.current];
    current.rows = std::max(current.rows, rows(state.successor));
    widen(current, sizes_[state.successor]);
  }
  for (const Group& group : block.groups) estimate(group);
}

}  // namespace gyre
