#pragma once

#include <atomic>

#include "runtime/base/value_pool.h"

namespace gyre {

/// The language's `hash`: from 0 to 2^63 - 1, so that `hash(x) % n` is a bucket. It is the same in every
/// process and run, whatever handles the value has there.
///
/// A record's hash follows from those of its fields, and those of large records are remembered. So hashing
/// many records takes time for each distinct one, however deep they are and whatever they share.
class ValueHasher {
 public:
  /// The types and handles must keep their meaning while it lives.
  ValueHasher(const TypeTable& types, const ValuePool& pool) : types_(types), pool_(pool) {}
  ~ValueHasher();
  ValueHasher(const ValueHasher&) = delete;
  ValueHasher& operator=(const ValueHasher&) = delete;

  /// Safe to call from several threads. Throws MemoryLimitExceeded.
  Word operator()(Word value, TypeId type) const;

 private:
  class Memo;

  [[nodiscard]] Word of_record(Word record, TypeId type) const;

  const TypeTable& types_;
  const ValuePool& pool_;
  mutable std::atomic<Memo*> memo_ = nullptr;  ///< Made for the first large record.
};

/// The same for numbers and symbols, but a record is hashed as the series of all its parts, in time for the
/// length of its text. Checkpoints and farm jobs know their input by it, so it must not change.
Word hash_as_written(Word value, TypeId type, const TypeTable& types, const ValuePool& pool);

}  // namespace gyre
