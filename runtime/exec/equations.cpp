#include "runtime/exec/equations.h"

#include <fmt/core.h>

#include "runtime/base/error.h"
#include "runtime/base/lists.h"
#include "runtime/base/value_text.h"
#include "runtime/exec/sum_solver.h"
#include "runtime/functions/unsettled.h"

namespace gyre {
namespace {

/// Reads sorted terms. A total's name is the start of its row in the solution: its key, and the first shape
/// of its unknown. The totals are numbered in the order of their names, after `kOne`.
class TermReader {
 public:
  TermReader(const Equations& equations, Store& terms, const Schedule& schedule, Environment& environment)
      : equations_(equations),
        environment_(environment),
        columns_(terms.layout().columns),
        width_(equations.key_width),
        // Codes without an order differ between processes, and all must add up their floats alike.
        by_value_(schedule.partitions > 1 && !std::ranges::all_of(columns_, [&](const ColumnLayout& own) {
                    return environment.ordered(own);
                  })) {
    for (uint32_t unknown = 0; unknown < equations.unknowns.size(); ++unknown) {
      const auto shape = std::ranges::find(equations.shapes, unknown, &Equations::Shape::unknown);
      first_shapes_.push_back(
          environment.encode(columns_[width_], static_cast<Word>(shape - equations.shapes.begin())));
    }
    system_.kind = columns_.back().kind;
    system_.wrap = schedule.wrap;
    system_.factors_per_term = equations.factors;
    const RowSource rows = by_value_ ? sorted_by_value(terms) : terms.sorted_rows();
    const std::vector<size_t> starts = list_totals(rows);
    const size_t count = system_.first_terms.back();
    system_.coefficients.resize(count, boost::container::default_init);
    system_.divisors.resize(equations.divides ? count : 0, boost::container::default_init);
    system_.factors.resize(count * equations.factors, boost::container::default_init);
    parallel_ranges(rows.chunks, 4, [&](size_t begin, size_t end) {
      ChunkBuffer buffer;
      for (size_t chunk = begin; chunk < end; ++chunk) read_terms(rows.read(chunk, buffer), starts[chunk]);
    });
  }

  [[nodiscard]] const SumSystem& system() const { return system_; }

  void write(const CountedVector<Word>& totals, Store& solution) const {
    ChunkBuffer buffer;
    CodeRow row = model_;
    for (size_t first = SumSystem::kOne + 1; first < totals.size(); first += kChunkRows) {
      Chunk chunk = buffer.prepare(columns_, kChunkRows);
      for (size_t total = first; total < std::min(first + kChunkRows, totals.size()); ++total) {
        for (size_t column = 0; column <= width_; ++column) row[column] = name_of(total)[column];
        row.back() = to_sortable(system_.kind, totals[total]);
        chunk.append_row(row.data());
      }
      solution.add(chunk);
    }
  }

  /// "paths(2, _)"
  [[nodiscard]] std::string row_text(uint32_t total) const {
    const Code* name = name_of(total);
    const Equations::Unknown& unknown = equations_.unknowns[shape_of(name[width_]).unknown];
    return fmt::format("{}({})", unknown.relation, joined(unknown.places, [&](std::optional<uint32_t> place) {
                         if (!place) return std::string("_");
                         const ColumnLayout& column = columns_[*place];
                         return literal_text(environment_.decode(column, name[*place]), column.type,
                                             environment_.types, environment_.pool);
                       }));
  }

 private:
  [[nodiscard]] const Code* name_of(size_t total) const { return &names_[(total - 1) * (width_ + 1)]; }

  [[nodiscard]] const Equations::Shape& shape_of(Code code) const {
    return equations_.shapes[environment_.decode(columns_[width_], code)];
  }

  [[nodiscard]] bool precedes(const Code* left, const Code* right, size_t width) const {
    const auto [ours, theirs] = std::mismatch(left, left + width, right);
    if (ours == left + width) return false;
    return by_value_ ? environment_.less(columns_[static_cast<size_t>(ours - left)], *ours, *theirs)
                     : *ours < *theirs;
  }

  RowSource sorted_by_value(Store& terms) const {
    const auto rows = std::make_shared<CountedVector<CodeRow>>(&environment_.memory);
    for_each_row(terms.distinct_rows(), [&](const CodeRow& row) { rows->push_back(row); });
    std::ranges::sort(*rows, [&](const CodeRow& left, const CodeRow& right) {
      environment_.cancellation.throw_if_requested();
      return precedes(left.data(), right.data(), left.size());
    });
    return {rows->size(), rows->size(), [this, rows](size_t row, ChunkBuffer& buffer) {
              Chunk chunk = buffer.prepare(columns_, 1);
              chunk.append_row((*rows)[row].data());
              return chunk;
            }};
  }

