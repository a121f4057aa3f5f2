// The cache of compiled code, keyed by a digest of everything that went into each build. Any number of one user's jobs
// may share it. An entry is native code, so only its owner may read or write it.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace ptosim::cpp {

std::string digest_of(const std::vector<std::string_view>& inputs);

/// Returns the contents of an entry, or nothing if it is missing or damaged, or if another user could have written it.
std::optional<std::string> find_in_cache(const std::string& key);
/// Stores an entry. Failures are ignored, since a cache that cannot be written only costs time.
void add_to_cache(const std::string& key, const std::string& contents);
/// Returns the absolute path of a folder in the cache, and creates it for this user alone. Throws a std::system_error
/// if that fails, or if another user could write there.
std::filesystem::path folder_in_cache(const std::string& key);
/// Deletes this user's entries whose keys start with `prefix`, except for the `kept` that were used last.
void trim_cache(std::string_view prefix, std::size_t kept);

}  // namespace ptosim::cpp
