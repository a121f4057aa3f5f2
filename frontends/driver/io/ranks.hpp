// The arguments of a launch on several devices: the communication context, and the files of each rank.
#pragma once

#include <filesystem>

#include "sim/api/buffer.hpp"

namespace ptosim::driver {

/// The value of --arg or "fill" that gives a buffer of i64 the contents from context_source().
inline constexpr std::string_view kContextValue = "comm_context";
/// Addresses have room for this many buffers, over all ranks.
inline constexpr int kMaxBuffers = 1 << 15;

/// Returns the contents and the size of pto-isa's CommDeviceContext for one rank. Any bytes after it are zero. A rank's
/// window is all of its buffers.
std::pair<sim::Buffer::Source, int64_t> context_source(int rank, int ranks, int64_t buffers_per_rank);

/// Returns the path with the rank's number in place of each {rank}.
std::filesystem::path path_for_rank(const std::filesystem::path& path, int rank);

/// Returns the path for rank 0, and the paths for the other ranks whose files exist.
std::vector<std::filesystem::path> paths_for_ranks(const std::filesystem::path& path);

}  // namespace ptosim::driver
