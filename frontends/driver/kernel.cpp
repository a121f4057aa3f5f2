#include "frontends/driver/kernel.hpp"

#include <fmt/ranges.h>

#include <algorithm>

#include "frontends/driver/files.hpp"

namespace ptosim::driver {

using ir::Function;
using isa::CoreKind;

std::string names_of(const std::vector<const Function*>& functions) {
  constexpr std::size_t kMaxListed = 8;
  std::vector<std::string> names;
  for (const Function* function : functions) {
    if (names.size() <= kMaxListed) names.push_back(names.size() < kMaxListed ? function->name : "...");
  }
  return fmt::to_string(fmt::join(names, ", "));
}

std::vector<const Function*> choose_functions(const ir::Program& program, const std::vector<std::string>& entries) {
  if (program.functions.empty()) {
    throw sim::Error(sim::FindingKind::InvalidIr, {program.path, 1, 1}, "the file holds no function with a body");
  }
  std::vector<const Function*> all;
  for (const Function& function : program.functions) all.push_back(&function);
  std::vector<const Function*> chosen;
  for (const std::string& name : entries) {
    const auto found = std::ranges::find(all, name, &Function::name);
    if (found == all.end()) {
      throw bad_input(all.front()->site->location, "there is no function {}; the file has {}", name, names_of(all));
    }
    // Of the modules' private functions, several may share a name with the entry.
    const auto entry =
        std::ranges::find_if(all, [&](const Function* f) { return f->name == name && !f->traits.is_helper; });
    chosen.push_back(entry != all.end() ? *entry : *found);
  }
  for (const auto is_entry : {+[](const Function* f) { return f->traits.is_marked_entry; },
                              +[](const Function* f) { return !f->traits.is_helper; }}) {
    if (chosen.empty()) std::ranges::copy_if(all, std::back_inserter(chosen), is_entry);
  }
  return chosen.empty() ? all : chosen;
}

namespace {

CoreKind kind_of(const Function& function) {
  const ir::Traits& traits = function.traits;
  if (traits.declared_kind) return *traits.declared_kind;
  if (!traits.uses_cube) return CoreKind::Vector;
  return traits.uses_vector ? CoreKind::Fused : CoreKind::Cube;
}

std::vector<Kernel::Part> parts_of(const std::vector<const Function*>& functions, std::optional<KernelKind> kind) {
  const Function* first = functions.front();
  if (functions.size() == 1) {
    if (first->traits.declared_kind) return {{first, *first->traits.declared_kind}};
    if (kind == KernelKind::Cube) return {{first, CoreKind::Cube}};
    if (kind == KernelKind::Vector) return {{first, CoreKind::Vector}};
    const bool mixed = kind == KernelKind::Mixed || (first->traits.has_sections && kind_of(*first) == CoreKind::Fused);
    if (mixed) return {{first, CoreKind::Cube}, {first, CoreKind::Vector}};
    return {{first, kind_of(*first)}};
  }
  std::vector<Kernel::Part> parts{{first, kind_of(*first)}, {functions[1], kind_of(*functions[1])}};
  std::ranges::sort(parts, {}, &Kernel::Part::kind);
  if (functions.size() > 2 || parts[0].kind != CoreKind::Cube || parts[1].kind != CoreKind::Vector) {
    throw bad_input(first->site->location,
                    "a launch runs one function, or one cube and one vector function; choose with --entry among {}",
                    names_of(functions));
  }
  return parts;
}

}  // namespace

std::vector<std::string> Kernel::names() const {
  std::vector<std::string> result{parts.front().function->name};
  if (parts.back().function != parts.front().function) result.push_back(parts.back().function->name);
  return result;
}

bool Kernel::any(bool ir::Traits::*trait) const {
  return parts.front().function->traits.*trait || parts.back().function->traits.*trait;
}

sim::ArgumentMask Kernel::all(sim::ArgumentMask ir::Traits::*mask) const {
  return parts.front().function->traits.*mask | parts.back().function->traits.*mask;
}

Kernel select_kernel(const ir::Program& program, const std::vector<std::string>& entries,
                     std::optional<KernelKind> kind) {
  Kernel kernel{parts_of(choose_functions(program, entries), kind)};
  const bool mixed = kernel.parts.size() > 1;
  const bool cube = kernel.parts.front().kind == CoreKind::Cube;
  if (kind && *kind != (mixed ? KernelKind::Mixed : cube ? KernelKind::Cube : KernelKind::Vector)) {
    throw bad_input(kernel.parts.front().function->site->location,
                    "--kind contradicts the source, in which this is a {} kernel",
                    mixed ? "mixed" : name_of(kernel.parts.front().kind));
  }
  for (const Kernel::Part& part : kernel.parts) {
    for (std::size_t i = 0; i < part.function->parameters.size(); ++i) {
      const Function::Parameter& parameter = part.function->parameters[i];
      if (i == kernel.parameters.size()) kernel.parameters.push_back(parameter);
      if (!parameter.type.matches(kernel.parameters[i].type)) {
        throw bad_input(parameter.location, "both functions get the same arguments, but v{} is {} here and {} in @{}",
                        i + 1, parameter.type.to_string(), kernel.parameters[i].type.to_string(),
                        kernel.parts.front().function->name);
      }
    }
  }
  return kernel;
}

}  // namespace ptosim::driver
