// Ops that describe tiles, or change a description. None of them touches memory.
#include "frontends/ir/ops/tiles.hpp"

#include <array>

#include "frontends/ir/ops/table.hpp"
#include "isa/rules.hpp"

namespace ptosim::ir {
namespace {

using isa::kDynamic;
using isa::Tile;
using Kind = Type::Kind;

/// Returns the slot of the operand for the valid rows or columns. It must be given exactly when the type has `?` for
/// it.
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

/// Records a tile with a constant address, so that its placement is checked even if nothing runs.
void note_address(Lowering& lowering, Tile tile, std::optional<int64_t> address) {
  if (!address) return;
  tile.address = *address;
  // How far a subview reaches may be known only at run time.
  if (!tile.is_subview()) lowering.traits().tiles_at_constant_addresses.emplace_back(tile, &lowering.site());
}

/// Returns a function that gives the allocated tile at run time. If the op has no `addr`, ptosim finds room for `count`
/// such tiles.
auto allocation(Lowering& lowering, const Type& type, int64_t count) {
  const std::optional<Value> address = lowering.optional_operand("addr", {Kind::Integer, Kind::Index});
  Tile tile = blank_tile(lowering, type);
  isa::verify_layout(tile);
  const Attribute* origin = lowering.optional_attribute("pto.view_semantics");
  if (origin != nullptr && origin->text == "subview") {
    tile.parent_rows = static_cast<int32_t>(tile.rows);
    tile.parent_cols = static_cast<int32_t>(tile.cols);
  }
  if (!address) {
    tile.auto_placed = true;
    tile.address =
        lowering.context().place(tile.space, count * isa::round_up(tile.span_bytes(), alignment_of(tile.space)));
  }
  if (address) note_address(lowering, tile, address->constant);
  lowering.site().arguments = address ? address->arguments : 0;
  return [tile, address = address ? address->slot : -1,
          rows = valid_extent(lowering, "valid_row", type.tile.valid_rows, tile.rows),
          cols = valid_extent(lowering, "valid_col", type.tile.valid_cols, tile.cols)](Frame& frame) {
    Tile placed = tile;
    if (address >= 0) placed.address = frame.integer(address);
    if (rows) placed.valid_rows = frame.integer(*rows);
    if (cols) placed.valid_cols = frame.integer(*cols);
    return placed;
  };
}

void alloc_tile(Lowering& lowering) {
  Value value = lowering.new_value(lowering.result_type({Kind::Tile}));
  const auto tile = allocation(lowering, value.type, 1);
  value.is_subview = lowering.op().attributes.contains("pto.view_semantics");
  lowering.emit([tile, result = lowering.define_result(value)](Frame& frame) {
    frame.core().ops().place(frame.slots[result].emplace<Tile>(tile(frame)), frame.origin);
  });
}

void alloc_multi_tile(Lowering& lowering) {
  const Type& type = lowering.result_type({Kind::MultiTile});
  if (type.tile.compact == isa::Compact::RowPlusOne) {
    lowering.fail("the buffers cannot have compact=2: its extra row would overlap the next buffer");
  }
  const int64_t count = type.shape.front();
  std::vector<int64_t> planned;
  if (lowering.optional_attribute("pto.multi_buffer_addrs") != nullptr) {
    planned = lowering.integer_list("pto.multi_buffer_addrs");
    if (std::ssize(planned) != count)
      lowering.fail(fmt::format("{} buffers need as many addresses, found {}", count, planned.size()));
  }
  lowering.emit(
      [first = allocation(lowering, type, count), count, planned, result = lowering.define_result(type)](Frame& frame) {
        std::vector<Tile> tiles(count, first(frame));
        const int64_t stride = isa::round_up(tiles.front().size_bytes(), alignment_of(tiles.front().space));
        for (int64_t i = 0; i < count; ++i) {
          tiles[i].address =
              planned.empty() ? static_cast<int64_t>(static_cast<uint64_t>(tiles[i].address) + i * stride) : planned[i];
          tiles[i].auto_placed = tiles[i].auto_placed && planned.empty();
          frame.core().ops().place(tiles[i], frame.origin);
        }
        frame.slots[result] = std::make_shared<const std::vector<Tile>>(std::move(tiles));
      });
}

void multi_tile_get(Lowering& lowering) {
  const Value source = lowering.operand("tiles", {Kind::MultiTile});
  const Value index = lowering.operand("slot", {Kind::Index});
  const Type& type = lowering.result_type({Kind::Tile});
  if (type.tile != source.type.tile) lowering.fail(fmt::format("{} holds no {}", source.name.text, type.to_string()));
  const int64_t count = source.type.shape.front();
  const auto fault = [count](int64_t slot) {
    return isa::out_of_bounds("the slot is {}, but there are {} buffers", slot, count);
  };
  if (index.constant && (*index.constant < 0 || *index.constant >= count)) throw fault(*index.constant);
  lowering.emit(
      [source = source.slot, index = index.slot, count, fault, result = lowering.define_result(type)](Frame& frame) {
        const int64_t slot = frame.integer(index);
        frame.core().note_bounds_check(frame.origin);
        if (slot < 0 || slot >= count) frame.core().report(fault(slot), frame.origin);
        frame.slots[result] = (*frame.get<Tiles>(source))[std::clamp<int64_t>(slot, 0, count - 1)];
      });
}

void declare_tile(Lowering& lowering) {
  const Type& type = lowering.result_type({Kind::Tile});
  lowering.emit([tile = blank_tile(lowering, type), result = lowering.define_result(type)](Frame& frame) {
    frame.slots[result] = tile;
  });
}

/// Lowers tassign. As in the C++ that ptoas emits, the result is the same tile as the operand, and not a copy.
void assign_address(Lowering& lowering) {
  const Value tile = lowering.operand("tile", {Kind::Tile});
  const Value address = lowering.operand("addr", {Kind::Integer});
  if (!lowering.result_type({Kind::Tile}).matches(tile.type)) lowering.fail("the result must have the tile's type");
  note_address(lowering, tile.type.tile, address.constant);
  lowering.mark_changed(tile);
  lowering.define_result(lowering.operand("tile", {Kind::Tile}));
  lowering.emit([tile = tile.slot, address = address.slot](Frame& frame) {
    Tile& placed = frame.get<Tile>(tile);
    placed.address = frame.integer(address);
    placed.auto_placed = false;
    frame.core().ops().place(placed, frame.origin);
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
        Tile& reshaped = frame.slots[result].emplace<Tile>(tile);
        reshaped.address = frame.get<Tile>(source).address;
        reshaped.auto_placed = frame.get<Tile>(source).auto_placed;
      });
}

void bitcast(Lowering& lowering) {
  const Value source = lowering.operand("tile", {Kind::Tile});
  const Type& type = lowering.result_type({Kind::Tile});
  Tile retyped = source.type.tile;
  retyped.dtype = type.dtype;
  if (retyped != type.tile || size_of(type.dtype) > size_of(source.type.dtype)) {
    lowering.fail("only the element type may change, and not to a wider one");
  }
  lowering.emit([source = source.slot, dtype = type.dtype, result = lowering.define_result(type)](Frame& frame) {
    frame.slots[result].emplace<Tile>(frame.get<Tile>(source)).dtype = dtype;
  });
}

/// Derives the type of a subview from its sizes and valid extents, and checks it against the type that is written.
Tile subview_type(Lowering& lowering, const Tile& parent) {
  const std::vector<int64_t> sizes = lowering.integer_list("sizes");
  if (sizes.size() != 2) lowering.fail("it needs two sizes");
  const Tile* written = lowering.op().result_types.empty() ? nullptr : &lowering.result_type({Kind::Tile}).tile;
  const auto valid = [&](std::string_view group, int64_t size, int64_t in_type) {
    const std::optional<Value> given = lowering.optional_operand(group, {Kind::Index});
    if (given && given->constant && (*given->constant < 0 || *given->constant > size))
      lowering.fail(fmt::format("{} is {}; expected 0 to {}", group, *given->constant, size));
    if (given) return given->constant.value_or(kDynamic);
    return in_type == kDynamic ? size : in_type;
  };
  Tile part = parent;
  part.rows = sizes[0];
  part.cols = sizes[1];
  part.valid_rows = valid("valid_row", part.rows, written != nullptr ? written->valid_rows : kDynamic);
  part.valid_cols = valid("valid_col", part.cols, written != nullptr ? written->valid_cols : kDynamic);
  if (written != nullptr && *written != part) {
    lowering.fail(fmt::format("its sizes and valid shape give {}, not {}", Type::of(part).to_string(),
                              Type::of(*written).to_string()));
  }
  isa::verify_shape(part);
  const auto [fractal_rows, fractal_cols] = part.fractal_shape();
  if (part.rows % fractal_rows != 0 || part.cols % fractal_cols != 0)
    lowering.fail(fmt::format("its sizes must be whole {}x{} fractals", fractal_rows, fractal_cols));
  return part;
}

void subview(Lowering& lowering) {
  const Value source = lowering.operand("tile", {Kind::Tile});
  const std::vector<Value> offsets = lowering.operands("offsets", {Kind::Index});
  if (offsets.size() != 2) lowering.fail("it needs two offsets");
  Value value = lowering.new_value(Type::of(subview_type(lowering, source.type.tile)));
  value.is_subview = true;
  const auto valid = [&](std::string_view group) {
    const std::optional<Value> given = lowering.optional_operand(group, {Kind::Index});
    if (given) lowering.traits().sizes |= given->arguments;
    return given ? given->slot : -1;
  };
  lowering.emit([type = value.type.tile, source = source.slot, offsets = slots_of(offsets), rows = valid("valid_row"),
                 cols = valid("valid_col"), result = lowering.define_result(value)](Frame& frame) {
    const Tile parent = frame.get<Tile>(source);
    Tile& part = frame.slots[result].emplace<Tile>(type);
    if (rows >= 0) part.valid_rows = std::min(frame.integer(rows), part.rows);
    if (cols >= 0) part.valid_cols = std::min(frame.integer(cols), part.cols);
    part.parent_rows = static_cast<int32_t>(parent.stored_shape()[0]);
    part.parent_cols = static_cast<int32_t>(parent.stored_shape()[1]);
    part.address = parent.address;
    part.auto_placed = parent.auto_placed;
    const isa::Rect rect{part.valid_rows, part.valid_cols, frame.integer(offsets[0]), frame.integer(offsets[1])};
    if (rect.empty() || parent.address == kDynamic) return;
    const auto [fractal_rows, fractal_cols] = part.fractal_shape();
    if (rect.first_row % fractal_rows != 0 || rect.first_col % fractal_cols != 0) {
      throw isa::invalid("({}, {}) is not the corner of a {}x{} fractal", rect.first_row, rect.first_col, fractal_rows,
                         fractal_cols);
    }
    frame.core().note_bounds_check(frame.origin);
    try {
      part.address = isa::Region::of(parent, rect, "its source").offset_bytes(0, 0);
    } catch (const isa::Fault& fault) {
      frame.core().report(fault, frame.origin);
    }
  });
}

/// Lowers tget_scale_addr. The MX scales of a matmul's left or right tile lie at a sixteenth of that tile's address.
void get_scale_address(Lowering& lowering) {
  const Value source = lowering.operand("src", {Kind::Tile});
  const Value scales = lowering.operand("dst", {Kind::Tile});
  const Tile& factor = source.type.tile;
  const Tile& tile = scales.type.tile;
  if (tile.space < isa::Space::Scaling)
    lowering.fail(fmt::format("dst must be in scaling, found {}", name_of(tile.space)));
  if (factor.space != isa::Space::Left && factor.space != isa::Space::Right)
    lowering.fail(fmt::format("src must be in left or right, found {}", name_of(factor.space)));
  const bool of_left = factor.space == isa::Space::Left;
  const auto scales_for = [](int64_t valid, bool along_k) {
    return along_k && valid != kDynamic ? isa::ceil_div(valid, isa::kMxGroup) : valid;
  };
  isa::require_equal({tile.valid_rows, "dst", "valid rows"}, scales_for(factor.valid_rows, !of_left));
  isa::require_equal({tile.valid_cols, "dst", "valid columns"}, scales_for(factor.valid_cols, of_left));
  lowering.emit([source = source.slot, scales = scales.slot](Frame& frame) {
    const Tile& placed = frame.get<Tile>(source);
    // A source tile that ptosim placed has no real address to derive one from, so its scales keep their own.
    if (placed.auto_placed && frame.get<Tile>(scales).address != kDynamic) return;
    frame.get<Tile>(scales).address = placed.address == kDynamic ? kDynamic : placed.address / 16;
    frame.get<Tile>(scales).auto_placed = placed.auto_placed;
  });
}

template <int64_t Tile::*Extent>
void get_valid_extent(Lowering& lowering) {
  lowering.emit([tile = lowering.operand("tile", {Kind::Tile}).slot,
                 result = lowering.define_result(Type{Kind::Index})](Frame& frame) {
    frame.slots[result] = frame.get<Tile>(tile).*Extent;
  });
}

void get_valid_shape(Lowering& lowering) {
  get_valid_extent<&Tile::valid_rows>(lowering);
  get_valid_extent<&Tile::valid_cols>(lowering);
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

}  // namespace

Tile blank_tile(Lowering& lowering, const Type& type) {
  Tile tile = type.tile;
  (tile.space == isa::Space::Vec ? lowering.traits().uses_vector : lowering.traits().uses_cube) = true;
  if (tile.valid_rows == kDynamic) tile.valid_rows = tile.rows;
  if (tile.valid_cols == kDynamic) tile.valid_cols = tile.cols;
  return tile;
}

std::vector<OpForm> tile_forms() {
  constexpr std::string_view kAllocation =
      "(? addr = %addr ?) (? valid_row = %valid_row ?) (? valid_col = %valid_col ?) {} : !";
  constexpr std::string_view kOfTile = "%tile {} : !tile -> !";
  // clang-format off
  return {
      {"pto.alloc_tile", "describes a tile, at an on-chip address or at one of ptosim's choosing", kAllocation,
       alloc_tile},
      {"pto.alloc_multi_tile", "describes several tiles of one type, one after another", kAllocation, alloc_multi_tile},
      {"pto.multi_tile_get", "one of the tiles of an alloc_multi_tile", "%tiles [ %slot ] {} : !tiles -> !",
       multi_tile_get},
      {"pto.declare_tile", "describes a tile whose address a tpop or a tassign will give", "{} -> !", declare_tile},
      {"pto.tassign", "gives a tile an address", "%tile , %addr {} : !tile -> !", assign_address},
      {"pto.treshape", "describes a tile's bytes with another shape or type", kOfTile, reshape},
      {"pto.bitcast", "describes a tile's bytes with another element type", kOfTile, bitcast},
      {"pto.subview", "describes a part of a tile, with that tile's strides",
       "%tile [ %offsets* ] sizes $sizes (? valid [ %valid_row , %valid_col ] ?) {} : !tile (? -> ! ?)", subview},
      {"pto.tget_scale_addr", "points a tile of MX scales at those of a left or right tile, and moves no data",
       "ins ( %src : !src ) outs ( %dst : !dst ) {}", get_scale_address, {isa::Arch::A5}},
      {"pto.get_validshape", "a tile's valid rows and columns", "%tile {} : !tile", get_valid_shape},
      {"pto.tile_valid_rows", "a tile's valid rows", kOfTile, get_valid_extent<&Tile::valid_rows>},
      {"pto.tile_valid_cols", "a tile's valid columns", kOfTile, get_valid_extent<&Tile::valid_cols>},
      {"pto.set_validshape", "changes a tile's valid rows and columns",
       "%tile , %valid_row , %valid_col {} : !tile", set_valid_shape},
  };
  // clang-format on
}

}  // namespace ptosim::ir
