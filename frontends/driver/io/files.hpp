#pragma once

#include <filesystem>
#include <functional>
#include <ostream>
#include <span>
#include <string>
#include <vector>

#include "frontends/support/bad_input.hpp"
#include "sim/api/finding.hpp"
#include "sim/support/limits.hpp"
#include "traces/report.hpp"

namespace ptosim::driver {

/// The limit on text that is no kernel, such as a case or a chip.
inline constexpr int64_t kMaxTextBytes = int64_t{64} << 20;

/// In lower case, with its dot.
std::string extension_of(const std::filesystem::path& path);

bool is_there(const std::filesystem::path& path);
/// False if either is missing.
bool is_same_file(const std::filesystem::path& a, const std::filesystem::path& b);
/// The first bytes, to tell the kind of a file by. Empty for anything but a regular file that can be read.
std::string head_of(const std::filesystem::path& path, std::size_t bytes);

/// These throw a sim::Error that stands at `named_at`, the place that names the file. Every reader starts
/// with size_of_file, which tells the FileGuard that the file is an input.
int64_t size_of_file(const std::filesystem::path& path, const sim::Location& named_at);
void read_into(std::span<std::byte> bytes, const std::filesystem::path& path, int64_t offset,
               const sim::Location& named_at);
std::string read_part(const std::filesystem::path& path, int64_t offset, int64_t bytes, const sim::Location& named_at);
std::string read_text(const std::filesystem::path& path, const sim::Location& named_at);
void require_within_file_limit(int64_t bytes, const sim::Limits& limits, const sim::Location& named_at);

/// Adds the location's file, if it is not there yet and can be read.
void read_source(traces::Sources& sources, const sim::Location& location);
/// The same for each place at which a finding or a mismatch stands.
void read_sources_of_problems(traces::Report& report);

using Writer = std::function<void(std::ostream&)>;

}  // namespace ptosim::driver
