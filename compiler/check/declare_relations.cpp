#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <sstream>

#include "compiler/check/constants.h"
#include "compiler/check/declarations.h"
#include "runtime/base/optional.h"

namespace gyre::check {
namespace {

constexpr auto kRepresentations = std::to_array<std::string_view>({"btree", "btree_delete", "brie", "eqrel"});
constexpr auto kOtherQualifiers = std::to_array<std::string_view>(
    {"inline", "no_inline", "magic", "no_magic", "overridable", "distinct", "input", "output", "printsize"});

std::set<std::string_view> checked_qualifiers(const ast::Relation& relation, Diagnostics& diagnostics) {
  std::set<std::string_view> seen;
  bool represented = false;
  for (const auto& [word, span] : relation.qualifiers) {
    const bool represents = std::ranges::count(kRepresentations, word) > 0;
    if (!represents && std::ranges::count(kOtherQualifiers, word) == 0) {
      std::vector<std::string_view> known(kOtherQualifiers.begin(), kOtherQualifiers.end());
      known.insert(known.end(), kRepresentations.begin(), kRepresentations.end());
      diagnostics.error(span, fmt::format("unknown qualifier '{}'{}", word,
                                          did_you_mean(word, known,
                                                       "; there are 'keep min(column)', 'eqrel', "
                                                       "'choice-domain', 'inline' and others")));
    } else if (!seen.insert(word).second) {
      diagnostics.error(span, fmt::format("'{}' is given twice; remove one", word));
    } else if (represents && std::exchange(represented, true)) {
      diagnostics.error(span, "a relation takes only one of 'btree', 'btree_delete', 'brie' and 'eqrel'");
    }
  }
  return seen;
}

std::vector<uint32_t> column_positions(const Schema& schema, const std::vector<ast::Name>& names,
                                       Diagnostics& diagnostics) {
  std::vector<uint32_t> positions;
  for (const ast::Name& name : names) {
    const auto position = find_column(schema, name, diagnostics);
    if (position && std::ranges::count(positions, *position) == 0) positions.push_back(*position);
  }
  return positions;
}

void make_optional(const std::vector<ast::Name>& names, Schema& schema, Context& context) {
  TypeTable& types = context.program.types;
  for (const ast::Name& name : names) {
    const auto position = find_column(schema, name, context.diagnostics);
    if (!position) continue;
    TypeId& type = schema.columns[*position].type;
    if (types[present_type(type, types)].kind == Kind::Record) {
      context.diagnostics.error(name.span,
                                "a record cannot be optional; it has a 'nil' or constructors of its own");
      continue;
    }
    const Type wanted = optional_type(present_type(type, types), types);
    type = {static_cast<uint32_t>(std::ranges::find(types, wanted) - types.begin())};
    if (type.index < types.size()) continue;
    types.add(wanted);
    context.fields.emplace_back(1);
  }
}

void set_summed(const ast::KeepClause& keep, logical::Relation& relation, Context& context) {
  if (keep.count)
    context.diagnostics.error(keep.count->span, "'keep sum' has one row per key, and takes no count");
  relation.summed = column_positions(relation.schema, keep.columns, context.diagnostics);
  for (const uint32_t position : relation.summed) {
    const Attribute& column = relation.schema.columns[position];
    if (is_numeric(context.program.types[column.type].kind)) continue;
    context.diagnostics.error(
        keep.direction.span,
        fmt::format("'keep sum' adds up numeric columns that are not optional, and '{}' is none",
                    column.name));
  }
  // The unused columns of its terms hold the word 0, which must also be a symbol.
  context.pool.intern_symbol("");
}

std::optional<logical::Expression> kept_count(const ast::Term& count, const Scope& scope, Context& context) {
  if (count.form == ast::Term::Form::Integer) {
    const Word value = numeric_value(count, Kind::Number).value_or(0);
    if (to_number(value) > 0) return logical::Expression{logical::Constant{value}, kNumberType, count.span};
    context.diagnostics.error(count.span, "the count of 'keep' is a number from 1");
  } else if (const auto parameter =
                 context.find(context.parameter_names, scope, {count.text, count.span}, "parameter", ".param")
                     .value_or(std::nullopt)) {
    if (context.program.parameters[*parameter].type == kNumberType)
      return logical::Expression{*parameter, kNumberType, count.span};
    context.diagnostics.error(count.span, "the count of 'keep' is a parameter of the type 'number'");
  }
  return std::nullopt;
}

void set_keep(const ast::KeepClause& keep, const Scope& scope, logical::Relation& relation,
              Context& context) {
  const auto& [direction, span] = keep.direction;
  if (direction == "sum") return set_summed(keep, relation, context);
  if (direction != "min" && direction != "max")
    context.diagnostics.error(span, "expected 'min', 'max' or 'sum'");
  const Keep order{direction == "max" ? Merge::Greatest : Merge::Least,
                   column_positions(relation.schema, keep.columns, context.diagnostics)};
  const auto count =
      keep.count && keep.count->text != "1" ? kept_count(*keep.count, scope, context) : std::nullopt;
  if (count) relation.several = {order, *count};
  if (!count) relation.keep = order;
}

/// Sets `choice_domains` and `equivalence`.
void set_merging(const ast::Relation& source, bool equivalence, const RelationInfo& info,
                 logical::Relation& relation, Context& context) {
  Diagnostics& diagnostics = context.diagnostics;
  if (source.keep && (equivalence || !source.choice_domains.empty())) {
    diagnostics.error(source.keep->direction.span,
                      "'keep' cannot be combined with 'eqrel' or 'choice-domain'; remove one");
  }
  if (equivalence && !source.optional.empty())
    diagnostics.error(source.optional.front().span, "an 'eqrel' relation has no optional columns");
  for (const std::vector<ast::Name>& domain : source.choice_domains) {
    relation.choice_domains.push_back(column_positions(relation.schema, domain, diagnostics));
  }
  if (!equivalence || info.broken) return;
  if (info.columns.size() != 2 ||
      context.types[info.columns[0]].subtrees != context.types[info.columns[1]].subtrees) {
    diagnostics.error(source.name.span, "an 'eqrel' relation has exactly two columns, of one type");
  }
  relation.equivalence = relation.choice_domains.empty();
  if (!relation.equivalence) context.unsupported("'eqrel' together with 'choice-domain'", source.name.span);
}

std::set<std::string> excluded_from_inlining(const FlatProgram& flat) {
  std::set<std::string> names;
  for (const ast::Pragma& pragma : flat.pragmas) {
    if (pragma.key != "inline-exclude") continue;
    std::istringstream list(pragma.value);
    for (std::string name; std::getline(list, name, ',');) names.insert(name);
  }
  return names;
}

/// A block's local may have the name of an outer relation, or of another block's local.
void make_local_names_unique(Context& context) {
  if (std::ranges::none_of(context.relations,
                           [](const RelationInfo& info) { return info.block.has_value(); }))
    return;
  std::map<std::string, size_t> uses;
  for (const bool local : {false, true}) {
    for (const RelationId id : context.relations.ids()) {
      if (context.relations[id].block.has_value() != local) continue;
      Schema& schema = context.program.relations[id].schema;
      schema.origin = schema.written_name();
      if (const size_t use = ++uses[schema.name]; use > 1) schema.name += fmt::format("#{}", use);
    }
  }
}

void copy_columns_of_deltas(const FlatProgram& flat, Context& context) {
  for (const auto& [source, scope] : flat.relations) {
    if (!source->delta_of) continue;
    context.unsupported("'debug_delta'", source->name.span);
    const RelationId delta = context.relation_names.find_local(*scope, source->name.text)->value;
    const auto observed = context.find_relation(*scope, *source->delta_of);
    context.relations[delta].broken = !observed;
    if (!observed) continue;
    context.relations[delta].columns = context.relations[*observed].columns;
    context.relations[delta].columns.push_back({kUnsignedType.index});
    std::vector<Attribute>& columns = context.program.relations[delta].schema.columns;
    columns = context.program.relations[*observed].schema.columns;
    columns.push_back({"iteration", kUnsignedType});
  }
}

}  // namespace

std::optional<uint32_t> find_column(const Schema& schema, const ast::Name& name, Diagnostics& diagnostics) {
  std::vector<std::string_view> names;
  std::string listing;
  for (const Attribute& column : schema.columns) {
    if (column.name == name.text) return names.size();
    listing += (names.empty() ? "; it has " : ", ") + column.name;
    names.push_back(column.name);
  }
  diagnostics.error(name.span, fmt::format("'{}' has no column '{}'{}", schema.name, name.text,
                                           did_you_mean(name.text, names, listing)));
  return std::nullopt;
}

void declare_relations(const FlatProgram& flat, Context& context) {
  const std::set<std::string> not_inlined = excluded_from_inlining(flat);
  for (const auto& [source, scope] : flat.relations) {
    const ast::Name& name = source->name;
    logical::Relation relation{.schema = {scope->instance + name.text}, .span = name.span};
    const auto signature = resolve_attributes(source->columns, *scope, relation.schema.columns, context);
    const std::set<std::string_view> qualifiers = checked_qualifiers(*source, context.diagnostics);
    RelationInfo info{.columns = signature.value_or(Signature{}),
                      .broken = !signature,
                      .inlined = qualifiers.contains("inline") && !qualifiers.contains("no_inline") &&
                                 !not_inlined.contains(relation.schema.name),
                      .top_level = scope->instance.empty(),
                      .block = scope->block};
    relation.is_distinct = qualifiers.contains("distinct");
    make_optional(source->optional, relation.schema, context);
    if (source->keep) set_keep(*source->keep, *scope, relation, context);
    if (relation.is_distinct && !relation.summed.empty())
      context.diagnostics.error(name.span,
                                "'keep sum' counts repeated rows, and 'distinct' does not; remove one");
    set_merging(*source, qualifiers.contains("eqrel"), info, relation, context);
    const auto* type = context.type_names.find_local(*scope, name.text);
    if (type != nullptr && type->span.line != 0) {
      context.diagnostics.error(
          name.span, fmt::format("'{}' is also the name of the type at {}; rename one of the two", name.text,
                                 context.diagnostics.place(type->span)));
    }
    const RelationId id{static_cast<uint32_t>(context.relations.size())};
    if (context.relation_names.declare(*scope, name, id, context.diagnostics)) {
      context.add_relation(std::move(relation), std::move(info));
    }
  }
  copy_columns_of_deltas(flat, context);
  make_local_names_unique(context);
}

void declare_functors(const FlatProgram& flat, Context& context) {
  for (const auto& [source, scope] : flat.functors) {
    FunctorInfo info;
    Functor functor{
        .name = source->name.text, .where = context.where(source->name.span), .stateful = source->stateful};
    const auto resolve = [&, in = scope](const ast::Name& name) {
      const auto type = context.find_type(*in, name);
      info.broken = info.broken || !type;
      if (type && !source->stateful && context.program.types[context.base_of(*type)].kind == Kind::Record) {
        context.diagnostics.error(
            name.span, "a functor takes and gives only numbers and symbols, unless it is 'stateful'");
      }
      return type.value_or(DeclaredTypeId{});
    };
    for (const ast::Name& parameter : source->parameters) {
      info.parameters.push_back(resolve(parameter));
      functor.parameters.push_back(context.base_of(info.parameters.back()));
    }
    info.result = resolve(source->result);
    functor.result = context.base_of(info.result);
    context.functors.add(std::move(info));
    context.functor_names.declare(*scope, source->name, context.program.functors.add(std::move(functor)),
                                  context.diagnostics);
  }
}

}  // namespace gyre::check
