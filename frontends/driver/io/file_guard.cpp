#include "frontends/driver/io/file_guard.hpp"

#include <sys/stat.h>

#include <stdexcept>

#include "frontends/driver/io/file_set.hpp"
#include "frontends/driver/io/files.hpp"

namespace ptosim::driver {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kInput = "an input of the run";

thread_local FileGuard* innermost = nullptr;

sim::Error refusal(const fs::path& path, std::string_view what) {
  return bad_input({path}, "this is {}, so it is not overwritten; choose another place", what);
}

sim::Error shared_folder(const fs::path& folder, const std::string& kernel, const std::string& other) {
  return bad_input({folder}, "the files of {} and of {} are both to go to this folder; choose another place", other,
                   kernel);
}

}  // namespace

FileGuard::Identity::Identity(const fs::path& path) : spelt(path), resolved(resolve(path)) {
  if (struct stat status{}; stat(resolved.c_str(), &status) == 0) inode = {status.st_dev, status.st_ino};
}

void FileGuard::Files::add(const Identity& file) {
  by_path.emplace(file.resolved, file.spelt);
  if (file.inode) by_inode[*file.inode] = file.resolved;
}

const fs::path* FileGuard::Files::find(const Identity& file) const {
  if (const auto same = by_path.find(file.resolved); same != by_path.end()) return &same->second;
  const auto linked = file.inode ? by_inode.find(*file.inode) : by_inode.end();
  // If the known file has been replaced since, its old inode may now belong to another file.
  return linked != by_inode.end() && is_same_file(linked->second, file.resolved) ? &by_path.at(linked->second)
                                                                                 : nullptr;
}

FileGuard::FileGuard() : outer_(innermost) { innermost = this; }

FileGuard::~FileGuard() { innermost = outer_; }

FileGuard& FileGuard::current() {
  if (innermost == nullptr) throw std::logic_error("a file is to be written without a FileGuard");
  return *innermost;
}

const fs::path* FileGuard::find(Files FileGuard::*files, const Identity& file) const {
  const fs::path* found = (this->*files).find(file);
  return found == nullptr && outer_ != nullptr ? outer_->find(files, file) : found;
}

void FileGuard::add_input(const fs::path& path) {
  if (innermost == nullptr || path.empty()) return;
  const Identity file(path);
  innermost->inputs_.add(file);
  if (const fs::path* output = innermost->find(&FileGuard::outputs_, file)) throw refusal(*output, kInput);
}

void FileGuard::add_output(const fs::path& path, OutputKind kind, const fs::path& folder) {
  if (is_stream(path)) return;
  FileGuard& guard = current();
  const Identity file(path);
  if (guard.find(&FileGuard::inputs_, file) != nullptr) throw refusal(path, kInput);
  if (guard.find(&FileGuard::outputs_, file) != nullptr)
    throw bad_input({path}, "two files of this command are to go here; choose another place for one");
  guard.refuse_users_work(path, kind, folder);
  require_writable(path);
  guard.outputs_.add(file);
}

void FileGuard::refuse_users_work(const fs::path& path, OutputKind kind, const fs::path& folder) {
  if (std::error_code error; !fs::is_regular_file(path, error)) return;
  if (std::error_code error;
      (is_same_file(path, "/dev/stdout") || is_same_file(path, "/dev/stderr")) && !fs::is_empty(path, error))
    throw refusal(path, "a log that this command prints to");
  if (kind != OutputKind::Repair && is_source(path)) throw refusal(path, "a kernel or its source");
  // An earlier report needs no search for cases: no case names one, and a folder may hold thousands to open.
  if (earlier_report_at(path)) return;
  for (const fs::path& owner : stored_cases().owners_of(path)) {
    if (kind == OutputKind::Goldens && is_same_file(owner, folder / "case.json")) continue;
    throw refusal(path, is_same_file(owner, path) ? "a stored case" : "a file of the stored case " + owner.string());
  }
  if (kind == OutputKind::Report && is_data(path)) throw refusal(path, "a file of data");
  if (kind == OutputKind::Report && is_chip(path)) throw refusal(path, "the description of a chip");
}

void FileGuard::reserve_folder(const fs::path& folder, const std::string& kernel) {
  FileGuard& guard = current();
  const auto [known, is_new] = guard.folders_.emplace(resolve(folder), kernel);
  if (!is_new) throw shared_folder(folder, kernel, known->second);
  // Search for cases now, so that the workers inherit the result and do not each repeat the search.
  if (is_there(folder)) guard.stored_cases().search(fs::path(known->first).parent_path());
}

void FileGuard::require_own_folder(const fs::path& folder, const std::string& kernel) {
  const std::string resolved = resolve(folder);
  for (const FileGuard* guard = innermost; guard != nullptr; guard = guard->outer_) {
    const auto known = guard->folders_.find(resolved);
    if (known != guard->folders_.end() && known->second != kernel) throw shared_folder(folder, kernel, known->second);
  }
}

void FileGuard::confirm_output(const fs::path& path) {
  const Identity file(path);
  if (current().find(&FileGuard::outputs_, file) == nullptr)
    throw std::logic_error(path.string() + " is to be written, but is no output of the FileGuard");
  if (current().find(&FileGuard::inputs_, file) != nullptr) throw refusal(path, kInput);
}

std::vector<std::string> FileGuard::inputs() const {
  std::vector<std::string> paths;
  paths.reserve(inputs_.by_path.size());
  for (const auto& input : inputs_.by_path) paths.push_back(input.first);
  return paths;
}

std::optional<std::string> FileGuard::output_among(const std::vector<std::string>& files) const {
  if (outputs_.by_path.empty()) return std::nullopt;
  for (const std::string& file : files) {
    if (const fs::path* output = outputs_.find(Identity(file))) return *output;
  }
  return std::nullopt;
}

}  // namespace ptosim::driver
