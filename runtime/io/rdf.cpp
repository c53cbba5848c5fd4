// N-Triples and Turtle. Each term is spelled as canonical N-Triples spells it, so that one term is one symbol
// however a file writes it.
#include "runtime/io/graph_rows.h"

#ifdef GYRE_HAS_SERD

#include <fmt/core.h>
#include <serd/serd.h>

#include <algorithm>
#include <array>
#include <cstdio>
#include <filesystem>

#include "runtime/base/text.h"
#include "runtime/io/padding.h"

namespace gyre::io {
namespace {

std::string_view text_of(const SerdNode& node) {
  return {reinterpret_cast<const char*>(node.buf), node.n_bytes};
}

Picks pick_terms(const Reading& reading) {
  return pick_graph_columns(reading, {"subject", "predicate", "object"});
}

std::string quoted_literal(std::string_view text) {
  constexpr std::string_view kEscaped = "\"\\\n\r\t\b\f";
  std::string literal = "\"";
  for (const char byte : text) {
    if (const size_t known = kEscaped.find(byte); known != std::string_view::npos) {
      literal += {'\\', R"("\nrtbf)"[known]};
    } else if (is_ascii(byte) && (byte < ' ' || byte == '\x7F')) {
      literal += fmt::format("\\u{:04X}", static_cast<int>(byte));
    } else {
      literal += byte;
    }
  }
  return literal + '"';
}

/// Reads one text. Its BadData has a line of that text.
class TripleReader {
 public:
  /// `more` gives the text piece by piece. `scope` follows the labels that serd makes up.
  TripleReader(const Reading& reading, const Picks& picks, const InputSplit& split,
               std::function<std::string_view()> more, std::string scope = "")
      : rows_(reading, picks, split), more_(std::move(more)), scope_(std::move(scope)) {
    for (size_t column = 0; column < picks.size(); ++column)
      wants_value_ = wants_value_ || (picks[column] == 2 && is_numeric(reading.kind(column)));
  }

  /// Returns the count of lines.
  uint64_t read(SerdSyntax syntax) {
    const std::unique_ptr<SerdReader, decltype(&serd_reader_free)> reader(
        serd_reader_new(syntax, this, nullptr, on_base, on_prefix, on_triple, nullptr), serd_reader_free);
    serd_reader_set_strict(reader.get(), true);
    serd_reader_set_error_sink(reader.get(), on_error, this);
    stack_start_ = reinterpret_cast<uintptr_t>(__builtin_frame_address(0));
    // A byte at a time, so that the line of each triple is known.
    const SerdStatus status =
        serd_reader_read_source(reader.get(), next_byte, [](void*) { return 0; }, this, nullptr, 1);
    if (fault_) std::rethrow_exception(fault_);
    if (status > SERD_FAILURE || !ended_) throw BadData("not valid RDF", line_);
    rows_.flush();
    return line_;
  }

 private:
  /// No exception may pass through C.
  template <class Event>
  static SerdStatus guarded(void* data, const Event& event) {
    auto& self = *static_cast<TripleReader*>(data);
    try {
      if (!self.fault_) event(self);
    } catch (const BadData& fault) {
      self.fault_ =
          std::make_exception_ptr(BadData(fault.what(), fault.line() > 0 ? fault.line() : self.line_));
    } catch (...) {
      self.fault_ = std::current_exception();
    }
    return self.fault_ ? SERD_ERR_UNKNOWN : SERD_SUCCESS;
  }

  static size_t next_byte(void* out, size_t /*size*/, size_t /*count*/, void* data) {
    // serd recurses for each `[` and `(`, without a bound of its own.
    constexpr uintptr_t kMostStack = uintptr_t{512} << 10U;
    size_t count = 0;
    guarded(data, [&](TripleReader& self) {
      if (self.stack_start_ - reinterpret_cast<uintptr_t>(__builtin_frame_address(0)) > kMostStack)
        throw BadData("brackets are nested too deeply; save the file as N-Triples");
      if (self.piece_.empty() && !self.ended_) self.piece_ = self.more_();
      self.ended_ = self.piece_.empty();
      if (self.ended_) return;
      self.note(*static_cast<char*>(out) = self.piece_.front());
      self.piece_.remove_prefix(count = 1);
    });
    return count;
  }

  /// In Turtle, serd turns the label `b1` into `B1`, which would merge two nodes of a file that has both
  /// kinds.
  void note(char byte) {
    line_ += recent_.back() == '\n' ? 1 : 0;
    if (is_digit(byte) && !scope_.empty() && (recent_ == "_:b" || recent_ == "_:B")) {
      if (std::exchange(label_letter_, recent_.back()) == (recent_.back() == 'b' ? 'B' : 'b'))
        throw BadData(
            "labels such as _:b1 and _:B1 cannot be told apart in Turtle; rename one kind, or save the file "
            "as N-Triples");
    }
    recent_.erase(0, 1).push_back(byte);
  }

