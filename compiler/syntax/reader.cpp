#include "compiler/syntax/reader.h"

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>

#include "compiler/syntax/files.h"
#include "compiler/syntax/limits.h"
#include "compiler/syntax/parser.h"
#include "compiler/syntax/pieces.h"
#include "compiler/syntax/standard_library.h"
#include "runtime/base/error.h"
#include "runtime/base/lists.h"
#include "runtime/base/overloaded.h"
#include "runtime/base/text.h"

namespace gyre::syntax {
namespace {

namespace fs = std::filesystem;

/// The preprocessor passes on the mark of each file that it includes.
void drop_byte_order_marks(std::string& text) {
  for (size_t mark = text.find(kByteOrderMark); mark != std::string::npos;
       mark = text.find(kByteOrderMark, mark + 1)) {
    if (mark == 0 || text[mark - 1] == '\n') text.erase(mark, kByteOrderMark.size());
  }
}

/// Blanks and comments become single spaces. A very long statement is cut.
std::string one_line(std::span<const Token> tokens) {
  constexpr size_t kLongest = 1000;
  std::string text;
  for (size_t at = 0; at < tokens.size(); ++at) {
    if (text.size() > kLongest) return text + " ...";
    // The head of a query is several tokens with one text.
    if (at > 0 && tokens[at - 1].text.data() == tokens[at].text.data()) continue;
    if (at > 0 && !tokens[at - 1].touches(tokens[at])) text += ' ';
    text += tokens[at].text;
  }
  return text;
}

class Reader {
 public:
  Reader(const SourceOptions& options, SourceFiles& files, Diagnostics& diagnostics)
      : options_(options), files_(files), diagnostics_(diagnostics), parser_(files) {}

  ast::Program read(std::vector<SourceFile> roots) {
    for (SourceFile& root : roots) read_file(add_file(std::move(root)));
    if (structure_lost_) diagnostics_.throw_if_errors();
    return std::move(program_);
  }

 private:
  struct OpenBody {
    ast::Body* body;
    SourceSpan opening;
  };

  FileId add_file(SourceFile file) {
    drop_byte_order_marks(file.text);
    const FileId id = files_.add(std::move(file));
    by_name_[files_[id].name] = id;
    require_utf8(id);
    files_[id].index_lines();
    return id;
  }

  void require_utf8(FileId file) {
    std::string& text = files_[file].text;
    const size_t invalid = find_invalid_utf8(text);
    if (invalid == std::string::npos) return;
    const std::string_view valid(text.data(), invalid);
    const SourceSpan span{
        file, static_cast<uint32_t>(std::ranges::count(valid, '\n') + 1),
        static_cast<uint32_t>(std::ranges::count_if(valid.substr(valid.rfind('\n') + 1), starts_character) +
                              1),
        1};
    text.resize(invalid);
    diagnostics_.fatal(span, "this is not UTF-8 text; save the file as UTF-8");
  }

  /// The file of this name, which is read the first time.
  FileId file_named(const std::string& name, SourceSpan wanted_at) {
    if (const auto known = by_name_.find(name); known != by_name_.end()) return known->second;
    std::string text;
    try {
      text = read_text(name);
    } catch (const Error& cause) {
      // A `#line` may name a file that does not exist.
      if (wanted_at.line != 0)
        diagnostics_.fatal(wanted_at, fmt::format("cannot read '{}': {}", name, cause.what()));
    }
    return add_file({name, std::move(text)});
  }

  void read_file(FileId file) {
    // Tokens point into this text, so it is a copy: `files_` grows meanwhile.
    SourceFile source = files_[file];
    FileFinder find_file;
    if (needs_preprocessor(source.text, options_.macros)) {
      find_file = [&](std::string_view path) { return file_named(std::string(path), {}); };
      Preprocessed output = preprocess(source, options_);
      for (PreprocessorError& error : output.errors) {
        diagnostics_.error({find_file(error.path), error.line, 1, 1}, std::move(error.message));
        structure_lost_ = true;
      }
      source.text = std::move(output.text);
      drop_byte_order_marks(source.text);
    }
    Lexer lexer(source.text, file, find_file);
    PieceReader pieces(lexer, parameters_);
    const size_t open_before = open_.size();
    std::set<FileId> repeated;  // Files with `.once` that were read before. Preprocessed text holds several.
    for (Piece piece; !repeated.contains(file) && pieces.next(piece);) {
      const FileId origin = piece.front().span.file;
      if (piece.front().is(TokenKind::Once) && !once_.insert(file_identity(files_[origin].name)).second) {
        repeated.insert(origin);
      }
      if (!repeated.contains(origin)) read_piece(piece);
    }
    for (; open_.size() > open_before; open_.pop_back()) {
      diagnostics_.error(open_.back().opening, "missing '}' to close this");
      structure_lost_ = true;
    }
  }

