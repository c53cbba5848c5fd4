// Plain data in parcels. All processes run the same program on the same kind of machine.
#pragma once

#include <cstring>
#include <span>
#include <stdexcept>
#include <string>
#include <vector>

namespace gyre {

template <class T>
  requires std::is_trivially_copyable_v<T>
void put(std::string& bytes, const T& value) {
  bytes.append(reinterpret_cast<const char*>(&value), sizeof value);
}

/// With their count.
template <class Range>
void put_all(std::string& bytes, const Range& values) {
  put<uint64_t>(bytes, values.size());
  bytes.append(reinterpret_cast<const char*>(values.data()), std::span(values).size_bytes());
}

/// Reads back what was put, in the same order.
class ByteReader {
 public:
  explicit ByteReader(std::string_view bytes) : rest_(bytes) {}

  std::string_view take_bytes(size_t count) {
    if (count > rest_.size()) throw std::logic_error("a parcel is shorter than its contents");
    const std::string_view taken = rest_.substr(0, count);
    rest_.remove_prefix(count);
    return taken;
  }

  std::string take_text() { return std::string(take_bytes(take<uint64_t>())); }

  template <class T>
  T take() {
    T value;
    std::memcpy(&value, take_bytes(sizeof value).data(), sizeof value);
    return value;
  }

  template <class T>
  std::vector<T> take_all() {
    const auto count = take<uint64_t>();
    const std::string_view bytes = take_bytes(count * sizeof(T));
    std::vector<T> values(count);
    bytes.copy(reinterpret_cast<char*>(values.data()), bytes.size());
    return values;
  }

 private:
  std::string_view rest_;
};

}  // namespace gyre
