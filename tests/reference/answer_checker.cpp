#include "tests/reference/answer_checker.h"

#include <nlohmann/json.hpp>

#include "optimizer/plan/rewritten.h"
#include "runtime/base/error.h"
#include "runtime/base/optional.h"
#include "runtime/base/value_text.h"

namespace gyre::reference {
namespace {

using namespace logical;
using Json = nlohmann::json;
using Fact = std::pair<RelationId, Row>;

void require(bool holds, const std::string& claim, const Json& part) {
  if (!holds) throw Error("it is false that " + claim + ": " + part.dump());
}

/// Makes the row the head's, by equalities at the end of the body.
Rule with_head(Rule rule, const Row& row, const std::vector<uint32_t>& free_columns = {}) {
  for (size_t column = 0; column < row.size(); ++column) {
    const Expression& argument = rule.arguments[column];
    if (!has(free_columns, column))
      rule.body.push_back(equality(argument, {Constant{row[column]}, argument.type, argument.span}));
  }
  return rule;
}

class Checker {
 public:
  Checker(World& world, const IdVector<RelationId, Bag>& given, Json answer)
      : world_(world), program_(world.program), given_(given), answer_(std::move(answer)) {
    for (const Block* block : blocks_of(program_)) {
      for (const Group& group : block->groups)
        of_blocks_.insert(group.relations.begin(), group.relations.end());
      for (const BlockState& state : block->states) successors_[state.current] = state.successor;
    }
  }

  void check(const Fact& asked) {
    require(answer_.at("holds") == is_held(asked), "`holds` is right", answer_.at("holds"));
    if (!is_held(asked)) return check_refutation(asked);
    const Json& steps = answer_.at("steps");
    require(fact_of(steps.at(0)) == asked, "the first step is the row", steps.at(0));
    std::set<std::pair<Fact, bool>> seen;
    for (const Json& step : steps) {
      require(seen.emplace(fact_of(step), is_earlier_state(step)).second ||
                  of_blocks_.contains(fact_of(step).first) || successors_.contains(fact_of(step).first),
              "a row has one step", step);
      check_step(step);
    }
    heights_.resize(steps.size());
    for (size_t step = 0; step < steps.size(); ++step) height_of(step);
    if (std::ranges::none_of(steps, [](const Json& step) { return step.contains("replaced"); }))
      require(!has_lower_derivation(asked, height_of(0)), "no derivation is lower", steps.at(0));
  }

 private:
  Word word_of(const Json& value, TypeId type) {
    const Type& own = program_.types[type];
    if (value.is_null()) return kNil;
    if (is_optional(own)) return boxed(word_of(value, present_type(type, program_.types)), world_.pool);
    if (value.is_array()) return world_.pool.intern_record(row_of(value, own.branches.front().fields));
    return parse_value(value.is_string() ? value.get<std::string>() : value.dump(), type, program_.types,
                       world_.pool);
  }

  Row row_of(const Json& values, const std::vector<Attribute>& columns) {
    Row row;
    for (const Attribute& column : columns) row.push_back(word_of(values.at(row.size()), column.type));
    return row;
  }

  Fact fact_of(const Json& step) {
    const auto found = std::ranges::find(program_.relations, step.at("relation").get<std::string>(),
                                         [](const Relation& own) { return own.schema.name; });
    require(found != program_.relations.end(), "the relation is the user's", step);
    return {{static_cast<uint32_t>(found - program_.relations.begin())},
            row_of(step.at("row"), found->schema.columns)};
  }

  std::vector<Fact> premises_of(const Json& step) {
    return mapped(step.at("premises"),
                  [&](const Json& own) { return fact_of(answer_.at("steps").at(own.get<size_t>())); });
  }

  [[nodiscard]] bool is_held(const Fact& fact) const {
    return world_.tables[fact.first].rows().contains(fact.second);
  }
  [[nodiscard]] bool is_at(SourceSpan span, const Json& position) const {
    return position == excerpt(program_.sources, span).position;
  }
  static bool is_earlier_state(const Json& step) {
    return step.value("source", "").starts_with("before superstep") ||
           step.value("source", "") == "its first value";
  }

  [[nodiscard]] Rows base_rows(RelationId relation) const {
    Rows rows(given_[relation].begin(), given_[relation].end());
    const Facts& facts = program_.relations[relation].facts;
    const auto arity = std::ssize(program_.relations[relation].schema.columns);
    for (auto fact = ptrdiff_t{0}; std::cmp_less(fact, facts.count); ++fact)
      rows.emplace(facts.words.begin() + (fact * arity), facts.words.begin() + ((fact + 1) * arity));
    return rows;
  }

