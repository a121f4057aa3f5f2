#include "frontends/cpp/source/cache.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/stat.h>
#include <unistd.h>

#include <boost/uuid/name_generator_sha1.hpp>
#include <boost/uuid/uuid_io.hpp>
#include <fstream>
#include <map>

#include "frontends/support/process.hpp"

namespace ptosim::cpp {
namespace {

namespace fs = std::filesystem;

/// Returns the cache's folder, and creates it for this user alone. An existing folder that PTOSIM_CACHE names keeps its
/// mode, since it may be /tmp.
std::optional<fs::path> cache_folder() {
  for (const auto& [variable, below] :
       {std::pair("PTOSIM_CACHE", ""), std::pair("XDG_CACHE_HOME", "ptosim"), std::pair("HOME", ".cache/ptosim")}) {
    const char* value = std::getenv(variable);
    if (value == nullptr || *value == '\0') continue;
    const fs::path folder = fs::path(value) / below;
    std::error_code ignored;
    if (fs::create_directories(folder, ignored) || *below != '\0')
      fs::permissions(folder, fs::perms::owner_all, ignored);
    return folder;
  }
  return std::nullopt;
}

/// Returns the contents of a file, or "" unless this user alone can write it. It reads through the descriptor that it
/// has examined, so the file cannot be swapped in between.
std::string private_contents_of(const fs::path& path) {
  const int file = open(path.c_str(), O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
  if (file < 0) return "";
  struct stat status {};
  const bool is_private = fstat(file, &status) == 0 && S_ISREG(status.st_mode) && status.st_uid == geteuid() &&
                          (status.st_mode & (S_IWGRP | S_IWOTH)) == 0;
  std::string contents = is_private ? contents_of(fmt::format("/proc/self/fd/{}", file)) : "";
  close(file);
  return contents;
}

/// Returns an entry's file name. It includes the user id, so users who share a folder do not replace each other's
/// entries.
std::string entry_name(const std::string& key) { return fmt::format("{}-{}", key, geteuid()); }

/// Returns what an entry ends with, so that a damaged or a renamed one does not pass. It is quick, as a precompiled
/// header is large, and it need not resist forgery, as only this user can write the entry.
std::string checksum_of(const std::string& key, std::string_view contents) {
  return fmt::format("{}{:016x}", key, std::hash<std::string_view>()(contents));
}

}  // namespace

std::string digest_of(const std::vector<std::string_view>& inputs) {
  boost::uuids::uuid digest{};
  for (const std::string_view input : inputs)
    digest = boost::uuids::name_generator_sha1(digest)(input.data(), input.size());
  return to_string(digest);
}

std::optional<std::string> find_in_cache(const std::string& key) {
  const std::optional<fs::path> folder = cache_folder();
  std::string entry = folder ? private_contents_of(*folder / entry_name(key)) : "";
  const std::size_t checksum_size = checksum_of(key, "").size();
  if (!folder || entry.size() < checksum_size) return std::nullopt;
  const std::string checksum = entry.substr(entry.size() - checksum_size);
  entry.resize(entry.size() - checksum_size);
  if (checksum != checksum_of(key, entry)) return std::nullopt;
  utimensat(AT_FDCWD, (*folder / entry_name(key)).c_str(), nullptr, AT_SYMLINK_NOFOLLOW);
  return entry;
}

fs::path folder_in_cache(const std::string& key) {
  fs::path folder = fs::absolute(cache_folder().value_or(fs::temp_directory_path()) / entry_name(key));
  const std::string problem = fmt::format("cannot use {}; set PTOSIM_CACHE to a folder of your own", folder.string());
  struct stat status {};
  if ((mkdir(folder.c_str(), S_IRWXU) != 0 && errno != EEXIST) || lstat(folder.c_str(), &status) != 0)
    throw std::system_error(errno, std::generic_category(), problem);
  if (!S_ISDIR(status.st_mode) || status.st_uid != geteuid() || (status.st_mode & (S_IWGRP | S_IWOTH)) != 0)
    throw std::system_error(EPERM, std::generic_category(), problem);
  return folder;
}

void trim_cache(std::string_view prefix, std::size_t kept) {
  const std::optional<fs::path> folder = cache_folder();
  if (!folder) return;
  const std::size_t name_size = entry_name(std::string(prefix) + digest_of({})).size();
  std::multimap<fs::file_time_type, fs::path, std::greater<>> entries;
  std::error_code error;
  for (fs::directory_iterator each(*folder, error), end; each != end; each.increment(error)) {
    const std::string name = each->path().filename();
    if (name.size() == name_size && name.starts_with(prefix) && name.ends_with(entry_name("")))
      entries.emplace(each->last_write_time(error), each->path());
  }
  for (auto entry = std::next(entries.begin(), std::min(kept, entries.size())); entry != entries.end(); ++entry)
    fs::remove(entry->second, error);
}

void add_to_cache(const std::string& key, const std::string& contents) {
  const std::optional<fs::path> folder = cache_folder();
  if (!folder) return;
  try {
    TemporaryFiles::clear_abandoned(*folder);
    TemporaryFiles temporary(*folder);
    const std::string draft = temporary.new_path();
    create_file(draft, S_IRUSR | S_IWUSR);
    if ((std::ofstream(draft, std::ios::binary) << contents << checksum_of(key, contents)).flush())
      fs::rename(draft, *folder / entry_name(key));
  } catch (const std::system_error&) {
    return;
  }
}

}  // namespace ptosim::cpp
