// What the compiler has built before, by the content of all that went into it. Any number of one user's jobs
// may share it. An entry is native code, so only its owner may read or write it.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace ptosim::cpp {

std::string digest_of(const std::vector<std::string_view>& inputs);

/// An entry gives nothing if it is missing or damaged, or if another user could have written it.
std::optional<std::string> find_in_cache(const std::string& key);
/// A cache that cannot be written only costs time.
void add_to_cache(const std::string& key, const std::string& contents);

}  // namespace ptosim::cpp
