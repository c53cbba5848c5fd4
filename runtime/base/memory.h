#pragma once

#include <array>
#include <atomic>
#include <boost/container/pmr/memory_resource.hpp>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <memory>
#include <mutex>
#include <new>
#include <utility>

namespace gyre {

/// The counted bytes would pass the limit.
class MemoryLimitExceeded : public std::bad_alloc {};

/// Counts the bytes of relations, symbols and records against one limit. What it allocates comes zeroed.
/// Large blocks are mapped, so that they cost nothing until they are touched and go back to the system when
/// freed.
class Memory final : public boost::container::pmr::memory_resource {
 public:
  void set_limit(size_t bytes) { limit_ = bytes; }
  [[nodiscard]] size_t limit() const { return limit_; }
  /// Both are exact to within a few megabytes.
  [[nodiscard]] size_t used() const;
  [[nodiscard]] size_t peak() const { return static_cast<size_t>(peak_.load(std::memory_order_relaxed)); }

  /// Counts bytes that are about to be allocated elsewhere. Throws MemoryLimitExceeded if they do not fit.
  void charge(size_t bytes);
  void refund(size_t bytes) { count(-static_cast<int64_t>(bytes)); }

 private:
  void* do_allocate(size_t bytes, size_t alignment) override;
  void do_deallocate(void* block, size_t bytes, size_t alignment) override;
  [[nodiscard]] bool do_is_equal(const memory_resource& other) const noexcept override {
    return this == &other;
  }

  friend class GradualBuffers;

  /// Returns whether the total is still within the limit.
  bool count(int64_t bytes);

  /// Threads count in stripes of their own, and touch the total only now and then.
  struct alignas(64) Stripe {
    std::atomic<int64_t> bytes{0};
  };
  std::array<Stripe, 16> stripes_;
  std::atomic<int64_t> total_{0};
  std::atomic<int64_t> peak_{0};
  size_t limit_ = std::numeric_limits<int64_t>::max();
};

/// A zeroed array of trivial elements.
template <class T>
class Buffer {
 public:
  Buffer() = default;
  Buffer(Memory& memory, size_t size)
      : memory_(&memory), data_(static_cast<T*>(memory.allocate(size * sizeof(T)))), size_(size) {}
  Buffer(Buffer&& other) noexcept
      : memory_(other.memory_),
        data_(std::exchange(other.data_, nullptr)),
        size_(std::exchange(other.size_, 0)) {}
  Buffer& operator=(Buffer&& other) noexcept {
    std::swap(memory_, other.memory_);
    std::swap(data_, other.data_);
    std::swap(size_, other.size_);
    return *this;
  }
  ~Buffer() {
    if (data_ != nullptr) memory_->deallocate(data_, size_ * sizeof(T));
  }

  [[nodiscard]] T* data() const { return data_; }
  [[nodiscard]] size_t size() const { return size_; }
  T& operator[](size_t position) const { return data_[position]; }

 private:
  Memory* memory_ = nullptr;
  T* data_ = nullptr;
  size_t size_ = 0;
};

/// Allocates buffers that are filled at many places at once, while what fills them is freed. Huge pages would
/// make them resident from the first writes on. These take small ones, and are counted as they fill.
class GradualBuffers {
 public:
  /// Unless `gradual`, they are ordinary buffers, which fill faster.
  GradualBuffers(Memory& memory, bool gradual) : memory_(memory), gradual_(gradual) {}
  GradualBuffers(const GradualBuffers&) = delete;
  GradualBuffers& operator=(const GradualBuffers&) = delete;
  /// From now on the buffers count in full.
  ~GradualBuffers() { memory_.count(uncounted_); }

  template <class T>
  Buffer<T> allocate(size_t size) {
    if (!gradual_) return {memory_, size};
    defer(size * sizeof(T));
    Buffer<T> buffer(memory_, size);
    use_small_pages(buffer.data(), size * sizeof(T));
    return buffer;
  }

  /// Counts bytes that are about to be written. Safe to call from several threads.
  void fill(size_t bytes);

 private:
  void defer(size_t bytes);
  static void use_small_pages(void* block, size_t bytes);

  Memory& memory_;
  const bool gradual_;
  std::atomic<int64_t> uncounted_ = 0;
};

/// Cuts many pieces from slabs that grow to the size of huge pages. A slab lives until its last piece dies.
/// Safe to call from several threads.
class Slabs {
 public:
  explicit Slabs(Memory& memory) : memory_(memory) {}

  /// Aligned for 64-bit words.
  std::shared_ptr<void> allocate(size_t bytes);

  /// Forgets the current slab, and starts small again.
  void reset();

 private:
  Memory& memory_;
  std::mutex mutex_;
  std::shared_ptr<Buffer<std::byte>> slab_;
  size_t used_ = 0;
};

}  // namespace gyre
