#include "compiler/syntax/parser.h"

#include <fmt/core.h>

#include "compiler/syntax/limits.h"
#include "compiler/syntax/rule_builder.h"
#include "compiler/syntax/syntax_errors.h"
#include "runtime/base/lists.h"

namespace gyre::syntax {
namespace {

/// Ends the parse at the first error.
class StopAtError final : public antlr4::DefaultErrorStrategy {
 public:
  std::span<const Token> piece;
  size_t clause_start = 0;  ///< Where the directive ended, if the error came after it.

  void sync(antlr4::Parser* /*parser*/) override {}
  antlr4::Token* recoverInline(antlr4::Parser* parser) override { stop(*parser); }
  void reportError(antlr4::Parser* parser, const antlr4::RecognitionException& /*error*/) override {
    stop(*parser);
  }

 private:
  [[noreturn]] void stop(antlr4::Parser& parser) {
    const size_t position = parser.getCurrentToken()->getTokenIndex();
    const antlr4::tree::ParseTree* rule = parser.getContext();
    while (rule->parent != nullptr) rule = rule->parent;
    const auto* directive = dynamic_cast<const Grammar::PieceContext&>(*rule).order;
    clause_start = directive == nullptr ? 0 : directive->stop->getTokenIndex() + 1;

    const std::vector expected = mapped(parser.getExpectedTokens().toList(), [](ssize_t type) {
      return type < 0 ? TokenKind::End : static_cast<TokenKind>(type);
    });
    throw ParseFailure(unexpected_token(piece, position, expected));
  }
};

/// From ANTLR's tree of a piece to its statements.
class StatementBuilder : RuleBuilder {
 public:
  StatementBuilder(std::span<const Token> piece, const SourceFiles& files, ParsedPiece& parsed)
      : RuleBuilder(piece, files), parsed_(parsed) {}

  void add(const Grammar::PieceContext* tree) {
    if (tree->order != nullptr) add(tree->order);
    if (tree->sentence != nullptr) emit(rule(tree->sentence));
    if (tree->opening != nullptr) add(tree->opening);
    if (tree->word != nullptr && token(tree->word).is(TokenKind::Iterate)) {
      emit(ast::Iterate{optional_term(tree->count), token(tree->word).span, std::make_unique<ast::Body>()});
    }
    if (tree->condition != nullptr) emit(ast::Until{body(tree->condition), token(tree->word).span});
    if (tree->close != nullptr) emit(ast::Close{});
  }

 private:
  void emit(ast::Statement statement) { parsed_.statements.push_back(std::move(statement)); }

  template <class Tree>
  [[nodiscard]] std::vector<ast::Name> names(const std::vector<Tree*>& trees) const {
    return mapped(trees, [&](const Tree* tree) { return name(tree); });
  }

  [[nodiscard]] std::optional<ast::Term> optional_term(const Grammar::ExpressionContext* tree) const {
    return tree == nullptr ? std::nullopt : std::optional(term(tree));
  }

  [[nodiscard]] std::vector<ast::Attribute> attributes(const Grammar::AttributesContext* tree) const {
    if (tree->items.size() > limits::kColumns) {
      fail(span(tree), fmt::format("a relation or record may have at most {} columns", limits::kColumns));
    }
    return mapped(tree->items, [&](const auto* item) {
      return ast::Attribute{name(item->label), name(item->typeName), item->isLattice != nullptr};
    });
  }

  [[nodiscard]] ast::ComponentType component_type(const Grammar::ComponentTypeContext* tree) const {
    return {name(tree->label), names(tree->types)};
  }

