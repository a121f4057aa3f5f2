// Implements the Kernel interface for compiled C++.
#pragma once

#include <array>
#include <deque>
#include <map>

#include "frontends/cpp/device_source.hpp"
#include "frontends/cpp/run/sites.hpp"
#include "frontends/kernel/kernel.hpp"

namespace ptosim::cpp {

/// One entry of a source, as it was built for each kind of core. The arrays are indexed by isa::CoreKind.
struct NativeFunction {
  EntryInfo info;
  const sim::SourceOp* site = nullptr;
  std::array<const abi::Entry*, 2> rows{};  // Its row of ptosim_entries, or null if that kind of core lacks it.
  std::array<Effects, 2> effects;
  std::vector<Parameter> parameters;
  std::optional<sim::Finding> refusal;  // Why it cannot be launched.
  std::optional<std::string> guess;     // The note that says that its kind was guessed.
};

/// A source that has been built and loaded.
struct NativeCode {
  isa::Arch arch = isa::Arch::A3;
  std::array<std::unique_ptr<Image>, 2> images;  // By isa::CoreKind.
  CallSites places;
  std::deque<sim::SourceOp> entry_sites;
  std::vector<NativeFunction> functions;
  std::vector<std::string> notes;
  std::string pto_isa;  // See KernelFile::pto_isa.
};

/// Returns whether an entry names an intrinsic that signals or awaits another core.
bool signals_other_cores(const EntryInfo& entry);

/// A kernel that consists of one entry of a built source, or of a cube entry and a vector entry.
class NativeKernel final : public Kernel {
 public:
  /// Throws a located sim::Error if the functions cannot be launched together as this kind of kernel.
  NativeKernel(std::shared_ptr<NativeCode> code, const FunctionGroup& group, std::optional<KernelKind> kind);

  std::vector<sim::Unreached> unreached(const std::vector<bool>& entered) const override;
  std::vector<std::string> notes_on_build() const override;

 private:
  void run(const Part& part, sim::Core& core, std::span<const ArgumentValue> arguments) const override;

  std::shared_ptr<NativeCode> code_;
};

}  // namespace ptosim::cpp
