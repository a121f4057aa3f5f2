// The fuzz targets. Each takes any bytes, and aborts if ptosim answers with anything but a well-formed report.
#pragma once

#include <span>
#include <string>

namespace ptosim::fuzz {

struct Target {
  std::string_view name;
  void (*try_input)(const std::string& bytes);
  double share_of_byte_edits;  // The others change a whole number, word or line.
};

std::span<const Target> targets();

}  // namespace ptosim::fuzz
