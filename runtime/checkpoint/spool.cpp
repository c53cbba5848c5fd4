#include "runtime/checkpoint/spool.h"

#include "runtime/profile/profile.h"

namespace gyre::checkpoint {

void Spool::append(const io::BatchProducer& rows) {
  writer_.append({rows.batches, [&](size_t batch, std::vector<Word>& words) {
                    const Stopwatch computing;
                    const size_t count = rows.read(batch, words);
                    computing_seconds_ += computing.seconds();
                    fields_ += words.size();
                    return count;
                  }});
}

bool Spool::pays() const {
  constexpr uint64_t kTellingFields = uint64_t{1} << 20U;
  constexpr double kSecondsToWriteAndRead = 2e-8;
  return fields_ < kTellingFields ||
         computing_seconds_ > static_cast<double>(fields_) * kSecondsToWriteAndRead;
}

Parts Spool::parts() const {
  Parts all = saved_;
  for (const Part& part : writer_.parts()) all.push_back(part);
  return all;
}

Parts Spool::sync() const {
  writer_.sync();
  return parts();
}

io::BatchProducer Spool::rows(const io::BatchProducer& more) const {
  const io::BatchProducer own = read_parts(folder_, parts(), type_);
  return {own.batches + more.batches, [own, more](size_t batch, std::vector<Word>& words) {
            return batch < own.batches ? own.read(batch, words) : more.read(batch - own.batches, words);
          }};
}

}  // namespace gyre::checkpoint
