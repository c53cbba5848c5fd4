#include "runtime/storage/union_find.h"

#include <numeric>

namespace gyre {

uint32_t UnionFind::element_of(Code code, std::vector<uint32_t>& changed) {
  if (elements_.size() >= kNoId) throw Error("error: an eqrel relation has more than 4 billion elements");
  const auto next = static_cast<uint32_t>(elements_.size());
  const auto [entry, is_new] = numbers_.emplace(code, next);
  if (is_new) {
    elements_.push_back({code, next, next});
    changed.push_back(next);
  }
  return entry->second;
}

void UnionFind::unite(Store& pairs, Store& members, const Environment& environment) {
  const auto member_code = [&](const CodeRow& row, size_t column) {
    return environment.encode(members.layout().columns[1],
                              environment.decode(pairs.layout().columns[column], row[column]));
  };
  std::vector<uint32_t> changed;
  for_each_row(pairs.rows(), [&](const CodeRow& row) {
    environment.cancellation.throw_if_requested();
    const uint32_t left = element_of(member_code(row, 0), changed);
    const uint32_t right = element_of(member_code(row, 1), changed);
    uint32_t large = elements_[left].leader;
    uint32_t small = elements_[right].leader;
    if (large == small) return;
    if (elements_[large].size < elements_[small].size) std::swap(large, small);
    for (uint32_t element = small; elements_[element].leader == small; element = elements_[element].next) {
      elements_[element].leader = large;
      changed.push_back(element);
    }
    elements_[large].size += elements_[small].size;
    std::swap(elements_[large].next, elements_[small].next);
  });
  add_members(changed, members);
}

void UnionFind::list(Store& members) const {
  std::vector<uint32_t> all(elements_.size());
  std::iota(all.begin(), all.end(), 0);
  add_members(all, members);
}

void UnionFind::add_members(const std::vector<uint32_t>& elements, Store& members) const {
  ChunkBuffer buffer;
  Chunk chunk = buffer.prepare(members.layout().columns, elements.size());
  for (const uint32_t number : elements) {
    const std::array row{elements_[elements_[number].leader].code, elements_[number].code};
    chunk.append_row(row.data());
  }
  members.add(chunk);
  members.touch();
}

}  // namespace gyre