  [[nodiscard]] std::vector<Rule> rules_of(RelationId relation) const {
    const RelationId head = successors_.contains(relation) ? successors_.at(relation) : relation;
    std::vector<Rule> rules;
    for_each_rule(program_, [&](const Rule& rule) {
      if (rule.head == head) rules.push_back(rule);
    });
    return rules;
  }

  /// Whether it reads what a superstep had, which the final tables lack.
  [[nodiscard]] bool reads_superstep(const Literal& outermost, const Rule& rule) const {
    bool reads = false;
    for_each_literal(outermost, [&](const Literal& literal) {
      const auto* atom = std::get_if<Atom>(&literal.node);
      reads |=
          atom != nullptr && (of_blocks_.contains(atom->relation) || successors_.contains(atom->relation));
      for_each_expression(
          literal, [&](const Expression& own) { reads |= std::holds_alternative<Superstep>(own.node); });
    });
    return reads && of_blocks_.contains(rule.head);
  }

  /// A binding that extends the given one, under those of the literals that it lets be evaluated.
  std::optional<Binding> solution(const std::vector<Literal>& literals, const Binding& binding) {
    VariableSet bound;
    for (const VariableId variable : binding.ids()) {
      if (binding[variable]) bound.insert(variable);
    }
    std::optional<Binding> found;
    Solver(world_).solve(
        mapped(evaluable(pointers_to(literals), bound), [](const Literal* own) { return *own; }), binding,
        [&](const Binding& own) { found = own; });
    return found;
  }

  /// The rule's positive atoms take the premises in turn, and read no table.
  std::optional<Binding> replay(const Rule& written, const Row& row, const std::vector<Fact>& premises) {
    const Rule rule = with_head(written, row);
    std::vector<Literal> body;
    auto premise = premises.begin();
    for (const Literal& literal : rule.body) {
      const Atom* atom = as_positive_atom(literal);
      if (atom == nullptr && !reads_superstep(literal, rule)) body.push_back(literal);
      if (atom == nullptr) continue;
      if (premise == premises.end() || premise->first != atom->relation) return std::nullopt;
      for (size_t column = 0; column < atom->terms.size(); ++column) {
        const Term& term = atom->terms[column];
        const TypeId type = program_.relations[atom->relation].schema.columns[column].type;
        const Expression value{Constant{premise->second[column]}, type, {}};
        if (const VariableId* variable = as_variable(term))
          body.push_back(equality({*variable, type, {}}, value));
        if (const auto* constant = std::get_if<Constant>(&term))
          body.push_back(equality({*constant, type, {}}, value));
      }
      ++premise;
    }
    return premise == premises.end() ? solution(body, Binding(rule.variables.size())) : std::nullopt;
  }

  bool lists_terms(const Rule& rule, const Binding& binding, const Json& step) {
    size_t number = 0;
    for (const Literal& literal : rule.body) {
      const auto* aggregate = std::get_if<Aggregate>(&literal.node);
      if (aggregate == nullptr) continue;
      const Json& total = step.at("aggregates").at(number++);
      if (!binding[aggregate->result] || total.at("count") != total.at("terms").size()) continue;
      Word sum = 0;
      for (const Json& term : total.at("terms")) {
        const Word value = aggregate->value ? word_of(term.at("values").at(0), aggregate->value->type) : 1;
        sum = counts_rows(aggregate->aggregator) ? sum + value : value;
      }
      if (!adds_floats(*aggregate) && sum != binding[aggregate->result]) return false;
    }
    return true;
  }

  void check_rule(const Fact& fact, const Json& step, bool with_terms) {
    const bool replays = std::ranges::any_of(rules_of(fact.first), [&](const Rule& rule) {
      if (!is_at(rule.span, step.at("position"))) return false;
      const std::optional<Binding> binding = replay(rule, fact.second, premises_of(step));
      return binding && (!with_terms || lists_terms(rule, *binding, step));
    });
    const bool copies_facts =
        successors_.contains(fact.first) &&
        premises_of(step) == std::vector<Fact>{{successors_.at(fact.first), fact.second}};
    require(replays || copies_facts, "the rule gives the row from the premises", step);
  }

