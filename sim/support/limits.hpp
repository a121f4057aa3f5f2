// The limits on input that a user can change. They lie above real use, and keep bad input from taking hours or
// exhausting the machine.
#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>

namespace ptosim::sim {

/// The value of each limit. The rows of kLimits say what they mean.
struct Limits {
  int64_t file_bytes = int64_t{64} << 20;
  int64_t nesting = 200;
  int64_t ops = 2'000'000;
  int64_t buffer_bytes = int64_t{64} << 30;
  int64_t blocks = 65535;
  int64_t instructions = 50'000'000;
};

/// One of the limits, as a pointer to its member.
using Limit = int64_t Limits::*;

/// The description of one limit: its command-line option, its highest allowed value and its help text.
struct LimitInfo {
  Limit limit;
  std::string_view option;
  int64_t ceiling;
  bool is_size;
  std::string_view what;
};

inline constexpr std::array kLimits{
    // Each comment here gives the reason for the next row's ceiling. Columns are counted in an int.
    LimitInfo{&Limits::file_bytes, "--max-file-size", int64_t{1} << 30, true, "The size of a kernel's file"},
    // Parsing, lowering and running all recurse.
    LimitInfo{&Limits::nesting, "--max-nesting", 1000, false, "The depth of regions and calls in IR"},
    LimitInfo{&Limits::ops, "--max-ops", 1 << 28, false, "The ops of an IR file, counting each call as its callee's"},
    // The buffers of a launch share one address space.
    LimitInfo{&Limits::buffer_bytes, "--max-buffer-size", int64_t{256} << 30, true, "The size of one buffer"},
    LimitInfo{&Limits::blocks, "--max-blocks", 1 << 20, false, "The blocks of a launch"},
    // A clock counts a pipe's ops in 32 bits.
    LimitInfo{&Limits::instructions, "--max-instructions", UINT32_MAX, false,
              "The instructions of a launch, and its loop iterations"},
};

constexpr const LimitInfo& info_of(Limit limit) {
  const LimitInfo* row = kLimits.data();
  while (row->limit != limit) ++row;
  return *row;
}

/// Formats a size, such as "64 MiB" or "1000 bytes".
std::string size_text(int64_t bytes);
/// Returns the end of an error message, which names the option that raises the limit, or says that it goes no higher.
std::string how_to_raise(const Limits& limits, Limit limit);

}  // namespace ptosim::sim
