// Loads a compiled kernel into this process.
#pragma once

#include <memory>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "ptosim/abi.hpp"
#include "sim/api/source_op.hpp"

struct Dwfl;
struct Dwfl_Module;

namespace ptosim::cpp {

/// A kernel's shared library, with its debug information. All the cores that run it share its code, and take turns
/// with its static variables.
class Image {
 public:
  /// One core's values of all the image's static variables.
  using Statics = std::vector<std::byte>;

  /// `source` is the path that it was built from. Throws a sim::Error if it cannot be loaded.
  Image(std::string_view bytes, std::string source);
  Image(const Image&) = delete;
  Image& operator=(const Image&) = delete;

  /// Returns the address of a symbol, even a hidden one, or null if the image lacks it.
  void* find(std::string_view symbol) const;
  abi::Link& link() const { return *link_; }
  bool contains(uintptr_t address) const { return address - link_->image_begin < link_->image_bytes; }
  /// Returns the source location of a code address, or nothing if that is in none of the user's own files.
  std::optional<sim::Location> locate(uintptr_t code) const;
  /// Does the same for an address in the user's pto-isa.
  std::optional<sim::Location> locate_in_pto_isa(uintptr_t code) const;
  /// The include folder of the pto-isa that the kernel is built on. It is empty for ptosim's own tile headers.
  const std::string& pto_isa() const { return pto_isa_; }
  /// Whether it was built for pto-isa's automatic mode.
  bool is_automatic() const { return find("ptosim_is_automatic") != nullptr; }
  /// The lines of the user's files that the image has code for, each with the column 0.
  const std::set<sim::Location>& lines_with_code() const;
  /// Returns the name that locations use for the file that the compiler knows by this path.
  std::string name_of_file(const std::string& path) const;

  // Each core has static variables of its own, which are copied into the image whenever that core runs.
  const Statics& initial_statics() const { return initial_; }
  std::span<const std::byte> current_statics() const { return data_; }
  /// Saves the variables of the core that ran last, and copies these in.
  void swap_in(Statics& statics);
  /// Returns the variables that are in the image, or null.
  Statics* holder() const { return holder_; }
  /// Restores the initial values, if these variables are the ones in the image.
  void swap_out(const Statics& statics);

  int64_t* block_index = nullptr;
  int64_t* block_count = nullptr;

 private:
  void find_segments(uintptr_t base);
  std::optional<sim::Location> line_of(uintptr_t code) const;
  bool is_in_pto_isa(std::string_view file) const { return !pto_isa_.empty() && file.starts_with(pto_isa_ + "/"); }

  std::string source_;
  std::string pto_isa_;
  std::shared_ptr<int> file_;
  std::shared_ptr<void> library_;
  std::shared_ptr<Dwfl> debug_info_;
  Dwfl_Module* module_ = nullptr;
  abi::Link* link_ = nullptr;
  std::span<std::byte> data_;
  Statics initial_;
  mutable std::optional<std::set<sim::Location>> lines_with_code_;
  Statics* holder_ = nullptr;
};

}  // namespace ptosim::cpp