  void check_sum(const Fact& fact, const Json& step) {
    const Relation& relation = program_.relations[fact.first];
    const Json& total = step.at("aggregates").at(0);
    std::vector<Row> terms;
    for (const Json& term : total.at("terms")) {
      Row& row = terms.emplace_back(fact.second);
      for (size_t place = 0; const uint32_t column : relation.summed)
        row[column] = word_of(term.at("values").at(place++), relation.schema.columns[column].type);
      if (term.contains("rule")) check_rule({fact.first, row}, term, false);
    }
    for (const uint32_t column : relation.summed) {
      Word sum = 0;
      double gap = to_float(fact.second[column]);
      for (const Row& term : terms) {
        sum += term[column];
        gap -= to_float(term[column]);
      }
      const bool adds_up = relation.schema.columns[column].type == kFloatType
                               ? !(std::abs(gap) > 1e-6 * (1 + std::abs(to_float(fact.second[column]))))
                               : sum == fact.second[column];
      require(adds_up || total.at("count") > terms.size(), "the terms add up", step);
    }
  }

  void check_step(const Json& step) {
    const Fact fact = fact_of(step);
    const Relation& relation = program_.relations[fact.first];
    if (is_earlier_state(step)) return require(successors_.contains(fact.first), "it is of a state", step);
    if (!of_blocks_.contains(fact.first))
      require(is_held(fact) != step.contains("replaced"), "the row holds, unless it was replaced", step);
    if (step.contains("source"))
      return require(base_rows(fact.first).contains(fact.second), "it is a fact or input", step);
    if (!relation.summed.empty()) return check_sum(fact, step);
    if (!relation.equivalence || !is_at(relation.span, step.at("position")))
      return check_rule(fact, step, true);
    Word reached = fact.second.front();
    for (const auto& [linked, pair] : premises_of(step)) {
      require(linked == fact.first && has(pair, reached), "the premises are a chain", step);
      reached = pair[pair.front() == reached ? 1 : 0];
    }
    require(reached == fact.second.back() && !step.at("premises").empty(), "the chain joins the two", step);
  }

  size_t height_of(size_t number) {
    const Json& step = answer_.at("steps").at(number);
    if (heights_[number]) {
      require(heights_[number] != SIZE_MAX, "the steps have no cycle", step);
      return *heights_[number];
    }
    heights_[number] = SIZE_MAX;
    size_t height = step.contains("rule") ? 1 : 0;
    for (const Json& premise : step.value("premises", Json::array()))
      height = std::max(height, height_of(premise) + 1);
    return *(heights_[number] = height);
  }

  /// Derives level by level into tables beyond the world's own. It does not judge what counts as a chain or
  /// as given: `eqrel`s, transitive rules, sums and states.
  bool has_lower_derivation(const Fact& asked, size_t height) {
    const auto count = static_cast<uint32_t>(program_.relations.size());
    std::vector<RelationId> cone{asked.first};
    std::vector<Rule> rules;
    for (size_t next = 0; next < cone.size(); ++next) {
      const Relation& relation = program_.relations[cone[next]];
      if (relation.equivalence || !relation.summed.empty() || successors_.contains(cone[next])) return false;
      for (Rule& rule : rules_of(cone[next])) {
        const auto recurs = [&](const Literal& own) {
          return as_positive_atom(own) != nullptr && as_positive_atom(own)->relation == rule.head;
        };
        if (rule.arguments.size() == 2 && rule.body.size() == 2 && std::ranges::all_of(rule.body, recurs))
          return false;
        for_each_atom(rule, [&](Atom& atom, bool is_premise) {
          if (is_premise && !has(cone, atom.relation)) cone.push_back(atom.relation);
          if (is_premise) atom.relation.index += count;
        });
        rules.push_back(std::move(rule));
      }
    }
    std::map<RelationId, Rows> reached;
    const auto reach = [&](const Fact& fact) {
      if (is_held(fact)) reached[fact.first].insert(fact.second);
    };
    for (const RelationId relation : cone) {
      for (const Row& row : base_rows(relation)) reach({relation, row});
    }
    world_.tables.resize(size_t{2} * count);
    for (size_t level = 1; level < height; ++level) {
      for (const RelationId relation : cone)
        world_.tables[{relation.index + count}] = Table(reached[relation]);
      Solver solver(world_);
      for (const Rule& rule : rules) {
        solver.solve(rule.body, Binding(rule.variables.size()), [&](const Binding& binding) {
          reach({rule.head, mapped(rule.arguments, [&](const Expression& own) {
                   return solver.evaluate(own, binding).value();
                 })});
        });
      }
    }
    return height > 0 && reached[asked.first].contains(asked.second);
  }

