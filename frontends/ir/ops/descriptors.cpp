// Ops that make pointers, views and tiles, or ask where the code runs. None of them touches memory.
#include <array>

#include "frontends/ir/ops/descriptors.hpp"
#include "isa/rules.hpp"

namespace ptosim::ir {
namespace {

using isa::kDynamic;
using isa::Tile;
using isa::Window;
using Kind = Type::Kind;

/// The slots of one number for each dimension of a view.
std::vector<int> per_dimension(Lowering& lowering, std::string_view group, std::size_t rank, bool are_sizes) {
  std::vector<int> slots;
  for (const Value& value : lowering.operands(group, {Kind::Index})) {
    slots.push_back(value.slot);
    if (are_sizes) lowering.traits().sizes |= value.arguments;
  }
  if (slots.size() != rank) {
    lowering.fail(fmt::format("{} has {} entries for a view of {} dimensions", group, slots.size(), rank));
  }
  return slots;
}

void require_same_elements(Lowering& lowering, const Value& source, const Type& result) {
  if (source.type.dtype != result.dtype) {
    lowering.fail(fmt::format("{} is {}, so the result cannot be {}", source.name.text, source.type.to_string(),
                              result.to_string()));
  }
}

/// A constant in `group` must agree with the extent that the result's type gives.
void require_declared_shape(Lowering& lowering, std::string_view group, const Type& result) {
  const std::vector<Value> sizes = lowering.operands(group);
  if (sizes.size() != result.shape.size()) {
    lowering.fail(fmt::format("{} has {} entries, but the result is {}", group, sizes.size(), result.to_string()));
  }
  for (std::size_t dim = 0; dim < sizes.size(); ++dim) {
    if (isa::known_to_differ(sizes[dim].constant.value_or(kDynamic), result.shape[dim])) {
      lowering.fail(fmt::format("{} is {}, but the result is {}", sizes[dim].name.text, *sizes[dim].constant,
                                result.to_string()));
    }
  }
}

void add_to_pointer(Lowering& lowering) {
  const Value base = lowering.operand("base", {Kind::Pointer});
  const Type& type = lowering.result_type({Kind::Pointer});
  require_same_elements(lowering, base, type);
  lowering.emit([base = base.slot, offset = lowering.operand("offset", {Kind::Index}).slot,
                 element = size_of(type.dtype), result = lowering.define_result(type)](Frame& frame) {
    isa::Pointer pointer = frame.get<isa::Pointer>(base);
    const uint64_t bytes = static_cast<uint64_t>(frame.integer(offset)) * element;
    pointer.offset_bytes = static_cast<int64_t>(pointer.offset_bytes + bytes);
    frame.slots[result] = pointer;
  });
}

void make_tensor_view(Lowering& lowering) {
  const Value base = lowering.operand("base", {Kind::Pointer});
  const Type& type = lowering.result_type({Kind::TensorView});
  require_same_elements(lowering, base, type);
  require_declared_shape(lowering, "shape", type);
  // The strides already say which of these two it is.
  constexpr std::array<std::string_view, 2> kLayouts{"nd", "dn"};
  lowering.choice_attribute("layout", kLayouts);
  lowering.emit([base = base.slot, dtype = type.dtype,
                 shape = per_dimension(lowering, "shape", type.shape.size(), true),
                 strides = per_dimension(lowering, "strides", type.shape.size(), true),
                 result = lowering.define_result(type)](Frame& frame) {
    Window view{dtype, frame.get<isa::Pointer>(base), shape.size()};
    for (std::size_t dim = 0; dim < view.rank; ++dim) {
      view.dims[dim] = {frame.integer(shape[dim]), frame.integer(strides[dim]), 0, frame.integer(shape[dim])};
    }
    frame.slots[result] = view;
  });
}

void partition_view(Lowering& lowering) {
  const Value source = lowering.operand("view", {Kind::TensorView});
  const std::size_t rank = source.type.shape.size();
  const std::vector<int> offsets = per_dimension(lowering, "offsets", rank, false);
  const std::vector<int> sizes = per_dimension(lowering, "sizes", rank, true);
  Type type{Kind::Window, source.type.dtype};
  for (const Value& size : lowering.operands("sizes")) type.shape.push_back(size.constant.value_or(kDynamic));
  if (!lowering.op().result_types.empty()) {
    type = lowering.result_type({Kind::Window});
    require_same_elements(lowering, source, type);
    require_declared_shape(lowering, "sizes", type);
  }
  lowering.emit([source = source.slot, offsets, sizes, result = lowering.define_result(type)](Frame& frame) {
    Window window = frame.get<Window>(source);
    for (std::size_t dim = 0; dim < window.rank; ++dim) {
      window.dims[dim].start = frame.integer(offsets[dim]);
      window.dims[dim].size = frame.integer(sizes[dim]);
    }
    frame.slots[result] = window;
  });
}

/// The slot of a valid extent, which is given exactly when the type has `?` for it.
std::optional<int> valid_extent(Lowering& lowering, std::string_view group, int64_t in_type, int64_t side) {
  const std::optional<Value> value = lowering.optional_operand(group, {Kind::Index});
  if (value.has_value() != (in_type == kDynamic)) {
    lowering.fail(fmt::format("{} must be given exactly when the tile type has ? for it", group));
  }
  if (!value) return std::nullopt;
  if (value->constant && (*value->constant < 0 || *value->constant > side)) {
    lowering.fail(fmt::format("{} is {}; expected 0 to {}", group, *value->constant, side));
  }
  lowering.traits().sizes |= value->arguments;
  return value->slot;
}

void alloc_tile(Lowering& lowering) {
  const Type& type = lowering.result_type({Kind::Tile});
  const std::optional<Value> address = lowering.optional_operand("addr", {Kind::Integer, Kind::Index});
  if (!address) lowering.fail("a tile without 'addr =' is not supported; ptoas adds addresses when it plans memory");
  Tile tile = blank_tile(lowering, type);
  if (address->constant) {
    tile.address = *address->constant;
    lowering.traits().tiles_at_constant_addresses.emplace_back(tile, &lowering.site());
  }
  lowering.site().arguments = address->arguments;
  lowering.emit([tile, address = address->slot,
                 rows = valid_extent(lowering, "valid_row", type.tile.valid_rows, tile.rows),
                 cols = valid_extent(lowering, "valid_col", type.tile.valid_cols, tile.cols),
                 result = lowering.define_result(type)](Frame& frame) {
    auto& placed = frame.slots[result].emplace<Tile>(tile);
    placed.address = frame.integer(address);
    if (rows) placed.valid_rows = frame.integer(*rows);
    if (cols) placed.valid_cols = frame.integer(*cols);
    frame.core.place(placed, frame.origin);
  });
}

void declare_tile(Lowering& lowering) {
  const Type& type = lowering.result_type({Kind::Tile});
  lowering.emit([tile = blank_tile(lowering, type), result = lowering.define_result(type)](Frame& frame) {
    frame.slots[result] = tile;
  });
}

void reshape(Lowering& lowering) {
  const Value source = lowering.operand("tile", {Kind::Tile});
  const Type& type = lowering.result_type({Kind::Tile});
  const Tile& from = source.type.tile;
  if (from.space != type.tile.space || from.size_bytes() != type.tile.size_bytes() ||
      (from.boxing == isa::Boxing::None) != (type.tile.boxing == isa::Boxing::None)) {
    lowering.fail("both tiles must have the same memory and size in bytes, and both or neither have fractals");
  }
  lowering.emit(
      [tile = blank_tile(lowering, type), source = source.slot, result = lowering.define_result(type)](Frame& frame) {
        frame.slots[result].emplace<Tile>(tile).address = frame.get<Tile>(source).address;
      });
}

void get_valid_shape(Lowering& lowering) {
  const int tile = lowering.operand("tile", {Kind::Tile}).slot;
  const int rows = lowering.define_result(Type{Kind::Index});
  const int cols = lowering.define_result(Type{Kind::Index});
  lowering.emit([=](Frame& frame) {
    frame.slots[rows] = frame.get<Tile>(tile).valid_rows;
    frame.slots[cols] = frame.get<Tile>(tile).valid_cols;
  });
}

void set_valid_shape(Lowering& lowering) {
  const Value value = lowering.operand("tile", {Kind::Tile});
  const Tile& type = value.type.tile;
  if (type.valid_rows != kDynamic || type.valid_cols != kDynamic) lowering.fail("the tile's type must have valid=?x?");
  lowering.mark_changed(value);
  lowering.emit([tile = value.slot, rows = valid_extent(lowering, "valid_row", kDynamic, type.rows).value(),
                 cols = valid_extent(lowering, "valid_col", kDynamic, type.cols).value()](Frame& frame) {
    frame.get<Tile>(tile).valid_rows = frame.integer(rows);
    frame.get<Tile>(tile).valid_cols = frame.integer(cols);
  });
}

template <int (sim::Core::*Ask)() const, bool Traits::*Asked>
void ask_core(Lowering& lowering) {
  lowering.traits().*Asked = true;
  lowering.emit([result = lowering.define_result(Type::of(isa::DType::I64))](Frame& frame) {
    frame.slots[result] = int64_t{(frame.core.*Ask)()};
  });
}

}  // namespace

Tile blank_tile(Lowering& lowering, const Type& type) {
  Tile tile = type.tile;
  (tile.space == isa::Space::Vec ? lowering.traits().uses_vector : lowering.traits().uses_cube) = true;
  if (tile.valid_rows == kDynamic) tile.valid_rows = tile.rows;
  if (tile.valid_cols == kDynamic) tile.valid_cols = tile.cols;
  return tile;
}

std::vector<OpForm> descriptor_forms() {
  using sim::Core;
  // clang-format off
  return {
      {"pto.addptr", "moves a pointer by a number of elements", "%base , %offset {} : !base -> !", add_to_pointer},
      {"pto.make_tensor_view", "describes a strided tensor in GM",
       "%base , shape = [ %shape* ] , strides = [ %strides* ] {} : !", make_tensor_view},
      {"pto.partition_view", "cuts a window from a tensor view",
       "%view , offsets = [ %offsets* ] , sizes = [ %sizes* ] {} : !view (? -> ! ?)", partition_view},
      {"pto.alloc_tile", "describes a tile at an on-chip address",
       "(? addr = %addr ?) (? valid_row = %valid_row ?) (? valid_col = %valid_col ?) {} : !", alloc_tile},
      {"pto.declare_tile", "describes a tile whose address a tpop will give", "{} -> !", declare_tile},
      {"pto.treshape", "describes a tile's bytes with another shape or type", "%tile {} : !tile -> !", reshape},
      {"pto.get_validshape", "a tile's valid rows and columns", "%tile {} : !tile", get_valid_shape},
      {"pto.set_validshape", "changes a tile's valid rows and columns",
       "%tile , %valid_row , %valid_col {} : !tile", set_valid_shape},
      {"pto.get_block_idx", "the number of this block", "{}", ask_core<&Core::block_index, &Traits::asks_for_block>},
      {"pto.get_block_num", "the number of blocks", "{}", ask_core<&Core::block_count, &Traits::asks_for_block>},
      {"pto.get_subblock_idx", "which of a mixed block's vector cores this is", "{}",
       ask_core<&Core::subblock_index, &Traits::asks_for_subblock>},
      {"pto.get_subblock_num", "how many cores of this kind the block has", "{}",
       ask_core<&Core::subblock_count, &Traits::asks_for_subblock>},
  };
  // clang-format on
}

}  // namespace ptosim::ir
