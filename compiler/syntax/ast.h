// A program's statements, as written.
#pragma once

#include <memory>
#include <optional>
#include <set>
#include <variant>

#include "compiler/syntax/fact_list.h"
#include "compiler/syntax/term.h"

namespace gyre::ast {

struct Attribute {
  Name name;
  Name type;
  bool lattice = false;  ///< `type<>`
};

struct KeepClause {
  Name direction;
  std::vector<Name> columns;
  std::optional<Term> count;  ///< An integer or a parameter.
};

struct Relation {
  Name name;
  std::vector<Attribute> columns;
  std::vector<Name> qualifiers;
  std::optional<KeepClause> keep;
  std::vector<Name> optional;
  std::vector<std::vector<Name>> choice_domains;
  std::optional<Name> delta_of;  ///< `= debug_delta(relation)`, in place of the columns.
};

struct Branch {
  Name name;
  std::vector<Attribute> fields;
};

struct Type {
  enum class Form : uint8_t { Subtype, Union, Record, Algebraic };

  Name name;
  Form form = Form::Subtype;
  std::vector<Name> members;     ///< The base of a subtype, or the members of a union. An alias has one.
  std::vector<Branch> branches;  ///< A record has one, without a name.
};

struct Rule {
  std::vector<Literal> heads;
  Literal body;
  std::optional<Literal> better;  ///< `head <= better :- body`

  [[nodiscard]] bool is_fact() const { return body.span.line == 0; }
};

struct Option {
  Name key;
  Name value;
};

struct Io {
  std::string word;  ///< "input", "output", "printsize" or "limitsize"
  Name relation;
  std::vector<Option> options;
};

struct Parameter {
  Name name;
  Name type;
  std::optional<Term> value;
};

struct Functor {
  Name name;
  std::vector<Name> parameters;
  Name result;
  bool stateful = false;
};

struct Lattice {
  Name type;
};

struct Pragma {
  std::string key;
  std::string value;
};

struct ComponentType {
  Name name;
  std::vector<Name> types;
};

struct Assignment {
  Name parameter;
  Term value;
};

struct Instance {
  Name name;
  ComponentType component;
  std::vector<Assignment> assignments;
};

struct Override {
  Name relation;
};

struct Until {
  Literal condition;
  SourceSpan span;
};

struct Body;

struct Component {
  ComponentType self;
  std::vector<ComponentType> bases;
  std::unique_ptr<Body> body;
};

struct Iterate {
  std::optional<Term> count;
  SourceSpan span;
  std::unique_ptr<Body> body;
};

// These two steer the reader, and are in no Body.
struct Include {
  Name path;
};
struct Close {};

using Statement = std::variant<Rule, Relation, Type, Io, Parameter, Functor, Lattice, Pragma, Instance,
                               Override, Until, Component, Iterate, Include, Close>;

/// The statements of the program, of a component or of a block.
struct Body {
  std::vector<Statement> statements;
  FactList facts;
};

struct Program {
  Body body;
  RuleTexts rule_texts;
  /// The names in statements with syntax errors. They may have been declared there, so they are not missed.
  std::set<std::string, std::less<>> damaged_names;
};

}  // namespace gyre::ast
