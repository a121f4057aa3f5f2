// Makes the error for input that the user must correct, such as an option, a case file or a data file.
#pragma once

#include <fmt/format.h>

#include "sim/api/finding.hpp"

namespace ptosim {

template <typename... Args>
sim::Error bad_input(sim::Location at, fmt::format_string<Args...> format, Args&&... args) {
  return {sim::FindingKind::InvalidInput, std::move(at), fmt::format(format, std::forward<Args>(args)...)};
}

}  // namespace ptosim
