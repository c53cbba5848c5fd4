// Connects a schedule's inputs and outputs to files.
#pragma once

#include <map>

#include "runtime/database/database.h"
#include "runtime/io/input.h"
#include "runtime/io/output.h"

namespace gyre {

struct FileOptions {
  std::string facts_folder = ".";
  std::string output_folder = ".";
  /// By relation: what to read in place of its `.input`s, and where to write in place of its `.output`s.
  std::multimap<std::string, io::Source> inputs;
  std::multimap<std::string, io::Destination> outputs;
};

/// Where the declared relation's input comes from.
std::vector<io::Source> input_sources(const Schedule& schedule, RelationId declared,
                                      const FileOptions& options);

BaseRows read_base_rows(const io::Source& source, const Schema& schema, const io::Context& context,
                        Memory& memory, const io::InputSplit& share = {});

/// The size of the output's relation after a run, whether that is held or was only counted.
uint64_t output_size(const Schedule& schedule, const ScheduledOutput& output, Database& database);

/// A schedule's outputs, whose destinations are known to be writable. Of several processes the first one
/// writes them, and the others pass it their rows.
class Outputs {
 public:
  Outputs(const Schedule& schedule, const FileOptions& options, const io::Context& context,
          const Cluster& cluster = {});

  /// For an OutputStream.
  void write(uint32_t output, const io::BatchProducer& rows);

  void write_size(uint32_t output, uint64_t size) const;

  /// Writes all that were not streamed.
  void write_held(Database& database);
  void write_held(uint32_t number, Database& database);

  /// For when the whole run has succeeded: until then, no file changes.
  void commit() { pending_.commit(); }

  [[nodiscard]] std::vector<std::string> paths() const;

 private:
  void write_side_by_side(const std::vector<uint32_t>& numbers, Database& database);
  io::BatchProducer held_rows(uint32_t number, Database& database) const;
  /// Names the output in the run's progress, and in an error for lack of memory.
  void work_on(uint32_t number, Database& database, FunctionRef<void()> work) const;
  void write_to(const io::Destination& destination, const ScheduledOutput& output,
                const io::BatchProducer& rows);

  const Schedule& schedule_;
  const io::Context& context_;
  bool writes_;
  std::vector<std::vector<io::Destination>> destinations_;
  io::PendingOutputs pending_;
};

}  // namespace gyre
