// The one rule for every output of every command. An output never replaces:
// - a file that the command reads, under any of its names;
// - another output of the command;
// - a kernel or a header;
// - a stored case, or a file that one names.
#pragma once

#include <sys/types.h>

#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "frontends/driver/io/users_work.hpp"

namespace ptosim::driver {

/// What an output is decides which of the user's files it may take the place of.
enum class OutputKind : uint8_t {
  Report,   // A result, a trace or a page. It also spares chips, and .bin, .npy and .npz files.
  Product,  // A buffer, a dump, a chip or what a build makes.
  Goldens,  // It may replace the files of the case.json in its own folder.
  Repair,   // It may replace a kernel, once the caller has decided that it is the right one.
};

/// Knows the inputs and the outputs of a command, or of one kernel's part of it. While it lives, the static functions
/// of its thread go to it. They also consult the guards around it, which a worker inherits from its parent.
/// Those that refuse a file throw a sim::Error.
class FileGuard {
 public:
  FileGuard();
  ~FileGuard();
  FileGuard(const FileGuard&) = delete;
  FileGuard& operator=(const FileGuard&) = delete;

  /// Refuses a file that is an output. Without a guard it does nothing.
  static void add_input(const std::filesystem::path& path);
  /// Refuses a file that the rule protects, or that cannot be written. `folder` is that of the goldens.
  static void add_output(const std::filesystem::path& path, OutputKind kind, const std::filesystem::path& folder = {});
  /// Keeps a folder for the outputs of one kernel of a batch. Refuses one that another kernel has.
  static void reserve_folder(const std::filesystem::path& folder, const std::string& kernel);
  /// Refuses a folder in which this kernel's files would meet another's.
  static void require_own_folder(const std::filesystem::path& folder, const std::string& kernel);
  /// The last check before an output is written: refuses one that has turned out to be an input.
  static void confirm_output(const std::filesystem::path& path);

  /// As absolute paths.
  std::vector<std::string> inputs() const;
  /// One of these files that is an output of this guard, as that was spelt.
  std::optional<std::string> output_among(const std::vector<std::string>& files) const;

 private:
  /// A file under any of its names: the resolved path covers symbolic links, and the inode hard ones.
  struct Identity {
    explicit Identity(const std::filesystem::path& path);

    std::filesystem::path spelt;
    std::filesystem::path resolved;
    std::optional<std::pair<dev_t, ino_t>> inode;
  };

  struct Files {
    void add(const Identity& file);
    /// How the file was spelt when it was added.
    const std::filesystem::path* find(const Identity& file) const;

    std::map<std::string, std::filesystem::path> by_path;     // The spelling of each resolved path.
    std::map<std::pair<dev_t, ino_t>, std::string> by_inode;  // The resolved path of each.
  };

  static FileGuard& current();
  /// Looks in this guard and in those around it.
  const std::filesystem::path* find(Files FileGuard::*files, const Identity& file) const;
  StoredCases& stored_cases() { return outer_ != nullptr ? outer_->stored_cases() : stored_cases_; }
  void refuse_users_work(const std::filesystem::path& path, OutputKind kind, const std::filesystem::path& folder);

  FileGuard* outer_;
  Files inputs_;
  Files outputs_;
  std::map<std::string, std::string> folders_;  // The kernel of each.
  StoredCases stored_cases_;
};

}  // namespace ptosim::driver
