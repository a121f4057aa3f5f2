// PTO IR behind the Kernel interface.
#pragma once

#include "frontends/ir/launches.hpp"
#include "frontends/kernel/kernel.hpp"

namespace ptosim::ir {

/// The functions of one launch, from a compiled program.
class IrKernel final : public Kernel {
 public:
  /// Throws a located sim::Error if they make no launch of this kind.
  IrKernel(std::shared_ptr<const Program> program, const Functions& functions, std::optional<KernelKind> kind);

  const Program& program() const { return *program_; }
  const Function& function_of(const Part& part) const { return program_->functions[part.function]; }
  /// The same kernel in a program that has only gained or lost ops.
  std::shared_ptr<IrKernel> twin_in(std::shared_ptr<const Program> program) const;

  std::vector<sim::Unreached> unreached(const std::vector<bool>& entered) const override;
  std::vector<std::string> notes_on_source() const override;

 private:
  void run(const Part& part, sim::Core& core, std::span<const ArgumentValue> arguments) const override;

  std::shared_ptr<const Program> program_;
  std::optional<KernelKind> kind_;
};

/// The chosen kernels of a compiled program.
std::shared_ptr<const KernelFile> kernel_file(std::shared_ptr<const Program> program, KernelChoice choice = {});

}  // namespace ptosim::ir
