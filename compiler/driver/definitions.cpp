#include "compiler/driver/definitions.h"

#include <fmt/format.h>

#include <set>

#include "compiler/syntax/standard_library.h"
#include "optimizer/plan/program_text.h"
#include "optimizer/properties/monotonicity.h"
#include "runtime/base/overloaded.h"
#include "runtime/checkpoint/format/checksum.h"

namespace gyre {
namespace {

using namespace logical;
using checkpoint::digest;
using checkpoint::Repetition;

bool is_library(const SourceFile& file) {
  const auto found = syntax::standard_library().find(file.name);
  return found != syntax::standard_library().end() && found->second == file.text;
}

Repetition repetition_of(const Rule& rule) {
  if (takes_ordinals(rule)) return Repetition::Ordinals;
  return is_impure(rule) || calls_functor(rule) || adds_floats(rule) ? Repetition::MayDiffer
                                                                     : Repetition::Same;
}

class Definer {
 public:
  Definer(const Rewritten& rewritten, const std::string& library, const ValuePool& pool)
      : rewritten_(rewritten),
        program_(rewritten.program),
        library_(library),
        pool_(pool),
        definitions_(program_.relations.size()) {}

  checkpoint::Definitions define() {
    for (const Stratum& stratum : program_.strata) {
      match(
          stratum, [&](const Group& group) { add(group, false); },
          [&](const Block& block) {
            for (const Group& group : block.groups) add(group, true);
            // Its superstep is the same for any plan, and its first value no longer matters.
            for (const BlockState& state : block.states)
              definitions_[state.current].unfinished = definitions_[state.current].finished;
          });
    }
    return std::move(definitions_);
  }

 private:
  [[nodiscard]] bool is_helper(RelationId relation) const {
    return program_.relations[relation].schema.is_helper;
  }

  /// What a batch of lanes puts into the relation, in the form of a rule: the key, and a lane or a level.
  [[nodiscard]] std::string filling_text(RelationId relation, RelationId source) const {
    const Relation& own = program_.relations[relation];
    const uint32_t key = own.keep ? 1 - own.keep->columns.front() : 0;
    const bool assigns = own.keep && own.keep->merge == Merge::Union;
    std::vector<std::string> terms(
        own.schema.columns.size(),
        assigns ? "1" : fmt::format("$#level{}", rewritten_.roles[relation].decomposition.value()));
    terms[key] = own.schema.columns[key].name;
    return fmt::format("{}({}) :- {}({}{}).", own.schema.name, fmt::join(terms, ", "),
                       rewritten_.name_of(source), terms[key], assigns ? "" : ", _");
  }

  void add(const Group& group, bool in_block) {
    std::string text = library_;
    bool has_helpers = std::ranges::any_of(group.relations, [&](RelationId own) { return is_helper(own); });
    const auto add_read = [&](RelationId read) {
      text += definitions_[read].finished;
      has_helpers |= is_helper(read);
    };
    checkpoint::Definition shared{.is_local = in_block,
                                  .can_fail = !values_that_void_monotonicity(rewritten_, group).empty() ||
                                              needs_small_values(rewritten_, group)};
    for (const Rule& rule : group.rules) {
      text += RulePrinter(program_, pool_, rule.variables).text(rule);
      for_each_atom(rule, [&](const Atom& atom, bool) { add_read(atom.relation); });
      shared.can_fail |= rewritten_.fallibility().anywhere_in(rule);
      shared.repetition = std::max(shared.repetition, repetition_of(rule));
    }
    if (const std::optional<RelationId> source = rewritten_.roles[group.relations.front()].filled_from) {
      text += filling_text(group.relations.front(), *source);
      add_read(*source);
    }
    const std::optional<uint32_t> decomposition = rewritten_.roles[group.relations.front()].decomposition;
    if (decomposition) add_read(rewritten_.decompositions[*decomposition].units);
    for (const RelationId relation : group.relations) {
      checkpoint::Definition& own = definitions_[relation] = shared;
      own.finished = is_helper(relation) ? digest(text) : library_;
      own.unfinished = has_helpers ? digest(text) : library_;
      own.is_local |= decomposition && has(rewritten_.decompositions[*decomposition].locals, relation);
      if (!program_.relations[relation].choice_domains.empty())
        own.repetition = std::max(own.repetition, Repetition::MayDiffer);
    }
  }

  const Rewritten& rewritten_;
  const Program& program_;
  const std::string& library_;
  const ValuePool& pool_;
  checkpoint::Definitions definitions_;
};

}  // namespace

std::string digest_of_program(const Program& program, const FrontEndOptions& options, bool wrap) {
  std::string text = wrap ? "wrap\n" : "";
  const auto add = [&](std::string_view kind, std::string_view item) {
    text += fmt::format("{} {}\n", kind, digest(item));
  };
  for (const SourceFile& file : program.sources) {
    if (!is_library(file)) add("file", file.text);
  }
  for (const std::string& macro : options.macros) add("macro", macro);
  for (const auto& [key, value] : options.pragmas) add("pragma", fmt::format("{}:{}", key, value));
  std::set<std::string> outputs;
  for (const OutputDirective& output : program.outputs)
    outputs.insert(program.relations[output.relation].schema.name);
  for (const std::string& name : outputs) add("output", name);
  return digest(text);
}

std::string record_hash_version(const Program& program) {
  bool hashes_records = false;
  const auto check = [&](const Expression& expression) {
    const Call* call = as_call(expression, {Operation::Hash});
    hashes_records |= call != nullptr && program.types[call->operands.front().type].kind == Kind::Record;
  };
  for_each_rule(program, [&](const Rule& rule) { for_each_expression_of_rule(rule, check); });
  for (const Relation& relation : program.relations) {
    for (const Subsumption& subsumption : relation.subsumptions)
      for_each_literal_of_rule(subsumption, [&](const Literal& own) { for_each_expression(own, check); });
  }
  return hashes_records ? "hash by fields" : "";
}

std::string digest_of_library(const Program& program, const ValuePool& pool) {
  IdVector<FileId, uint8_t> from_library;
  for (const SourceFile& file : program.sources) from_library.push_back(is_library(file) ? 1 : 0);
  std::string text = record_hash_version(program);
  for_each_rule(program, [&](const Rule& rule) {
    if (from_library[rule.span.file] != 0) text += RulePrinter(program, pool, rule.variables).text(rule);
  });
  return text.empty() ? "" : digest(text);
}

checkpoint::Definitions define_relations(const Rewritten& rewritten, const std::string& library,
                                         const ValuePool& pool) {
  return Definer(rewritten, library, pool).define();
}

}  // namespace gyre