  void read_piece(std::span<const Token> piece) {
    while (!piece.empty()) {
      ParsedPiece parsed = parser_.parse(piece);
      for (ast::Statement& statement : parsed.statements)
        add(statement, piece.front().span, piece.subspan(parsed.clause_start));
      if (!parsed.error) return;
      const auto& [span, message, ran_out, resume_at] = *parsed.error;
      if (piece.size() > limits::kStatementTokens) diagnostics_.fatal(span, message);
      diagnostics_.error(span, message);
      const size_t end = resume_at == 0 ? piece.size() : resume_at;
      note_damage(piece.subspan(parsed.clause_start, end - parsed.clause_start));
      piece = piece.subspan(end);
    }
  }

  void note_damage(std::span<const Token> tokens) {
    using enum TokenKind;
    bool in_body = false;
    for (const Token& token : tokens) {
      in_body = in_body || token.is(If);
      if (!in_body) program_.damaged_names.emplace(token.text);
      if (token.is(Comp, Iterate, Init, Include, OpenComment, Annotation)) structure_lost_ = true;
    }
  }

  ast::Body& body() { return open_.empty() ? program_.body : *open_.back().body; }

  /// `clause` has the tokens of the statement if it is a rule or an `.until`.
  void add(ast::Statement& statement, SourceSpan span, std::span<const Token> clause) {
    const auto store = [&] { body().statements.push_back(std::move(statement)); };
    const auto open = [&](ast::Body* inner) {
      if (open_.size() == limits::kComponentDepth) {
        diagnostics_.fatal(span, fmt::format("components may nest at most {} deep", limits::kComponentDepth));
      }
      store();
      open_.push_back({inner, span});
    };
    match(
        statement,
        [&](ast::Rule& rule) {
          if (rule.is_fact() && body().facts.try_add(rule.heads.front())) return;
          const std::string text = one_line(clause);
          for (const ast::Literal& head : rule.heads) program_.rule_texts[head.span] = text;
          store();
        },
        [&](ast::Until& until) {
          program_.rule_texts[until.span] = one_line(clause);
          store();
        },
        [&](ast::Component& component) { open(component.body.get()); },
        [&](ast::Iterate& block) { open(block.body.get()); }, [&](ast::Close&) { close(span); },
        [&](ast::Include& directive) { include(directive.path); }, [&](auto&) { store(); });
  }

  void close(SourceSpan span) {
    if (!open_.empty()) {
      open_.pop_back();
    } else if (diagnostics_.faults() == 0) {
      diagnostics_.error(span, "this '}' closes nothing; remove it");
    }
  }

  void include(const ast::Name& path) {
    if (include_depth_ == limits::kIncludeDepth) {
      diagnostics_.fatal(path.span,
                         fmt::format("includes may nest at most {} deep; a file that includes itself "
                                     "needs '.once' at its top",
                                     limits::kIncludeDepth));
    }
    if (++includes_ > limits::kIncludes) {
      diagnostics_.fatal(path.span, fmt::format("a program may have at most {} includes", limits::kIncludes));
    }
    ++include_depth_;
    if (const std::optional<FileId> file = find_include(path)) read_file(*file);
    --include_depth_;
  }

  /// Nothing if it is missing, or a library file that was read before.
  std::optional<FileId> find_include(const ast::Name& path) {
    const fs::path beside = fs::path(files_[path.span.file].name).parent_path() / path.text;
    const auto& library = standard_library();
    if (!library_files_.contains(path.span.file)) {
      std::vector<fs::path> places{beside, path.text};
      for (const std::string& folder : options_.include_folders)
        places.push_back(fs::path(folder) / path.text);
      for (const fs::path& place : places) {
        std::error_code unknown;
        if (fs::is_regular_file(place, unknown)) return file_named(tidy_path(place), path.span);
      }
    }
    auto entry = library.find(path.text);
    if (entry == library.end() && library_files_.contains(path.span.file))
      entry = library.find(beside.string());
    if (entry == library.end()) {
      const std::vector names = mapped(library, [](const auto& file) { return file.first; });
      diagnostics_.error(path.span, fmt::format("cannot find '{}'{}", path.text,
                                                did_you_mean(path.text, names, "; add its folder with -I")));
      structure_lost_ = true;
      return std::nullopt;
    }
    if (!library_read_.insert(entry->first).second) return std::nullopt;
    return *library_files_.insert(files_.add({std::string(entry->first), std::string(entry->second)})).first;
  }

  const SourceOptions& options_;
  SourceFiles& files_;
  Diagnostics& diagnostics_;
  Parser parser_;
  ast::Program program_;
  std::vector<OpenBody> open_;
  ParameterNames parameters_;
  std::map<std::string, FileId> by_name_;
  std::set<std::string> once_;
  std::set<std::string_view> library_read_;
  std::set<FileId> library_files_;
  size_t include_depth_ = 0;
  size_t includes_ = 0;
  bool structure_lost_ = false;  ///< An error has hidden which statements there are, or where they belong.
};

}  // namespace

ast::Program read_program(std::vector<SourceFile> roots, const SourceOptions& options, SourceFiles& files,
                          Diagnostics& diagnostics) {
  return Reader(options, files, diagnostics).read(std::move(roots));
}

}  // namespace gyre::syntax