  static SerdStatus on_base(void* data, const SerdNode* iri) {
    return serd_env_set_base_uri(static_cast<TripleReader*>(data)->names_.get(), iri);
  }

  static SerdStatus on_prefix(void* data, const SerdNode* name, const SerdNode* iri) {
    return serd_env_set_prefix(static_cast<TripleReader*>(data)->names_.get(), name, iri);
  }

  static SerdStatus on_error(void* data, const SerdError* error) {
    return guarded(data, [&](TripleReader& /*self*/) {
      std::array<char, 200> message{};
      std::vsnprintf(message.data(), message.size(), error->fmt,
                     *error->args);  // NOLINT(*-valist.Uninitialized)
      throw BadData("not valid RDF: " + quoted_excerpt(trim(message.data())));
    });
  }

  static SerdStatus on_triple(void* data, SerdStatementFlags /*flags*/, const SerdNode* /*graph*/,
                              const SerdNode* subject, const SerdNode* predicate, const SerdNode* object,
                              const SerdNode* datatype, const SerdNode* language) {
    return guarded(data, [&](TripleReader& self) {
      const std::string value =
          object->type == SERD_LITERAL ? self.literal(*object, datatype, language) : self.resource(*object);
      self.rows_.add(
          std::array<std::string_view, 3>{self.resource(*subject), self.resource(*predicate), value});
    });
  }

  [[nodiscard]] std::string resource(const SerdNode& node) const {
    const std::string_view text = text_of(node);
    if (node.type == SERD_BLANK)
      return fmt::format("_:{}{}", text,
                         text.size() > 1 && text[0] == 'b' && is_digit(text[1]) ? scope_ : "");
    if (node.type == SERD_URI && serd_uri_string_has_scheme(node.buf)) return fmt::format("<{}>", text);
    SerdNode full = serd_env_expand_node(names_.get(), &node);
    const std::unique_ptr<SerdNode, decltype(&serd_node_free)> owner(&full, serd_node_free);
    if (full.buf == nullptr)
      throw BadData(fmt::format("the prefix of {} is not declared", quoted_excerpt(text)));
    return fmt::format("<{}>", text_of(full));
  }

  [[nodiscard]] std::string literal(const SerdNode& node, const SerdNode* datatype,
                                    const SerdNode* language) const {
    if (wants_value_) return std::string(text_of(node));
    const std::string text = quoted_literal(text_of(node));
    if (language != nullptr && language->buf != nullptr)
      return fmt::format("{}@{}", text, text_of(*language));
    const std::string type = datatype != nullptr && datatype->buf != nullptr ? resource(*datatype) : "";
    return type.empty() || type == "<http://www.w3.org/2001/XMLSchema#string>" ? text : text + "^^" + type;
  }

  TextRows rows_;
  std::function<std::string_view()> more_;
  std::string scope_;
  std::unique_ptr<SerdEnv, decltype(&serd_env_free)> names_{serd_env_new(nullptr), serd_env_free};
  bool wants_value_ = false;  ///< The object's column is numeric.
  std::string_view piece_;
  bool ended_ = false;
  std::string recent_ = "\n\n\n";  ///< The last bytes read.
  char label_letter_ = 0;
  uint64_t line_ = 0;
  uintptr_t stack_start_ = 0;
  std::exception_ptr fault_;
};

}  // namespace

void read_ntriples(const Reading& reading, BlockReader& blocks) {
  const Picks picks = pick_terms(reading);
  blocks.parse(Dialect{}, reading.split, [&](std::string_view block, std::vector<Word>& /*words*/) {
    return TripleReader(reading, picks, {}, [&] { return std::exchange(block, {}); }).read(SERD_NTRIPLES);
  });
}

void read_turtle(const Reading& reading, BlockReader& blocks) {
  // Each file's first `[]` is `b1` to serd, and those of two files must stay apart.
  constexpr size_t kTellingBytes = size_t{128} << 10U;
  const std::string name = std::filesystem::path(reading.source.path).filename();
  const size_t hash = std::hash<std::string>{}(name + std::string(blocks.start().substr(0, kTellingBytes)));
  const Picks picks = pick_terms(reading);
  TripleReader(
      reading, picks, reading.split, [&] { return blocks.take_bytes(); }, fmt::format("_{:x}", hash))
      .read(SERD_TURTLE);
}

}  // namespace gyre::io

#else

namespace gyre::io {

void read_turtle(const Reading& /*reading*/, BlockReader& /*blocks*/) {
  throw BadData("this Gyre was built without serd, and cannot read RDF; install serd and build it again");
}

void read_ntriples(const Reading& reading, BlockReader& blocks) { read_turtle(reading, blocks); }

}  // namespace gyre::io

#endif
