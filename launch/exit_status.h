#pragma once

namespace gyre::launch {

/// Of the command, and of each process of a job.
enum ExitStatus : int { Success = 0, Failure = 1, WrongUsage = 2, Interruption = 130 };

}  // namespace gyre::launch
