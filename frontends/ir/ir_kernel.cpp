#include "frontends/ir/ir_kernel.hpp"

#include <fmt/format.h>
#include <algorithm>
#include <set>

#include "frontends/kernel/pairing.hpp"
#include "sim/support/text.hpp"

namespace ptosim::ir {
namespace {

using isa::CoreKind;

ParameterType::Kind parameter_kind_of(const Type& type) {
  using Kind = ParameterType::Kind;
  switch (type.kind) {
    case Type::Kind::Bool: return Kind::Bool;
    case Type::Kind::Index: return Kind::Index;
    case Type::Kind::Integer: return Kind::Integer;
    case Type::Kind::Float: return Kind::Float;
    default: return !type.is_buffer() ? Kind::Other : type.kind == Type::Kind::Pointer ? Kind::Pointer : Kind::MemRef;
  }
}

Kernel::Part part_of(const Program& program, const Function& function, CoreKind kind) {
  Kernel::Part part{static_cast<std::size_t>(&function - program.functions.data()), function.name, kind, function.site};
  part.traits.add(function.traits);
  for (const auto& [name, type, location, is_untyped] : function.parameters)
    part.parameters.push_back({name,
                               {parameter_kind_of(type), type.dtype, type.to_string(),
                                type.kind == Type::Kind::Pointer ? std::vector<int64_t>() : type.shape},
                               location,
                               is_untyped});
  return part;
}

/// Returns the kinds of core that run a function which is launched alone.
std::vector<CoreKind> cores_for(const Function& function, std::optional<KernelKind> kind) {
  if (function.traits.declared_kind) return {*function.traits.declared_kind};
  if (kind == KernelKind::Cube) return {CoreKind::Cube};
  if (kind == KernelKind::Vector) return {CoreKind::Vector};
  if (kind == KernelKind::Mixed || (function.traits.has_sections && core_kind_of(function) == CoreKind::Fused))
    return {CoreKind::Cube, CoreKind::Vector};
  return {core_kind_of(function)};
}

std::vector<Kernel::Part> parts_of(const Program& program, const Functions& functions, std::optional<KernelKind> kind) {
  std::vector<Kernel::Part> parts;
  if (functions.size() == 1) {
    for (const CoreKind core : cores_for(*functions.front(), kind))
      parts.push_back(part_of(program, *functions.front(), core));
    return parts;
  }
  for (const Function* function : {functions[0], functions[1]})
    parts.push_back(part_of(program, *function, core_kind_of(*function)));
  if (parts[1].kind < parts[0].kind) std::swap(parts[0], parts[1]);
  if (functions.size() > 2 || parts[0].kind != CoreKind::Cube || parts[1].kind != CoreKind::Vector)
    throw too_many_functions(functions.front()->site->location, names_of(functions));
  return parts;
}

/// A compiled IR file, with the user's choice among its kernels.
class IrFile final : public KernelFile {
 public:
  IrFile(std::shared_ptr<const Program> program, KernelChoice choice)
      : program_(std::move(program)), choice_(std::move(choice)) {}

  isa::Arch arch() const override { return program_->arch; }

  Verification verify(const isa::Capacities& capacities) const override {
    Verification verification{.has_functions = !program_->functions.empty()};
    sim::FindingLog findings;
    for (const Function& function : program_->functions) {
      if (!function.traits.is_helper) verification.entries.push_back(function.name);
      for (const auto& [tile, site] : function.traits.tiles_at_constant_addresses) {
        try {
          isa::verify_placement(tile, capacities);
        } catch (const isa::Fault& fault) {
          findings.add(sim::Finding::at({site}, fault), 0);
        }
      }
    }
    verification.findings = findings.sorted();
    return verification;
  }

  std::vector<FunctionGroup> launches() const override {
    const std::vector<Functions> launches = choice_.launches == KernelChoice::Launches::Each
                                                ? launches_in(*program_, choice_.entries)
                                                : std::vector(1, choose_functions(*program_, choice_.entries));
    std::vector<FunctionGroup> groups(launches.size());
    for (std::size_t i = 0; i < launches.size(); ++i) {
      for (const Function* function : launches[i]) {
        groups[i].positions.push_back(function - program_->functions.data());
        groups[i].names.push_back(function->name);
      }
    }
    return groups;
  }

  std::shared_ptr<Kernel> kernel(const FunctionGroup& group) const override {
    Functions functions;
    for (const std::size_t position : group.positions) functions.push_back(&program_->functions[position]);
    return std::make_shared<IrKernel>(program_, functions, choice_.kind);
  }

 private:
  std::shared_ptr<const Program> program_;
  KernelChoice choice_;
};

}  // namespace

IrKernel::IrKernel(std::shared_ptr<const Program> program, const Functions& functions, std::optional<KernelKind> kind)
    : Kernel(program->arch, parts_of(*program, functions, kind), kind), program_(std::move(program)), kind_(kind) {}

std::shared_ptr<IrKernel> IrKernel::twin_in(std::shared_ptr<const Program> program) const {
  Functions functions{&program->functions[parts().front().function]};
  if (parts().back().function != parts().front().function)
    functions.push_back(&program->functions[parts().back().function]);
  return std::make_shared<IrKernel>(std::move(program), functions, kind_);
}

std::vector<sim::Unreached> IrKernel::unreached(const std::vector<bool>& entered) const {
  const auto ran = [&](std::size_t block) { return block < entered.size() && entered[block]; };
  // Each call has its own copy of the callee's blocks. A block counts as run if any of its copies ran.
  std::set<sim::Location> reached;
  for (std::size_t i = 0; i < program_->blocks.size(); ++i) {
    if (ran(i)) reached.insert(program_->blocks[i].location);
  }
  std::vector<sim::Unreached> list;
  for (const BlockInfo& block : program_->blocks) {
    if (block.effects == 0 || !block.outer || !ran(*block.outer) || !reached.insert(block.location).second) continue;
    const bool is_loop = block.owner != nullptr && !block.owner->loop_variable.empty();
    const std::string what = block.owner == nullptr
                                 ? "this block"
                                 : fmt::format("{} of the {} at line {}", is_loop ? "the body" : "this part",
                                               block.owner->op, block.owner->location.line);
    list.push_back({block.location,
                    fmt::format("{} never ran; it has {}", what, sim::counted(block.effects, "sync or memory op"))});
  }
  return list;
}

std::vector<std::string> IrKernel::notes_on_source() const {
  const auto lacks_ffts = [&](const Part& part) {
    return function_of(part).traits.needs_ffts && !function_of(part).traits.sets_ffts;
  };
  if (std::ranges::none_of(parts(), lacks_ffts)) return {};
  return {"on a3, ptoas refuses a function with sync.set or sync.wait but no pto.set_ffts"};
}

void IrKernel::run(const Part& part, sim::Core& core, std::span<const ArgumentValue> arguments) const {
  std::vector<Slot> slots;
  slots.reserve(arguments.size());
  for (const ArgumentValue& value : arguments) slots.push_back(slot_of(value));
  function_of(part).run(core, slots);
}

std::shared_ptr<const KernelFile> kernel_file(std::shared_ptr<const Program> program, KernelChoice choice) {
  return std::make_shared<IrFile>(std::move(program), std::move(choice));
}

}  // namespace ptosim::ir
