#include "frontends/cpp/build.hpp"

#include <fmt/ranges.h>
#include <algorithm>
#include <numeric>
#include <sstream>

#include "frontends/cpp/coverage.hpp"
#include "frontends/cpp/intrinsics/invocation.hpp"
#include "frontends/cpp/native_kernel.hpp"
#include "frontends/kernel/pairing.hpp"
#include "frontends/support/bad_input.hpp"

namespace ptosim::cpp {
namespace {

using isa::CoreKind;

bool lacks_arguments(const EntryInfo& entry) { return entry.name.ends_with("<...>"); }

void require_one_launch(const std::vector<EntryInfo>& entries) {
  std::vector<std::string> names;
  names.reserve(entries.size());
  for (const EntryInfo& entry : entries) names.push_back(entry.name);
  const bool is_pair = entries.size() == 2 && is_mixed(entries[0].kinds | entries[1].kinds) &&
                       !is_mixed(entries[0].kinds) && !is_mixed(entries[1].kinds);
  if (entries.size() > 1 && !is_pair) {
    throw bad_input(entries.front().location,
                    "a launch runs one function, or one cube and one vector function; choose with --entry among {}",
                    fmt::join(names, ", "));
  }
}

std::vector<std::vector<std::size_t>> group(const std::vector<EntryInfo>& entries, bool are_one_launch) {
  std::vector<std::size_t> all(entries.size());
  std::iota(all.begin(), all.end(), 0);
  if (are_one_launch) return {all};
  std::vector<KernelOutline> outlines;
  outlines.reserve(entries.size());
  for (const EntryInfo& entry : entries) {
    outlines.push_back({entry.name, is_mixed(entry.kinds) ? CoreKind::Fused : entry.kinds.members().front(),
                        signals_other_cores(entry), entry.is_global && !signals_other_cores(entry)});
  }
  return group_into_launches(outlines);
}

/// Chooses the cores of an entry that is launched alone. Each function of a pair keeps the kind that it has work for.
void settle_kind(NativeFunction& function, std::optional<KernelKind> kind) {
  EntryInfo& entry = function.info;
  if (!kind) function.guess = entry.note_on_guess();
  entry.kinds = entry.kinds_to_launch(kind ? std::optional(kinds_of(*kind)) : std::nullopt);
  if (kind && entry.declares_kind && entry.kinds.members() != kinds_of(*kind).members())
    throw bad_input(entry.location, "--kind contradicts the kind that {} is declared with", entry.name);
}

/// Builds the source for each kind of core that its functions need. If `launches` is set, it also loads the images, and
/// gives each function its rows of ptosim_entries and its effects.
void load(NativeCode& code, DeviceSource& source, const std::string& path, bool launches) {
  CoreKinds kinds = code.functions.empty() ? kMixed : CoreKinds{};
  std::array<std::vector<NativeFunction*>, 2> exported;
  std::array<std::vector<std::string>, 2> names;
  for (NativeFunction& function : code.functions) {
    const EntryInfo& entry = function.info;
    kinds = kinds | entry.kinds;
    for (const CoreKind kind : entry.kinds.members()) {
      // An #if may leave one core of a mixed launch without the function.
      if (!launches || lacks_arguments(entry) || (is_mixed(entry.kinds) && !entry.defined_for.contains(kind))) continue;
      exported[index_of(kind)].push_back(&function);
      names[index_of(kind)].push_back(entry.name);
    }
  }
  const std::array<std::string, 2> built = source.build(kinds, names);
  for (const CoreKind kind : kinds.members()) {
    const std::size_t own = index_of(kind);
    if (exported[own].empty()) continue;
    code.images[own] = std::make_unique<Image>(built[own], path);
    const auto* row = static_cast<const abi::Entry*>(code.images[own]->find("ptosim_entries"));
    for (NativeFunction* function : exported[own]) {
      function->rows[own] = row++;
      function->effects[own] = live_effects(source.effects_of(function->info.name, kind), *code.images[own]);
    }
  }
}

Parameter parameter_of(const abi::Parameter& given, const EntryInfo& entry, std::size_t i) {
  const bool is_named = i < entry.parameters.size() && !entry.parameters[i].name.empty();
  Parameter parameter{is_named ? entry.parameters[i].name : positional_name(i),
                      {},
                      is_named ? entry.parameters[i].location : entry.location};
  if (given.element == abi::Element::Other && !given.is_pointer) {
    throw bad_input(parameter.location,
                    "a launch passes pointers and numbers, and {} is neither; to pass it, build a host "
                    "program with ptosim c++",
                    parameter.name);
  }
  const isa::DType dtype = given.element == abi::Element::Other ? isa::DType::U8 : dtype_of(given.element);
  parameter.type = given.is_pointer ? ParameterType::pointer_to(dtype) : ParameterType::scalar(dtype);
  if (given.element == abi::Element::Bool && !given.is_pointer) parameter.type = ParameterType::boolean();
  parameter.is_untyped = given.is_pointer && dtype == isa::DType::U8;
  return parameter;
}

/// Fills in a function's parameters. If no launch can pass them, the error is stored as its `refusal`, so that the
/// file's other kernels can still run.
void read_parameters(NativeFunction& function) {
  const EntryInfo& entry = function.info;
  const abi::Entry* row = function.rows[0] != nullptr ? function.rows[0] : function.rows[1];
  try {
    if (lacks_arguments(entry))
      throw bad_input(entry.location, "this is a template; give its arguments, as in --entry '{}'", entry.name);
    for (std::size_t i = 0; row != nullptr && i < row->count; ++i)
      function.parameters.push_back(parameter_of(row->parameters[i], entry, i));
  } catch (const sim::Error& error) {
    function.refusal = error.finding();
  }
}

/// A built C++ source, with its functions grouped into launches.
class NativeFile final : public KernelFile {
 public:
  NativeFile(std::shared_ptr<NativeCode> code, std::vector<FunctionGroup> groups, std::optional<KernelKind> kind)
      : code_(std::move(code)), groups_(std::move(groups)), kind_(kind) {}

