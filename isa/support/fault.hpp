// The exception that reports an invalid op, and functions that make one from a format string.
#pragma once

#include <fmt/format.h>

#include <stdexcept>
#include <string>

namespace ptosim::isa {

/// An error in an op of the user's kernel. A caller that knows the op's source location turns it into a finding.
class Fault : public std::runtime_error {
 public:
  /// A NearOverlap is an OperandOverlap in which each byte is read so soon after it is written that boards give the old
  /// one.
  enum class Kind { Invalid, OutOfBounds, Misaligned, FieldOverflow, Precondition, OperandOverlap, NearOverlap };

  Fault(Kind kind, const std::string& message, bool lies_in_form = false)
      : std::runtime_error(message), kind_(kind), lies_in_form_(lies_in_form) {}
  Kind kind() const { return kind_; }
  /// Whether the op's name, types or mode are at fault, so that no other size or address would mend it.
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

/// Returns the fault for a form of an op that the device has, but that ptosim does not model.
template <typename... Args>
Fault lacks(fmt::format_string<Args...> format, Args&&... args) {
  return invalid_form("ptosim lacks {}", fmt::format(format, std::forward<Args>(args)...));
}

template <typename... Args>
Fault out_of_bounds(fmt::format_string<Args...> format, Args&&... args) {
  return {Fault::Kind::OutOfBounds, fmt::format(format, std::forward<Args>(args)...)};
}

}  // namespace ptosim::isa
