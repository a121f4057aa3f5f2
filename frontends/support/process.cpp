#include "frontends/support/process.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <spawn.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include <fstream>
#include <sstream>

namespace ptosim {

namespace fs = std::filesystem;

ScratchFolder::ScratchFolder() {
  try {
    const fs::path outer = fs::temp_directory_path();
    TemporaryFiles::clear_abandoned(outer);
    folder_ = temporary_.emplace(outer).new_path();
    if (mkdir(folder_.c_str(), S_IRWXU) != 0) throw std::system_error(errno, std::generic_category());
  } catch (const std::system_error& error) {
    throw std::system_error(error.code(), "cannot use the temporary folder, which TMPDIR names");
  }
}

std::string ScratchFolder::new_path(std::string_view extension) {
  return folder_ / fmt::format("{}{}", ++files_, extension);
}

void ScratchFolder::require_room() {
  // A compiler that fails for lack of room cannot even say so.
  constexpr std::size_t kProbeBytes = 1 << 20;
  write(".probe", std::string(kProbeBytes, ' '));
}

std::string ScratchFolder::write(std::string_view extension, std::string_view contents) {
  std::string path = new_path(extension);
  if (!(std::ofstream(path, std::ios::binary) << contents).flush())
    throw std::system_error(errno, std::generic_category(), "cannot write to the temporary folder, which TMPDIR names");
  return path;
}

Process::Process(const std::vector<std::string>& command, ScratchFolder& scratch) : log_(scratch.new_path(".log")) {
  std::vector<char*> words(command.size() + 1);
  for (std::size_t i = 0; i < command.size(); ++i) words[i] = const_cast<char*>(command[i].c_str());
  posix_spawn_file_actions_t streams;
  posix_spawn_file_actions_init(&streams);
  posix_spawn_file_actions_addopen(&streams, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
  posix_spawn_file_actions_addopen(&streams, STDOUT_FILENO, log_.c_str(), O_WRONLY | O_CREAT, S_IRUSR | S_IWUSR);
  posix_spawn_file_actions_adddup2(&streams, STDOUT_FILENO, STDERR_FILENO);
  // The child gets a process group of its own, so that whatever a compiler starts can be stopped with it.
  posix_spawnattr_t group;
  posix_spawnattr_init(&group);
  posix_spawnattr_setflags(&group, POSIX_SPAWN_SETPGROUP);
  const int error = posix_spawnp(&pid_, words.front(), &streams, &group, words.data(), environ);
  posix_spawnattr_destroy(&group);
  posix_spawn_file_actions_destroy(&streams);
  if (error != 0) throw std::system_error(error, std::generic_category(), "cannot run " + command.front());
  cleanup_.emplace(pid_);
}

bool Process::succeeds() {
  while (pid_ != 0 && waitpid(pid_, &status_, 0) < 0 && errno == EINTR) {
  }
  pid_ = 0;
  cleanup_.reset();
  return status_ == 0;
}

std::string Process::output() const { return contents_of(log_); }

std::string contents_of(const fs::path& path) {
  std::ostringstream contents;
  contents << std::ifstream(path, std::ios::binary).rdbuf();
  return std::move(contents).str();
}

void create_file(const fs::path& path, mode_t mode) {
  const int file = open(path.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);
  if (file < 0) throw std::system_error(errno, std::generic_category());
  close(file);
}

}  // namespace ptosim
