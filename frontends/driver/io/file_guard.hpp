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

#include "frontends/driver/io/existing_files.hpp"

namespace ptosim::driver {

/// The kind of an output, which decides which of the user's files it may replace.
enum class OutputKind : uint8_t {
  Report,   // A result, a trace or a page. It never replaces a chip description, or a .bin, .npy or .npz file.
  Product,  // A buffer, a dump, a chip description or what a build makes.
  Goldens,  // A file of a golden folder. It may replace the files of the case.json in that folder.
  Repair,   // A repaired kernel. It may replace a kernel, once the caller has decided that it is the right one.
};

/// Knows the inputs and the outputs of a command, or of one kernel's part of it, and enforces the rule above. Guards
/// nest: the static functions act on their thread's innermost guard, and also consult the outer ones, which a worker
/// inherits from its parent. A function refuses a file by throwing a sim::Error.
class FileGuard {
 public:
  FileGuard();
  ~FileGuard();
  FileGuard(const FileGuard&) = delete;
  FileGuard& operator=(const FileGuard&) = delete;

  /// Registers an input, and refuses it if it is also an output. Without a guard it does nothing.
  static void add_input(const std::filesystem::path& path);
  /// Registers an output, and refuses it if the rule protects it or it cannot be written. For goldens, `folder` is
  /// their folder.
  static void add_output(const std::filesystem::path& path, OutputKind kind, const std::filesystem::path& folder = {});
  /// Reserves a folder for the outputs of one kernel of a batch. Refuses a folder that another kernel has.
  static void reserve_folder(const std::filesystem::path& folder, const std::string& kernel);
  /// Refuses a folder that is reserved for another kernel.
  static void require_own_folder(const std::filesystem::path& folder, const std::string& kernel);
  /// The last check before an output is written: refuses one that has turned out to be an input.
  static void confirm_output(const std::filesystem::path& path);

  /// Returns this guard's inputs, as absolute paths.
  std::vector<std::string> inputs() const;
  /// If one of these files is an output of this guard, returns that output's path as it was spelt.
  std::optional<std::string> output_among(const std::vector<std::string>& files) const;

 private:
  /// Identifies a file under any of its names: the resolved path covers symbolic links, and the inode hard links.
  struct Identity {
    explicit Identity(const std::filesystem::path& path);

    std::filesystem::path spelt;
    std::filesystem::path resolved;
    std::optional<std::pair<dev_t, ino_t>> inode;
  };

  /// A set of files, in which a file is found under any of its names.
  struct Files {
    void add(const Identity& file);
    /// Returns how the file was spelt when it was added, or null if it is not in the set.
    const std::filesystem::path* find(const Identity& file) const;

    std::map<std::string, std::filesystem::path> by_path;     // The spelling of each resolved path.
    std::map<std::pair<dev_t, ino_t>, std::string> by_inode;  // The resolved path of each inode.
  };

  static FileGuard& current();
  /// Looks in this guard and in those around it.
  const std::filesystem::path* find(Files FileGuard::*files, const Identity& file) const;
  StoredCases& stored_cases() { return outer_ != nullptr ? outer_->stored_cases() : stored_cases_; }
  void refuse_users_work(const std::filesystem::path& path, OutputKind kind, const std::filesystem::path& folder);

  FileGuard* outer_;
  Files inputs_;
  Files outputs_;
  std::map<std::string, std::string> folders_;  // The kernel that each folder is reserved for.
  StoredCases stored_cases_;
};

}  // namespace ptosim::driver
