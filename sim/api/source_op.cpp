#include "sim/api/source_op.hpp"

#include <fmt/format.h>

namespace ptosim::sim {

std::string Location::to_string() const { return line == 0 ? file : fmt::format("{}:{}:{}", file, line, column); }

std::string Location::seen_from(const Location& here) const {
  return file == here.file ? fmt::format("line {}", line) : fmt::format("{}:{}", file, line);
}

std::string OpInstance::in_iteration() const {
  if (site != nullptr && site->is_in_cpp)
    return iteration && iteration->trip > 0 ? fmt::format("{}, on visit {}", site->callers, iteration->trip + 1)
                                            : site->callers;
  std::string values;
  for (const Iteration* trip = iteration.get(); trip != nullptr; trip = trip->outer.get()) {
    values.insert(0, fmt::format("{} = {}{}", trip->loop->loop_variable, trip->value, values.empty() ? "" : ", "));
  }
  return values.empty() ? values : ", in iteration " + values;
}

}  // namespace ptosim::sim
