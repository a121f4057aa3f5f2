#pragma once

#include <fmt/format.h>

#include <stdexcept>
#include <string>

namespace ptosim::isa {

/// Something wrong with an op in the user's kernel. Whoever knows where the op stands turns it into a finding.
class Fault : public std::runtime_error {
 public:
  enum class Kind { Invalid, OutOfBounds, Misaligned };

  Fault(Kind kind, const std::string& message, bool lies_in_form = false)
      : std::runtime_error(message), kind_(kind), lies_in_form_(lies_in_form) {}
  Kind kind() const { return kind_; }
  /// The op's name, types or mode are at fault, so no other size or address would mend it.
  bool lies_in_form() const { return lies_in_form_; }

 private:
  Kind kind_;
  bool lies_in_form_;
};

template <typename... Args>
Fault invalid(fmt::format_string<Args...> format, Args&&... args) {
  return {Fault::Kind::Invalid, fmt::format(format, std::forward<Args>(args)...)};
}

template <typename... Args>
Fault invalid_form(fmt::format_string<Args...> format, Args&&... args) {
  return {Fault::Kind::Invalid, fmt::format(format, std::forward<Args>(args)...), true};
}

/// For a form that the device has, and that is not modelled.
template <typename... Args>
Fault lacks(fmt::format_string<Args...> format, Args&&... args) {
  return invalid_form("ptosim lacks {}", fmt::format(format, std::forward<Args>(args)...));
}

template <typename... Args>
Fault out_of_bounds(fmt::format_string<Args...> format, Args&&... args) {
  return {Fault::Kind::OutOfBounds, fmt::format(format, std::forward<Args>(args)...)};
}

}  // namespace ptosim::isa
