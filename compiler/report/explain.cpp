#include "compiler/report/explain.h"

#include <fmt/core.h>

#include <set>

#include "compiler/report/json.h"
#include "compiler/report/outline.h"

namespace gyre {
namespace {

using Nodes = std::vector<OutlineNode>;

void add_text(const Nodes& nodes, size_t depth, std::string& text) {
  const std::string indent(2 * depth, ' ');
  for (const OutlineNode& node : nodes) {
    text += indent + node.text + '\n';
    for (const std::string& detail : node.details) text += fmt::format("{}    {}\n", indent, detail);
    add_text(node.children, depth + (node.writes.empty() ? 1 : 2), text);
  }
}

std::string as_text(const Outline& outline) {
  std::string text = "Relations\n";
  add_text(outline.relations, 1, text);
  if (!outline.rewrites.empty()) text += "\nRewrites\n";
  for (const std::string& rewrite : outline.rewrites) text += "  " + rewrite + '\n';
  text += "\nPlan\n";
  add_text(outline.operators, 1, text);
  if (!outline.recomputed.empty()) text += "\nWhen rows of an input change\n";
  for (const std::string& line : outline.recomputed) text += "  " + line + '\n';
  return text;
}

Json nodes_json(const Nodes& nodes) {
  Json all = Json::array();
  for (const OutlineNode& node : nodes) {
    Json own{{"kind", node.kind}, {"text", node.text}};
    for (const auto& [name, value] : node.fields)
      own[name] = std::visit([](const auto& plain) { return Json(plain); }, value);
    if (!node.reads.empty()) own["reads"] = node.reads;
    if (!node.writes.empty()) own["writes"] = node.writes;
    if (!node.children.empty()) own["children"] = nodes_json(node.children);
    all.push_back(std::move(own));
  }
  return all;
}

/// Relations are ovals, operators are boxes, and whatever has operators inside it is a cluster.
class DotWriter {
 public:
  std::string write(const Outline& outline) {
    text_ = "digraph plan {\nnode [fontname=monospace];\nfontname=monospace; labeljust=l;\n";
    if (!outline.rewrites.empty())
      text_ +=
          fmt::format("rewrites [shape=note, label={}];\n", label({"", "Rewrites", {}, outline.rewrites}));
    add(outline.operators);
    for (const auto& [name, number] : relations_)
      text_ += fmt::format("r{} [label=\"{}\"];\n", number, escaped(name));
    for (const std::string& edge : edges_) text_ += edge;
    return text_ + "}\n";
  }

 private:
  /// Graphviz reads entities in a label, as well as backslashes.
  static std::string escaped(std::string_view text) {
    std::string safe;
    for (const char byte : text) {
      if (byte == '"' || byte == '\\') safe += '\\';
      safe += byte;
      if (byte == '&') safe += "amp;";
    }
    return safe;
  }

  static std::string label(const OutlineNode& node) {
    std::string lines = escaped(node.text) + "\\l";
    for (const std::string& detail : node.details) lines += "  " + escaped(detail) + "\\l";
    return '"' + lines + '"';
  }

  size_t relation(const std::string& name) {
    return relations_.try_emplace(name, relations_.size()).first->second;
  }

  void add(const Nodes& nodes, std::optional<size_t> feeds = {}) {
    for (const OutlineNode& node : nodes) {
      const size_t number = operators_++;
      if (!node.children.empty() && node.writes.empty() && !feeds) {
        text_ += fmt::format("subgraph cluster_{} {{\nlabel={};\n", number, label(node));
        add(node.children);
        text_ += "}\n";
        continue;
      }
      text_ += fmt::format("o{} [shape=box, label={}];\n", number, label(node));
      for (const std::string& name : node.reads)
        edges_.insert(fmt::format("r{} -> o{};\n", relation(name), number));
      for (const std::string& name : node.writes)
        edges_.insert(fmt::format("o{} -> r{};\n", number, relation(name)));
      if (feeds) edges_.insert(fmt::format("o{} -> o{};\n", number, *feeds));
      add(node.children, number);
    }
  }

  std::string text_;
  std::map<std::string, size_t> relations_;
  std::set<std::string> edges_;  ///< Written last: an edge would draw its relation into the cluster.
  size_t operators_ = 0;
};

}  // namespace

std::string explain(const Plan& plan, ExplainFormat format, const BaseSizes& base) {
  const Outline outline = outline_of(plan, base);
  if (format == ExplainFormat::Text) return as_text(outline);
  if (format == ExplainFormat::Dot) return DotWriter().write(outline);
  return json_text({{"relations", nodes_json(outline.relations)},
                    {"rewrites", outline.rewrites},
                    {"plan", nodes_json(outline.operators)},
                    {"recomputed", outline.recomputed}});
}

}  // namespace gyre
