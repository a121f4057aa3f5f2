// The fuzz targets. Each takes any bytes, and aborts if ptosim answers with anything but a well-formed report.
#pragma once

#include <span>
#include <string>

namespace ptosim::fuzz {

/// One kind of input to fuzz, with the function that feeds it to ptosim.
struct Target {
  std::string_view name;
  void (*try_input)(const std::string& bytes);
  double share_of_byte_edits;  // The share of edits that change raw bytes. The rest change a number, a word or a line.
};

std::span<const Target> targets();

}  // namespace ptosim::fuzz
