// Runs one request, and renders its result.
#pragma once

#include "frontends/driver/driver.hpp"

namespace ptosim::cli {

struct Result {
  traces::Status status = traces::Status::Error;
  std::string text;  // Or JSON.
};

Result render(const traces::Report& report, bool as_json);
/// Native code gets a process of its own, so that whatever it does to that, the batch goes on.
Result work_on(const driver::Request& request, bool as_json);

}  // namespace ptosim::cli
