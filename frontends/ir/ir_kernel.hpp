// Implements the Kernel interface for PTO IR.
#pragma once

#include "frontends/ir/launches.hpp"
#include "frontends/kernel/kernel.hpp"

namespace ptosim::ir {

/// A kernel that consists of one function of a compiled program, or of a cube function and a vector function.
class IrKernel final : public Kernel {
 public:
  /// Throws a located sim::Error if the functions cannot be launched together as this kind of kernel.
  IrKernel(std::shared_ptr<const Program> program, const Functions& functions, std::optional<KernelKind> kind);

  const Program& program() const { return *program_; }
  const Function& function_of(const Part& part) const { return program_->functions[part.function]; }
  /// Returns this kernel in another version of its program, which may differ only in added or removed ops.
  std::shared_ptr<IrKernel> twin_in(std::shared_ptr<const Program> program) const;

  std::vector<sim::Unreached> unreached(const std::vector<bool>& entered) const override;
  std::vector<std::string> notes_on_source() const override;

 private:
  void run(const Part& part, sim::Core& core, std::span<const ArgumentValue> arguments) const override;

  std::shared_ptr<const Program> program_;
  std::optional<KernelKind> kind_;
};

/// Wraps a compiled program as a KernelFile that offers the kernels which `choice` selects.
std::shared_ptr<const KernelFile> kernel_file(std::shared_ptr<const Program> program, KernelChoice choice = {});

}  // namespace ptosim::ir
