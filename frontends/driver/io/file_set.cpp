#include "frontends/driver/io/file_set.hpp"

#include <sys/stat.h>
#include <unistd.h>

#include <fstream>

#include "frontends/driver/io/file_guard.hpp"
#include "frontends/support/process.hpp"

namespace ptosim::driver {
namespace {

namespace fs = std::filesystem;

std::system_error last_error() { return {errno, std::generic_category()}; }

/// Does the work, and turns a std::system_error into a sim::Error that is located at the path.
void while_writing(const fs::path& path, std::string_view what, const std::function<void()>& work) {
  try {
    work();
  } catch (const std::system_error& error) {
    throw bad_input({path}, "cannot write {}: {}", what, error.code().message());
  }
}

void write_to(const fs::path& file, const Writer& write) {
  std::ofstream out(file, std::ios::binary);
  if (out) write(out);
  out.close();
  if (!out) throw last_error();
}

void write_draft(const fs::path& draft, const fs::path& target, const Writer& write, bool is_program) {
  constexpr mode_t kReadable = S_IRUSR | S_IRGRP | S_IROTH;
  struct stat earlier {};
  const bool replaces = stat(target.c_str(), &earlier) == 0;
  create_file(draft, replaces ? S_IRUSR | S_IWUSR : is_program ? ACCESSPERMS : DEFFILEMODE);
  write_to(draft, write);
  if (!replaces) return;
  // Only root may keep another user as the owner, and only a member may keep the group.
  if (chown(draft.c_str(), earlier.st_uid, earlier.st_gid) != 0) std::ignore = chown(draft.c_str(), -1, earlier.st_gid);
  const mode_t runnable = is_program && (earlier.st_mode & S_IXUSR) == 0 ? (earlier.st_mode & kReadable) >> 2 : 0;
  // A failure is ignored, since some file systems have no modes.
  chmod(draft.c_str(), (earlier.st_mode & ACCESSPERMS) | runnable);
}

/// Tries to create a file in the folder, or else in the nearest one above it that exists.
void try_folder(fs::path folder) {
  if (is_there(folder)) TemporaryFiles::clear_abandoned(folder);
  while (folder.has_relative_path() && !fs::exists(folder)) folder = folder.parent_path();
  const TemporaryFiles trial(folder);
}

}  // namespace

void FileSet::add(const fs::path& path, const Writer& write, bool is_program) {
  while_writing(path, "the file", [&] {
    if (is_stream(path)) return write_to(path, write);
    FileGuard::confirm_output(path);
    const fs::path target = resolve(path);
    const fs::path folder = target.parent_path();
    fs::create_directories(folder);
    drafts_.push_back({folders_.try_emplace(folder, folder).first->second.new_path(), target});
    write_draft(drafts_.back().file, target, write, is_program);
  });
}

void FileSet::commit() {
  const SignalBlocker whole;
  for (const Draft& draft : drafts_)
    while_writing(draft.target, "the file", [&] { fs::rename(draft.file, draft.target); });
  drafts_.clear();
  folders_.clear();
}

void write_file(const fs::path& path, const Writer& write) {
  FileSet files;
  files.add(path, write);
  files.commit();
}

bool is_stream(const fs::path& path) {
  std::error_code error;
  return fs::is_other(path, error);
}

void require_writable(const fs::path& path) {
  if (is_stream(path)) return;
  while_writing(path, "the file", [&] {
    const fs::path target = resolve(path);
    if (!path.has_filename() || fs::is_directory(target))
      throw bad_input({path}, "cannot write the file: {}", path.empty() ? "its name is empty" : "it is a directory");
    if (fs::exists(target) && access(target.c_str(), W_OK) != 0) throw last_error();
    // A link that cannot be followed, such as /dev/stdout to a deleted file, must not itself be replaced.
    if (fs::is_symlink(target)) throw std::system_error(ENOENT, std::generic_category());
    try_folder(target.parent_path());
  });
}

void require_writable_folder(const fs::path& folder) {
  while_writing(folder / "", "to the folder", [&] { try_folder(resolve(folder.empty() ? "." : folder)); });
}

void refuse_to_overwrite(const fs::path& path) {
  std::error_code error;
  if (fs::exists(fs::symlink_status(path, error)))
    throw bad_input({path}, "this file exists, so nothing was written; give --force or --overwrite to replace it");
}

}  // namespace ptosim::driver
