// Finds the kernels in a C++ source, and works out which kinds of core each runs on.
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
  /// The name of a parameter, which may be empty, and its place in the source.
  struct Parameter {
    std::string name;
    sim::Location location;
  };

  std::string name;  // The qualified name, with any template arguments as the user gave them.
  sim::Location location;
  std::vector<Parameter> parameters;
  CoreKinds kinds;                // The kinds of core that it declares, or else those that it has work for.
  CoreKinds defined_for;          // The kinds of core for which the preprocessor keeps the function.
  bool declares_kind = false;     // It is declared __cube__, __vector__ or __mix__.
  bool needs_both_kinds = false;  // It names memories or pipes of both kinds of core.
  /// It asks which of a block's vector cores it is on, but not how many there are.
  bool expects_two_vector_cores = false;
  bool is_global = false;                    // It is declared __global__.
  bool is_guarded = false;                   // An #if makes its code differ between the kinds of core.
  std::set<std::string, std::less<>> words;  // The tokens of its code and of every declaration that it refers to.

  /// Returns the kinds of core for a launch of this function alone. They differ from `asked` only if the function
  /// declares others, or if its #if guards leave the asked kinds with nothing to do.
  CoreKinds kinds_to_launch(std::optional<CoreKinds> asked) const;
  /// Returns the note that tells the user which kind was guessed, or nothing if the source settles the kind.
  std::optional<std::string> note_on_guess() const;
};

/// One source as each kind of core sees it: it is preprocessed once for the cube core and once for a vector core.
class DeviceSource {
 public:
  explicit DeviceSource(Toolchain& toolchain);

  /// Describes the functions with these names. With no names, it describes the __global__ functions, or else the device
  /// functions that no device code calls.
  std::vector<EntryInfo> entries(const std::vector<std::string>& names) const;
  /// Returns the kinds of core that run a function which the host's pass has found, or none if no core has it. `asked`
  /// applies to every function that declares no kind. A guess is reported through the toolchain's notes.
  CoreKinds kinds_of(std::string_view qualified_name, std::optional<CoreKinds> asked = std::nullopt) const;
  /// Whether only a guess makes that function a mixed kernel, as it has no work for the cube core.
  bool is_guessed_mixed(std::string_view qualified_name) const;
  /// Returns the effects of a function on one kind of core, or none if that kind lacks the function.
  Effects effects_of(const std::string& name, isa::CoreKind kind) const;
  /// Builds a shared library for each of these kinds of core, and returns their bytes by isa::CoreKind, with "" for any
  /// other. Each of `entries[kind]` becomes a row of the library's ptosim_entries. With no entries at all, every
  /// __global__ function is kept.
  std::array<std::string, 2> build(CoreKinds kinds, const std::array<std::vector<std::string>, 2>& entries = {});

 private:
  /// The source as it was preprocessed for one kind of core.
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
  /// Does the work of build() with one compiler, and leaves what it has compiled in `texts`.
  std::array<std::string, 2> compile(CoreKinds kinds, const std::array<std::vector<std::string>, 2>& entries,
                                     std::vector<std::string>& texts);
  std::optional<EntryInfo> describe(const std::string& name) const;
  std::vector<std::string> launchable_names() const;

  Toolchain& toolchain_;
  std::array<View, 2> views_;  // By isa::CoreKind.
};

}  // namespace ptosim::cpp
