// What a launch on several devices adds to its arguments.
#pragma once

#include <filesystem>

#include "sim/api/buffer.hpp"

namespace ptosim::driver {

/// The value that makes a buffer of i64 hold what context_source gives.
inline constexpr std::string_view kContextValue = "comm_context";
/// Addresses have room for this many buffers, over all ranks.
inline constexpr int kMaxBuffers = 1 << 15;

/// pto-isa's CommDeviceContext for one rank, with zeros after it, and its size. A rank's window is all of its buffers.
std::pair<sim::Buffer::Source, int64_t> context_source(int rank, int ranks, int64_t buffers_per_rank);

/// With the rank's number in place of each {rank}.
std::filesystem::path path_for_rank(const std::filesystem::path& path, int rank);

/// The path of rank 0, and those of the other ranks that exist.
std::vector<std::filesystem::path> paths_for_ranks(const std::filesystem::path& path);

}  // namespace ptosim::driver
