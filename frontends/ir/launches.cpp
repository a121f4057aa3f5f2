#include "frontends/ir/launches.hpp"

#include <algorithm>

#include "frontends/kernel/pairing.hpp"
#include "frontends/support/bad_input.hpp"

namespace ptosim::ir {
namespace {

using isa::CoreKind;

bool take_same_arguments(const Function& one, const Function& other) {
  const auto matches = [](const auto& left, const auto& right) { return left.type.matches(right.type); };
  const auto [left, right] = std::ranges::mismatch(one.parameters, other.parameters, matches);
  return left == one.parameters.end() || right == other.parameters.end();
}

}  // namespace

std::vector<std::string> names_of(const Functions& functions) {
  std::vector<std::string> names(functions.size());
  std::ranges::transform(functions, names.begin(), &Function::name);
  return names;
}

CoreKind core_kind_of(const Function& function) {
  const Traits& traits = function.traits;
  if (traits.declared_kind) return *traits.declared_kind;
  if (!traits.uses_cube) return CoreKind::Vector;
  return traits.uses_vector ? CoreKind::Fused : CoreKind::Cube;
}

Functions choose_functions(const Program& program, const std::vector<std::string>& entries) {
  if (program.functions.empty()) {
    throw sim::Error(sim::FindingKind::InvalidIr, {program.path, 1, 1}, "the file holds no function with a body");
  }
  Functions all;
  for (const Function& function : program.functions) all.push_back(&function);
  Functions chosen;
  for (const std::string& name : entries) {
    const auto found = std::ranges::find(all, name, &Function::name);
    if (found == all.end()) {
      throw bad_input(all.front()->site->location, "there is no function {}; the file has {}", name,
                      first_names(names_of(all)));
    }
    // Private functions of other modules may share the entry's name, so prefer a function that is not a helper.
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

std::vector<Functions> launches_in(const Program& program, const std::vector<std::string>& entries) {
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
    outlines.push_back({function->name, core_kind_of(*function), function->traits.signals_other_cores, stand_alone});
  std::vector<Functions> launches;
  for (const std::vector<std::size_t>& group : group_into_launches(outlines)) {
    launches.emplace_back();
    for (const std::size_t i : group) launches.back().push_back(functions[i]);
  }
  return launches;
}

}  // namespace ptosim::ir
