// The functions of gyre.h.
#include <oneapi/tbb/global_control.h>

#include "runtime/api/calls.h"
#include "runtime/api/library_code.h"
#include "runtime/io/arrow/export.h"
#include "runtime/io/arrow/import.h"

namespace gyre::api {
namespace {

gyre_status create(const gyre_program* program, uint32_t abi_version, gyre_instance** created) {
  return open_handle(created, [&](gyre_instance& instance) {
    if (abi_version != GYRE_ABI_VERSION) {
      throw VersionMismatch(fmt::format(
          "error: the caller was built for version {} of Gyre's ABI, but the library has version {}",
          abi_version, GYRE_ABI_VERSION));
    }
    instance.start(library_code(*required(program, "program")));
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
  if (instance == nullptr || instance->program == nullptr) return nullptr;
  const std::vector<Catalog::Relation>& all = instance->program->catalog().relations();
  return position < all.size() ? &all[position].description : nullptr;
}

const gyre_attribute* parameter(const gyre_instance* instance, size_t position) {
  if (instance == nullptr || instance->program == nullptr) return nullptr;
  const std::vector<gyre_attribute>& all = instance->program->catalog().parameters();
  return position < all.size() ? &all[position] : nullptr;
}

gyre_status set_parameter(gyre_instance* instance, const char* name, const char* value) {
  return call<Receiver>(instance, [&](Receiver& receiver) {
    receiver.set_parameter(required(name, "name"), required(value, "value"));
  });
}

gyre_status set_threads(gyre_instance* instance, size_t threads) {
  if (instance == nullptr || !instance->receiver) return GYRE_ERROR;
  return attempt(*instance, [&] {
    // oneTBB prints a warning if an arena asks for more.
    const size_t most = tbb::global_control::active_value(tbb::global_control::max_allowed_parallelism);
    instance->arena = std::make_unique<tbb::task_arena>(
        threads == 0 ? default_threads() : static_cast<int>(std::min(threads, most)));
  });
}

gyre_status set_memory_limit(gyre_instance* instance, uint64_t bytes) {
  return call<Receiver>(instance, [&](Receiver& receiver) {
    receiver.context().pool.memory().set_limit(bytes == 0 ? INT64_MAX : std::min<uint64_t>(bytes, INT64_MAX));
  });
}

template <gyre_side kSide>
gyre_status change_by_columns(gyre_instance* instance, const char* name, const void* const* columns,
                              size_t arity, size_t rows) {
  return call<Receiver>(instance, [&](Receiver& receiver) {
    const Schema& schema = receiver.input(required(name, "relation"));
    BaseRows given =
        import_columns({columns, arity}, rows, schema, receiver.context(), kSide == GYRE_REMOVED);
    receiver.change(name, kSide == GYRE_REMOVED ? as_removals(std::move(given)) : std::move(given));
  });
}

using TableReader = FunctionRef<void(const Schema&, const io::Context&, const io::BatchConsumer&)>;

gyre_status change_by_table(gyre_instance* instance, const char* name, gyre_side side, TableReader read) {
  return long_call<Receiver>(instance, [&](Receiver& receiver) {
    const Schema& schema = receiver.input(required(name, "relation"));
    BaseRowsBuilder rows(receiver.context().pool.memory(), schema.columns.size());
    read(schema, receiver.context(),
         [&](std::span<const Word> words, size_t count) { rows.add(words, count); });
    if (side == GYRE_REMOVED) return receiver.change(name, as_removals(rows.finish()));
    receiver.add_table(name, rows.finish(), "the table for " + schema.name);
  });
}

gyre_status change_by_batch(gyre_instance* instance, const char* name, gyre_side side,
                            const ArrowSchema* schema, const ArrowArray* batch) {
  return change_by_table(instance, name, side, [&](const auto&... reading) {
    io::read_arrow_batch(*required(schema, "schema"), *required(batch, "batch"), reading...);
  });
}

gyre_status change_by_stream(gyre_instance* instance, const char* name, gyre_side side,
                             ArrowArrayStream* stream) {
  return change_by_table(instance, name, side, [&](const auto&... reading) {
    io::read_arrow_stream(*required(stream, "stream"), reading...);
  });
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
  return long_call<Receiver>(instance, [&](Receiver& receiver) {
    const io::Source source = io::saved_file(
        required(path, "path"), saved_file_options(options != nullptr ? *options : gyre_file_options{}));
    const Schema& schema = receiver.input(required(name, "relation"));
    const io::Context& context = receiver.context();
    receiver.add_table(name, read_base_rows(source, schema, context, context.pool.memory()), path);
  });
}

gyre_status insert_folder(gyre_instance* instance, const char* folder) {
  return long_call(instance, [&](Instance& program) {
    program.insert_files({.facts_folder = required(folder, "folder")});
  });
}

gyre_status run(gyre_instance* instance) {
  return long_call(instance, [](Instance& program) { program.run(); });
}

void cancel(gyre_instance* instance) {
  if (instance != nullptr) instance->cancellation.request();
}

gyre_status size_of(gyre_instance* instance, const char* name, Part part, uint64_t* rows) {
  return call(instance, [&](Instance& program) {
    *required(rows, "rows") = program.size(required(name, "relation"), part);
  });
}

gyre_status read_part(gyre_instance* instance, const char* name, Part part, uint64_t first,
                      std::span<void* const> columns, size_t capacity, size_t* rows) {
  return call(instance, [&](Instance& program) {
    *required(rows, "rows") = 0;
    *rows = program.read(required(name, "relation"), part, first, columns, capacity);
  });
}

Part part_of(gyre_side side) { return side == GYRE_ADDED ? Part::Added : Part::Removed; }

gyre_status size(gyre_instance* instance, const char* name, uint64_t* rows) {
  return size_of(instance, name, Part::Whole, rows);
}

gyre_status change_size(gyre_instance* instance, const char* name, gyre_side side, uint64_t* rows) {
  return size_of(instance, name, part_of(side), rows);
}

gyre_status read(gyre_instance* instance, const char* name, uint64_t first, void* const* columns,
                 size_t arity, size_t capacity, size_t* rows) {
  return read_part(instance, name, Part::Whole, first, {columns, arity}, capacity, rows);
}

gyre_status read_change(gyre_instance* instance, const char* name, gyre_side side, uint64_t first,
                        void* const* columns, size_t arity, size_t capacity, size_t* rows) {
  return read_part(instance, name, part_of(side), first, {columns, arity}, capacity, rows);
}

gyre_status read_stream(gyre_instance* instance, const char* name, ArrowArrayStream* stream) {
  return long_call(instance, [&](Instance& program) {
    const Schema& schema = program.output(required(name, "relation"));
    io::export_stream(schema, program.context(), program.rows(name), *required(stream, "stream"));
  });
}

gyre_status write_file(gyre_instance* instance, const char* name, const char* path) {
  return long_call(instance, [&](Instance& program) {
    program.write_file(required(name, "relation"), required(path, "path"));
  });
}

gyre_status write_folder(gyre_instance* instance, const char* folder) {
  return long_call(instance, [&](Instance& program) { program.write_folder(required(folder, "folder")); });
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
extern "C" [[gnu::visibility("default")]] const gyre_api gyre_runtime_api{create,
                                                                          destroy,
                                                                          error,
                                                                          notes,
                                                                          relation,
                                                                          parameter,
                                                                          set_parameter,
                                                                          set_threads,
                                                                          set_memory_limit,
                                                                          change_by_columns<GYRE_ADDED>,
                                                                          insert_file,
                                                                          insert_folder,
                                                                          run,
                                                                          cancel,
                                                                          size,
                                                                          read,
                                                                          write_file,
                                                                          write_folder,
                                                                          change_by_columns<GYRE_REMOVED>,
                                                                          change_size,
                                                                          read_change,
                                                                          change_by_batch,
                                                                          change_by_stream,
                                                                          read_stream};

}  // namespace gyre::api
