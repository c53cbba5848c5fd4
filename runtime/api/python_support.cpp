// What the Python package needs besides gyre.h, for instances and sessions alike. It is no part of the ABI.
#include <dlfcn.h>

#include "runtime/api/calls.h"
#include "runtime/io/arrow/export.h"
#include "runtime/io/arrow/import.h"

namespace gyre::api {
namespace {

void heed_interrupts(gyre_instance* instance) { instance->heeds_interrupts = true; }

/// Fills `text`, from any thread.
void progress(const gyre_instance* instance, char* text, size_t capacity) noexcept try {
  text[instance->receiver->progress().copy(text, capacity - 1)] = '\0';
} catch (const std::bad_alloc&) {
  *text = '\0';
}

/// So that only these need to be converted.
gyre_status pick(gyre_instance* instance, const char* relation, const char* const* names, size_t count,
                 size_t* picks) {
  return call<Receiver>(instance, [&](Receiver& receiver) {
    const Schema& schema = receiver.input(relation);
    std::ranges::copy(io::pick_in_table({names, names + count}, schema, receiver.context()), picks);
  });
}

/// For `free_capsule`. It is a copy of one that `read_stream` has filled, or without that an empty one.
ArrowArrayStream* new_stream(const ArrowArrayStream* original) noexcept try {
  auto stream = std::make_unique<io::Owned<ArrowArrayStream>>();
  if (original != nullptr) io::copy_stream(*original, *stream);
  return stream.release();
} catch (const std::bad_alloc&) {
  return nullptr;
}

/// A capsule may go while an exception is raised or the interpreter ends, when no Python code can run.
void free_capsule(void* capsule) {
  static const auto kPointerIn =
      reinterpret_cast<void* (*)(void*, const char*)>(dlsym(RTLD_DEFAULT, "PyCapsule_GetPointer"));
  delete static_cast<io::Owned<ArrowArrayStream>*>(kPointerIn(capsule, "arrow_array_stream"));
}

}  // namespace

struct PythonApi {
  decltype(&api::heed_interrupts) heed_interrupts;
  decltype(&api::progress) progress;
  decltype(&api::pick) pick;
  decltype(&api::new_stream) new_stream;
  decltype(&api::free_capsule) free_capsule;
  const char* capsule_name;  ///< A capsule does not copy it.
};
extern "C" [[gnu::visibility("default")]] const PythonApi gyre_python_api{
    heed_interrupts, progress, pick, new_stream, free_capsule, "arrow_array_stream"};

}  // namespace gyre::api
