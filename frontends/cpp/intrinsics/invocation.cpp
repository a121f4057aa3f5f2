#include "frontends/cpp/intrinsics/invocation.hpp"

#include <algorithm>

#include "pto/common/type.hpp"

namespace ptosim::cpp {

using isa::DType;

static_assert(static_cast<int>(abi::Element::F8E4M3) == static_cast<int>(DType::F8E4M3FN) &&
              static_cast<int>(abi::Element::I4x2) == static_cast<int>(DType::I4x2));
static_assert(static_cast<int>(pto::Layout::NC1HWC0) == static_cast<int>(library::Format::NC1HWC0) &&
              static_cast<int>(pto::Layout::FRACTAL_Z_3D) == static_cast<int>(library::Format::FRACTAL_Z_3D));

DType dtype_of(abi::Element element) {
  if (element == abi::Element::Other) throw isa::invalid("an element type is none of the ISA's");
  return element == abi::Element::Bool ? DType::U8 : static_cast<DType>(element);
}

isa::Tile declared_tile(const abi::TileState& state, const AddressMap& addresses, bool is_static) {
  const abi::TileTraits& traits = *state.traits_;
  const auto valid = [&](int fixed, unsigned given) -> int64_t {
    return fixed != pto::DYNAMIC ? fixed : is_static ? isa::kDynamic : static_cast<int32_t>(given);
  };
  const auto custom = static_cast<uint64_t>(pto::PadValue::CustomBase);
  if (traits.compact == static_cast<int>(pto::CompactMode::RowAlignedPadding))
    throw isa::lacks("CompactMode::RowAlignedPadding");
  return {.space = space_of(traits.tile_type),
          .dtype = dtype_of(traits.element),
          .rows = traits.rows,
          .cols = traits.cols,
          .valid_rows = valid(traits.valid_rows, state.RowMaskInternal),
          .valid_cols = valid(traits.valid_cols, state.ColMaskInternal),
          .address = state.pointer_ == 0 || is_static ? isa::kDynamic : addresses.find(state.pointer_).offset_bytes,
          .order = static_cast<isa::Order>(traits.order),
          .boxing = static_cast<isa::Boxing>(traits.boxing),
          .fractal_bytes = traits.fractal_bytes,
          .pad = traits.pad >= custom ? isa::Pad::Custom : static_cast<isa::Pad>(traits.pad),
          .compact = static_cast<isa::Compact>(traits.compact),
          .pad_bits = static_cast<uint32_t>(traits.pad)};
}

isa::Window window_of(const abi::TensorState& state, const AddressMap& addresses) {
  isa::Window window{.dtype = dtype_of(state.element_),
                     .base = addresses.find(reinterpret_cast<uintptr_t>(state.pointer_)),
                     .rank = abi::kTensorRank};
  if (window.base.space != isa::Space::Gm)
    throw isa::invalid("a GlobalTensor points into {}", memory_name(window.base.space));
  // Only its buffer bounds a GlobalTensor: there is no larger view that it was cut from.
  for (std::size_t dim = 0; dim < window.rank; ++dim)
    window.dims[dim] = {state.shape_.values[dim], state.stride_.values[dim], 0, sim::Buffer::kMaxBytes};
  library::apply_format(window, static_cast<library::Format>(state.layout_));
  return window;
}

Invocation::Invocation(Execution& own, std::span<const abi::Arg> args)
    : execution(own), core(own.core), origin(own.origin) {
  operands_.reserve(args.size());
  for (const abi::Arg& arg : args) {
    if (arg.kind != Kind::Skipped && arg.kind != Kind::Null)
      (arg.kind == Kind::Option ? options_ : operands_).push_back(arg);
  }
}

void Invocation::require_size(std::size_t least, std::size_t most) const {
  if (size() < least || size() > most) throw isa::invalid("no form of it takes {} operands", size());
}

void Invocation::require(std::size_t i, Kind wanted) const {
  constexpr std::array kWords{"",       "",           "a number",       "",        "a text",
                              "a Tile", "a ConvTile", "a GlobalTensor", "a TPipe", "a pointer"};
  if (kind(i) != wanted) throw isa::invalid("operand {} must be {}", i + 1, kWords[static_cast<int>(wanted)]);
}

isa::Scalar Invocation::scalar(std::size_t i) const {
  require(i, Kind::Number);
  return {dtype_of(operands_[i].element), operands_[i].bits};
}

uint64_t Invocation::address(std::size_t i) const {
  if (kind(i) != Kind::Number) require(i, Kind::Object);
  return operands_[i].bits;
}

isa::Tile Invocation::tile(std::size_t i) const {
  isa::Tile result = library::tile_operand(declared_tile(tile_state(i), addresses()));
  library::compact_if_oversized(result, core.hardware().capacities);
  if (result.address == isa::kDynamic) {
    if (!core.places_tiles())
      throw isa::invalid(
          "{} is used before it has an address; call TASSIGN or, for pto-isa's automatic mode, give --sync auto",
          describe(i).name);
    abi::TileState& state = tile_state(i);
    isa::verify_shape(result);
    result.address = execution.tile_places.place(state, result, origin.site);
    state.pointer_ = abi::on_chip_pointer(state.traits_->tile_type, result.address);
  }
  result.auto_placed = execution.tile_places.has_placed(result.address);
  return result;
}

isa::Tile Invocation::tile_at_start(std::size_t i) const {
  isa::Tile result = library::tile_operand(declared_tile(tile_state(i), addresses()));
  result.address = 0;
  return result;
}

library::DeclaredTile Invocation::declared(std::size_t i) const {
  const abi::TileState& state = tile_state(i);
  const auto fixed = [](int valid) -> int64_t { return valid != pto::DYNAMIC ? valid : isa::kDynamic; };
  return {declared_tile(state, addresses()), fixed(state.traits_->valid_rows), fixed(state.traits_->valid_cols)};
}

library::Format Invocation::format(std::size_t i) const {
  return kind(i) == Kind::Tensor ? static_cast<library::Format>(tensor_state(i).layout_) : library::Format::ND;
}

isa::Pipe Invocation::pipe(std::size_t i) const {
  constexpr int64_t kFix = 10;
  const int64_t number = integer(i);
  if (number == kFix) return isa::Pipe::FIX;
  if (number < 0 || number > static_cast<int>(isa::Pipe::MTE3))
    throw isa::invalid("operand {} must name one pipe", i + 1);
  return static_cast<isa::Pipe>(number);
}

DType Invocation::element_option() { return dtype_of(static_cast<abi::Element>(option("Element").value_or(0))); }

void Invocation::require_all_used() const {
  if (options_.empty()) return;
  const std::string_view type = options_.front().type;
  throw isa::invalid("this form takes no {}", type.empty() ? "such template argument" : type);
}

sim::SourceOp::Operand Invocation::describe(std::size_t i) const {
  const std::vector<std::string>& spelled = execution.call_site->arguments;
  const auto* assigned =
      kind(i) == Kind::Tile ? static_cast<const sim::SourceOp*>(tile_state(i).assigned_at_) : nullptr;
  return {i < spelled.size() ? spelled[i] : fmt::format("operand {}", i + 1),
          (assigned != nullptr ? assigned : origin.site)->location};
}

void Invocation::name_operands(std::size_t count) const {
  std::vector<sim::SourceOp::Operand>& names = execution.call_site->site.operands;
  for (std::size_t i = names.size(); i < count; ++i) names.push_back(describe(i));
}

}  // namespace ptosim::cpp