  void add(const Grammar::DirectiveContext* tree) {
    if (tree->asRelations != nullptr) add(tree->asRelations);
    if (tree->asType != nullptr) add(tree->asType);
    if (tree->asIo != nullptr) add(tree->asIo);
    if (tree->asInstance != nullptr) add(tree->asInstance);
    if (tree->asFunctor != nullptr) add(tree->asFunctor);
    if (tree->asPlan != nullptr) check(tree->asPlan);
    if (tree->asLattice != nullptr) emit(ast::Lattice{name(tree->asLattice->label)});
    if (const auto* parameter = tree->asParameter) {
      emit(
          ast::Parameter{name(parameter->label), name(parameter->typeName), optional_term(parameter->value)});
    }
    if (tree->word == nullptr) return;
    const Token& word = token(tree->word);

    if (word.is(TokenKind::Include)) emit(ast::Include{name(tree->key)});
    if (word.is(TokenKind::Override)) emit(ast::Override{name(tree->key)});
    if (word.is(TokenKind::Pragma)) {
      emit(ast::Pragma{name(tree->key).text, tree->value == nullptr ? "" : name(tree->value).text});
    }
    if (word.is(TokenKind::OldType)) {
      const ast::Name base{word.says(".number_type") ? "number" : "symbol", word.span};
      emit(ast::Type{name(tree->key), ast::Type::Form::Subtype, {base}});
    }
  }

  void add(const Grammar::RelationsContext* tree) {
    ast::Relation relation;
    if (tree->columns != nullptr) relation.columns = attributes(tree->columns);
    if (tree->delta != nullptr) {
      if (!token(tree->delta).says("debug_delta")) fail(token(tree->delta).span, "expected 'debug_delta'");
      relation.delta_of = name(tree->source);
    }
    relation.qualifiers = names(tree->qualifiers);
    for (const auto* keep : tree->keeps) {
      if (relation.keep) fail(span(keep), "a relation has one 'keep'; list all its columns there");
      relation.keep = {name(keep->direction), names(keep->columns)};
      if (keep->count != nullptr)
        relation.keep->count = {ast::Term::Form::Integer, name(keep->count).text, token(keep->count).span};
      if (keep->label != nullptr)
        relation.keep->count = {ast::Term::Form::Dollar, name(keep->label).text, span(keep->label)};
    }
    relation.optional = names(tree->optionals);
    for (const auto* domain : tree->domains) relation.choice_domains.push_back(names(domain->columns));
    for (const antlr4::Token* label : tree->names) {
      relation.name = name(label);
      emit(relation);
      for (const ast::Name& qualifier : relation.qualifiers) {
        if (qualifier.text == "input" || qualifier.text == "output" || qualifier.text == "printsize") {
          emit(ast::Io{qualifier.text, relation.name});
        }
      }
    }
  }

  void add(const Grammar::TypeContext* tree) {
    ast::Type type{name(tree->label)};
    if (tree->fields != nullptr) {
      type.form = ast::Type::Form::Record;
      type.branches.push_back({{"", type.name.span}, attributes(tree->fields)});
    } else if (tree->members.empty()) {
      type.members.push_back(tree->base == nullptr ? ast::Name{"symbol", type.name.span} : name(tree->base));
    }
    for (const auto* member : tree->members) {
      if (member->fields == nullptr) {
        type.form = ast::Type::Form::Union;
        type.members.push_back(name(member->label));
      } else {
        type.form = ast::Type::Form::Algebraic;
        type.branches.push_back({name(member->label), attributes(member->fields)});
      }
    }
    if (!type.members.empty() && !type.branches.empty()) {
      const ast::Name& bare = type.members.front();
      fail(bare.span, fmt::format("a branch without fields is written '{} {{}}'", bare.text));
    }
    emit(std::move(type));
  }

  void add(const Grammar::IoContext* tree) {
    ast::Io io{std::string(token(tree->word).text.substr(1))};
    for (const auto* item : tree->items) io.options.push_back({name(item->key), name(item->value)});
    for (const auto* relation : tree->names) {
      io.relation = name(relation);
      emit(io);
    }
  }

  void add(const Grammar::ComponentContext* tree) {
    ast::Component component{component_type(tree->self), {}, std::make_unique<ast::Body>()};
    for (const auto* base : tree->bases) component.bases.push_back(component_type(base));
    emit(std::move(component));
  }

