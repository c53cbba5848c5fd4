// The logical program: checked, typed, safe and stratified, in the core language. Components, disjunction,
// several heads, inlining, witnesses and nested terms have all been rewritten away.
#pragma once

#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "runtime/base/declarations.h"
#include "runtime/base/operation.h"

namespace gyre::logical {

/// A variable of one rule. Variables that are local to different aggregates have different ids.
using VariableId = Id<struct VariableTag>;

struct Wildcard {};

struct Constant {
  Word value = 0;  ///< Symbols and records are handles of the ValuePool that the program was compiled with.
};

/// `$superstep`, a number.
struct Superstep {};

struct Expression;

struct Call {
  std::variant<Operation, FunctorId> function;
  std::vector<Expression> operands;
};

struct Expression {
  std::variant<VariableId, Constant, ParameterId, Superstep, Call> node;
  TypeId type;
  SourceSpan span;
};

/// An argument in a rule's body. Anything richer is a fresh variable and an equality.
using Term = std::variant<Wildcard, VariableId, Constant>;

/// A positive atom binds its variables. A negated one needs them all bound.
struct Atom {
  RelationId relation;
  std::vector<Term> terms;
  bool negated = false;
};

enum class Comparator : uint8_t { Equal, NotEqual, Less, LessEqual, Greater, GreaterEqual };

/// An equality with a lone variable on either side binds it once the other side is bound. Both sides have
/// one type.
struct Comparison {
  Comparator comparator = Comparator::Equal;
  Expression left;
  Expression right;
};

/// `record` is the pool record of `fields`, so not nil. A bound record binds the fields; bound fields, none
/// of them a wildcard, bind the record. For an algebraic type the first field is the branch's position.
struct RecordShape {
  VariableId record;
  std::vector<Term> fields;
};

/// Binds or tests `variable` with each value from `bounds[0]` up to, and without, `bounds[1]`. The step is
/// `bounds[2]`, or else 1 or -1, whichever leads there. A step of 0 gives `bounds[0]` alone, unless the two
/// are equal. A range ends where its next value would overflow or, in floats, not differ.
struct Range {
  VariableId variable;
  std::vector<Expression> bounds;
};

enum class Aggregator : uint8_t { Count, Sum, Min, Max, Mean };

struct Literal;

/// Binds or tests `result`. With one positive atom in `body` it ranges over that atom's rows; with more, over
/// the distinct values of the body's variables.
struct Aggregate {
  Aggregator aggregator = Aggregator::Count;
  VariableId result;                ///< A number for Count, a float for Mean, else of the value's type.
  std::optional<Expression> value;  ///< Absent for Count; a float for Mean.
  std::vector<Literal> body;
  std::vector<VariableId> outer;  ///< The variables of enclosing scopes that it reads; bound before it runs.
};

struct Literal {
  std::variant<Atom, Comparison, RecordShape, Range, Aggregate> node;
  SourceSpan span;
};

struct Variable {
  std::string name;
  TypeId type;
  bool is_added = false;  ///< By the compiler, so that its name means nothing to the user.
};

struct Rule {
  RelationId head;
  std::vector<Expression> arguments;
  std::vector<Literal> body;  ///< In written order, which has no meaning.
  IdVector<VariableId, Variable> variables;
  SourceSpan span;  ///< Of the head.
};

/// A row that matches `worse` is dropped if a different row matches `better` and `body` holds.
struct Subsumption {
  std::vector<VariableId> worse;   ///< A distinct variable for each column.
  std::vector<VariableId> better;  ///< Likewise, and distinct from those of `worse`.
  std::vector<Literal> body;       ///< Reads only relations of earlier strata.
  IdVector<VariableId, Variable> variables;
  SourceSpan span;
};

/// What whoever runs the program needs of a relation. Each rewrite consults it.
enum class Want : uint8_t {
  Nothing,
  Count,
  Stream,  ///< Its rows once, in order, which may be while they are computed.
  Cached,  ///< As Rows if anything wanted depends on it, since later runs can reuse it.
  Rows,
};

/// `keep 3 min(km)`
struct KeepSeveral {
  Keep order;
  Expression count;  ///< A number: a constant or a parameter.
};

/// At most one of `keep`, `subsumptions`, `choice_domains`, `equivalence`, `summed` and `several` is set.
struct Relation {
  Schema schema;  ///< Names are unique: "a.rank", "next rank", "update level", "#part of path".
  std::optional<Keep> keep;
  std::vector<Subsumption> subsumptions;
  std::vector<std::vector<uint32_t>> choice_domains;
  bool equivalence = false;            ///< `eqrel`
  std::optional<uint64_t> size_limit;  ///< `.limitsize`: its recursion ends once it has this many rows.
  Facts facts;
  SourceSpan span;
  Want want = Want::Nothing;
  bool grows =
      false;  ///< It may gain base rows after a run, and the next run should do only what they change.
  bool is_distinct = false;  ///< `distinct`: repeated rows of its input are meant to count once.

  // `lower_keeps` rewrites these two away, and brings in the rest.
  std::vector<uint32_t> summed;  ///< `keep sum`
  std::optional<KeepSeveral> several;
  /// It gets the facts and input of that relation. If it has one more column, that numbers them.
  std::optional<RelationId> takes_base_of;
  /// Such a relation has a choice-domain too, since it also needs all derived rows in one place.
  std::optional<Equations> equations;
};

/// Relations that are computed together, with all their rules. Only a recursive group has several relations,
/// or rules that read its own; those reads are positive and outside aggregates.
struct Group {
  std::vector<RelationId> relations;
  std::vector<Rule> rules;
  bool recursive = false;
};

/// A relation that a block advances. Its first value comes from an earlier Group.
struct BlockState {
  RelationId current;
  RelationId successor;  ///< "next r" or "update r": a relation of the block, with the same columns and keep.
  bool updates = false;  ///< The successor replaces rows by key, and not the whole value.
};

/// `.iterate`
struct Block {
  std::vector<BlockState> states;
  std::vector<Group> groups;        ///< One superstep in order: locals, successors and `until`.
  std::optional<RelationId> count;  ///< Of an earlier Group, with one row of one number: the most supersteps.
  std::optional<RelationId> until;  ///< Without columns; has a row when the `.until` body has a match.
  bool reads_superstep = false;
  SourceSpan span;
};

using Stratum = std::variant<Group, Block>;

/// A form that passes `gyre check` and that nothing can run.
struct Unsupported {
  std::string what;
  SourceSpan span;
};

struct Program {
  SourceFiles sources;
  RuleTexts rule_texts;
  TypeTable types = primitive_types();
  IdVector<RelationId, Relation> relations;
  IdVector<ParameterId, Parameter> parameters;
  IdVector<FunctorId, Functor> functors;
  /// In an order of evaluation. Each relation is in exactly one Group, also if it has no rules. A block comes
  /// before everything outside that reads its states, apart from their own groups.
  std::vector<Stratum> strata;
  std::vector<InputDirective> inputs;
  std::vector<OutputDirective> outputs;
  std::vector<Unsupported> unsupported;
};

}  // namespace gyre::logical
