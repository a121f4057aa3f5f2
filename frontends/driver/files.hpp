#pragma once

#include <filesystem>
#include <functional>
#include <ostream>
#include <string>

#include "sim/finding.hpp"

namespace ptosim::driver {

/// The limit on a kernel or a case.
inline constexpr int64_t kMaxTextBytes = int64_t{64} << 20;

template <typename... Args>
sim::Error bad_input(sim::Location at, fmt::format_string<Args...> format, Args&&... args) {
  return {sim::FindingKind::InvalidInput, std::move(at), fmt::format(format, std::forward<Args>(args)...)};
}

/// In lower case, with its dot.
std::string extension_of(const std::filesystem::path& path);

/// These throw a sim::Error that stands at `named_at`, the place that names the file.
int64_t size_of_file(const std::filesystem::path& path, const sim::Location& named_at);
std::string read_part(const std::filesystem::path& path, int64_t offset, int64_t bytes, const sim::Location& named_at);
std::string read_text(const std::filesystem::path& path, const sim::Location& named_at);

/// Creates the file's folder, and replaces the file only once all of the new one is written.
void write_file(const std::filesystem::path& path, const std::function<void(std::ostream&)>& write);

}  // namespace ptosim::driver
