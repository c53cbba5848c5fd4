// The facts and input of a session's relations. They stay the same batches from run to run, which is how a
// Database knows that a relation is unchanged or has only grown.
#pragma once

#include "compiler/driver/file_version.h"
#include "runtime/job/files.h"

namespace gyre {

class SessionRows {
 public:
  explicit SessionRows(Memory& memory) : memory_(memory) {}

  /// For `PreparedProgram::base`. Reads only the files that `wanted` depends on, and that it has not read
  /// before.
  IdVector<RelationId, BaseRows> gather(const Schedule& schedule, const std::vector<RelationId>& wanted,
                                        const FileOptions& files, const io::Context& context);

  /// Makes sure that the relation's input is that of `sources`.
  void read(const Schema& schema, const std::vector<io::Source>& sources, const io::Context& context);

  /// Forgets the input of files that have been written since they were read.
  void forget_changed_files();

 private:
  struct Input {
    std::vector<io::Source> sources;
    std::vector<FileVersion> versions;
    BaseRows rows;
  };

  struct Entry {
    Schema schema;
    Input input;
    Facts facts;
    BaseRows fact_rows;
  };

  Entry& entry_for(const Schema& schema);
  void update_facts(Entry& entry, const ScheduledRelation& declared);

  Memory& memory_;
  std::map<std::string, Entry> entries_;
};

}  // namespace gyre
