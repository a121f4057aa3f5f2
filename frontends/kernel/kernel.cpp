#include "frontends/kernel/kernel.hpp"

#include "frontends/kernel/conventions.hpp"
#include "frontends/support/bad_input.hpp"
#include "sim/core/core.hpp"

namespace ptosim {

Kernel::Kernel(isa::Arch arch, std::vector<Part> parts, std::optional<KernelKind> asked)
    : arch_(arch), parts_(std::move(parts)) {
  const bool mixed = parts_.size() > 1;
  const bool cube = parts_.front().kind == isa::CoreKind::Cube;
  if (asked && *asked != (mixed ? KernelKind::Mixed : cube ? KernelKind::Cube : KernelKind::Vector)) {
    throw bad_input(location(), "--kind contradicts the source, in which this is a {} kernel",
                    mixed ? "mixed" : name_of(parts_.front().kind));
  }
  for (const Part& part : parts_) {
    traits_.add(part.traits);
    for (std::size_t i = 0; i < part.parameters.size(); ++i) {
      const Parameter& parameter = part.parameters[i];
      if (i == parameters_.size()) parameters_.push_back(parameter);
      if (!parameter.type.matches(parameters_[i].type)) {
        throw bad_input(parameter.location, "both functions get the same arguments, but v{} is {} here and {} in @{}",
                        i + 1, parameter.type.spelling, parameters_[i].type.spelling, parts_.front().name);
      }
    }
  }
}

std::vector<std::string> Kernel::names() const {
  std::vector<std::string> names{parts_.front().name};
  if (parts_.back().function != parts_.front().function) names.push_back(parts_.back().name);
  return names;
}

std::vector<sim::Program> Kernel::programs(const ArgumentSource& arguments) const {
  std::vector<sim::Program> programs;
  programs.reserve(parts_.size());
  for (const Part& part : parts_) {
    const auto run_part = [self = shared_from_this(), &part, arguments](sim::Core& core) {
      if (core.subblock_index() == 1 && second_vector_core_idles(core.arch(), part.traits)) return;
      std::vector<ArgumentValue> values(part.parameters.size());
      for (std::size_t i = 0; i < values.size(); ++i) values[i] = arguments(i, core);
      self->run(part, core, values);
    };
    programs.push_back({part.kind, part.site, run_part, part.traits.is_called_by_runtime});
  }
  return programs;
}

KernelTraits Kernel::traits_after(int buffer, sim::BufferUse use) const {
  KernelTraits traits = traits_;
  for (std::size_t position = 0; position < parameters_.size(); ++position) {
    const Parameter& parameter = parameters_[position];
    if (!parameter.type.is_buffer() || buffer-- != 0) continue;
    const sim::ArgumentMask bit = sim::argument_bit(position);
    if (use != sim::BufferUse::ReadAsRank) traits.signals |= bit;
    if (use == sim::BufferUse::Notified) traits.notified |= bit;
    if (use == sim::BufferUse::ReadAsRank &&
        (parameter.is_untyped || same_storage(parameter.type.dtype, isa::DType::I64)))
      traits.contexts |= bit;
  }
  return traits;
}

}  // namespace ptosim
