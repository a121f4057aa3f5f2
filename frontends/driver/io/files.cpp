#include "frontends/driver/io/files.hpp"

#include <boost/algorithm/string/case_conv.hpp>
#include <cctype>
#include <cerrno>
#include <fstream>

#include "frontends/driver/io/file_guard.hpp"

namespace ptosim::driver {
namespace {

namespace fs = std::filesystem;

std::string last_error_text() { return std::generic_category().message(errno); }

}  // namespace

std::string extension_of(const fs::path& path) {
  return boost::to_lower_copy(path.extension().string(), std::locale::classic());
}

bool is_same_file(const fs::path& a, const fs::path& b) {
  std::error_code missing;
  return fs::equivalent(a, b, missing);
}

std::string head_of(const fs::path& path, std::size_t bytes) {
  if (std::error_code error; !fs::is_regular_file(path, error)) return "";
  std::string head(bytes, '\0');
  std::ifstream in(path, std::ios::binary);
  head.resize(in.read(head.data(), std::ssize(head)).gcount());
  return head;
}

int64_t size_of_file(const fs::path& path, const sim::Location& named_at) {
  FileGuard::add_input(path);
  std::error_code error;
  const auto size = static_cast<int64_t>(fs::file_size(path, error));
  if (error == std::errc::not_supported) throw bad_input(named_at, "{} is not a regular file", path.string());
  if (error) throw bad_input(named_at, "cannot read {}: {}", path.string(), error.message());
  return size;
}

// No file stays open, as a launch may have more inputs than a process may have descriptors.
void read_into(std::span<std::byte> bytes, const fs::path& path, int64_t offset, const sim::Location& named_at) {
  std::ifstream in;
  in.rdbuf()->pubsetbuf(nullptr, 0);
  in.open(path, std::ios::binary);
  if (!in.seekg(offset).read(reinterpret_cast<char*>(bytes.data()), std::ssize(bytes)))
    throw bad_input(named_at, "cannot read {}: {}", path.string(), in.eof() ? "it ends early" : last_error_text());
}

std::string read_part(const fs::path& path, int64_t offset, int64_t bytes, const sim::Location& named_at) {
  std::string contents(bytes, '\0');
  read_into(std::as_writable_bytes(std::span(contents)), path, offset, named_at);
  return contents;
}

std::string read_text(const fs::path& path, const sim::Location& named_at) {
  const int64_t size = size_of_file(path, named_at);
  if (size > kMaxTextBytes) throw bad_input(named_at, "{} is larger than {} MiB", path.string(), kMaxTextBytes >> 20);
  return read_part(path, 0, size, named_at);
}

void require_within_file_limit(int64_t bytes, const sim::Limits& limits, const sim::Location& named_at) {
  if (bytes <= limits.file_bytes) return;
  throw bad_input(named_at, "the kernel is larger than {}; {}", sim::size_text(limits.file_bytes),
                  how_to_raise(limits, &sim::Limits::file_bytes));
}

void read_source(traces::Sources& sources, const sim::Location& location) {
  if (location.line == 0 || sources.files().contains(location.file)) return;
  try {
    sources.add(location.file, read_text(location.file, location));
  } catch (const sim::Error&) {
    // This is no error: a #line may name any file, and a host program may run far from its sources.
    return;
  }
}

void read_sources_of_problems(traces::Report& report) {
  for (const sim::Finding& finding : report.findings) {
    for (const sim::Location& location : finding.locations) read_source(report.sources, location);
  }
  for (const traces::Comparison& comparison : report.comparisons) {
    for (const traces::Comparison::Culprit& culprit : comparison.culprits) {
      if (culprit.location) read_source(report.sources, *culprit.location);
    }
  }
}

bool is_there(const fs::path& path) {
  std::error_code error;
  return fs::exists(path, error);
}

}  // namespace ptosim::driver
