#include "optimizer/placement/replication.h"

#include <fmt/core.h>

namespace gyre {
namespace {

/// In the dictionary, an index and a few arrays.
constexpr double kBytesPerValue = 64;
/// What it costs a field of an input to do without ids.
constexpr double kBytesPerPlainField = 24;
/// So little memory is always worth the speed of arrays.
constexpr double kSmallBytes = 128 << 20;
constexpr double kMostOfMemory = 0.25;

/// What the inputs put into a domain.
struct Load {
  double values = 0;
  double fields = 0;
  std::string columns;
};

std::map<DomainId, Load> loads_of(const Domains& domains, const Rewritten& rewritten,
                                  const InputSizes& inputs) {
  std::map<DomainId, Load> loads;
  for (const RelationId relation : domains.columns.ids()) {
    const std::optional<RelationId> declared = rewritten.roles[relation].base_of;
    const auto input = declared ? inputs.find(*declared) : inputs.end();
    if (input == inputs.end() || input->second.rows == 0) continue;
    const Schema& schema = rewritten.program.relations[input->first].schema;
    for (size_t column = 0; column < schema.columns.size(); ++column) {
      const std::optional<DomainId> domain = domains.columns[relation][column].domain;
      if (!domain) continue;
      Load& load = loads[*domain];
      load.values = std::max(load.values, input->second.distinct[column]);
      load.fields += input->second.rows;
      load.columns +=
          fmt::format("{}{}.{}", load.columns.empty() ? "" : ", ", schema.name, schema.columns[column].name);
    }
  }
  return loads;
}

}  // namespace

bool can_replicate_reads(const RuleSet& rules, const Rewritten& rewritten, const PlacementSetting& setting) {
  RelationSet reads;
  for (const logical::Rule* rule : rules)
    for_each_atom(*rule, [&](const logical::Atom& atom, bool) { reads.insert(atom.relation); });
  for (const logical::Rule* rule : rules) reads.erase(rule->head);
  const Sizes sizes(rewritten, setting.options.inputs, setting.partitions);
  double fields = 0;
  for (const RelationId read : reads)
    fields += sizes.rows(read) * static_cast<double>(rewritten.program.relations[read].schema.columns.size());
  return kBytesPerPlainField * fields <= kMostOfMemory * setting.options.memory &&
         std::ranges::none_of(rules, [](const logical::Rule* rule) { return takes_ordinals(*rule); });
}

void drop_large_dictionaries(Domains& domains, Rewritten& rewritten, const RuleSet& surveyable,
                             const PlacementSetting& setting) {
  std::set<DomainId> dropped;
  for (const auto& [domain, load] : loads_of(domains, rewritten, setting.options.inputs)) {
    const double worthwhile = std::max(kSmallBytes, kBytesPerPlainField * load.fields / setting.partitions);
    const bool drops =
        kBytesPerValue * load.values > std::min(worthwhile, kMostOfMemory * setting.options.memory);
    if (drops) dropped.insert(domain);
    rewritten.notes.push_back(fmt::format("the values of {} (about {:.0f}) {}", load.columns, load.values,
                                          drops
                                              ? "are too many for one dictionary, and are stored as they are"
                                              : "have a dictionary, which is on every partition"));
  }
  if (dropped.empty()) return;
  HeldLayouts fixed;
  for (const RelationId relation : domains.columns.ids()) {
    RelationLayout& layout = fixed[rewritten.name_of(relation)] = flat_layout(domains.columns[relation]);
    for (ColumnLayout& column : layout.columns) {
      if (column.domain && dropped.contains(*column.domain)) column.domain.reset();
    }
  }
  domains = infer_domains(rewritten, fixed, surveyable);
}

}  // namespace gyre
