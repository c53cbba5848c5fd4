#pragma once

#include <atomic>
#include <cstdint>
#include <thread>

namespace gyre {

/// Holds a one-byte lock of the kind that generated code takes.
class SpinLock {
 public:
  explicit SpinLock(uint8_t& lock) : lock_(lock) { acquire(lock); }
  ~SpinLock() { std::atomic_ref(lock_).store(0, std::memory_order_release); }
  SpinLock(const SpinLock&) = delete;
  SpinLock& operator=(const SpinLock&) = delete;

  static void acquire(uint8_t& byte) {
    constexpr int kSpinsBeforeYield = 256;
    const std::atomic_ref lock(byte);
    while (lock.exchange(1, std::memory_order_acquire) != 0) {
      for (int spins = 0; lock.load(std::memory_order_relaxed) != 0;
           spins += spins < kSpinsBeforeYield ? 1 : 0) {
        if (spins == kSpinsBeforeYield) std::this_thread::yield();
      }
    }
  }

 private:
  uint8_t& lock_;
};

}  // namespace gyre
