#include "sim/support/spilling_vector.hpp"

#include <unistd.h>

#include <cstdlib>
#include <filesystem>
#include <system_error>

namespace ptosim::sim {
namespace {

/// A short write sets no error, and means a full disk.
std::system_error failure(int64_t result) {
  return {result < 0 ? errno : ENOSPC, std::generic_category(),
          "cannot keep the records of a long run in the temporary folder, which TMPDIR names"};
}

}  // namespace

SpillStore::~SpillStore() {
  if (file_ >= 0) close(file_);
}

bool SpillStore::may_keep(int64_t bytes) {
  if (kept_bytes_ + bytes > kBudgetBytes) return false;
  kept_bytes_ += bytes;
  return true;
}

int64_t SpillStore::write(std::span<const std::byte> bytes) {
  if (file_ < 0) {
    std::string name = std::filesystem::temp_directory_path() / "ptosim-XXXXXX";
    file_ = mkstemp(name.data());
    if (file_ < 0) throw failure(file_);
    unlink(name.c_str());
  }
  const int64_t written = pwrite(file_, bytes.data(), bytes.size(), written_bytes_);
  if (written != std::ssize(bytes)) throw failure(written);
  written_bytes_ += written;
  return written_bytes_ - written;
}

void SpillStore::read(int64_t offset, std::span<std::byte> bytes) const {
  const int64_t got = pread(file_, bytes.data(), bytes.size(), offset);
  if (got != std::ssize(bytes)) throw failure(got);
}

}  // namespace ptosim::sim
