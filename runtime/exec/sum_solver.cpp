// Tarjan's algorithm gives the strongly connected components of the totals, each after those that it needs. A
// total on no cycle is then added up once. Those of a cycle are computed again whenever a factor has changed.
//
// Where a cycle's sums are linear, of floats and not negative, as for PageRank, they have at most one
// solution that is not negative, and any way to it will do. Passes in place (Gauss and Seidel) then run until
// each change is the same multiple of the last, and the rest of that geometric series is added at once
// (Aitken). If no change is less than the last, the series diverges (Collatz and Wielandt).
#include "runtime/exec/sum_solver.h"

#include <algorithm>
#include <cmath>

#include "runtime/storage/sort.h"

namespace gyre {
namespace {

using Totals = std::span<const uint32_t>;
using enum SumFault::Cause;
__extension__ using Wide = __int128;

constexpr double kSettled = 1e-12;
/// Enough for amounts of which 99.97% go around a cycle.
constexpr size_t kMostRounds = 100'000;

class SumSolver {
 public:
  SumSolver(const SumSystem& system, Environment& environment, CountedVector<Word>& totals)
      : system_(system),
        environment_(environment),
        totals_(totals),
        count_(static_cast<uint32_t>(system.first_terms.size() - 1)),
        component_of_(count_, 0, &environment.memory) {
    totals_.assign(count_, 0);
    totals_[SumSystem::kOne] = system.kind == Kind::Float ? from_float(1) : 1;
  }

  /// Throws SumFault.
  void solve() {
    constexpr uint32_t kDone = UINT32_MAX;
    struct Visit {
      size_t next_factor;
      uint32_t total;
      uint32_t position;
    };
    CountedVector<Visit> path(&environment_.memory);
    CountedVector<uint32_t> open(1, SumSystem::kOne, &environment_.memory);
    // The first position in `open` that a total is known to need, or 0 before its visit.
    CountedVector<uint32_t> earliest(count_, 0, &environment_.memory);
    earliest[SumSystem::kOne] = kDone;
    const auto enter = [&](uint32_t total) {
      earliest[total] = static_cast<uint32_t>(open.size());
      path.push_back({0, total, earliest[total]});
      open.push_back(total);
    };
    for (uint32_t root = 0; root < count_; ++root) {
      if (earliest[root] == 0) enter(root);
      while (!path.empty()) {
        auto& [next, total, position] = path.back();
        const Totals factors = factors_of(total);
        uint32_t least = earliest[total];
        for (; next < factors.size() && earliest[factors[next]] != 0; ++next)
          least = std::min(least, earliest[factors[next]]);
        earliest[total] = least;
        if (next < factors.size()) {
          enter(factors[next]);
          continue;
        }
        if (least == position) {
          const std::span component(open.data() + position, open.size() - position);
          std::ranges::reverse(component);
          solve(component);
          for (const uint32_t member : component) earliest[member] = kDone;
          open.resize(position);
        }
        path.pop_back();
      }
    }
  }

 private:
  struct Sum {
    Word value = 0;
    double rounding = 0;  ///< How far off a float may be, where its terms cancel.
  };

  [[nodiscard]] Totals factors_of(uint32_t total) const {
    const size_t first = system_.first_terms[total];
    return {system_.factors.data() + (first * system_.factors_per_term),
            (system_.first_terms[total + 1] - first) * system_.factors_per_term};
  }

  [[nodiscard]] Totals factors_of_term(size_t term) const {
    return {system_.factors.data() + (term * system_.factors_per_term), system_.factors_per_term};
  }

  /// By Neumaier's summation.
  [[nodiscard]] Sum sum_of_floats(uint32_t total) const {
    double sum = 0;
    double lost = 0;
    double size = 0;
    for (size_t term = system_.first_terms[total]; term < system_.first_terms[total + 1]; ++term) {
      double amount = to_float(system_.coefficients[term]);
      for (const uint32_t factor : factors_of_term(term)) amount *= to_float(totals_[factor]);
      if (!system_.divisors.empty()) amount /= to_float(system_.divisors[term]);
      const double before = std::exchange(sum, sum + amount);
      lost += std::abs(before) >= std::abs(amount) ? (before - sum) + amount : (amount - sum) + before;
      size += std::abs(amount);
    }
    return {from_float(std::isfinite(sum) ? sum + lost : sum), size * 0x1p-50};
  }

  [[nodiscard]] Sum sum_of_integers(uint32_t total, SumFault::Cause too_large) const {
    const auto fitted = [&](Wide value) {
      const auto low = static_cast<int64_t>(value);
      if (low != value && system_.kind == Kind::Number && !system_.wrap) throw SumFault{too_large, total};
      return Wide{low};
    };
    Wide sum = 0;
    for (size_t term = system_.first_terms[total]; term < system_.first_terms[total + 1]; ++term) {
      Wide amount = to_number(system_.coefficients[term]);
      for (const uint32_t factor : factors_of_term(term))
        amount = fitted(amount * to_number(totals_[factor]));
      if (!system_.divisors.empty() && system_.divisors[term] == 0) throw SumFault{DivisionByZero, total};
      sum += system_.divisors.empty() ? amount : fitted(amount / to_number(system_.divisors[term]));
    }
    return {static_cast<Word>(fitted(sum))};
  }

