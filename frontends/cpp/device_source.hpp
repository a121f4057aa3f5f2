// One source as each kind of core sees it, and the kernels in it.
#pragma once

#include <array>

#include "frontends/cpp/effects.hpp"
#include "frontends/cpp/source/toolchain.hpp"
#include "frontends/kernel/kind.hpp"

namespace ptosim::cpp {

using CoreKinds = isa::EnumSet<isa::CoreKind>;
inline constexpr CoreKinds kMixed{isa::CoreKind::Cube, isa::CoreKind::Vector};

inline bool is_mixed(CoreKinds kinds) {
  return kinds.contains(isa::CoreKind::Cube) && kinds.contains(isa::CoreKind::Vector);
}

inline CoreKinds kinds_of(KernelKind kind) {
  if (kind == KernelKind::Mixed) return kMixed;
  return {kind == KernelKind::Cube ? isa::CoreKind::Cube : isa::CoreKind::Vector};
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
  CoreKinds kinds;                // Those that it declares, or else those that it has work for.
  CoreKinds defined_for;          // The passes in which the function exists.
  bool declares_kind = false;     // With __cube__, __vector__ or __mix__.
  bool needs_both_kinds = false;  // It names memories or pipes of each.
  bool expects_two_vector_cores =
      false;                // It asks which of a block's vector cores it is on, and not how many there are.
  bool is_global = false;   // It is declared __global__.
  bool is_guarded = false;  // Its code differs between the kinds.
  std::set<std::string, std::less<>> words;  // Of its own code and of all that it names.

  /// The cores of a launch of this function alone. They differ from those asked for only if the function declares
  /// others, or if its guards leave those with nothing to do.
  CoreKinds kinds_to_launch(std::optional<CoreKinds> asked) const;
  /// What to tell a user who asks for no kind. Nothing if the source settles it.
  std::optional<std::string> note_on_guess() const;
};

class DeviceSource {
 public:
  explicit DeviceSource(Toolchain& toolchain);

  /// The functions with these names or, with none, those that nothing else in the file calls.
  std::vector<EntryInfo> entries(const std::vector<std::string>& names) const;
  /// For a function of another pass over the same source. Empty if no core has it. A guess goes to the toolchain's
  /// notes. `asked` holds for every function that declares no kind.
  CoreKinds kinds_of(std::string_view qualified_name, std::optional<CoreKinds> asked = std::nullopt) const;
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
    std::optional<CoreKinds> declared_kinds(const Declaration& function) const;
  };

  void preprocess();
  std::array<std::string, 2> compile(CoreKinds kinds, const std::array<std::vector<std::string>, 2>& entries);
  std::optional<EntryInfo> describe(const std::string& name) const;
  std::vector<std::string> launchable_names() const;

  Toolchain& toolchain_;
  std::array<View, 2> views_;  // By isa::CoreKind.
};

}  // namespace ptosim::cpp
