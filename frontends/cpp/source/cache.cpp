#include "frontends/cpp/source/cache.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <boost/uuid/name_generator_sha1.hpp>
#include <boost/uuid/uuid_io.hpp>
#include <fstream>
#include <random>

#include "frontends/cpp/source/process.hpp"

namespace ptosim::cpp {
namespace {

namespace fs = std::filesystem;

std::optional<fs::path> cache_folder() {
  for (const auto& [variable, below] :
       {std::pair("PTOSIM_CACHE", ""), std::pair("XDG_CACHE_HOME", "ptosim"), std::pair("HOME", ".cache/ptosim")}) {
    if (const char* value = std::getenv(variable); value != nullptr && *value != '\0') return fs::path(value) / below;
  }
  return std::nullopt;
}

}  // namespace

std::string digest_of(const std::vector<std::string_view>& inputs) {
  boost::uuids::uuid digest{};
  for (const std::string_view input : inputs)
    digest = boost::uuids::name_generator_sha1(digest)(input.data(), input.size());
  return to_string(digest);
}

// An entry ends with the digest of its contents.
std::optional<std::string> find_in_cache(const std::string& key) {
  const std::optional<fs::path> folder = cache_folder();
  std::string entry = folder ? contents_of(*folder / key) : "";
  if (entry.size() < key.size()) return std::nullopt;
  const std::string digest = entry.substr(entry.size() - key.size());
  entry.resize(entry.size() - key.size());
  return digest == digest_of({entry}) ? std::optional(std::move(entry)) : std::nullopt;
}

void add_to_cache(const std::string& key, const std::string& contents) {
  const std::optional<fs::path> folder = cache_folder();
  if (!folder) return;
  std::error_code error;
  fs::create_directories(*folder, error);
  // Jobs in other containers may have the same process id.
  const fs::path draft = *folder / fmt::format("{}.{:x}.tmp", key, std::random_device()());
  const Leftover leftover(draft);
  if ((std::ofstream(draft, std::ios::binary) << contents << digest_of({contents})).flush())
    fs::rename(draft, *folder / key, error);
  fs::remove(draft, error);
}

}  // namespace ptosim::cpp
