// The log of each relation of a session: its input, the facts in its files, and then its edits. A log only
// grows from run to run where it can, which is how a Database knows what has changed.
#pragma once

#include "compiler/driver/file_version.h"
#include "runtime/job/files.h"

namespace gyre {

struct Edits;

/// Any later query may be the first whose sum would miss its repeats.
struct GivenTable {
  /// Notes repeats the first time, and throws Error if the schedule would miss some that later edits
  /// have not removed.
  void check(const Edits& edits, const Schedule& schedule, RelationId declared, const io::Context& context);

  BaseRows rows;
  std::string origin;  ///< For messages. Without one, repeats are no fault.
  size_t earlier_edits = 0;
  bool was_noted = false;
  /// The removals after which it is known to have no repeats. They may yet be undone.
  std::optional<BaseRows> is_clean_without;
};

/// The rows that were typed, inserted or taken back, in order.
struct Edits {
  std::string shape;  ///< Of the columns whose values they are.
  BaseRows log;
  std::vector<std::shared_ptr<GivenTable>> tables;
  bool has_tables = false;  ///< Some rows are in no text.
  bool has_removals = false;
};

class SessionRows {
 public:
  /// All by the relation's name.
  struct Sources {
    std::map<std::string, std::vector<io::Source>> all;
    std::set<std::string> of_options;  ///< The others are those of `.input`.
  };
  using AllEdits = std::map<std::string, Edits>;

  explicit SessionRows(Memory& memory) : memory_(memory) {}

  /// For `PreparedProgram::base`. Reads only the files of `needed`, and only if it has not read them before.
  IdVector<RelationId, BaseRows> gather(const Schedule& schedule, const std::set<RelationId>& needed,
                                        const Sources& sources, const AllEdits& edits,
                                        const io::Context& context);
  /// Takes what a run has made of the logs that `gather` gave.
  void keep(const Schedule& schedule, IdVector<RelationId, BaseRows> base);

  /// Makes sure that the relation's input is that of `sources`.
  void read(const Schema& schema, const std::vector<io::Source>& sources, const io::Context& context);

  /// Forgets the input of files that have been written since they were read.
  void forget_changed_files();

 private:
  struct Input {
    std::vector<io::Source> sources;
    std::vector<FileVersion> versions;
    GivenTable table;
  };

  struct Entry {
    Schema schema;
    Input input;
    /// The log, and what is in it. Without one, nothing is.
    std::optional<BaseRows> log;
    Facts facts;
    size_t edits = 0;
    std::shared_ptr<BaseBatch> last_edit;
  };

  Entry& entry_for(const Schema& schema);
  void update_log(Entry& entry, const ScheduledRelation& declared, const Edits& edits);

  Memory& memory_;
  std::map<std::string, Entry> entries_;
};

}  // namespace gyre
