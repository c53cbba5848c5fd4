// GraphML (graphml.graphdrawing.org). A row is an edge or a node, with a column for each `<key>` that
// applies.
#include <expat.h>
#include <fmt/core.h>

#include <algorithm>
#include <unordered_map>

#include "runtime/base/text.h"
#include "runtime/io/graph_rows.h"

namespace gyre::io {
namespace {

using Attributes = const XML_Char**;

std::optional<std::string_view> attribute(Attributes attributes, std::string_view name) {
  for (; *attributes != nullptr; attributes += 2) {
    if (name == attributes[0]) return attributes[1];
  }
  return std::nullopt;
}

std::string required(Attributes attributes, std::string_view element, std::string_view name) {
  if (const auto value = attribute(attributes, name)) return std::string(*value);
  throw BadData(fmt::format("this `<{}>` has no `{}`", element, name));
}

/// Builds rows from the parser's events. Throws BadData without a line.
class GraphBuilder {
 public:
  explicit GraphBuilder(const Reading& reading) : reading_(reading), rows_(reading, picks_, reading.split) {}

  void open(std::string_view name, Attributes attributes) {
    if (text_depth_ > 0) {
      ++text_depth_;
      has_markup_ = true;
      return;
    }
    name.remove_prefix(name.find(':') + 1);
    if (open_.empty() && name != "graphml")
      throw BadData(fmt::format("the file is `<{}>`, and not `<graphml>`", name));
    if (name == "hyperedge" || name == "locator")
      throw BadData(fmt::format("a `<{}>` cannot be read; only plain edges in this file can", name));
    Element element{.undirected = !open_.empty() && open_.back().undirected};
    if (name == "key") declare(attributes, element);
    if (name == "data" || name == "default")
      begin_text(name == "data" ? required(attributes, name, "key") : last_key_);
    if (name == "graph") {
      element.undirected = attribute(attributes, "edgedefault") == "undirected";
      if (!std::exchange(has_graph_, true)) picks_ = pick_graph_columns(reading_, names_);
    }
    if (name == "node" || name == "edge") begin_row(name, attributes, element);
    if (text_depth_ == 0) open_.push_back(std::move(element));
  }

  void text(std::string_view piece) {
    if (text_depth_ > 0 && text_ != nullptr) *text_ += piece;
  }

  void close() {
    if (text_depth_ > 0) {
      // Editors such as yEd put a label deep within their own elements.
      if (--text_depth_ == 0 && has_markup_ && text_ != nullptr) *text_ = std::string(trim(*text_));
      return;
    }
    Element& element = open_.back();
    if (element.is_row)
      rows_.add(Texts(element.texts.begin(), element.texts.end()), !vertices_ && element.undirected);
    if (element.is_key) defaults_ = std::move(element.texts);
    open_.pop_back();
  }

  void finish() {
    rows_.flush();
    notify_of_isolated(reading_, static_cast<uint64_t>(std::ranges::count_if(
                                     has_edge_, [](const auto& entry) { return !entry.second; })));
  }

 private:
  struct Element {
    bool undirected = false;
    bool is_row = false;
    bool is_key = false;
    std::vector<std::string> texts;  ///< By column: a row's values, or a key's copy of all defaults.
  };

  void declare(Attributes attributes, Element& element) {
    last_key_ = required(attributes, "key", "id");
    const std::string_view domain = attribute(attributes, "for").value_or("all");
    if (domain != "all" && domain != (vertices_ ? "node" : "edge")) return;
    // NetworkX declares a name once for each type that its values have.
    const std::string_view name = attribute(attributes, "attr.name").value_or(last_key_);
    const auto column = static_cast<size_t>(
        std::find(names_.begin() + (vertices_ ? 1 : 2), names_.end(), name) - names_.begin());
    if (column == names_.size()) names_.emplace_back(name);
    columns_[last_key_] = column;
    element = {.is_key = true, .texts = defaults_};
    element.texts.resize(names_.size());
  }

  void begin_text(const std::string& key) {
    const auto column = columns_.find(key);
    std::vector<std::string>& texts = open_.back().texts;
    text_ = column != columns_.end() && column->second < texts.size() ? &texts[column->second] : nullptr;
    if (text_ != nullptr) text_->clear();
    text_depth_ = 1;
    has_markup_ = false;
  }

