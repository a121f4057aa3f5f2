// Runs one kernel in a worker process, so that whatever goes wrong becomes that kernel's result.
#pragma once

#include <functional>

#include "frontends/driver/driver.hpp"
#include "frontends/driver/failure.hpp"
#include "traces/report.hpp"

namespace ptosim::cli {

/// One kernel's result, rendered so that a worker can send it to its parent.
struct Result {
  traces::Status status = traces::Status::Error;
  std::string text;
  std::string json;
  // The kernel may have left the worker short of memory, so the next kernel must get a new worker.
  bool spends_worker = false;
  // A file that a report is to be written to, but that the kernel reads or may read.
  std::string needed_file;
};

/// The results of one file: one for each of its kernels.
using Results = std::vector<Result>;

/// Packs results into a message between processes, which decode() unpacks.
std::string encode(const Results& results);
Results decode(std::string_view message);

/// Turns a kernel's report into a Result.
using Renderer = std::function<Result(traces::Report)>;

/// The work on one path, which gives a report for each kernel there.
struct Task {
  std::string path;
  bool is_native = false;
  std::function<std::vector<traces::Report>()> work;
};

/// Runs a task and renders its reports. A C++ kernel runs in a process of its own, so that the worker survives whatever
/// the native code does.
Results work_on(const Task& task, const Renderer& render);

/// Returns the report for a process that ended before it gave its result. `status` comes from waitpid.
traces::Report crash(const std::string& path, int status);

}  // namespace ptosim::cli
