#include "frontends/driver/kernel.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <boost/algorithm/string/case_conv.hpp>
#include <boost/algorithm/string/erase.hpp>

#include "frontends/driver/io/files.hpp"

namespace ptosim::driver {

using ir::Function;
using isa::CoreKind;

std::string names_of(const Functions& functions) {
  constexpr std::size_t kMaxListed = 8;
  std::vector<std::string> names;
  for (const Function* function : functions) {
    if (names.size() <= kMaxListed) names.push_back(names.size() < kMaxListed ? function->name : "...");
  }
  return fmt::to_string(fmt::join(names, ", "));
}

Functions choose_functions(const ir::Program& program, const std::vector<std::string>& entries) {
  if (program.functions.empty()) {
    throw sim::Error(sim::FindingKind::InvalidIr, {program.path, 1, 1}, "the file holds no function with a body");
  }
  Functions all;
  for (const Function& function : program.functions) all.push_back(&function);
  Functions chosen;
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

std::string without_core_words(std::string name) {
  boost::to_lower(name);
  for (const char* word : {"aic", "aiv", "cube", "vector", "vec"}) boost::erase_all(name, word);
  return name;
}

bool take_same_arguments(const Function& one, const Function& other) {
  const auto matches = [](const auto& left, const auto& right) { return left.type.matches(right.type); };
  const auto [left, right] = std::ranges::mismatch(one.parameters, other.parameters, matches);
  return left == one.parameters.end() || right == other.parameters.end();
}

std::vector<Kernel::Part> parts_of(const Functions& functions, std::optional<KernelKind> kind) {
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

std::vector<std::vector<std::size_t>> group_into_launches(const std::vector<KernelOutline>& kernels) {
  // Such a pair that never signals may be a mixed kernel that has lost its synchronisation.
  const auto has_one = [&](CoreKind kind) { return std::ranges::count(kernels, kind, &KernelOutline::kind) == 1; };
  if (kernels.size() == 2 && has_one(CoreKind::Cube) && has_one(CoreKind::Vector) &&
      !(kernels[0].stands_alone && kernels[1].stands_alone))
    return {{0, 1}};
  std::vector<std::vector<std::size_t>> groups;
  std::map<std::pair<std::string, CoreKind>, std::size_t> halves;  // The groups that lack a half, by name and kind.
  const auto is_half = [&](const KernelOutline& kernel) {
    const bool is_pyptos = kernel.name.ends_with("_aic") || kernel.name.ends_with("_aiv");
    return kernel.kind != CoreKind::Fused && (kernel.signals_other_cores || is_pyptos);
  };
  for (std::size_t i = 0; i < kernels.size(); ++i) {
    const KernelOutline& kernel = kernels[i];
    if (is_half(kernel)) {
      const std::string stem = without_core_words(kernel.name);
      const CoreKind other = kernel.kind == CoreKind::Cube ? CoreKind::Vector : CoreKind::Cube;
      if (const auto partner = halves.extract({stem, other})) {
        groups[partner.mapped()].push_back(i);
        continue;
      }
      halves[{stem, kernel.kind}] = groups.size();
    }
    groups.push_back({i});
  }
  // Whatever their names, a cube and a vector function that both signal other cores may need each other.
  const auto is_lone = [&](const auto& group) {
    return group.size() == 1 && is_half(kernels[group[0]]) && kernels[group[0]].signals_other_cores;
  };
  std::vector<std::size_t> lone;
  for (const auto& group : groups) {
    if (is_lone(group)) lone.push_back(group[0]);
  }
  if (std::ranges::all_of(lone, [&](std::size_t i) { return kernels[i].kind == kernels[lone[0]].kind; })) return groups;
  std::erase_if(groups, is_lone);
  groups.push_back(lone);
  std::ranges::sort(groups);
  return groups;
}

std::vector<Functions> launches_in(const ir::Program& program, const std::vector<std::string>& entries) {
  Functions functions = choose_functions(program, entries);
  if (entries.size() > 1) return {functions};
  if (!entries.empty() && !functions.front()->traits.is_helper) {
    // Each module of a file may have a kernel of this name.
    std::vector<Functions> namesakes;
    for (const Function& function : program.functions) {
      if (function.name == entries.front() && !function.traits.is_helper) namesakes.push_back({&function});
    }
    return namesakes;
  }
  std::vector<KernelOutline> outlines;
  const bool stand_alone = !take_same_arguments(*functions.front(), *functions.back());
  for (const Function* function : functions)
    outlines.push_back({function->name, kind_of(*function), function->traits.signals_other_cores, stand_alone});
  std::vector<Functions> launches;
  for (const std::vector<std::size_t>& group : group_into_launches(outlines)) {
    launches.emplace_back();
    for (const std::size_t i : group) launches.back().push_back(functions[i]);
  }
  return launches;
}

Kernel select_kernel(const ir::Program& program, const std::vector<std::string>& entries,
                     std::optional<KernelKind> kind) {
  return kernel_of(choose_functions(program, entries), kind);
}

Kernel kernel_of(const Functions& functions, std::optional<KernelKind> kind) {
  Kernel kernel{parts_of(functions, kind)};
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