  isa::Arch arch() const override { return code_->arch; }

  Verification verify(const isa::Capacities& /*capacities*/) const override {
    Verification verification{.has_functions = !code_->functions.empty()};
    for (const NativeFunction& function : code_->functions) verification.entries.push_back(function.info.name);
    return verification;
  }

  std::vector<std::string> notes_on_build() const override { return code_->notes; }
  std::string pto_isa() const override { return code_->pto_isa; }
  std::vector<FunctionGroup> launches() const override { return groups_; }

  std::shared_ptr<Kernel> kernel(const FunctionGroup& group) const override {
    return std::make_shared<NativeKernel>(code_, group, kind_);
  }

 private:
  std::shared_ptr<NativeCode> code_;
  std::vector<FunctionGroup> groups_;
  std::optional<KernelKind> kind_;
};

}  // namespace

std::shared_ptr<const KernelFile> build(const std::string& path, const BuildOptions& options,
                                        const KernelChoice& choice) {
  const auto code = std::make_shared<NativeCode>();
  code->arch = options.arch;
  if (options.text) code->places.add_source(path, std::istringstream(*options.text));
  BuildOptions own_options = options;
  own_options.on_note = [&](const std::string& note) { code->notes.push_back(note); };
  Toolchain toolchain(path, own_options);
  code->pto_isa = toolchain.pto_isa().value_or("");
  DeviceSource source(toolchain);
  const std::vector<EntryInfo> entries = source.entries(choice.entries);
  const bool launches = choice.launches != KernelChoice::Launches::None;
  if (launches && entries.empty())
    throw sim::Error(sim::FindingKind::InvalidIr, {path, 1, 1}, "the file defines no __global__ or AICORE function");
  const bool is_one_launch = choice.launches != KernelChoice::Launches::Each || !choice.entries.empty();
  if (launches && is_one_launch) require_one_launch(entries);

  for (const EntryInfo& entry : entries) {
    code->functions.push_back({entry, &code->entry_sites.emplace_back(sim::SourceOp{
                                          .location = entry.location, .op = entry.name, .is_in_cpp = true})});
  }
  std::vector<FunctionGroup> groups;
  for (const std::vector<std::size_t>& positions : group(entries, is_one_launch)) {
    if (positions.size() == 1) settle_kind(code->functions[positions.front()], choice.kind);
    groups.push_back({positions});
    for (const std::size_t position : positions) groups.back().names.push_back(entries[position].name);
  }
  load(*code, source, path, launches);
  for (NativeFunction& function : code->functions) read_parameters(function);
  return std::make_shared<NativeFile>(code, std::move(groups), choice.kind);
}

}  // namespace ptosim::cpp
