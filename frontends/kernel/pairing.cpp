#include "frontends/kernel/pairing.hpp"

#include <fmt/ranges.h>
#include <algorithm>
#include <map>

#include "frontends/kernel/conventions.hpp"
#include "frontends/support/bad_input.hpp"

namespace ptosim {

using isa::CoreKind;

std::vector<std::vector<std::size_t>> group_into_launches(const std::vector<KernelOutline>& kernels) {
  // Such a pair that never signals may be a mixed kernel that has lost its synchronisation.
  const auto has_one = [&](CoreKind kind) { return std::ranges::count(kernels, kind, &KernelOutline::kind) == 1; };
  if (kernels.size() == 2 && has_one(CoreKind::Cube) && has_one(CoreKind::Vector) &&
      !(kernels[0].stands_alone && kernels[1].stands_alone))
    return {{0, 1}};
  std::vector<std::vector<std::size_t>> groups;
  std::map<std::pair<std::string, CoreKind>, std::size_t> halves;  // The groups that lack a half, by name and kind.
  const auto is_half = [&](const KernelOutline& kernel) {
    return kernel.kind != CoreKind::Fused && (kernel.signals_other_cores || names_a_half(kernel.name));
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

std::string first_names(std::vector<std::string> names) {
  constexpr std::size_t kMaxListed = 8;
  if (names.size() > kMaxListed) {
    names.resize(kMaxListed);
    names.emplace_back("...");
  }
  return fmt::to_string(fmt::join(names, ", "));
}

sim::Error too_many_functions(const sim::Location& at, const std::vector<std::string>& names) {
  return bad_input(at, "a launch runs one function, or one cube and one vector function; choose with --entry among {}",
                   first_names(names));
}

}  // namespace ptosim
