#include "optimizer/rewrite/copies.h"

#include <fmt/core.h>

namespace gyre {
namespace {

using namespace logical;

/// Another name for a relation's rows. Column `i` of the relation is `columns[i]` of the other.
struct Alias {
  RelationId other;
  Columns columns;
};

template <class Item>
void move_to(const Columns& places, std::vector<Item>& items) {
  std::vector<Item> moved(items.size());
  for (size_t column = 0; column < items.size(); ++column) moved[places[column]] = std::move(items[column]);
  items = std::move(moved);
}

void redirect(Atom& atom, const Alias& alias) {
  atom.relation = alias.other;
  move_to(alias.columns, atom.terms);
}

std::optional<Keep> moved_keep(std::optional<Keep> keep, const Columns& places) {
  if (!keep) return keep;
  for (uint32_t& column : keep->columns) column = places[column];
  return keep;
}

class CopyRemoval {
 public:
  CopyRemoval(Rewritten& rewritten, RelationSet wanted)
      : rewritten_(rewritten),
        program_(rewritten.program),
        wanted_(std::move(wanted)),
        pinned_(block_relations(program_)) {
    for (const Decomposition& decomposition : rewritten.decompositions) {
      pinned_.insert(decomposition.units);
      if (decomposition.lanes) pinned_.insert(decomposition.locals.begin(), decomposition.locals.end());
    }
  }

  void remove() {
    for_each_group(program_, [&](Group& group) { bypass_if_unwanted(group); });
    for_each_group(program_, [&](Group& group) {
      if (const std::optional<Alias> source = source_of(group)) take_place(group, *source);
    });
    const auto is_gone = [](const Group& group) { return group.relations.empty(); };
    std::erase_if(program_.strata, [&](const Stratum& stratum) {
      return std::holds_alternative<Group>(stratum) && is_gone(std::get<Group>(stratum));
    });
    for (Block* block : blocks_of(program_)) std::erase_if(block->groups, is_gone);
  }

 private:
  [[nodiscard]] std::optional<Alias> source_of(const Group& group) const {
    if (group.recursive || group.rules.size() != 1 || group.rules.front().body.size() != 1)
      return std::nullopt;
    const Rule& rule = group.rules.front();
    const Atom* atom = as_positive_atom(rule.body.front());
    if (atom == nullptr || atom->terms.size() != rule.arguments.size() ||
        !is_ordinary(rewritten_, rule.head) || rewritten_.has_base_rows(rule.head) ||
        pinned_.contains(rule.head)) {
      return std::nullopt;
    }
    Alias source{atom->relation, {}};
    for (const Expression& argument : rule.arguments) {
      const VariableId* variable = as_variable(argument);
      const Columns columns = variable != nullptr ? columns_with(*atom, *variable) : Columns();
      if (columns.empty() || has(source.columns, columns.front())) return std::nullopt;
      source.columns.push_back(columns.front());
    }
    const std::optional<Keep> keep = moved_keep(program_.relations[rule.head].keep, source.columns);
    if (keep && keep != program_.relations[source.other].keep) return std::nullopt;
    return source;
  }

  void bypass_if_unwanted(Group& group) {
    for (Rule& rule : group.rules) {
      for_each_atom(rule, [&](Atom& atom, bool) {
        if (const auto found = bypassed_.find(atom.relation); found != bypassed_.end())
          redirect(atom, found->second);
      });
    }
    const std::optional<Alias> source = source_of(group);
    const RelationId copy = group.relations.front();
    if (!source || wanted_.contains(copy)) return;
    rewritten_.notes.push_back(fmt::format("{} only copies {}, which is read in its place",
                                           rewritten_.name_of(copy), rewritten_.name_of(source->other)));
    bypassed_.emplace(copy, *source);
    group = {};
  }

  /// Base rows and a block's successor come in the source's order of columns.
  [[nodiscard]] bool can_rename(const Alias& source) const {
    const bool has_fixed_order = rewritten_.has_base_rows(source.other) || pinned_.contains(source.other);
    return !wanted_.contains(source.other) && is_ordinary(rewritten_, source.other) &&
           (!has_fixed_order || std::ranges::is_sorted(source.columns));
  }

  void take_place(Group& group, const Alias& source) {
    const RelationId copy = group.relations.front();
    // Later runs must find the source under its own name.
    if (!can_rename(source) || program_.relations[copy].grows) return;
    Alias renamed{copy, Columns(source.columns.size())};
    for (uint32_t column = 0; column < source.columns.size(); ++column)
      renamed.columns[source.columns[column]] = column;
    rewritten_.notes.push_back(fmt::format("{} only copies {}, which is computed under that name",
                                           rewritten_.name_of(copy), rewritten_.name_of(source.other)));
    group = {};
    program_.relations[copy].keep = moved_keep(program_.relations[source.other].keep, renamed.columns);
    if (rewritten_.has_base_rows(source.other))
      std::swap(rewritten_.roles[copy].base_of, rewritten_.roles[source.other].base_of);
    rename(source.other, renamed);
  }

  void rename(RelationId relation, const Alias& alias) {
    for_each_group(program_,
                   [&](Group& group) { std::ranges::replace(group.relations, relation, alias.other); });
    for_each_rule(program_, [&](Rule& rule) {
      for_each_atom(rule, [&](Atom& atom, bool) {
        if (atom.relation == relation) redirect(atom, alias);
      });
      if (rule.head != relation) return;
      rule.head = alias.other;
      move_to(alias.columns, rule.arguments);
    });
    if (pinned_.erase(relation) == 0) return;
    pinned_.insert(alias.other);
    for_each_state(program_, [&](BlockState& state) {
      if (state.current == relation) state.current = alias.other;
    });
  }

  Rewritten& rewritten_;
  Program& program_;
  RelationSet wanted_;
  RelationSet pinned_;  ///< Named by a block or a decomposition, and not only by rules.
  std::map<RelationId, Alias> bypassed_;
};

}  // namespace

void remove_copies(Rewritten& rewritten) {
  CopyRemoval(rewritten, wanted_relations(rewritten.program)).remove();
}

void remove_copies_of_helpers(Rewritten& rewritten) {
  RelationSet named = wanted_relations(rewritten.program);
  for (const RelationId relation : rewritten.program.relations.ids()) {
    if (!rewritten.program.relations[relation].schema.is_helper) named.insert(relation);
  }
  CopyRemoval(rewritten, std::move(named)).remove();
}

}  // namespace gyre