  void begin_row(std::string_view name, Attributes attributes, Element& element) {
    if (!has_graph_) throw BadData(fmt::format("this `<{}>` is outside a `<graph>`", name));
    const bool is_node = name == "node";
    std::vector<std::string> ends{required(attributes, name, is_node ? "id" : "source")};
    if (!is_node) ends.push_back(required(attributes, name, "target"));
    for (const std::string& end : ends) has_edge_[std::hash<std::string>{}(end)] |= !is_node;
    if (is_node != vertices_) return;
    element.is_row = true;
    element.texts = defaults_;
    std::ranges::move(ends, element.texts.begin());
    if (const auto directed = attribute(attributes, "directed"))
      element.undirected = directed == "false" || directed == "0";
  }

  const Reading& reading_;
  bool vertices_ = wants_vertices(reading_);
  std::vector<std::string> names_ =
      vertices_ ? std::vector<std::string>{"vertex"} : std::vector<std::string>{"from", "to"};
  std::vector<std::string> defaults_ = names_;
  std::unordered_map<std::string, size_t> columns_;  ///< By a key's id.
  std::unordered_map<size_t, bool> has_edge_;        ///< By the hash of a node's id.
  std::string last_key_;
  bool has_graph_ = false;
  Picks picks_;
  TextRows rows_;
  std::vector<Element> open_;
  size_t text_depth_ = 0;        ///< Within a `<data>` or `<default>`,
  std::string* text_ = nullptr;  ///< whose text goes here, if it is a column's.
  bool has_markup_ = false;
};

/// Expat opens no files and no connections by itself, and bounds the growth of entities.
struct XmlReader {
  const Reading& reading;
  GraphBuilder builder{reading};
  // A text with a named encoding has been decoded already, whatever it declares.
  std::unique_ptr<XML_ParserStruct, decltype(&XML_ParserFree)> parser{
      XML_ParserCreate(reading.source.encoding.empty() ? nullptr : "UTF-8"), XML_ParserFree};
  std::exception_ptr fault;

  /// No exception may pass through C.
  template <class Event>
  static void guarded(void* data, const Event& event) {
    auto& self = *static_cast<XmlReader*>(data);
    try {
      if (!self.fault) event(self);
    } catch (...) {
      self.fault = std::current_exception();
      XML_StopParser(self.parser.get(), XML_FALSE);
    }
  }
};

}  // namespace

void read_graphml(const Reading& reading, BlockReader& blocks) {
  XmlReader reader{reading};
  XML_Parser parser = reader.parser.get();
  if (parser == nullptr) throw std::bad_alloc();
  XML_SetUserData(parser, &reader);
  XML_SetElementHandler(
      parser,
      [](void* data, const XML_Char* name, Attributes attributes) {
        XmlReader::guarded(data, [&](XmlReader& self) { self.builder.open(name, attributes); });
      },
      [](void* data, const XML_Char* /*name*/) {
        XmlReader::guarded(data, [](XmlReader& self) { self.builder.close(); });
      });
  XML_SetCharacterDataHandler(parser, [](void* data, const XML_Char* text, int length) {
    XmlReader::guarded(data,
                       [&](XmlReader& self) { self.builder.text({text, static_cast<size_t>(length)}); });
  });
  XML_SetExternalEntityRefHandler(
      parser, [](XML_Parser, const XML_Char*, const XML_Char*, const XML_Char*, const XML_Char*) -> int {
        return XML_STATUS_ERROR;
      });
  XML_SetNotStandaloneHandler(parser, [](void* data) -> int {
    XmlReader::guarded(data, [](XmlReader& self) {
      self.reading.notify("the DTD is not fetched, so any entity that only it defines is empty");
    });
    return XML_STATUS_OK;
  });
  for (bool last = false; !last;) {
    const std::string_view bytes = blocks.take_bytes();
    last = bytes.empty();
    if (XML_Parse(parser, bytes.data(), static_cast<int>(bytes.size()), last ? 1 : 0) == XML_STATUS_OK)
      continue;
    try {
      if (reader.fault) std::rethrow_exception(reader.fault);
      const XML_Error error = XML_GetErrorCode(parser);
      if (error == XML_ERROR_EXTERNAL_ENTITY_HANDLING)
        throw BadData("an external entity is never fetched; write its text into the file");
      throw BadData(fmt::format("not valid XML: {}{}", XML_ErrorString(error),
                                error == XML_ERROR_UNKNOWN_ENCODING ? "; name it with `--encoding`" : ""));
    } catch (const BadData& fault) {
      throw BadData(fault.what(), XML_GetCurrentLineNumber(parser));
    }
  }
  reader.builder.finish();
}

}  // namespace gyre::io
