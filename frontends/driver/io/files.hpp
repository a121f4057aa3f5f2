// Reads input files, with errors that point to the place that named the file.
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

/// The limit on the size of a text file that is not a kernel, such as a case or a chip description.
inline constexpr int64_t kMaxTextBytes = int64_t{64} << 20;

/// Returns the extension in lower case, with its dot.
std::string extension_of(const std::filesystem::path& path);

bool is_there(const std::filesystem::path& path);
/// Whether two paths name the same file. False if either is missing.
bool is_same_file(const std::filesystem::path& a, const std::filesystem::path& b);
/// Returns a file's first bytes, to tell its kind by. Empty for anything but a regular file that can be read.
std::string head_of(const std::filesystem::path& path, std::size_t bytes);

/// These functions throw a sim::Error that is located at `named_at`, the place that names the file. Every reader starts
/// with size_of_file, which tells the FileGuard that the file is an input.
int64_t size_of_file(const std::filesystem::path& path, const sim::Location& named_at);
void read_into(std::span<std::byte> bytes, const std::filesystem::path& path, int64_t offset,
               const sim::Location& named_at);
std::string read_part(const std::filesystem::path& path, int64_t offset, int64_t bytes, const sim::Location& named_at);
std::string read_text(const std::filesystem::path& path, const sim::Location& named_at);
void require_within_file_limit(int64_t bytes, const sim::Limits& limits, const sim::Location& named_at);

/// Adds the text of the location's file to `sources`, if it is not there yet and can be read.
void read_source(traces::Sources& sources, const sim::Location& location);
/// Calls read_source() for the location of each finding and each mismatch in the report.
void read_sources_of_problems(traces::Report& report);

/// A function that writes the contents of one file.
using Writer = std::function<void(std::ostream&)>;

}  // namespace ptosim::driver
