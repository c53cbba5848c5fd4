#include "compiler/why/attempts.h"

#include <fmt/core.h>

#include "compiler/syntax/diagnostics.h"
#include "compiler/why/outline.h"
#include "runtime/base/optional.h"
#include "runtime/base/overloaded.h"
#include "runtime/base/text.h"
#include "runtime/base/value_text.h"
#include "runtime/base/value_walk.h"

namespace gyre::why {
namespace {

using namespace logical;

constexpr size_t kMostRivals = 10;

class Refutation {
 public:
  Refutation(const Question& question, const Demand& demand, Solver& solver, Explanation& explanation)
      : question_(question),
        demand_(demand),
        solver_(solver),
        model_(solver.model()),
        declared_(model_.program.relations[question.relation]),
        explanation_(explanation),
        wording_(model_.program, explanation) {}

  void run() {
    const Account& account = model_.accounts[question_.relation];
    for (const Rule& rule : model_.accounts[account.links.value_or(question_.relation)].rules) attempt(rule);
    if (account.closure == Account::Closure::Transitive) attempt(account.rules.back());
    if (account.closure == Account::Closure::Equivalence)
      explanation_.notes.push_back(
          fmt::format("No chain of rows of '{}' joins the two.", declared_.schema.name));
    if (account.supersteps) explanation_.notes.emplace_back("The attempts are those of the last superstep.");
    if (model_.is_base(question_.relation))
      explanation_.notes.push_back(
          fmt::format("'{}' has no rules, and no fact or input gives it.", declared_.schema.name));
    find_rivals();
    suggest_symbols();
  }

 private:
  /// Whether it only takes the head's value apart, or compares it with a constant or another column.
  static bool shapes_head(const Literal& literal, const Rule& rule, const VariableSet& head) {
    if (const auto* shape = std::get_if<RecordShape>(&literal.node))
      return rule.variables[shape->record].is_added && head.contains(shape->record);
    const Comparison* equality = as_equality(literal);
    const VariableId* left = equality != nullptr ? as_variable(equality->left) : nullptr;
    if (left == nullptr || !rule.variables[*left].is_added || !head.contains(*left)) return false;
    const VariableId* right = as_variable(equality->right);
    return right != nullptr ? head.contains(*right) : std::holds_alternative<Constant>(equality->right.node);
  }

  /// The literals are taken as written, except those that their neighbours rely on.
  [[nodiscard]] const Literal* next_of(const Literals& waiting, const Rule& rule,
                                       const VariableSet& bound) const {
    const Literal* next = nullptr;
    for (const Literal* literal : waiting) {
      if (!can_evaluate(*literal, bound)) continue;
      const Comparison* equality = as_equality(*literal);
      const bool gives_constant = equality != nullptr && (variables_of(equality->left).empty() ||
                                                          variables_of(equality->right).empty());
      const bool is_nested = defined_by(*literal, rule) && !std::holds_alternative<Aggregate>(literal->node);
      if (gives_constant || is_nested) return literal;
      if (next == nullptr || demand_.suppliers.contains(literal)) next = literal;
    }
    return next;
  }

  void attempt(const Rule& rule) {
    Binding asked(rule.variables.size());
    VariableSet bound;
    for (size_t column = 0; column < rule.arguments.size(); ++column) {
      const auto variable = std::get<VariableId>(rule.arguments[column].node);
      // A derivation gives only a part of a sum.
      if (!has(declared_.summed, column)) asked[variable] = question_.values[column];
      if (asked[variable]) bound.insert(variable);
    }
    Attempt attempt{wording_.cite(rule)};
    Binding furthest = asked;
    std::vector<Goal> met;
    Literals waiting = pointers_to(rule.body);
    const auto meets = [&](const Literal* literal) {
      std::vector<Goal> goals = met;
      goals.push_back({literal});
      const auto found = [&] {
        furthest = asked;
        return true;
      };
      if (!solver_.solve(goals, asked, found)) return false;
      met = std::move(goals);
      std::erase(waiting, literal);
      bound.merge(variables_of(*literal));
      return true;
    };
    const auto is_of_head = [&](const Literal* own) { return shapes_head(*own, rule, bound); };
    for (auto own = waiting.begin(); (own = std::ranges::find_if(waiting, is_of_head)) != waiting.end();) {
      if (!meets(*own)) return;
    }
    const Literal* next = nullptr;
    while ((next = next_of(waiting, rule, bound)) != nullptr && meets(next)) {
    }
    for (const Goal& goal : met) {
      const Atom* atom = as_positive_atom(*goal.literal);
      if (atom != nullptr && !model_.accounts[atom->relation].is_hidden)
        attempt.rows.push_back({&model_.schema(atom->relation), goal.row});
    }
    for (const VariableId variable : rule.variables.ids()) {
      const Variable& own = rule.variables[variable];
      if (furthest[variable] && !own.is_added)
        attempt.bindings.push_back({own.name, {*furthest[variable], own.type}});
    }
    if (next != nullptr) {
      describe_failure(*next, rule, furthest, attempt);
      blame_atom_for_shape(*next, met, rule, furthest, attempt);
    } else {
      attempt.failed = attempt.failed_instance = deciding_words();
    }
    explanation_.attempts.push_back(std::move(attempt));
  }