  void add(const Grammar::InstanceContext* tree) {
    ast::Instance instance{name(tree->label), component_type(tree->of)};
    for (const auto* item : tree->items) instance.assignments.push_back({name(item->key), term(item->value)});
    emit(std::move(instance));
  }

  void add(const Grammar::FunctorContext* tree) {
    ast::Functor functor{name(tree->label), {}, name(tree->result), tree->qualifier != nullptr};
    if (functor.stateful && !token(tree->qualifier).says("stateful")) {
      fail(token(tree->qualifier).span, "the only qualifier of a functor is 'stateful'");
    }
    for (const auto* item : tree->items) {
      functor.parameters.push_back(name(item->second == nullptr ? item->first : item->second));
    }
    emit(std::move(functor));
  }

  /// A plan is only a hint, but it has to make sense.
  void check(const Grammar::PlanContext* tree) const {
    for (const auto* order : tree->orders) {
      std::set<std::string_view> listed;
      for (const antlr4::Token* atom : order->atoms) listed.insert(token(atom).text);
      bool version_exists = token(order->version).says("0");
      for (size_t atom = 1; atom <= order->atoms.size(); ++atom) {
        if (!listed.contains(std::to_string(atom))) {
          fail(span(order),
               fmt::format("a plan lists each atom once, counting from 1, and this one lacks {}", atom));
        }
        version_exists = version_exists || token(order->version).says(std::to_string(atom - 1));
      }
      if (!version_exists) {
        fail(token(order->version).span, "a rule has at most one version for each atom, counting from 0");
      }
    }
  }

  ParsedPiece& parsed_;
};

}  // namespace

struct Parser::Automaton {
  std::shared_ptr<StopAtError> errors = std::make_shared<StopAtError>();
  std::unique_ptr<antlr4::ListTokenSource> source;
  antlr4::BufferedTokenStream stream{nullptr};
  Grammar parser{&stream};

  Automaton() {
    parser.setErrorHandler(errors);
    parser.setBuildParseTree(false);  // The builders follow the grammar's labels.
  }

  /// The tree lives until the next call.
  const Grammar::PieceContext* parse(std::span<const Token> piece) {
    const auto to_antlr = [](const Token& token) -> std::unique_ptr<antlr4::Token> {
      const size_t type = token.is(TokenKind::End) ? antlr4::Token::EOF : static_cast<size_t>(token.kind);
      return std::make_unique<antlr4::CommonToken>(type);
    };
    source = std::make_unique<antlr4::ListTokenSource>(mapped(piece, to_antlr));
    stream.setTokenSource(source.get());
    parser.setTokenStream(&stream);
    errors->piece = piece;
    return parser.piece();
  }
};

Parser::Parser(const SourceFiles& files) : files_(files), automaton_(std::make_unique<Automaton>()) {}
Parser::~Parser() = default;

ParsedPiece Parser::parse(std::span<const Token> piece) {
  ParsedPiece parsed{.error = exceeded_depth(piece)};
  if (parsed.error) return parsed;
  try {
    automaton_->errors->clause_start = 0;
    if (std::optional<ast::Rule> fact = flat_fact(piece)) {
      parsed.statements.emplace_back(std::move(*fact));
      return parsed;
    }
    const Grammar::PieceContext* tree = automaton_->parse(piece);
    if (tree->sentence != nullptr) parsed.clause_start = tree->sentence->start->getTokenIndex();
    parsed.error = exceeded_length(piece, parsed.clause_start);
    if (!parsed.error) StatementBuilder(piece, files_, parsed).add(tree);
  } catch (ParseFailure& failure) {
    const size_t clause_start = automaton_->errors->clause_start;
    parsed.error = exceeded_length(piece, std::max(clause_start, parsed.clause_start))
                       .value_or(std::move(failure.error));
    if (clause_start > 0) {
      std::vector<Token> directive(piece.begin(), piece.begin() + static_cast<ptrdiff_t>(clause_start));
      directive.emplace_back();
      parsed.statements = parse(directive).statements;
      if (!parsed.statements.empty()) parsed.clause_start = clause_start;
    }
  }
  return parsed;
}

}  // namespace gyre::syntax
