#include <fmt/core.h>

#include <sstream>

#include "compiler/check/declarations.h"
#include "runtime/base/number_text.h"

namespace gyre::check {
namespace {

std::optional<uint64_t> row_count(const ast::Option& option, Diagnostics& diagnostics) {
  if (const auto count = parse_numeric(option.value.text, Kind::Unsigned)) return count;
  diagnostics.error(option.value.span,
                    fmt::format("'{0}' is a number of rows, as in '{0}=10'", option.key.text));
  return std::nullopt;
}

/// Reads "score desc, name".
std::vector<SortKey> sort_keys(const ast::Name& order, const Schema& schema, Diagnostics& diagnostics) {
  std::vector<SortKey> keys;
  std::istringstream list(order.text);
  for (std::string key; std::getline(list, key, ',');) {
    std::string column;
    std::string direction = "asc";
    std::string rest;
    std::istringstream(key) >> column >> direction >> rest;
    const bool descending = direction == "desc" || direction == "DESC";
    if (column.empty() || !rest.empty() || (!descending && direction != "asc" && direction != "ASC")) {
      diagnostics.error(order.span,
                        "an order lists columns, each with an optional 'asc' or 'desc', as in "
                        "\"score desc, name\"");
    } else if (const auto position = find_column(schema, {column, order.span}, diagnostics)) {
      keys.push_back({*position, descending});
    }
  }
  return keys;
}

void add_output(const ast::Io& source, RelationId relation, Context& context) {
  OutputDirective output{.relation = relation,
                         .size_only = source.word == "printsize",
                         .where = context.where(source.relation.span)};
  for (const ast::Option& option : source.options) {
    if (option.key.text == "order") {
      output.order = sort_keys(option.value, context.program.relations[relation].schema, context.diagnostics);
    } else if (option.key.text == "limit") {
      output.limit = row_count(option, context.diagnostics);
    } else {
      output.options[option.key.text] = option.value.text;
    }
  }
  context.program.outputs.push_back(std::move(output));
}

void add_input(const ast::Io& source, RelationId relation, Context& context) {
  InputDirective input{.relation = relation, .where = context.where(source.relation.span)};
  for (const auto& [key, value] : source.options) input.options[key.text] = value.text;
  context.program.inputs.push_back(std::move(input));
}

void set_size_limit(const ast::Io& source, RelationId relation, Context& context) {
  if (source.options.size() == 1 && source.options.front().key.text == "n") {
    context.program.relations[relation].size_limit = row_count(source.options.front(), context.diagnostics);
  } else {
    context.diagnostics.error(source.relation.span, fmt::format("a limit is written '.limitsize {}(n=1000)'",
                                                                source.relation.text));
  }
}

}  // namespace

void declare_io(const FlatProgram& flat, Context& context) {
  std::set<std::pair<RelationId, std::string_view>> given;
  for (const auto& [source, scope] : flat.directives) {
    const auto relation = context.find_relation(*scope, source->relation);
    if (!relation) continue;
    const auto& [name, span] = source->relation;
    const std::string& word = source->word;
    const RelationInfo& info = context.relations[*relation];
    if (!given.emplace(*relation, word).second && word != "input" && word != "output") {
      context.diagnostics.error(span, fmt::format("'{}' already has a '.{}'; remove this one", name, word));
    } else if (word == "limitsize") {
      set_size_limit(*source, *relation, context);
    } else if (info.block) {
      context.diagnostics.error(span,
                                fmt::format("'{}' is local to its block, so it has no '.{}'; declare it "
                                            "outside the block",
                                            name, word));
    } else if (info.inlined) {
      context.diagnostics.error(
          span, fmt::format("'{}' is inline, so it has no '.{}'; remove 'inline'", name, word));
    } else if (word == "input") {
      add_input(*source, *relation, context);
    } else {
      add_output(*source, *relation, context);
    }
  }
}

}  // namespace gyre::check
