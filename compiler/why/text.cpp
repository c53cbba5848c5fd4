#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "compiler/why/outline.h"

namespace gyre::why {
namespace {

constexpr size_t kShortestChain = 3;
/// Of a longer list, only the two ends are shown.
constexpr size_t kLongestChain = 40;
constexpr size_t kMostTerms = 12;
/// Beyond these, steps are named and not explained.
constexpr size_t kDeepest = 40;
constexpr size_t kMostLines = 200;

class Printer {
 public:
  explicit Printer(const Explanation& explanation) : explanation_(explanation) {}

  std::string run() {
    print(outline(explanation_), 0);
    if (has_left_out_)
      text_ +=
          "\nTo see what \"...\" leaves out, ask about one of those rows, or use --format html or json.\n";
    return std::move(text_);
  }

 private:
  void write(size_t indent, std::string_view line) {
    text_.append(indent, ' ').append(line) += '\n';
    ++lines_;
  }

  template <class Print>
  void print_list(size_t count, size_t longest, size_t indent, std::string_view items,
                  const Print& print_item) {
    const size_t shown = longest / 4;
    for (size_t place = 0; place < count; ++place) {
      if (count > longest && place == shown) {
        write(indent, fmt::format("... {} more {}", count - (2 * shown), items));
        place = count - shown;
        has_left_out_ = true;
      }
      print_item(place);
    }
  }

  void print(const std::vector<Line>& lines, size_t indent, size_t longest = kLongestChain) {
    const auto print_line = [&](size_t place) {
      if (const std::optional<StepId> step = lines[place].step) return print(*step, indent);
      write(indent, lines[place].text);
      print(lines[place].below, indent + 2, kMostTerms);
    };
    if (explanation_.holds()) return print_list(lines.size(), longest, indent, "rows", print_line);
    for (size_t place = 0; place < lines.size(); ++place) print_line(place);
  }

  /// A rule is quoted the first time.
  std::string heading(const Step& step) {
    const std::string row = row_text(step.row, explanation_) + (step.was_replaced ? " (replaced later)" : "");
    if (!step.rule) return fmt::format("{}  from {}", row, step.source);
    const Citation& cited = explanation_.citations[*step.rule];
    return fmt::format("{}  by {}{}", row, cited.position,
                       quoted_.insert(*step.rule).second ? "  " + cited.rule : "");
  }

  [[nodiscard]] bool is_spent(size_t indent) const { return lines_ > kMostLines || indent > kDeepest; }

  void print(StepId id, size_t indent) {
    const Step& step = explanation_.completed(id);
    if (!step.rule) return write(indent, heading(step));
    if (shown_.contains(id)) return write(indent, row_text(step.row, explanation_) + "  as above");
    if (is_spent(indent)) {
      has_left_out_ = true;
      return write(indent, row_text(step.row, explanation_) + "  ...");
    }
    std::vector<StepId> chain{id};
    for (auto next = step.continues; next && explanation_.completed(*next).rule && !shown_.contains(*next);
         next = explanation_.completed(*next).continues)
      chain.push_back(*next);
    if (chain.size() >= kShortestChain) return print_chain(chain, indent);
    shown_.insert(id);
    write(indent, heading(step));
    print(details(step, explanation_), indent + 2);
  }

  /// From its start, so that each step continues the one before.
  void print_chain(std::vector<StepId>& chain, size_t indent) {
    write(indent,
          fmt::format("{}  by a chain of {} steps",
                      row_text(explanation_.completed(chain.front()).row, explanation_), chain.size()));
    std::ranges::reverse(chain);
    const size_t width = std::to_string(chain.size()).size();
    print_list(chain.size(), kLongestChain, indent + 2, "steps", [&](size_t place) {
      const Step& step = explanation_.completed(chain[place]);
      shown_.insert(chain[place]);
      write(indent + 2, fmt::format("{:>{}}. {}", place + 1, width, heading(step)));
      std::vector<Line> others = details(step, explanation_);
      if (place > 0) std::erase_if(others, [&](const Line& line) { return line.step == chain[place - 1]; });
      print(others, indent + width + 6);
    });
  }

  const Explanation& explanation_;
  std::string text_;
  size_t lines_ = 0;
  std::set<StepId> shown_;
  std::set<CitationId> quoted_;
  bool has_left_out_ = false;
};

}  // namespace

std::string as_text(const Explanation& explanation) { return Printer(explanation).run(); }

}  // namespace gyre::why
