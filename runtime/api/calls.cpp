#include "runtime/api/calls.h"

#include <unistd.h>

#include <csignal>

#include "runtime/api/image.h"

std::function<void(std::string_view)> gyre_instance::note_taker() {
  return [this](std::string_view note) {
    const std::lock_guard lock(notes_mutex);
    notes.append(note).push_back('\n');
  };
}

void gyre_instance::start(std::unique_ptr<gyre::api::Code> code) {
  auto started = std::make_unique<gyre::api::Instance>(std::move(code), cancellation, note_taker());
  program = started.get();
  receiver = std::move(started);
}

namespace gyre::api {
namespace {

constexpr const char* kOutOfMemory = "error: out of memory";

gyre_status fail(gyre_instance& instance, gyre_status status, const char* message,
                 const char* prefix = "") noexcept {
  try {
    instance.error = instance.error_text.assign(prefix).append(message).c_str();
  } catch (const std::bad_alloc&) {
    instance.error = kOutOfMemory;
  }
  return status;
}

/// While one lives, SIGINT requests the cancellation and then goes to the handler that was there. Python's
/// own only sets a flag, which nothing looks at until the call has returned. Only the main thread has one,
/// and a call that it makes from within another shares the outer one's.
class InterruptWatch {
 public:
  explicit InterruptWatch(Cancellation& cancellation) {
    static thread_local const bool kIsMainThread = gettid() == getpid();
    if (!kIsMainThread || watched != nullptr) return;
    struct sigaction own{};
    own.sa_sigaction = handle;
    own.sa_flags = SA_SIGINFO | SA_ONSTACK;
    sigaction(SIGINT, nullptr, &previous);
    if (previous.sa_handler == SIG_DFL || previous.sa_handler == SIG_IGN) return;
    watched = &cancellation;
    is_set_ = sigaction(SIGINT, &own, nullptr) == 0;
  }
  InterruptWatch(const InterruptWatch&) = delete;
  InterruptWatch& operator=(const InterruptWatch&) = delete;
  ~InterruptWatch() {
    if (!is_set_) return;
    sigaction(SIGINT, &previous, nullptr);
    watched = nullptr;
  }

 private:
  static void handle(int signal, siginfo_t* details, void* context) {
    if (Cancellation* cancellation = watched) cancellation->request();
    if ((previous.sa_flags & SA_SIGINFO) != 0) {
      previous.sa_sigaction(signal, details, context);
    } else {
      previous.sa_handler(signal);
    }
  }

  static inline std::atomic<Cancellation*> watched = nullptr;
  static inline struct sigaction previous{};
  bool is_set_ = false;
};

}  // namespace

gyre_status attempt(gyre_instance& instance, FunctionRef<void()> body) noexcept {
  instance.cancellation.reset();
  instance.error = "";
  instance.notes.clear();
  try {
    body();
    return GYRE_OK;
  } catch (const Interrupted&) {
    return fail(instance, GYRE_CANCELLED, "cancelled");
  } catch (const VersionMismatch& error) {
    return fail(instance, GYRE_VERSION_MISMATCH, error.what());
  } catch (const Error& error) {
    return fail(instance, GYRE_ERROR, error.what());
  } catch (const std::bad_alloc&) {
    return fail(instance, GYRE_ERROR, kOutOfMemory);
  } catch (const std::exception& fault) {
    return fail(instance, GYRE_ERROR, fault.what(), "internal error: ");
  } catch (...) {
    return fail(instance, GYRE_ERROR, "error: a functor threw an exception");
  }
}

gyre_status open_handle(gyre_instance** created, FunctionRef<void(gyre_instance&)> fill) noexcept {
  if (created == nullptr) return GYRE_ERROR;
  try {
    *created = new gyre_instance;
  } catch (const std::bad_alloc&) {
    *created = nullptr;
    return GYRE_ERROR;
  }
  return attempt(**created, [&] { fill(**created); });
}

gyre_status enter(gyre_instance* instance, bool is_long, FunctionRef<void(Receiver&)> body) noexcept {
  if (instance == nullptr || !instance->receiver) return GYRE_ERROR;
  return attempt(*instance, [&] {
    std::optional<InterruptWatch> watch;
    if (is_long && instance->heeds_interrupts) watch.emplace(instance->cancellation);
    instance->arena->execute([&] { body(*instance->receiver); });
  });
}

}  // namespace gyre::api
