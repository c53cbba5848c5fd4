// The only file that calls MPI. It uses no blocking call after start-up, so that a wait can be cancelled,
// costs little CPU, and lets notes through.
#include "runtime/cluster/transport.h"

#include <mpi.h>

#include <algorithm>
#include <chrono>
#include <cstdlib>
#include <list>
#include <mutex>
#include <thread>

namespace gyre {
namespace {

constexpr int kParcelTag = 1;
constexpr int kNoteTag = 2;
constexpr size_t kLargestMessage = size_t{1} << 30U;  ///< MPI counts in `int`.

/// A cancelled collective leaves its requests under way, so all that they point to belongs to the transport.
class MpiTransport final : public Transport {
 public:
  explicit MpiTransport(const Cancellation& cancellation) : cancellation_(cancellation) {
    // Gyre says itself why it aborts a job.
    setenv("OMPI_MCA_orte_execute_quiet", "1", 0);  // NOLINT(concurrency-mt-unsafe): no thread reads one now.
    int provided = 0;
    MPI_Init_thread(nullptr, nullptr, MPI_THREAD_SERIALIZED, &provided);
    if (provided < MPI_THREAD_SERIALIZED)
      throw Error("error: this MPI was built without support for threads");
    MPI_Comm_rank(MPI_COMM_WORLD, &rank_);
    MPI_Comm_size(MPI_COMM_WORLD, &size_);
    announced_.resize(size());
    expected_.resize(size());
    outgoing_.resize(size());
    incoming_.resize(size());
  }

  [[nodiscard]] uint32_t rank() const override { return static_cast<uint32_t>(rank_); }
  [[nodiscard]] uint32_t size() const override { return static_cast<uint32_t>(size_); }

  uint64_t sum(uint64_t own) override {
    total_ = own;
    complete([&] {
      MPI_Iallreduce(MPI_IN_PLACE, &total_, 1, MPI_UINT64_T, MPI_SUM, MPI_COMM_WORLD,
                     &requests_.emplace_back());
    });
    return total_;
  }

  bool exchange(Parcels& parcels, bool more) override {
    outgoing_.swap(parcels);
    for (size_t peer = 0; peer < size(); ++peer) announced_[peer] = {outgoing_[peer].size(), more ? 1U : 0U};
    complete([&] {
      MPI_Ialltoall(announced_.data(), 2, MPI_UINT64_T, expected_.data(), 2, MPI_UINT64_T, MPI_COMM_WORLD,
                    &requests_.emplace_back());
    });
    incoming_[rank()].swap(outgoing_[rank()]);
    complete([&] {
      for (int distance = 1; distance < size_; ++distance) {
        const int sender = (rank_ + size_ - distance) % size_;
        const int receiver = (rank_ + distance) % size_;
        incoming_[sender].resize(expected_[sender].bytes);
        transfer(MPI_Irecv, incoming_[sender], sender);
        transfer(MPI_Isend, outgoing_[receiver], receiver);
      }
    });
    incoming_.swap(parcels);
    return std::ranges::any_of(expected_, [](const Header& header) { return header.more != 0; });
  }

  void post(uint32_t receiver, std::string text) override {
    const std::lock_guard lock(mutex_);
    Posted& note = posted_.emplace_back(Posted{std::move(text)});
    MPI_Isend(note.text.data(), static_cast<int>(std::min(note.text.size(), kLongestNote)), MPI_BYTE,
              static_cast<int>(receiver), kNoteTag, MPI_COMM_WORLD, &note.request);
  }

  std::optional<Note> poll() override {
    const std::lock_guard lock(mutex_);
    posted_.remove_if([](Posted& note) { return is_done(note.request); });
    if (listening_ == MPI_REQUEST_NULL) {
      MPI_Irecv(note_.data(), static_cast<int>(note_.size()), MPI_BYTE, MPI_ANY_SOURCE, kNoteTag,
                MPI_COMM_WORLD, &listening_);
    }
    MPI_Status status{};
    if (!is_done(listening_, &status)) return std::nullopt;
    int bytes = 0;
    MPI_Get_count(&status, MPI_BYTE, &bytes);
    return Note{static_cast<uint32_t>(status.MPI_SOURCE), note_.substr(0, static_cast<size_t>(bytes))};
  }

  void finish() override { MPI_Finalize(); }

  void abort(int status) override {
    const std::lock_guard lock(mutex_);
    MPI_Abort(MPI_COMM_WORLD, status);
  }

 private:
  static constexpr size_t kLongestNote = size_t{1} << 16U;

  struct Header {
    uint64_t bytes = 0;
    uint64_t more = 0;
  };

  struct Posted {
    std::string text;
    MPI_Request request = MPI_REQUEST_NULL;
  };

  static bool is_done(MPI_Request& request, MPI_Status* status = MPI_STATUS_IGNORE) {
    int done = 0;
    MPI_Test(&request, &done, status);
    return done != 0;
  }

  template <class Call>
  void transfer(Call call, std::string& bytes, int peer) {
    for (size_t first = 0; first < bytes.size(); first += kLargestMessage) {
      call(&bytes[first], static_cast<int>(std::min(kLargestMessage, bytes.size() - first)), MPI_BYTE, peer,
           kParcelTag, MPI_COMM_WORLD, &requests_.emplace_back());
    }
  }

  /// Waits for the requests that `start` makes. The longer that takes, the less often it looks.
  template <class Start>
  void complete(const Start& start) {
    using Clock = std::chrono::steady_clock;
    constexpr Clock::duration kEager = std::chrono::milliseconds(2);
    constexpr Clock::duration kLongestNap = std::chrono::microseconds(500);
    std::unique_lock lock(mutex_);
    start();
    for (auto progressed = Clock::now(); !requests_.empty();) {
      if (is_done(requests_.back())) {
        requests_.pop_back();
        progressed = Clock::now();
        continue;
      }
      lock.unlock();
      cancellation_.throw_if_requested();
      if (const Clock::duration waited = Clock::now() - progressed; waited < kEager) {
        std::this_thread::yield();
      } else {
        std::this_thread::sleep_for(std::min(waited / 256, kLongestNap));
      }
      lock.lock();
    }
  }

  const Cancellation& cancellation_;
  int rank_ = 0;
  int size_ = 1;
  std::mutex mutex_;  ///< Held during each call of MPI.
  std::vector<MPI_Request> requests_;
  uint64_t total_ = 0;
  std::vector<Header> announced_;
  std::vector<Header> expected_;
  Parcels outgoing_;
  Parcels incoming_;
  std::list<Posted> posted_;
  std::string note_ = std::string(kLongestNote, '\0');
  MPI_Request listening_ = MPI_REQUEST_NULL;
};

}  // namespace
}  // namespace gyre

extern "C" __attribute__((visibility("default"))) gyre::Transport* gyre_connect(
    const gyre::Cancellation& cancellation) {
  return new gyre::MpiTransport(cancellation);
}
