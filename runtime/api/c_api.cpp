// The functions of gyre.h. They check pointers, enter the instance's threads, and stop every exception.
#include <fmt/core.h>
#include <oneapi/tbb/global_control.h>
#include <oneapi/tbb/task_arena.h>

#include "runtime/api/farm_worker.h"
#include "runtime/storage/parallel.h"
#include "runtime/system/control_groups.h"

struct gyre_instance {
  gyre::Cancellation cancellation;
  std::unique_ptr<tbb::task_arena> arena = std::make_unique<tbb::task_arena>(gyre::default_threads());
  std::optional<gyre::api::Instance> program;
  std::optional<gyre::api::FarmWorker> farm;
  std::string error_text;
  const char* error = "";
  std::mutex notes_mutex;
  std::string notes;
};

namespace gyre::api {
namespace {

constexpr const char* kOutOfMemory = "error: out of memory";

template <class T>
T* required(T* pointer, std::string_view name) {
  if (pointer == nullptr) throw Error(fmt::format("error: the argument '{}' is NULL", name));
  return pointer;
}

gyre_status fail(gyre_instance& instance, gyre_status status, const char* message,
                 const char* prefix = "") noexcept {
  try {
    instance.error = instance.error_text.assign(prefix).append(message).c_str();
  } catch (const std::bad_alloc&) {
    instance.error = kOutOfMemory;
  }
  return status;
}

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

bool is_usable(const gyre_instance* instance) { return instance != nullptr && instance->program; }

gyre_status call(gyre_instance* instance, FunctionRef<void(Instance&)> body) noexcept {
  if (!is_usable(instance)) return GYRE_ERROR;
  return attempt(*instance, [&] { instance->arena->execute([&] { body(*instance->program); }); });
}

gyre_status create(const gyre_program* program, uint32_t abi_version, gyre_instance** created) {
  if (created == nullptr) return GYRE_ERROR;
  try {
    *created = new gyre_instance;
  } catch (const std::bad_alloc&) {
    *created = nullptr;
    return GYRE_ERROR;
  }
  gyre_instance* instance = *created;
  return attempt(*instance, [&] {
    if (abi_version != GYRE_ABI_VERSION) {
      throw VersionMismatch(fmt::format(
          "error: the caller was built for version {} of Gyre's ABI, but the library has version {}",
          abi_version, GYRE_ABI_VERSION));
    }
    instance->program.emplace(*required(program, "program"), instance->cancellation,
                              [instance](std::string_view note) {
                                const std::lock_guard lock(instance->notes_mutex);
                                instance->notes.append(note).push_back('\n');
                              });
  });
}

void destroy(gyre_instance* instance) { delete instance; }

const char* error(const gyre_instance* instance) {
  return instance != nullptr ? instance->error : "error: there is no instance";
}

const char* notes(const gyre_instance* instance) {
  return instance != nullptr ? instance->notes.c_str() : "";
}

const gyre_relation* relation(const gyre_instance* instance, size_t position) {
  if (!is_usable(instance)) return nullptr;
  const std::vector<Catalog::Relation>& all = instance->program->catalog().relations();
  return position < all.size() ? &all[position].description : nullptr;
}

const gyre_attribute* parameter(const gyre_instance* instance, size_t position) {
  if (!is_usable(instance)) return nullptr;
  const std::vector<gyre_attribute>& all = instance->program->catalog().parameters();
  return position < all.size() ? &all[position] : nullptr;
}

gyre_status set_parameter(gyre_instance* instance, const char* name, const char* value) {
  return call(instance, [&](Instance& program) {
    program.set_parameter(required(name, "name"), required(value, "value"));
  });
}

gyre_status set_threads(gyre_instance* instance, size_t threads) {
  if (!is_usable(instance)) return GYRE_ERROR;
  return attempt(*instance, [&] {
    // oneTBB prints a warning if an arena asks for more.
    const size_t most = tbb::global_control::active_value(tbb::global_control::max_allowed_parallelism);
    instance->arena = std::make_unique<tbb::task_arena>(
        threads == 0 ? default_threads() : static_cast<int>(std::min(threads, most)));
  });
}

gyre_status set_memory_limit(gyre_instance* instance, uint64_t bytes) {
  return call(instance, [&](Instance& program) {
    program.set_memory_limit(bytes == 0 ? INT64_MAX : std::min<uint64_t>(bytes, INT64_MAX));
  });
}

gyre_status insert(gyre_instance* instance, const char* name, const void* const* columns, size_t arity,
                   size_t rows) {
  return call(instance,
              [&](Instance& program) { program.insert(required(name, "relation"), {columns, arity}, rows); });
}

io::SavedFileOptions saved_file_options(const gyre_file_options& given) {
  io::SavedFileOptions options;
  if (given.header != GYRE_DETECT_HEADER) options.header = given.header == GYRE_HEADER;
  for (size_t column = 0; column < given.column_count; ++column)
    options.columns.emplace_back(required(required(given.columns, "columns")[column], "columns"));
  if (given.encoding != nullptr) options.encoding = given.encoding;
  if (given.spaces != GYRE_UNDECIDED) options.trim = given.spaces == GYRE_DROP;
  if (given.repeated_header != GYRE_UNDECIDED)
    options.skips_header_again = given.repeated_header == GYRE_DROP;
  if (given.comments != GYRE_UNDECIDED) options.skips_comments = given.comments == GYRE_DROP;
  if (given.format != nullptr) options.format = given.format;
  return options;
}

gyre_status insert_file(gyre_instance* instance, const char* name, const char* path,
                        const gyre_file_options* options) {
  return call(instance, [&](Instance& program) {
    program.insert_file(
        required(name, "relation"),
        io::saved_file(required(path, "path"),
                       saved_file_options(options != nullptr ? *options : gyre_file_options{})));
  });
}

gyre_status insert_folder(gyre_instance* instance, const char* folder) {
  return call(instance, [&](Instance& program) { program.insert_folder(required(folder, "folder")); });
}

gyre_status run(gyre_instance* instance) {
  return call(instance, [](Instance& program) { program.run(); });
}

void cancel(gyre_instance* instance) {
  if (instance != nullptr) instance->cancellation.request();
}

gyre_status size(gyre_instance* instance, const char* name, uint64_t* rows) {
  return call(instance,
              [&](Instance& program) { *required(rows, "rows") = program.size(required(name, "relation")); });
}

gyre_status read(gyre_instance* instance, const char* name, uint64_t first, void* const* columns,
                 size_t arity, size_t capacity, size_t* rows) {
  return call(instance, [&](Instance& program) {
    *required(rows, "rows") = 0;
    *rows = program.read(required(name, "relation"), first, {columns, arity}, capacity);
  });
}

gyre_status write_file(gyre_instance* instance, const char* name, const char* path) {
  return call(instance, [&](Instance& program) {
    program.write_file(required(name, "relation"), required(path, "path"));
  });
}

gyre_status write_folder(gyre_instance* instance, const char* folder) {
  return call(instance, [&](Instance& program) { program.write_folder(required(folder, "folder")); });
}

gyre_status open_job(gyre_instance* instance, const char* folder) {
  return call(instance, [&](Instance& program) { instance->farm.emplace(program, folder); });
}

gyre_status call_farm(gyre_instance* instance, FunctionRef<void(FarmWorker&)> body) {
  return call(instance, [&](Instance&) {
    if (!instance->farm) throw Error("error: no job is open");
    body(*instance->farm);
  });
}

gyre_status join(gyre_instance* instance, const char* briefing) {
  return call_farm(instance, [&](FarmWorker& farm) { farm.join(briefing); });
}

gyre_status run_batch(gyre_instance* instance, uint64_t first, uint64_t end, const char* receipt) {
  return call_farm(instance, [&](FarmWorker& farm) { farm.run_batch(first, end, receipt); });
}

gyre_status read_batch(gyre_instance* instance, const char* receipt, size_t output, void* const* columns,
                       size_t arity, size_t capacity, uint64_t* rows) {
  return call_farm(instance, [&](FarmWorker& farm) {
    *rows = farm.read_batch(receipt, output, {columns, arity}, capacity);
  });
}

}  // namespace

/// For python/gyre/farm alone, which is of the same release. It is no part of the ABI.
struct FarmApi {
  decltype(&api::open_job) open_job;
  decltype(&api::join) join;
  decltype(&api::run_batch) run_batch;
  decltype(&api::read_batch) read_batch;
};
extern "C" [[gnu::visibility("default")]] const FarmApi gyre_farm_api{open_job, join, run_batch, read_batch};

/// The one symbol that compiled libraries take from the runtime.
extern "C" [[gnu::visibility("default")]] const gyre_api gyre_runtime_api{
    create,        destroy,     error,
    notes,         relation,    parameter,
    set_parameter, set_threads, set_memory_limit,
    insert,        insert_file, insert_folder,
    run,           cancel,      size,
    read,          write_file,  write_folder};

}  // namespace gyre::api