  [[nodiscard]] Sum sum_of(uint32_t total, SumFault::Cause too_large) const {
    return system_.kind == Kind::Float ? sum_of_floats(total) : sum_of_integers(total, too_large);
  }

  void solve(std::span<uint32_t> component) {
    environment_.cancellation.throw_if_requested();
    const uint32_t first = component.front();
    if (component.size() == 1 && std::ranges::count(factors_of(first), first) == 0) {
      totals_[first] = sum_of(first, Overflow).value;
      return;
    }
    ++component_;
    for (const uint32_t total : component) component_of_[total] = component_;
    if (system_.kind != Kind::Float && only_grows(component)) throw SumFault{Cycle, first};
    if (system_.kind != Kind::Float || !is_linear_and_positive(component) || !extrapolate(component))
      follow_changes(component);
  }

  /// Whether some whole amount enters the component, and nothing there can lessen it.
  [[nodiscard]] bool only_grows(Totals component) const {
    if (system_.factors_per_term != 1 || !system_.divisors.empty()) return false;
    bool is_fed = false;
    for (const uint32_t total : component) {
      for (size_t term = system_.first_terms[total]; term < system_.first_terms[total + 1]; ++term) {
        const int64_t factor = to_number(totals_[system_.factors[term]]);
        if (to_number(system_.coefficients[term]) < 1 || factor < 0) return false;
        is_fed = is_fed || factor > 0;
      }
    }
    return is_fed;
  }

  [[nodiscard]] bool is_linear_and_positive(Totals component) const {
    // As words, the finite floats that are not negative come first.
    constexpr Word kInfinity = from_float(std::numeric_limits<double>::infinity());
    bool holds = system_.factors_per_term == 1;
    for (const uint32_t total : component) {
      for (size_t term = system_.first_terms[total]; holds && term < system_.first_terms[total + 1]; ++term) {
        holds = system_.coefficients[term] < kInfinity && totals_[system_.factors[term]] < kInfinity &&
                (system_.divisors.empty() || system_.divisors[term] - 1 < kInfinity);
      }
    }
    return holds;
  }

  [[nodiscard]] double linear_sum(uint32_t total) const {
    if (!system_.divisors.empty()) return to_float(sum_of_floats(total).value);
    const auto amount = [&](size_t term) {
      return to_float(system_.coefficients[term]) * to_float(totals_[system_.factors[term]]);
    };
    // Two sums, so that an addition need not wait for the last.
    double even = 0;
    double odd = 0;
    size_t term = system_.first_terms[total];
    const size_t end = system_.first_terms[total + 1];
    for (; term + 1 < end; term += 2) {
      even += amount(term);
      odd += amount(term + 1);
    }
    return even + odd + (term < end ? amount(term) : 0);
  }

  struct Pass {
    size_t unsettled = 0;
    double ratio = 0;  ///< Of its changes to those of the pass before.
    bool never_shrinks = true;
  };

  /// `changes` has those of the pass before, and gets its own. As many totals as `sums` holds are computed
  /// side by side, from the same values, so that the result does not depend on the threads.
  Pass pass_in_place(Totals component, CountedVector<double>& changes, CountedVector<double>& sums) {
    constexpr size_t kTotalsPerThread = 128;
    environment_.cancellation.throw_if_requested();
    Pass pass;
    double product = 0;
    double square = 0;
    for (size_t first = 0; first < component.size(); first += sums.size()) {
      const Totals stripe = component.subspan(first, std::min(sums.size(), component.size() - first));
      if (stripe.size() == 1) {
        sums.front() = linear_sum(stripe.front());
      } else {
        parallel_ranges(stripe.size(), kTotalsPerThread, [&](size_t begin, size_t end) {
          for (size_t member = begin; member < end; ++member) sums[member] = linear_sum(stripe[member]);
        });
      }
      for (size_t member = 0; member < stripe.size(); ++member) {
        const double sum = sums[member];
        if (!std::isfinite(sum)) throw SumFault{Cycle, stripe[member]};
        const double change = sum - to_float(std::exchange(totals_[stripe[member]], from_float(sum)));
        const double last = std::exchange(changes[first + member], change);
        pass.unsettled += std::abs(change) > kSettled * std::abs(sum) ? 1 : 0;
        pass.never_shrinks = pass.never_shrinks && last >= 0 && change >= last * (1 - 1e-9);
        product += change * last;
        square += last * last;
      }
    }
    pass.never_shrinks = pass.never_shrinks && square > 0;
    pass.ratio = square > 0 ? product / square : 0;
    return pass;
  }

