#include "runtime/exec/equations.h"

#include <fmt/core.h>

#include "runtime/base/error.h"
#include "runtime/base/lists.h"
#include "runtime/base/value_text.h"
#include "runtime/exec/sum_solver.h"
#include "runtime/functions/unsettled.h"

namespace gyre {
namespace {

/// Reads sorted terms. The totals are numbered after `kOne`, by unknown and then by key.
class TermReader {
 public:
  TermReader(const Equations& equations, Store& terms, const Schedule& schedule, Environment& environment)
      : equations_(equations),
        environment_(environment),
        columns_(terms.layout().columns),
        width_(equations.key_width),
        // Codes without an order differ between processes, and all must add up their floats alike.
        by_value_(schedule.partitions > 1 &&
                  !std::ranges::all_of(columns_,
                                       [&](const ColumnLayout& own) { return environment.ordered(own); })),
        rows_(by_value_ ? sorted_by_value(terms) : terms.sorted_rows()) {
    list_keys();
    system_.kind = columns_.back().kind;
    system_.wrap = schedule.wrap;
    system_.factors_per_term = equations.factors;
    system_.coefficients.reserve(rows_.rows);
    system_.factors.reserve(rows_.rows * equations.factors);
    system_.first_terms.push_back(0);
    for (uint32_t unknown = 0; unknown < equations.unknowns.size(); ++unknown) read_terms(unknown);
    system_.first_terms.push_back(system_.coefficients.size());
    rows_ = {};
  }

  [[nodiscard]] const SumSystem& system() const { return system_; }

  void write(const CountedVector<Word>& totals, Store& solution) const {
    ChunkBuffer buffer;
    Chunk chunk = buffer.prepare(columns_, kChunkRows);
    CodeRow row = model_;
    uint32_t total = SumSystem::kOne + 1;
    for (uint32_t unknown = 0; unknown < equations_.unknowns.size(); ++unknown) {
      const auto shape = std::ranges::find(equations_.shapes, unknown, &Equations::Shape::unknown);
      row[width_] =
          environment_.encode(columns_[width_], static_cast<Word>(shape - equations_.shapes.begin()));
      for (size_t key = 0; key < key_count_; ++key, ++total) {
        if (system_.first_terms[total] == system_.first_terms[total + 1]) continue;
        std::copy_n(keys_.data() + (key * width_), width_, row.begin());
        row.back() = to_sortable(system_.kind, totals[total]);
        chunk.append_row(row.data());
        if (chunk.count < kChunkRows) continue;
        solution.add(chunk);
        chunk.count = 0;
      }
    }
    solution.add(chunk);
  }

  /// "paths(2, _)"
  [[nodiscard]] std::string row_text(uint32_t total) const {
    const Equations::Unknown& unknown = equations_.unknowns[(total - 1) / key_count_];
    const Code* key = keys_.data() + ((total - 1) % key_count_ * width_);
    return fmt::format("{}({})", unknown.relation, joined(unknown.places, [&](std::optional<uint32_t> place) {
                         if (!place) return std::string("_");
                         const ColumnLayout& column = columns_[*place];
                         return literal_text(environment_.decode(column, key[*place]), column.type,
                                             environment_.types, environment_.pool);
                       }));
  }

 private:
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

  template <class Visit>
  void for_each_term(const Visit& visit) const {
    ChunkBuffer buffer;
    for (size_t index = 0; index < rows_.chunks; ++index) {
      environment_.cancellation.throw_if_requested();
      const Chunk chunk = rows_.read(index, buffer);
      for (size_t row = 0; row < chunk.count; ++row) visit(chunk, row);
    }
  }

  [[nodiscard]] bool has_key(const Chunk& chunk, size_t row, size_t key) const {
    for (size_t column = 0; column < width_; ++column) {
      if (chunk.columns[column][row] != keys_[(key * width_) + column]) return false;
    }
    return true;
  }

  void list_keys() {
    const bool has_ids = width_ > 0 && columns_.front().domain && !by_value_;
    for_each_term([&](const Chunk& chunk, size_t row) {
      if (key_count_ > 0 && has_key(chunk, row, key_count_ - 1)) return;
      if (key_count_ == 0) chunk.read_row(row, model_);
      for (size_t column = 0; column < width_; ++column) keys_.push_back(chunk.columns[column][row]);
      if (has_ids) first_keys_.resize(chunk.columns.front()[row] + 1, static_cast<uint32_t>(key_count_));
      ++key_count_;
    });
    if (key_count_ * equations_.unknowns.size() >= UINT32_MAX - 1)
      throw Error(
          located_message(equations_.where, "error", "a recursive 'keep sum' has fewer than 2^32 totals"));
    if (has_ids) first_keys_.push_back(static_cast<uint32_t>(key_count_));
  }

  /// Each factor has terms of its own, so its key is among the keys.
  [[nodiscard]] size_t find_key(const Chunk& chunk, size_t row, size_t first_column) {
    for (size_t column = 0; column < width_; ++column) {
      const ColumnLayout& own = columns_[first_column + column];
      const Code code = chunk.columns[first_column + column][row];
      sought_[column] = own.domain == columns_[column].domain
                            ? code
                            : environment_.encode(columns_[column], environment_.decode(own, code));
    }
    const bool is_listed = !first_keys_.empty() && sought_.front() + 1 < first_keys_.size();
    size_t first = is_listed ? first_keys_[sought_.front()] : 0;
    for (size_t count = (is_listed ? first_keys_[sought_.front() + 1] : key_count_) - first; count > 1;
         count -= count / 2) {
      if (!precedes(sought_.data(), keys_.data() + ((first + (count / 2)) * width_), width_))
        first += count / 2;
    }
    return first;
  }

  void read_terms(uint32_t unknown) {
    const size_t last = columns_.size() - 1;
    size_t next_key = 0;
    for_each_term([&](const Chunk& chunk, size_t row) {
      if (next_key == 0 || !has_key(chunk, row, next_key - 1)) {
        system_.first_terms.push_back(system_.coefficients.size());
        ++next_key;
      }
      const auto value = [&](size_t column) {
        return environment_.decode(columns_[column], chunk.columns[column][row]);
      };
      const Equations::Shape& shape = equations_.shapes[value(width_)];
      if (shape.unknown != unknown) return;
      for (size_t factor = 0; factor < equations_.factors; ++factor) {
        const size_t total = factor >= shape.factors.size()
                                 ? SumSystem::kOne
                                 : 1 + (shape.factors[factor] * key_count_) +
                                       find_key(chunk, row, width_ + 1 + (factor * width_));
        system_.factors.push_back(static_cast<uint32_t>(total));
      }
      system_.coefficients.push_back(value(last));
      if (equations_.divides) system_.divisors.push_back(value(last - 1));
    });
  }

  const Equations& equations_;
  Environment& environment_;
  const std::vector<ColumnLayout>& columns_;
  size_t width_;
  bool by_value_;
  RowSource rows_;
  CodeRow model_;  ///< Any term, for the columns that mean nothing in the solution.
  CodeRow sought_ = CodeRow(width_);
  size_t key_count_ = 0;
  CountedVector<Code> keys_{&environment_.memory};
  CountedVector<uint32_t> first_keys_{
      &environment_.memory};  ///< For each id of the first column, if it has ids.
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
