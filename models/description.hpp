// Chip descriptions: the files in models/chips, which are built in, and the files of users.
#pragma once

#include <map>
#include <optional>
#include <stdexcept>

#include "models/chip.hpp"

namespace ptosim::models {

/// Where a number in a description comes from.
enum class Basis : uint8_t { Measured, Documented, VendorModel, Assumed };

/// A parsed chip description: each number, with where it comes from.
struct Description {
  /// One number of the description.
  struct Entry {
    double value = 0;
    Basis basis = Basis::Assumed;
    std::string remark;
    std::optional<double> prior;  // For a number that is fitted to whole kernels, its value before that fit.
    std::string owner;            // The name of the description that gives it.
  };

  std::string name;
  std::string about;
  std::string base;
  isa::Arch arch = isa::Arch::A3;
  std::map<std::string, Entry> entries;  // By Number::key. Those of the base are included.

  Chip chip() const;
  /// Returns the description as a JSON file, either complete or with only what it adds to its base.
  std::string text(bool stands_alone) const;
};

/// An error in a chip description, with the JSON keys that lead to it.
class BadDescription : public std::runtime_error {
 public:
  BadDescription(std::vector<std::string> where, const std::string& message)
      : runtime_error(message), keys(std::move(where)) {}

  std::vector<std::string> keys;  // From the root to the member at fault.
};

/// Parses a description. The text must be valid JSON. Throws a BadDescription if its contents are wrong.
Description parse_description(std::string_view text);

std::vector<std::string_view> built_in_names();
/// Returns the built-in description of that name, if there is one. It also accepts the families 910B, 910C and 950, and
/// ignores case and a leading "Ascend".
std::optional<Description> built_in(std::string_view name);
const Chip& default_chip(isa::Arch arch);

}  // namespace ptosim::models

template <>
inline constexpr auto ptosim::isa::kNames<ptosim::models::Basis> =
    std::array{"measured", "documented", "vendor-model", "assumed"};
