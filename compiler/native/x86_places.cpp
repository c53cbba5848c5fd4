// A value gets a register if it lives only within a run of blocks that is entered from its start alone.
#include "compiler/native/x86_places.h"

#include <algorithm>

namespace gyre::native::x86 {
namespace {

using ir::Op;
using ir::Ref;

constexpr std::array kScratchRegisters{Rsi, Rdi, R8, R9, R10, R11};
/// A value that lives for more blocks than these would keep its register from busier ones.
constexpr uint32_t kLongestRun = 12;

class Assignment {
 public:
  explicit Assignment(const ir::Function& function)
      : function_(function),
        count_(static_cast<Ref>(function.instructions.size())),
        lives_(count_),
        entries_(function.layout.size()) {
    places_.code.resize(function.exits.size());
    places_.origin.resize(count_);
    places_.uses.resize(count_);
    places_.of.resize(count_);
    places_.frame_bytes = sizeof(uint64_t) * kSavedRegisters.size();
  }

  Places assign() {
    find_needed();
    find_lives();
    for (const ir::Block block : function_.layout) {
      for (const Ref value : code_of(block)) {
        if (function_.instructions[value].type != ir::Type::Nothing)
          places_.of[value] = place_for(lives_[value]);
      }
    }
    return std::move(places_);
  }

 private:
  /// A point in the laid-out code.
  struct Moment {
    uint32_t step = 0;
    uint32_t block = 0;  ///< A position in the layout.
    uint32_t calls = 0;  ///< Up to here.
  };
  struct Life {
    Moment start;
    Moment end;
    bool is_used_earlier = false;
  };
  /// The first and last position of the blocks that jump to one.
  struct Entries {
    uint32_t first = ~uint32_t{0};
    uint32_t last = 0;
  };

  std::vector<Ref>& code_of(ir::Block block) { return places_.code[static_cast<size_t>(block)]; }

  Place reserve(uint64_t words) {
    places_.frame_bytes += static_cast<int32_t>(words * sizeof(uint64_t));
    return {Rbp, true, -places_.frame_bytes};
  }

  /// Prefetching pays only on large data, for which there will be optimized code.
  [[nodiscard]] bool is_needed(Ref value) const {
    return places_.uses[value] > 0 || function_.instructions[value].op > Op::Prefetch;
  }

  void find_needed() {
    for (Ref value = 1; value < count_; ++value) {
      const ir::Instruction& instruction = function_.instructions[value];
      places_.origin[value] = instruction.op == Op::Cast ? places_.origin[instruction.operands[0]] : value;
    }
    for (const ir::Exit& exit : function_.exits) ++places_.uses[places_.origin[exit.condition]];
    for (Ref value = count_; --value > 0;) {
      if (!is_needed(value)) continue;
      for (const Ref operand : function_.instructions[value].operands)
        ++places_.uses[places_.origin[operand]];
    }
    for (Ref value = 1; value < count_; ++value) {
      const ir::Instruction& instruction = function_.instructions[value];
      if (!is_needed(value) || instruction.op == Op::Constant) continue;
      if (instruction.op == Op::Local) {
        places_.of[value] = reserve(instruction.immediate);
      } else {
        code_of(instruction.block).push_back(value);
      }
    }
  }

  void find_lives() {
    std::vector<uint32_t> positions(function_.exits.size());
    for (uint32_t position = 0; position < function_.layout.size(); ++position)
      positions[static_cast<size_t>(function_.layout[position])] = position;
    Moment now;
    const auto use = [&](Ref operand) {
      Life& life = lives_[places_.origin[operand]];
      life.is_used_earlier |= life.start.step == 0;
      life.end = now;
    };
    for (const ir::Block block : function_.layout) {
      for (const Ref value : code_of(block)) {
        ++now.step;
        now.calls += function_.instructions[value].op == Op::Call ? 1 : 0;
        std::ranges::for_each(function_.instructions[value].operands, use);
        lives_[value].start = lives_[value].end = now;
      }
      ++now.step;
      const ir::Exit& exit = function_.exit_of(block);
      use(exit.condition);
      for (const ir::Block target : {exit.taken, exit.otherwise}) {
        if (target == ir::Block::None) continue;
        Entries& entries = entries_[positions[static_cast<size_t>(target)]];
        entries = {std::min(entries.first, now.block), now.block};
      }
      ++now.block;
    }
  }

  [[nodiscard]] bool is_straight(const Life& life) const {
    if (life.is_used_earlier || life.end.block - life.start.block > kLongestRun) return false;
    for (uint32_t block = life.start.block + 1; block <= life.end.block; ++block) {
      if (entries_[block].first < life.start.block || entries_[block].last >= block) return false;
    }
    return true;
  }

  /// A result never shares a register with an operand of its own instruction.
  Place place_for(const Life& life) {
    const auto claim = [&](Register own) {
      if (busy_until_[own] >= life.start.step) return false;
      busy_until_[own] = life.end.step;
      return true;
    };
    if (!is_straight(life)) return reserve(1);
    for (const Register own : kScratchRegisters) {
      if (life.start.calls == life.end.calls && claim(own)) return {own};
    }
    for (const Register own : kSavedRegisters) {
      if (claim(own)) return {own};
    }
    return reserve(1);
  }

  const ir::Function& function_;
  const Ref count_;
  Places places_;
  std::vector<Life> lives_;
  std::vector<Entries> entries_;  ///< By position in the layout.
  std::array<uint32_t, 16> busy_until_{};
};

}  // namespace

Places assign_places(const ir::Function& function) { return Assignment(function).assign(); }

}  // namespace gyre::native::x86
