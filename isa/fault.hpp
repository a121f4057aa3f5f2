#pragma once

#include <fmt/format.h>

#include <stdexcept>
#include <string>

namespace ptosim::isa {

/// Something wrong with an op in the user's kernel. Whoever knows where the op stands turns it into a finding.
class Fault : public std::runtime_error {
 public:
  enum class Kind { Invalid, OutOfBounds, Misaligned };

  Fault(Kind kind, const std::string& message) : std::runtime_error(message), kind_(kind) {}
  Kind kind() const { return kind_; }

 private:
  Kind kind_;
};

template <typename... Args>
Fault invalid(fmt::format_string<Args...> format, Args&&... args) {
  return {Fault::Kind::Invalid, fmt::format(format, std::forward<Args>(args)...)};
}

template <typename... Args>
Fault out_of_bounds(fmt::format_string<Args...> format, Args&&... args) {
  return {Fault::Kind::OutOfBounds, fmt::format(format, std::forward<Args>(args)...)};
}

}  // namespace ptosim::isa
