#include "frontends/cpp/intrinsics/sketches.hpp"

#include <algorithm>

#include "frontends/cpp/intrinsics/intrinsic.hpp"
#include "isa/library/operands.hpp"
#include "isa/library/rows/forms.hpp"
#include "isa/library/rows/table.hpp"
#include "pto/common/type.hpp"

namespace ptosim::cpp {
namespace {

using Kind = abi::Arg::Kind;

/// Whether ptosim knows an argument well enough to judge its call before a run.
bool is_understood(const abi::Sketch& argument) {
  const abi::TileTraits& traits = argument.traits;
  if (argument.kind != Kind::Tile && argument.kind != Kind::Tensor) return argument.kind != Kind::Conv;
  return traits.element != abi::Element::Other && traits.tile_type != static_cast<int>(pto::TileType::Ctrl) &&
         traits.compact != static_cast<int>(pto::CompactMode::RowAlignedPadding);
}

isa::Tile tile_of(const abi::Sketch& tile) {
  return library::tile_operand(declared_tile({&tile.traits, 0, 0}, AddressMap::spread(0), true));
}

isa::Operand operand_of(const abi::Sketch& operand) {
  if (operand.kind == Kind::Object) return {};
  if (operand.kind == Kind::Tile) return tile_of(operand);
  if (operand.kind == Kind::Number) return isa::Scalar{dtype_of(operand.traits.element)};
  isa::Window window{.dtype = dtype_of(operand.traits.element), .rank = abi::kTensorRank};
  for (std::size_t dim = 0; dim < window.rank; ++dim)
    window.dims[dim].size = operand.shape[dim] == pto::DYNAMIC ? isa::kDynamic : operand.shape[dim];
  return window;
}

library::CallForm form_of(const Match& match, std::span<const abi::Sketch* const> operands,
                          std::span<const abi::Sketch> call, isa::Arch arch) {
  library::CallForm form{isa::Instruction::of(*match.op, arch)};
  form.intrinsic = call.front().name;
  form.dialect = isa::Dialect::Library;
  form.unknown_scalars = UINT8_MAX;
  Options options;
  for (const abi::Sketch& each : call) {
    if (each.kind != Kind::Option) continue;
    form.options.emplace_back(each.name, each.value);
    if (!each.is_known_at_run_time)
      options.push_back({Kind::Option, abi::Element::Other, static_cast<uint64_t>(each.value), each.name});
  }
  for (const Slot& slot : match.slots) {
    if (!slot.given || slot.is_attribute) continue;
    const abi::Sketch& operand = *operands[*slot.given];
    form.operands[slot.position] = operand_of(operand);
    if (operand.kind == Kind::Tensor) form.format = static_cast<library::Format>(operand.value);
  }
  take_options(options, form);
  return form;
}

void verify_call(std::span<const abi::Sketch> call, isa::Arch arch) {
  if (!std::ranges::all_of(call, is_understood)) return;
  const std::string_view name = call.front().name;
  std::vector<const abi::Sketch*> operands;
  std::vector<OperandKind> kinds;
  for (const abi::Sketch& each : call.subspan(1)) {
    if (each.kind == Kind::Skipped || each.kind == Kind::Option) continue;
    operands.push_back(&each);
    kinds.push_back({each.kind, each.kind == Kind::Tile ? space_of(each.traits.tile_type) : isa::Space::Gm});
    if (each.kind == Kind::Tile) library::verify_tile_type(tile_of(each));
  }
  const bool is_automatic = call.front().value != 0;
  if (name == "TRESHAPE" && !is_automatic && kinds.size() == 2 && kinds[0].kind == Kind::Tile &&
      kinds[1].kind == Kind::Tile)
    return library::verify_reshape(tile_of(*operands[0]), tile_of(*operands[1]));
  const Intrinsic* intrinsic = find_intrinsic(name);
  if (intrinsic == nullptr) return;
  // As among overloads, it is enough that one form takes the call.
  std::optional<isa::Fault> refusal;
  for (const Form& form : intrinsic->forms) {
    try {
      if (const std::optional<Match> match = match_form(kinds, {&form, 1}))
        return library::verify_form(form_of(*match, operands, call, arch));
    } catch (const isa::Fault& fault) {
      if (!refusal) refusal = fault;
    }
  }
  if (refusal) throw isa::Fault(*refusal);
  if (!intrinsic->has_other_forms)
    throw isa::invalid("the library has no form of it for these {} operands", kinds.size());
}

}  // namespace

std::vector<Refusal> refusals_of(std::span<const abi::Sketch> sketches, isa::Arch arch) {
  std::vector<Refusal> refusals;
  for (auto head = sketches.begin(); head != sketches.end();) {
    const std::span call(head, std::ranges::find(head + 1, sketches.end(), Kind::Text, &abi::Sketch::kind));
    try {
      verify_call(call, arch);
    } catch (const isa::Fault& fault) {
      refusals.push_back({abi::digest_of(call.data(), call.size()), fmt::format("{}: {}", head->name, fault.what())});
    }
    head = call.end();
  }
  return refusals;
}

}  // namespace ptosim::cpp