  /// The order of the search lets a pass carry an amount along a whole path. In a large component with many
  /// terms, paths are short, and it pays more to read them in the order of memory and on all threads.
  [[nodiscard]] size_t order_for_passes(std::span<uint32_t> component) const {
    constexpr size_t kStripes = 32;
    size_t terms = 0;
    for (const uint32_t total : component) terms += factors_of(total).size();
    if (component.size() < 512 * kStripes || terms < 6 * component.size()) return 1;
    std::ranges::sort(component);
    return component.size() / kStripes;
  }

  /// False if it has left off because few totals still change.
  bool extrapolate(std::span<uint32_t> component) {
    constexpr size_t kMostQuietPasses = 8;
    CountedVector<double> changes(component.size(), 0.0, &environment_.memory);
    CountedVector<double> sums(order_for_passes(component), 0.0, &environment_.memory);
    size_t jumps_left = 100;  // Without jumps, the passes are sure to converge if anything does.
    size_t quiet_passes = 0;
    double last_ratio = 0;
    for (size_t round = 0; round < kMostRounds; ++round) {
      const Pass pass = pass_in_place(component, changes, sums);
      if (pass.unsettled == 0) return true;
      if (pass.never_shrinks) break;
      quiet_passes = 8 * pass.unsettled < component.size() ? quiet_passes + 1 : 0;
      if (quiet_passes == kMostQuietPasses) return false;
      const bool is_steady =
          std::abs(pass.ratio - std::exchange(last_ratio, pass.ratio)) < (1 - pass.ratio) / 100;
      if (!is_steady || pass.ratio < 0.1 || jumps_left == 0) continue;
      for (size_t member = 0; member < component.size(); ++member) {
        Word& total = totals_[component[member]];
        total = from_float(std::max(
            0.0, to_float(total) + (std::exchange(changes[member], 0) * pass.ratio / (1 - pass.ratio))));
      }
      --jumps_left;
    }
    throw SumFault{Cycle, component.front()};
  }

  [[nodiscard]] bool has_changed(uint32_t total, const Sum& sum) const {
    if (sum.value == totals_[total] || system_.kind != Kind::Float) return sum.value != totals_[total];
    const double now = to_float(sum.value);
    const double old = to_float(totals_[total]);
    // An infinity would pass for settled.
    if (!std::isfinite(now) && std::isfinite(old) && std::abs(old) > 1e100) throw SumFault{Cycle, total};
    return !std::isfinite(now - old) ||
           std::abs(now - old) > std::max(kSettled * std::abs(now), sum.rounding);
  }

  void list_readers() {
    first_readers_.assign(count_ + size_t{1}, 0);
    for (const uint32_t factor : system_.factors) ++first_readers_[factor];
    counts_to_starts(first_readers_);
    CountedVector<size_t> next(first_readers_, &environment_.memory);
    readers_.resize(system_.factors.size());
    for (uint32_t total = 0; total < count_; ++total) {
      for (const uint32_t factor : factors_of(total)) readers_[next[factor]++] = total;
    }
    is_due_.resize(count_);
    times_changed_.resize(count_);
  }

  /// In supersteps, each of which reads the totals of the last.
  void follow_changes(Totals component) {
    if (first_readers_.empty()) list_readers();
    CountedVector<uint32_t> due(component.begin(), component.end(), &environment_.memory);
    CountedVector<std::pair<uint32_t, Word>> changed(&environment_.memory);
    for (size_t round = 0; !due.empty(); ++round) {
      environment_.cancellation.throw_if_requested();
      changed.clear();
      for (const uint32_t total : due) {
        is_due_[total] = 0;
        if (const Sum sum = sum_of(total, round > 0 ? Cycle : Overflow); has_changed(total, sum))
          changed.emplace_back(total, sum.value);
      }
      due.clear();
      for (const auto& [total, value] : changed) {
        totals_[total] = value;
        if (++times_changed_[total] > kMostRounds + component.size()) throw SumFault{Cycle, total};
        for (size_t entry = first_readers_[total]; entry < first_readers_[total + 1]; ++entry) {
          const uint32_t reader = readers_[entry];
          if (component_of_[reader] == component_ && std::exchange(is_due_[reader], 1) == 0)
            due.push_back(reader);
        }
      }
    }
  }

  const SumSystem& system_;
  Environment& environment_;
  CountedVector<Word>& totals_;
  uint32_t count_;
  uint32_t component_ = 0;  ///< The number of the latest one with a cycle.
  CountedVector<uint32_t> component_of_;
  // The totals that have each one as a factor. They are listed when first needed.
  CountedVector<size_t> first_readers_{&environment_.memory};
  CountedVector<uint32_t> readers_{&environment_.memory};
  CountedVector<uint8_t> is_due_{&environment_.memory};
  CountedVector<uint32_t> times_changed_{&environment_.memory};
};

}  // namespace

std::optional<SumFault> solve_sums(const SumSystem& system, Environment& environment,
                                   CountedVector<Word>& totals) {
  try {
    SumSolver(system, environment, totals).solve();
    return std::nullopt;
  } catch (const SumFault& fault) {
    return fault;
  }
}

}  // namespace gyre