  /// The attempt's bindings satisfy as many atoms as it has matched, and then not the literal that failed.
  bool confirms(const Rule& written, const Row& row, const Json& attempt) {
    const Rule rule = with_head(written, row, program_.relations[written.head].summed);
    Binding binding(rule.variables.size());
    for (const Literal& literal : rule.body) {
      for (const VariableId variable : variables_of(literal)) {
        const Variable& own = rule.variables[variable];
        if (attempt.at("bindings").contains(own.name))
          binding[variable] = word_of(attempt["bindings"][own.name], own.type);
      }
    }
    if (!attempt.contains("failed_at")) return solution(rule.body, binding).has_value();
    std::vector<Literal> held;
    std::vector<Literal> failed;
    const auto is_known = [&](VariableId own) { return binding[own] || rule.variables[own].is_added; };
    const auto is_atom = [](const Literal& own) { return as_positive_atom(own) != nullptr; };
    const std::vector<Literal> backwards(rule.body.rbegin(), rule.body.rend());
    // The head and the nested terms go first, since they give their values to the atoms.
    for (const bool takes_atoms : {false, true}) {
      for (const Literal& literal : backwards) {
        if (is_atom(literal) != takes_atoms) continue;
        if (is_at(literal.span, attempt.at("failed_at"))) {
          failed.push_back(literal);
        } else if (std::ranges::all_of(variables_of(literal), is_known)) {
          held.push_back(literal);
          if (!solution(held, binding)) held.pop_back();
        }
      }
    }
    held.insert(held.end(), failed.begin(), failed.end());
    return std::ranges::count_if(held, is_atom) >= std::ssize(attempt.at("matched")) &&
           !solution(held, binding);
  }

  void check_refutation(const Fact& asked) {
    const Json& attempts = answer_.at("attempts");
    const Json rivals = answer_.value("beaten_by", answer_.value("instead", Json::array()));
    for (const Json& rival : rivals) require(is_held(fact_of(rival)), "the rival holds", rival);
    if (successors_.contains(asked.first)) return;
    const std::vector<Rule> rules = rules_of(asked.first);
    for (const Json& attempt : attempts) {
      for (const Json& row : attempt.at("matched"))
        require(is_held(fact_of(row)), "a matched row holds", attempt);
      if (attempt.contains("present"))
        require(is_held(fact_of(attempt["present"])), "that row is present", attempt);
      const auto is_confirmed = [&](const Rule& rule) {
        return is_at(rule.span, attempt.at("position")) && confirms(rule, asked.second, attempt);
      };
      require(std::ranges::any_of(rules, is_confirmed), "the rule gets so far and no further", attempt);
    }
    for (const Rule& rule : rules) {
      const auto is_named = [&](const Expression& own) {
        return as_variable(own) != nullptr && !rule.variables[*as_variable(own)].is_added;
      };
      if (!std::ranges::all_of(rule.arguments, is_named) || head_variables(rule).size() < asked.second.size())
        continue;
      require(std::ranges::any_of(attempts,
                                  [&](const Json& own) { return is_at(rule.span, own.at("position")); }),
              "each rule has an attempt", attempts);
    }
    if (const std::optional<Keep>& keep = program_.relations[asked.first].keep) {
      Table::Pattern key(asked.second.begin(), asked.second.end());
      for (const uint32_t column : keep->columns) key[column].reset();
      require(rivals.size() == world_.tables[asked.first].matching(key).size(), "it names the kept row",
              rivals);
    }
  }

  World& world_;
  const Program& program_;
  const IdVector<RelationId, Bag>& given_;
  Json answer_;
  std::set<RelationId> of_blocks_;
  std::map<RelationId, RelationId> successors_;
  std::vector<std::optional<size_t>> heights_;
};

}  // namespace

void check_answer(World& world, const IdVector<RelationId, Bag>& given, RelationId relation, const Row& row,
                  std::istream& json) {
  const Json answer = Json::parse(json);
  // JSON cannot hold a symbol that `substr` has cut within a character.
  if (answer.dump().find("\uFFFD") == std::string::npos) Checker(world, given, answer).check({relation, row});
}

}  // namespace gyre::reference
