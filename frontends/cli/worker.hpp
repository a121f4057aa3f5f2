// Runs one kernel in a worker, so that whatever goes wrong is that kernel's result.
#pragma once

#include <functional>

#include "frontends/driver/driver.hpp"
#include "traces/report.hpp"

namespace ptosim::cli {

struct Result {
  traces::Status status = traces::Status::Error;
  std::string text;
  std::string json;
  bool spends_worker = false;  // It may have left the worker short of memory, which the next kernel must not pay for.
  std::string needed_file;     // A report's file that the kernel reads, or may read.
};

/// One for each kernel of a file.
using Results = std::vector<Result>;

/// As a message between processes.
std::string encode(const Results& results);
Results decode(std::string_view message);

using Renderer = std::function<Result(traces::Report)>;

struct Task {
  std::string path;
  bool is_native = false;
  std::function<std::vector<traces::Report>()> work;
};

/// Native code gets a process of its own, so that whatever it does to that, the worker goes on.
Results work_on(const Task& task, const Renderer& render);

traces::Report failure(const std::string& path, const std::string& cause);
/// For a process that ended with this status of waitpid before it gave its result.
traces::Report crash(const std::string& path, int status);

}  // namespace ptosim::cli
