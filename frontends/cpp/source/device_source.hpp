// One source as each kind of core sees it, and the kernels in it.
#pragma once

#include <array>

#include "frontends/cpp/source/effects.hpp"
#include "frontends/cpp/source/toolchain.hpp"

namespace ptosim::cpp {

using CoreKinds = isa::EnumSet<isa::CoreKind>;
inline constexpr CoreKinds kMixed{isa::CoreKind::Cube, isa::CoreKind::Vector};

inline bool is_mixed(CoreKinds kinds) {
  return kinds.contains(isa::CoreKind::Cube) && kinds.contains(isa::CoreKind::Vector);
}

/// A function that can be launched.
struct EntryInfo {
  struct Parameter {
    std::string name;
    sim::Location location;
  };

  std::string name;  // As the user gave it, with any template arguments.
  sim::Location location;
  std::vector<Parameter> parameters;
  CoreKinds kinds;                           // Those that it has work for.
  bool is_global = false;                    // It is declared __global__.
  bool is_guarded = false;                   // Its code differs between the kinds.
  std::set<std::string, std::less<>> words;  // Of its own code and of all that it names.
};

class DeviceSource {
 public:
  explicit DeviceSource(Toolchain& toolchain);

  /// The functions with these names or, with none, those that nothing else in the file calls.
  std::vector<EntryInfo> entries(const std::vector<std::string>& names) const;
  /// For a function of another pass over the same source. Empty if no core has it.
  CoreKinds kinds_of(std::string_view qualified_name) const;
  /// Empty if this kind of core lacks the function.
  Effects effects_of(const std::string& name, isa::CoreKind kind) const;
  /// Builds the source for these kinds, and leaves the others empty. Each of `entries[kind]` becomes a row of the
  /// library's ptosim_entries; with none at all, every __global__ function is kept.
  std::array<std::string, 2> build(CoreKinds kinds, const std::array<std::vector<std::string>, 2>& entries = {});

 private:
  struct View {
    std::unique_ptr<Tokens> tokens;
    std::unique_ptr<Declarations> declarations;

    std::string name_of(const Declaration& function) const {
      return function.scope + std::string((*tokens)[function.name].text);
    }
    const Declaration* find(std::string_view name) const;
  };

  std::optional<EntryInfo> describe(const std::string& name) const;
  std::vector<std::string> launchable_names() const;

  Toolchain& toolchain_;
  std::array<View, 2> views_;  // By isa::CoreKind.
};

}  // namespace ptosim::cpp