  /// What leaves a row out although a body gives it.
  [[nodiscard]] std::string deciding_words() const {
    if (std::string own = wording_.qualifiers(question_.relation); !own.empty()) return own;
    const auto has_limit = [&](RelationId own) {
      return model_.program.relations[own].size_limit.has_value();
    };
    const Layer& layer = model_.layers[model_.accounts[question_.relation].layer];
    return std::ranges::any_of(layer.relations, has_limit) ? ".limitsize" : "autoinc()";
  }

  /// A record that is written within an atom is part of it, so no row has matched that atom.
  void blame_atom_for_shape(const Literal& failed, std::span<const Goal> met, const Rule& rule,
                            Binding binding, Attempt& attempt) const {
    const auto is_inner_shape = [&](const Literal& own) {
      return std::holds_alternative<RecordShape>(own.node) && defined_by(own, rule) &&
             !wording_.is_implied(own, rule);
    };
    if (!is_inner_shape(failed)) return;
    VariableId record = defined_by(failed, rule).value();
    for (auto goal = met.rbegin(); goal != met.rend() && binding[record]; ++goal) {
      const Literal& around = *goal->literal;
      if (!variables_of(around).contains(record)) continue;
      binding[record].reset();
      if (is_inner_shape(around)) record = defined_by(around, rule).value();
      if (as_positive_atom(around) == nullptr) continue;
      attempt.rows.pop_back();
      attempt.failed = wording_.text(around, rule);
      attempt.failed_instance = wording_.text(around, rule, binding);
    }
  }

  void describe_failure(const Literal& literal, const Rule& rule, Binding& binding, Attempt& attempt) {
    attempt.failed = wording_.text(literal, rule);
    attempt.failed_position = position_text(model_.program.sources, literal.span);
    attempt.failed_instance = wording_.text(literal, rule, binding);
    match(
        literal.node,
        [&](const Aggregate& aggregate) {
          const std::optional<Word> total = solver_.total(aggregate, binding);
          const TypeId type = rule.variables[aggregate.result].type;
          attempt.cause = total
                              ? "it gives " + literal_text(*total, type, model_.program.types, solver_.pool())
                              : "it ranges over nothing";
        },
        [&](const RecordShape& shape) {
          if (binding[shape.record] != kNil || !wording_.is_implied(literal, rule)) return;
          attempt.failed_instance = attempt.failed;
          attempt.cause = wording_.name(shape.record, rule) + " is missing";
        },
        [&](const Atom& atom) { describe_failure(atom, binding, attempt); }, [](const auto&) {});
  }

  void describe_failure(const Atom& atom, const Binding& binding, Attempt& attempt) {
    if (model_.accounts[atom.relation].is_hidden) {
      attempt.failed = attempt.failed_instance = ".iterate";
      attempt.cause = "the block ran no superstep";
    } else if (atom.negated) {
      const Lookup::Pattern pattern = Solver::pattern_of(atom.terms, binding);
      attempt.obstacle = {&model_.schema(atom.relation), solver_.find(atom.relation, pattern).value()};
      attempt.cause = row_text(*attempt.obstacle, explanation_) + " holds";
    } else {
      const Account& account = model_.accounts[atom.relation];
      attempt.can_ask_further =
          !model_.is_base(atom.relation) && !account.is_of_last_superstep && !account.is_earlier_state;
    }
  }

  /// Only a row that has all of its key has rivals.
  void add_rivals(const Columns& key) {
    Lookup::Pattern pattern(question_.values.size());
    for (const uint32_t column : key) {
      pattern[column] = question_.values[column];
      if (!pattern[column]) return;
    }
    solver_.any_of(solver_.holding(question_.relation).rows, pattern, [&](std::span<const Word> row) {
      explanation_.rivals.push_back({&declared_.schema, {row.begin(), row.begin() + std::ssize(pattern)}});
      return explanation_.rivals.size() >= kMostRivals;
    });
  }

  [[nodiscard]] bool beats_question(const Tuple& rival, const Keep& keep) const {
    for (const uint32_t column : keep.columns) {
      const std::optional<Word> asked = question_.values[column];
      if (!asked || rival.values[column] == *asked) continue;
      const auto order = compare_values(rival.values[column], *asked, declared_.schema.columns[column].type,
                                        model_.program.types, solver_.pool());
      return std::is_gt(order) == (keep.merge == Merge::Greatest);
    }
    return false;
  }

