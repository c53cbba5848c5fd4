// What the functions of the C interface share. They check pointers, enter the instance's threads, and stop
// every exception.
#pragma once

#include <fmt/core.h>
#include <oneapi/tbb/task_arena.h>

#include "runtime/api/farm_worker.h"
#include "runtime/storage/parallel.h"
#include "runtime/system/control_groups.h"

struct gyre_instance {
  /// Safe from any thread.
  std::function<void(std::string_view)> note_taker();
  void start(std::unique_ptr<gyre::api::Code> code);

  gyre::Cancellation cancellation;
  bool heeds_interrupts = false;  ///< SIGINT cancels a long call of the process's main thread.
  std::unique_ptr<tbb::task_arena> arena = std::make_unique<tbb::task_arena>(gyre::default_threads());
  std::unique_ptr<gyre::api::Receiver> receiver;
  gyre::api::Instance* program = nullptr;  ///< The receiver, if it is one.
  std::function<void()> read_inputs;       ///< Of a program on the JIT: those that its options name.
  std::optional<gyre::api::FarmWorker> farm;
  std::string error_text;
  const char* error = "";
  std::mutex notes_mutex;
  std::string notes;
};

namespace gyre::api {

template <class T>
T* required(T* pointer, std::string_view name) {
  if (pointer == nullptr) throw Error(fmt::format("error: the argument '{}' is NULL", name));
  return pointer;
}

gyre_status attempt(gyre_instance& instance, FunctionRef<void()> body) noexcept;

/// The handle is there even if `fill` fails, to say why.
gyre_status open_handle(gyre_instance** created, FunctionRef<void(gyre_instance&)> fill) noexcept;

gyre_status enter(gyre_instance* instance, bool is_long, FunctionRef<void(Receiver&)> body) noexcept;

/// For a handle whose receiver is a `Target`.
template <class Target = Instance, class Body>
gyre_status call(gyre_instance* instance, const Body& body) {
  return enter(instance, false, [&](Receiver& receiver) { body(dynamic_cast<Target&>(receiver)); });
}

template <class Target = Instance, class Body>
gyre_status long_call(gyre_instance* instance, const Body& body) {
  return enter(instance, true, [&](Receiver& receiver) { body(dynamic_cast<Target&>(receiver)); });
}

}  // namespace gyre::api
