#include "runtime/exec/memo.h"

#include <oneapi/tbb/concurrent_unordered_map.h>

#include <boost/container_hash/hash.hpp>

#include "runtime/storage/chunk.h"

namespace gyre {
namespace {

constexpr size_t kEntryBytes = 160;

}  // namespace

struct Memo::Results {
  tbb::concurrent_unordered_map<CodeRow, Accumulator, boost::hash<CodeRow>> by_values;
  std::atomic<size_t> charged = 0;
};

Memo::Memo(Memory& memory, uint64_t stamp)
    : memory_(memory), stamp_(stamp), results_(std::make_unique<Results>()) {}

Memo::~Memo() { memory_.refund(results_->charged); }

const Accumulator* Memo::find(std::span<const Word> values) const {
  if (results_->by_values.empty()) return nullptr;
  const auto found = results_->by_values.find(CodeRow(values.begin(), values.end()));
  return found == results_->by_values.end() ? nullptr : &found->second;
}

void Memo::add(std::span<const Word> values, const Accumulator& result) {
  memory_.charge(kEntryBytes);
  results_->charged += kEntryBytes;
  results_->by_values.emplace(CodeRow(values.begin(), values.end()), result);
}

}  // namespace gyre