  void add_subsuming_row(const Subsumption& subsumption) {
    Binding binding(subsumption.variables.size());
    for (size_t column = 0; column < question_.values.size(); ++column)
      binding[subsumption.worse[column]] = question_.values[column];
    const Literal better{Atom{question_.relation, {subsumption.better.begin(), subsumption.better.end()}}};
    std::vector<Goal> goals = goals_of(pointers_to(subsumption.body));
    goals.push_back({&better});
    if (solver_.solve(goals, binding, [] { return true; }))
      explanation_.rivals.push_back({&declared_.schema, goals.back().row});
  }

  void find_rivals() {
    const Columns kept = model_.kept_columns(question_.relation);
    Columns key;
    for (uint32_t column = 0; column < question_.values.size(); ++column) {
      if (!has(kept, column)) key.push_back(column);
    }
    if (!kept.empty()) add_rivals(key);
    for (const Columns& domain : declared_.choice_domains) add_rivals(domain);
    for (const Subsumption& subsumption : declared_.subsumptions) add_subsuming_row(subsumption);
    const std::optional<Keep> keep = declared_.several ? declared_.several->order : declared_.keep;
    explanation_.is_beaten =
        declared_.summed.empty() && std::ranges::all_of(explanation_.rivals, [&](const Tuple& own) {
          return !keep || beats_question(own, *keep);
        });
  }

  [[nodiscard]] std::optional<Word> symbol_in(Word value, TypeId type) const {
    if (type == kSymbolType) return value;
    if (present_type(type, model_.program.types) != kSymbolType || value == kNil) return std::nullopt;
    return unboxed(value, solver_.pool());
  }

  /// Those of the rules, facts and input that the question depends on.
  std::vector<bool> known_symbols() {
    std::vector<bool> is_known(solver_.pool().symbol_count());
    // `walk_value` would visit a shared record again for each row that has it.
    std::set<std::pair<Word, TypeId>> records;
    const auto note = [&](Word outermost, TypeId outermost_type) {
      for (PerColumn<std::pair<Word, TypeId>> open{{outermost, outermost_type}}; !open.empty();) {
        const auto [value, id] = open.back();
        open.pop_back();
        const Type& type = model_.program.types[id];
        if (type.kind == Kind::Symbol) is_known[value] = true;
        if (type.kind != Kind::Record || value == kNil || !records.emplace(value, id).second) continue;
        const RecordView record(value, type, solver_.pool());
        for (size_t field = 0; field < record.fields.size(); ++field)
          open.emplace_back(record.fields[field], record.branch->fields[field].type);
      }
    };
    for (const RelationId relation : model_.accounts.ids()) {
      if (demand_.needs[relation] == Demand::Need::Nothing) continue;
      for (const Rule& rule : model_.accounts[relation].rules) {
        for_each_expression_of_rule(rule, [&](const Expression& expression) {
          if (const auto* constant = std::get_if<Constant>(&expression.node))
            note(constant->value, expression.type);
        });
      }
      if (!model_.is_base(relation) && relation != question_.relation) continue;
      const std::vector<Attribute>& columns = model_.schema(relation).columns;
      solver_.any_of(solver_.holding(relation).rows, {}, [&](std::span<const Word> row) {
        for (size_t column = 0; column < columns.size(); ++column) note(row[column], columns[column].type);
        return false;
      });
    }
    return is_known;
  }

  void suggest_symbols() {
    std::vector<bool> is_known;
    for (size_t column = 0; column < question_.values.size(); ++column) {
      const std::optional<Word> value = question_.values[column];
      const std::optional<Word> symbol =
          value ? symbol_in(*value, declared_.schema.columns[column].type) : value;
      if (!symbol) continue;
      if (is_known.empty()) is_known = known_symbols();
      if (is_known[*symbol]) continue;
      std::vector<std::string_view> candidates;
      for (Word other = 0; other < is_known.size(); ++other) {
        if (is_known[other]) candidates.push_back(solver_.pool().symbol(other));
      }
      const std::string_view text = solver_.pool().symbol(*symbol);
      explanation_.notes.push_back(fmt::format("No fact or input that it depends on has the symbol {}{}",
                                               quoted_excerpt(text), did_you_mean(text, candidates, ".")));
    }
  }

  const Question& question_;
  const Demand& demand_;
  Solver& solver_;
  const Model& model_;
  const Relation& declared_;
  Explanation& explanation_;
  Wording wording_;
};

}  // namespace

void refute(const Question& question, const Demand& demand, Solver& solver, Explanation& explanation) {
  Refutation(question, demand, solver, explanation).run();
}

}  // namespace gyre::why
