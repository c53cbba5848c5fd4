#include "tests/reference/questions.h"

#include <fstream>
#include <iostream>
#include <random>

#include "optimizer/plan/analysis.h"
#include "runtime/base/error.h"
#include "runtime/base/value_text.h"
#include "tests/reference/answer_checker.h"

namespace gyre::reference {
namespace {

using namespace logical;

constexpr size_t kQuestions = 16;

struct Question {
  RelationId relation;
  Row row;
  std::string text;
};

/// Those whose rows may differ between two right evaluations.
std::set<RelationId> indefinite_relations(const Program& program) {
  std::set<RelationId> found;
  for (const RelationId id : program.relations.ids()) {
    const Relation& relation = program.relations[id];
    if (!relation.choice_domains.empty() || relation.size_limit ||
        relation.schema.name.starts_with("rounded"))
      found.insert(id);
  }
  for (size_t before = SIZE_MAX; std::exchange(before, found.size()) != found.size();) {
    for_each_rule(program, [&](const Rule& rule) {
      if (is_impure(rule) || takes_ordinals(rule)) found.insert(rule.head);
      for_each_atom(rule, [&](const Atom& atom, bool) {
        if (found.contains(atom.relation)) found.insert(rule.head);
      });
    });
    for_each_state(program, [&](const BlockState& state) {
      if (found.contains(state.successor)) found.insert(state.current);
    });
  }
  return found;
}

/// Every third row is mixed from two, and so is mostly absent.
std::vector<Question> draw_questions(World& world, const std::vector<RelationId>& inlined, uint64_t seed) {
  const Program& program = world.program;
  const std::set<RelationId> indefinite = indefinite_relations(program);
  std::vector<RelationId> relations;
  for (const Stratum& stratum : program.strata) {
    const auto* group = std::get_if<Group>(&stratum);
    for (const RelationId id : group != nullptr ? group->relations : std::vector<RelationId>()) {
      if (program.relations[id].schema.is_helper || has(inlined, id) || indefinite.contains(id)) continue;
      relations.insert(relations.end(), group->rules.empty() ? 1 : 4, id);
    }
  }
  std::mt19937_64 random(seed);
  std::vector<Question> questions;
  for (size_t number = 0; number < kQuestions && !relations.empty(); ++number) {
    const RelationId relation = relations[random() % relations.size()];
    const Schema& schema = program.relations[relation].schema;
    const Rows& rows = world.tables[relation].rows();
    const auto draw = [&] {
      return *std::next(rows.begin(), static_cast<ptrdiff_t>(random() % rows.size()));
    };
    const auto is_number = [&](const Attribute& column) {
      return is_numeric(program.types[column.type].kind);
    };
    if (rows.empty() && !std::ranges::all_of(schema.columns, is_number)) continue;
    Row row = rows.empty() ? Row(schema.columns.size()) : draw();
    if (number % 3 == 2 && !rows.empty() && !row.empty()) {
      const size_t column = random() % row.size();
      const Word other = draw()[column];
      row[column] = other == row[column] && schema.columns[column].type == kNumberType ? other + 1 : other;
    }
    std::string values;
    for (size_t column = 0; column < row.size(); ++column)
      values += (column > 0 ? ", " : "") +
                literal_text(row[column], schema.columns[column].type, program.types, world.pool);
    // A symbol that `substr` has cut within a character cannot be written.
    if (values.find("\\x") == std::string::npos)
      questions.push_back({relation, row, schema.name + "(" + values + ")"});
  }
  return questions;
}

}  // namespace

void ask_questions(World& world, const std::vector<RelationId>& inlined, uint64_t seed) {
  size_t number = 0;
  for (const Question& question : draw_questions(world, inlined, seed))
    std::cout << ":why " << question.text << ' ' << number++ << ".json\n";
}

void check_answers(World& world, const std::vector<RelationId>& inlined,
                   const IdVector<RelationId, Bag>& given, uint64_t seed) {
  size_t number = 0;
  for (const Question& question : draw_questions(world, inlined, seed)) {
    const std::string file = std::to_string(number++) + ".json";
    std::ifstream answer(file);
    try {
      check_answer(world, given, question.relation, question.row, answer);
    } catch (const Error& fault) {
      throw Error("error: " + file + ", about " + question.text + ": " + fault.what());
    }
  }
}

}  // namespace gyre::reference
