// Chip descriptions: the files in models/chips, which are built in, and the files of users.
#pragma once

#include <map>
#include <optional>
#include <stdexcept>

#include "models/chip.hpp"

namespace ptosim::models {

enum class Basis : uint8_t { Measured, Documented, VendorModel, Assumed };

struct Description {
  struct Entry {
    double value = 0;
    Basis basis = Basis::Assumed;
    std::string remark;
    std::optional<double> prior;  // Only for a number that is fitted to whole kernels: its value without them.
    std::string owner;            // The name of the description that gives it.
  };

  std::string name;
  std::string about;
  std::string base;
  isa::Arch arch = isa::Arch::A3;
  std::map<std::string, Entry> entries;  // Its base's too, by Number::key.

  Chip chip() const;
  /// As a file: one that stands alone, or one with only what it adds to its base.
  std::string text(bool stands_alone) const;
};

class BadDescription : public std::runtime_error {
 public:
  BadDescription(std::vector<std::string> where, const std::string& message)
      : runtime_error(message), keys(std::move(where)) {}

  std::vector<std::string> keys;  // From the root to the member at fault.
};

/// The text must be JSON. Throws a BadDescription.
Description parse_description(std::string_view text);

std::vector<std::string_view> built_in_names();
/// It also knows the families 910B, 910C and 950, and ignores case and a leading "Ascend".
std::optional<Description> built_in(std::string_view name);
const Chip& default_chip(isa::Arch arch);

}  // namespace ptosim::models

template <>
inline constexpr auto ptosim::isa::kNames<ptosim::models::Basis> =
    std::array{"measured", "documented", "vendor-model", "assumed"};