  /// Returns the number of the first term of each chunk.
  std::vector<size_t> list_totals(const RowSource& rows) {
    std::vector<size_t> starts;
    size_t terms = 0;
    system_.first_terms.push_back(0);
    ChunkBuffer buffer;
    for (size_t index = 0; index < rows.chunks; ++index) {
      environment_.cancellation.throw_if_requested();
      const Chunk chunk = rows.read(index, buffer);
      if (model_.empty() && chunk.count > 0) chunk.read_row(0, model_);
      for (size_t row = 0; row < chunk.count; ++row) {
        bool is_like_last = row > 0;
        for (size_t column = 0; is_like_last && column <= width_; ++column)
          is_like_last = chunk.columns[column][row] == chunk.columns[column][row - 1];
        if (!is_like_last) add_total(chunk, row, terms + row);
      }
      starts.push_back(std::exchange(terms, terms + chunk.count));
    }
    if (system_.first_terms.size() >= UINT32_MAX)
      throw Error(
          located_message(equations_.where, "error", "a recursive 'keep sum' has fewer than 2^32 totals"));
    if (!first_totals_.empty()) first_totals_.push_back(static_cast<uint32_t>(system_.first_terms.size()));
    system_.first_terms.push_back(terms);
    return starts;
  }

  /// Unless the term belongs to the last one.
  void add_total(const Chunk& chunk, size_t row, size_t term) {
    const size_t total = system_.first_terms.size();
    for (size_t column = 0; column < width_; ++column) names_.push_back(chunk.columns[column][row]);
    names_.push_back(first_shapes_[shape_of(chunk.columns[width_][row]).unknown]);
    if (term > 0 && std::equal(name_of(total - 1), name_of(total), name_of(total))) {
      names_.resize(names_.size() - width_ - 1);
      return;
    }
    system_.first_terms.push_back(term);
    while (columns_.front().domain && !by_value_ && first_totals_.size() <= *name_of(total))
      first_totals_.push_back(static_cast<uint32_t>(total));
  }

  /// Each factor has terms of its own, so the name is there.
  [[nodiscard]] uint32_t find_total(const CodeRow& name) const {
    const bool is_listed = !first_totals_.empty() && name.front() < first_totals_.size() - 1;
    size_t first = is_listed ? first_totals_[name.front()] : SumSystem::kOne + 1;
    size_t count = (is_listed ? first_totals_[name.front() + 1] : system_.first_terms.size() - 1) - first;
    for (; count > 1; count -= count / 2) {
      if (!precedes(name.data(), name_of(first + (count / 2)), name.size())) first += count / 2;
    }
    return static_cast<uint32_t>(first);
  }

  void read_terms(const Chunk& chunk, size_t first) {
    environment_.cancellation.throw_if_requested();
    const auto read_values = [&](size_t column, Word* values) {
      for (size_t row = 0; row < chunk.count; ++row)
        values[row] = environment_.decode(columns_[column], chunk.columns[column][row]);
    };
    read_values(columns_.size() - 1, system_.coefficients.data() + first);
    if (equations_.divides) read_values(columns_.size() - 2, system_.divisors.data() + first);
    CodeRow name(width_ + 1);
    uint32_t* factors = system_.factors.data() + (first * equations_.factors);
    for (size_t row = 0; row < chunk.count; ++row) {
      const std::vector<uint32_t>& unknowns = shape_of(chunk.columns[width_][row]).factors;
      size_t place = width_ + 1;
      for (const uint32_t unknown : unknowns) {
        for (size_t column = 0; column < width_; ++column, ++place) {
          name[column] = chunk.columns[place][row];
          if (columns_[place].domain != columns_[column].domain)
            name[column] =
                environment_.encode(columns_[column], environment_.decode(columns_[place], name[column]));
        }
        name.back() = first_shapes_[unknown];
        *factors++ = find_total(name);
      }
      for (size_t lacking = unknowns.size(); lacking < equations_.factors; ++lacking)
        *factors++ = SumSystem::kOne;
    }
  }

  const Equations& equations_;
  Environment& environment_;
  const std::vector<ColumnLayout>& columns_;
  size_t width_;
  bool by_value_;
  std::vector<Code> first_shapes_;  ///< By unknown.
  CodeRow model_;                   ///< Any term, for the columns that mean nothing in the solution.
  CountedVector<Code> names_{&environment_.memory};
  CountedVector<uint32_t> first_totals_{
      &environment_.memory};  ///< By the id in the first column, if it has ids.
  SumSystem system_{environment_.memory};
};

std::string describe(SumFault::Cause cause, const std::string& row) {
  if (cause == SumFault::Cause::Cycle) return describe_unsettled(row);
  if (cause == SumFault::Cause::DivisionByZero) return "division by zero in a term of " + row;
  return fmt::format(
      "overflow in the sum for {}: a `number` has 64 bits; use `float`, or `--overflow wrap` if the program "
      "relies on wrapping",
      row);
}

}  // namespace

void solve_equations(const Equations& equations, Store& terms, const Schedule& schedule,
                     Environment& environment) {
  if (terms.row_count() == 0) return;
  const TermReader reader(equations, terms, schedule, environment);
  terms.clear();
  CountedVector<Word> totals(&environment.memory);
  if (const std::optional<SumFault> fault = solve_sums(reader.system(), environment, totals))
    throw Error(
        located_message(equations.where, "error", describe(fault->cause, reader.row_text(fault->total))));
  reader.write(totals, terms);
  terms.touch();
}

}  // namespace gyre
