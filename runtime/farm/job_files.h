// What a farm's coordinator and workers tell each other through the job's folder.
#pragma once

#include "runtime/checkpoint/format/part.h"
#include "runtime/database/parameters.h"
#include "runtime/io/input.h"

namespace gyre::farm {

/// Changes whenever a folder that an earlier Gyre left would be misread, as with any change to Receipt.
constexpr int kJobFormat = 1;

struct JobInput {
  RelationId relation;
  std::vector<io::Source> sources;  ///< With absolute paths.
  checkpoint::Parts copied;  ///< The rows of sources that only the coordinator can read, such as pipes.
  std::string digest;        ///< Of all its rows.
};

/// All that a worker needs besides the library.
struct Briefing {
  ParameterSettings parameters;
  std::vector<JobInput> inputs;
  RelationId batch;
  checkpoint::Parts units;  ///< In order. A batch is a range of them.
};

/// What a batch gave for one output of the workers' program.
struct BatchOutput {
  uint64_t count = 0;
  checkpoint::Parts rows;  ///< None if only the count is wanted.
};

using Receipt = std::vector<BatchOutput>;

/// Where the files of all Parts are.
inline std::filesystem::path rows_folder(const std::filesystem::path& job) { return job / "rows"; }

/// These return once the file is on disk.
void write_job_file(const std::filesystem::path& path, const Briefing& briefing);
void write_job_file(const std::filesystem::path& path, const Receipt& receipt);

/// These throw Error for a missing or damaged file.
Briefing read_briefing(const std::filesystem::path& path);
Receipt read_receipt(const std::filesystem::path& path);

}  // namespace gyre::farm
