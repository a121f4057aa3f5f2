#include "frontends/cpp/native_kernel.hpp"

#include <algorithm>

#include "frontends/cpp/coverage.hpp"
#include "frontends/cpp/intrinsics/intrinsic.hpp"
#include "frontends/kernel/pairing.hpp"

namespace ptosim::cpp {
namespace {

bool communicates(const EntryInfo& entry) {
  return entry.words.contains("TNOTIFY") || entry.words.contains("TPUT") || entry.words.contains("TGET");
}

KernelTraits traits_of(const NativeCode& code, const NativeFunction& function) {
  const EntryInfo& entry = function.info;
  KernelTraits traits{.is_native = true,
                      .is_called_by_runtime = !entry.is_global,
                      .is_automatic = std::ranges::any_of(
                          code.images, [](const auto& image) { return image && image->is_automatic(); }),
                      .synchronises = true,
                      .signals_other_cores = signals_other_cores(entry),
                      .asks_for_block = entry.words.contains("get_block_idx") || entry.words.contains("block_idx"),
                      .takes_addresses = true};
  // Any number may bound a loop, and so may any buffer that is wide enough to hold counts.
  for (std::size_t i = 0; i < function.parameters.size(); ++i) {
    const ParameterType& type = function.parameters[i].type;
    if (!type.is_buffer() || size_of(type.dtype) >= 4) traits.steers |= sim::argument_bit(i);
  }
  return traits;
}

std::vector<Kernel::Part> parts_of(const NativeCode& code, const FunctionGroup& group) {
  std::vector<Kernel::Part> parts;
  for (const std::size_t position : group.positions) {
    const NativeFunction& function = code.functions[position];
    if (function.refusal) throw sim::Error(*function.refusal);
    for (const isa::CoreKind kind : function.info.kinds.members())
      parts.push_back(
          {position, function.info.name, kind, function.site, function.parameters, traits_of(code, function)});
  }
  if (parts.size() > 2 || (parts.size() == 2 && parts[0].kind == parts[1].kind))
    throw too_many_functions(parts.front().site->location, group.names);
  if (parts.back().kind < parts.front().kind) std::swap(parts.front(), parts.back());
  return parts;
}

/// Encodes an argument as the 64-bit word that the built kernel takes.
uint64_t word_of(const ArgumentValue& value, const ParameterType& type, const AddressMap& addresses) {
  if (type.is_buffer()) return addresses.address_of(std::get<isa::Pointer>(value));
  if (!type.is_integer()) return isa::Scalar::from_real(type.dtype, std::get<double>(value)).bits;
  return isa::Scalar::from_integer(type.dtype, std::get<int64_t>(value)).bits &
         (type.bit_width() == 1 ? 1 : UINT64_MAX);
}

}  // namespace

bool signals_other_cores(const EntryInfo& entry) {
  constexpr auto kWords = std::to_array<std::string_view>(
      {"TPUSH", "TPOP", "SYNCALL", "ffts_cross_core_sync", "wait_flag_dev", "set_intra_block", "wait_intra_block"});
  return std::ranges::any_of(kWords, [&](std::string_view word) { return entry.words.contains(word); });
}

NativeKernel::NativeKernel(std::shared_ptr<NativeCode> code, const FunctionGroup& group, std::optional<KernelKind> kind)
    : Kernel(code->arch, parts_of(*code, group), kind), code_(std::move(code)) {}

std::vector<sim::Unreached> NativeKernel::unreached(const std::vector<bool>& entered) const {
  const LinesByOp reached = code_->places.lines_of(entered);
  std::vector<sim::Unreached> list;
  for (const Part& part : parts())
    add_unreached(code_->functions[part.function].effects[index_of(part.kind)], reached, list);
  std::ranges::sort(list, {}, &sim::Unreached::location);
  return list;
}

std::vector<std::string> NativeKernel::notes_on_build() const {
  std::vector<std::string> notes = code_->notes;
  // Only a function that is launched alone has a guess.
  if (const std::optional<std::string>& guess = code_->functions[parts().front().function].guess)
    notes.push_back(*guess);
  return notes;
}

void NativeKernel::run(const Part& part, sim::Core& core, std::span<const ArgumentValue> arguments) const {
  const NativeFunction& function = code_->functions[part.function];
  const abi::Entry* row = function.rows[index_of(part.kind)];
  if (row == nullptr) return;
  // The parts of a mixed kernel share their buffers by position, and one may take more than the other.
  const int64_t buffers = std::ranges::count_if(parameters(), &ParameterType::is_buffer, &Parameter::type);
  const auto on_buffer_use = [&](int buffer, sim::BufferUse use) {
    if (use == sim::BufferUse::ReadAsRank && !communicates(function.info)) return;
    const auto own = static_cast<int>(buffer % buffers);
    if (traits_after(own, use) != traits()) throw sim::Restart::new_buffer_use(own, use);
  };
  const LaunchContext context{call_intrinsic, AddressMap::spread(buffers * core.rank_count()), &code_->places,
                              part.site, on_buffer_use};
  std::vector<uint64_t> words(arguments.size());
  for (std::size_t i = 0; i < words.size(); ++i)
    words[i] = word_of(arguments[i], part.parameters[i].type, context.addresses);
  Execution::run(core, *code_->images[index_of(part.kind)], context, std::as_bytes(std::span(words)),
                 [row](const void* copy) { row->run(static_cast<const uint64_t*>(copy)); });
}

}  // namespace ptosim::cpp
