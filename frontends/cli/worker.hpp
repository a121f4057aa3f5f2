// Runs one request, and renders its result.
#pragma once

#include <functional>

#include "frontends/driver/driver.hpp"

namespace ptosim::cli {

struct Result {
  traces::Status status = traces::Status::Error;
  std::string text;  // Or JSON.
};

/// As a message between processes.
std::string encode(const Result& result);
Result decode(const std::string& message);

Result render(const traces::Report& report, bool as_json);
/// Native code gets a process of its own, so that whatever it does to that, the batch goes on.
Result work_on(const std::string& path, bool is_native, const std::function<traces::Report()>& work, bool as_json);

}  // namespace ptosim::cli
