#include "launch/membership.h"

#include <dlfcn.h>
#include <fmt/core.h>
#include <poll.h>
#include <sched.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <climits>
#include <csignal>
#include <cstdlib>
#include <thread>

#include "launch/launcher.h"
#include "launch/mpirun.h"
#include "runtime/base/number_text.h"
#include "runtime/system/control_groups.h"

namespace gyre::launch {
namespace {

constexpr int64_t kTicksPerSecond = 20;
constexpr int64_t kTicksPerBeat = 10;
constexpr Word kUsualPatienceSeconds = 20;
constexpr int64_t kPatiencesToJoin = 3;

std::optional<Word> number_in(const char* variable) {
  const char* text = std::getenv(variable);  // NOLINT(concurrency-mt-unsafe): before any thread starts.
  return text != nullptr ? parse_numeric(text, Kind::Unsigned) : std::nullopt;
}

int64_t patience_in_ticks() {
  const Word seconds = number_in(kSilenceVariable).value_or(kUsualPatienceSeconds);
  return static_cast<int64_t>(std::clamp<Word>(seconds, 2, INT_MAX)) * kTicksPerSecond;
}

Transport* connect(const Cancellation& cancellation) {
  // Open MPI's own plug-ins look for its symbols among the global ones.
  void* module = dlopen(mpi_module("libgyre_mpi.so").c_str(), RTLD_NOW | RTLD_GLOBAL);
  void* entry = module != nullptr ? dlsym(module, kConnectSymbol) : nullptr;
  if (entry == nullptr) {
    // NOLINTNEXTLINE(concurrency-mt-unsafe): the C library keeps the message for each thread.
    throw Error(fmt::format("error: cannot load Open MPI (on Debian, install openmpi-bin): {}", dlerror()));
  }
  return reinterpret_cast<Connect*>(entry)(cancellation);
}

std::string host_name() {
  std::array<char, HOST_NAME_MAX + 1> name{};
  gethostname(name.data(), HOST_NAME_MAX);
  return name.data();
}

/// A collective: how many processes may run on just the cores that this one may.
int sharers_of_cores(const Cluster& cluster) {
  cpu_set_t cores{};
  sched_getaffinity(0, sizeof cores, &cores);
  std::string own = host_name();
  own.append(reinterpret_cast<const char*>(&cores), sizeof cores);
  return static_cast<int>(std::ranges::count(cluster.all_gather(own), own));
}

/// A collective. srun copies its standard input to every process, and stops when one of them has no room for
/// more. Only the first process uses it, so the others throw their copies away.
void discard_copies_of_input(const Cluster& cluster) {
  struct stat input{};
  const bool is_stream =
      fstat(STDIN_FILENO, &input) == 0 && (S_ISFIFO(input.st_mode) || S_ISSOCK(input.st_mode));
  const std::string identity = fmt::format("{} {} {}", host_name(), input.st_dev, input.st_ino);
  if (cluster.from_first(identity) == identity || !is_stream) return;
  std::thread([] {
    std::vector<char> bytes(size_t{64} << 10U);
    while (TEMP_FAILURE_RETRY(read(STDIN_FILENO, bytes.data(), bytes.size())) > 0) {
    }
  }).detach();
}

/// On a host that is cut off, the daemon that started this process would wait a quarter of an hour for
/// mpirun. This leaves a process behind that kills the daemon, unless that ends soon by itself.
void outwait_daemon() {
  constexpr int kMilliseconds = 10'000;
  const auto daemon = static_cast<int>(syscall(SYS_pidfd_open, getppid(), 0));
  if (daemon < 0 || fork() != 0) return;
  setsid();
  dup2(daemon, 0);
  closefrom(1);
  pollfd ending{0, POLLIN, 0};
  if (poll(&ending, 1, kMilliseconds) == 0) syscall(SYS_pidfd_send_signal, 0, SIGKILL, nullptr, 0);
  std::_Exit(0);
}

}  // namespace

bool is_one_of_several() {
  if (const std::optional<Word> size = number_in("OMPI_COMM_WORLD_SIZE")) return *size > 1;
  return (number_in("PMIX_RANK") || number_in("PMI_RANK")) && number_in("SLURM_STEP_NUM_TASKS") > 1U;
}

Membership::Membership(bool launched, Cancellation& cancellation)
    : launched_(launched), patience_(patience_in_ticks()), cancellation_(cancellation) {
  std::thread([this] { watch(); }).detach();
}

Allotment Membership::join() {
  Transport* transport = connect(cancellation_);
  const Cluster cluster(*transport);
  Parcels hosts = cluster.all_gather(host_name());
  const int sharers = sharers_of_cores(cluster);
  if (!launched_) discard_copies_of_input(cluster);
  {
    const std::lock_guard lock(mutex_);
    transport_ = transport;
    hosts_ = hosts;
    last_heard_.resize(cluster.size());
    phase_ = Phase::Running;
    ticks_ = 0;
  }
  return {cluster, std::max(default_threads() / sharers, 1),
          static_cast<size_t>(std::ranges::count(hosts, hosts[cluster.rank()]))};
}

void Membership::finish() {
  Cluster(*transport_).barrier();
  {
    const std::lock_guard lock(mutex_);
    phase_ = Phase::Leaving;
    ticks_ = 0;
  }
  transport_->finish();
}

void Membership::fail(ExitStatus status, std::string message) {
  std::unique_lock lock(mutex_);
  if (phase_ != Phase::Running || transport_->rank() == 0)
    end_job(verdict_.value_or(Verdict{status, std::move(message)}));
  const std::string& host = hosts_[transport_->rank()];
  if (!message.empty() && host != hosts_.front()) message += "\n  on the host " + host;
  transport_->post(0, static_cast<char>(status) + message);
  lock.unlock();
  while (true) pause();
}

void Membership::end_job(const Verdict& verdict) const {
  // mpirun interrupts the others when one process dies. Only the launcher knows whether the user did.
  const bool is_for_launcher = launched_ && verdict.status == Interruption;
  if (!verdict.message.empty() && !is_for_launcher) fmt::print(stderr, "{}\n", verdict.message);
  if (launched_ && verdict.status == Failure) fmt::print(stderr, "{}", kFailureMark);
  std::fflush(nullptr);
  if (phase_ == Phase::Running) transport_->abort(verdict.status);
  std::_Exit(verdict.status);
}

void Membership::watch() {
  while (true) {
    std::this_thread::sleep_for(std::chrono::milliseconds(1000 / kTicksPerSecond));
    const std::lock_guard lock(mutex_);
    ++ticks_;
    if (phase_ == Phase::Running) {
      exchange_notes(ticks_ % kTicksPerBeat == 0);
      check_silence();
    } else if (cancellation_.requested()) {
      end_job({Interruption});
    } else if (ticks_ > patience_ * (phase_ == Phase::Joining ? kPatiencesToJoin : 1)) {
      end_job({Failure, fmt::format("error: not all processes {} the job within {} s",
                                    phase_ == Phase::Joining ? "joined" : "left", ticks_ / kTicksPerSecond)});
    }
  }
}

/// An empty note is a sign of life. Any other is a status and a message.
void Membership::exchange_notes(bool beats) {
  const uint32_t own = transport_->rank();
  for (uint32_t rank = 0; beats && rank < hosts_.size(); ++rank) {
    if ((rank == 0) != (own == 0)) transport_->post(rank, "");
  }
  while (const std::optional<Transport::Note> note = transport_->poll()) {
    last_heard_[note->sender] = ticks_;
    if (note->text.empty() || verdict_) continue;
    verdict_ = {static_cast<ExitStatus>(static_cast<unsigned char>(note->text.front())),
                note->text.substr(1)};
    cancellation_.request();
  }
}

void Membership::check_silence() {
  constexpr int64_t kTurnTicks = 3 * kTicksPerSecond;
  const uint32_t own = transport_->rank();
  // The others take turns to notice that the first process is silent, so that only one says so.
  const int64_t patience = patience_ + (own > 1 ? kTurnTicks : 0);
  for (uint32_t rank = 0; rank < hosts_.size() && !verdict_; ++rank) {
    if ((rank == 0) == (own == 0) || ticks_ - last_heard_[rank] <= patience) continue;
    verdict_ = {Failure, fmt::format("error: process {} on {} has given no sign of life for {} s", rank,
                                     hosts_[rank], patience / kTicksPerSecond)};
    if (launched_) outwait_daemon();
    if (own != 0) end_job(*verdict_);
    cancellation_.request();
  }
}

}  // namespace gyre::launch
