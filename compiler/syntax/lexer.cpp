#include "compiler/syntax/lexer.h"

#include <GyreLexer.h>

#include <algorithm>

#include "compiler/syntax/preprocessor.h"

namespace gyre::syntax {
namespace {

/// Feeds ANTLR bytes, so that the text is not copied and its offsets are ours. ANTLR caches its transitions
/// for ASCII only, and the grammar treats all other characters alike, so they all read as the last of ASCII.
class ByteStream final : public antlr4::CharStream {
 public:
  explicit ByteStream(std::string_view text) : text_(text) {}

  size_t LA(ssize_t ahead) override {
    constexpr size_t kLastAscii = 0x7F;
    const size_t at = index_ + static_cast<size_t>(ahead > 0 ? ahead - 1 : ahead);
    return at < text_.size() ? std::min<size_t>(static_cast<unsigned char>(text_[at]), kLastAscii) : EOF;
  }
  void consume() override { ++index_; }
  ssize_t mark() override { return -1; }
  void release(ssize_t /*marker*/) override {}
  size_t index() override { return index_; }
  void seek(size_t index) override { index_ = index; }
  size_t size() override { return text_.size(); }
  [[nodiscard]] std::string getSourceName() const override { return {}; }
  [[nodiscard]] std::string toString() const override { return std::string(text_); }
  std::string getText(const antlr4::misc::Interval& interval) override {
    return std::string(text_.substr(static_cast<size_t>(interval.a), interval.length()));
  }

 private:
  std::string_view text_;
  size_t index_ = 0;
};

}  // namespace

struct Lexer::Automaton {
  explicit Automaton(std::string_view text) : bytes(text), lexer(&bytes) {}
  ByteStream bytes;
  gyre_grammar::GyreLexer lexer;
};

Lexer::Lexer(std::string_view text, FileId file, FileFinder find_file)
    : text_(text),
      find_file_(std::move(find_file)),
      automaton_(std::make_unique<Automaton>(text)),
      position_{file, 1, 1} {}

Lexer::~Lexer() = default;

Token Lexer::next() {
  Token token = scan();
  for (; find_file_ && token.is(TokenKind::Hash) && token.span.column == 1; token = scan()) {
    follow_marker(token.text);
  }
  return token;
}

Token Lexer::scan() {
  const std::unique_ptr<antlr4::Token> scanned = automaton_->lexer.nextToken();
  if (scanned->getType() == antlr4::Token::EOF)
    return {TokenKind::End, text_.substr(text_.size()), position_};
  const size_t start = scanned->getStartIndex();
  advance_to(start);
  Token token{static_cast<TokenKind>(scanned->getType()),
              text_.substr(start, scanned->getStopIndex() + 1 - start), position_};
  advance_to(start + token.text.size());
  token.span.length = position_.line == token.span.line ? position_.column - token.span.column : 1;
  if (token.is(TokenKind::OpenComment)) automaton_->bytes.seek(text_.size());
  return token;
}

void Lexer::advance_to(size_t offset) {
  for (; offset_ < offset; ++offset_) {
    if (text_[offset_] == '\n') {
      ++position_.line;
      position_.column = 1;
    } else if (starts_character(text_[offset_])) {
      ++position_.column;
    }
  }
}

/// Other lines from the preprocessor, such as `#pragma`, mean nothing here.
void Lexer::follow_marker(std::string_view line) {
  const std::optional<LineMarker> marker = line_marker(line);
  if (!marker) return;
  position_.file = find_file_(marker->path);
  position_.line = marker->line - 1;
}

}  // namespace gyre::syntax
