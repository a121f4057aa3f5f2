#include "frontends/ir/syntax/tree.hpp"

#include <fmt/ranges.h>

#include <algorithm>

#include "frontends/kernel/parameter.hpp"

namespace ptosim::ir {
namespace {

std::string extent_text(int64_t extent) { return extent == isa::kDynamic ? "?" : fmt::to_string(extent); }

std::string tile_text(const isa::Tile& tile) {
  const isa::Tile defaults;
  std::string text = fmt::format("{}, {}x{}x{}", name_of(tile.space), tile.rows, tile.cols, spelling_of(tile.dtype));
  if (tile.valid_rows != tile.rows || tile.valid_cols != tile.cols) {
    text += fmt::format(", valid={}x{}", extent_text(tile.valid_rows), extent_text(tile.valid_cols));
  }
  if (tile.order != defaults.order) text += fmt::format(", blayout={}", name_of(tile.order));
  if (tile.boxing != defaults.boxing) text += fmt::format(", slayout={}", name_of(tile.boxing));
  if (tile.fractal_bytes != defaults.fractal_bytes) text += fmt::format(", fractal={}", tile.fractal_bytes);
  if (tile.pad != defaults.pad) text += fmt::format(", pad={}", isa::index_of(tile.pad));
  if (tile.compact != defaults.compact) text += fmt::format(", compact={}", isa::index_of(tile.compact));
  return text;
}

}  // namespace

bool Type::matches(const Type& other) const {
  const auto same_extent = [](int64_t a, int64_t b) { return a == b || a == isa::kDynamic || b == isa::kDynamic; };
  return kind == other.kind && dtype == other.dtype && tile == other.tile && space == other.space &&
         layout == other.layout && (kind != Kind::VmiVReg || is_signless == other.is_signless) &&
         std::ranges::equal(fields, other.fields, &Type::matches) &&
         std::ranges::equal(shape, other.shape, same_extent);
}

std::string Type::to_string() const {
  std::string elements;
  for (const int64_t extent : shape) elements += extent_text(extent) + "x";
  if (kind == Kind::VmiVReg && !is_signless && !is_float(dtype) && info_of(dtype).is_signed) elements += 's';
  elements +=
      is_register() && !fields.empty() ? fmt::format("!pto.{}x2", name_of(fields.front().dtype)) : spelling_of(dtype);
  const std::string in_layout = layout.empty() ? "" : fmt::format(", #pto.vmi.layout<{}>", layout);
  switch (kind) {
    case Kind::VReg: return fmt::format("!pto.vreg<{}>", elements);
    case Kind::Mask: return fmt::format("!pto.mask<b{}>", bit_width());
    case Kind::Align: return "!pto.align";
    case Kind::VmiVReg: return fmt::format("!pto.vmi.vreg<{}{}>", elements, in_layout);
    case Kind::VmiMask:
      return fmt::format("!pto.vmi.mask<{}x{}{}>", shape[0], shape[1] == 0 ? "pred" : fmt::format("b{}", 8 * shape[1]),
                         in_layout);
    case Kind::Bool: return "i1";
    case Kind::Index: return "index";
    case Kind::Pointer:
      return fmt::format("!pto.ptr<{}{}>", shape.empty() ? elements : fmt::format("vector<{}>", elements),
                         space == isa::Space::Gm ? "" : fmt::format(", {}", name_of(space)));
    case Kind::MultiTile: return fmt::format("!pto.multi_tile_buf<{}, count={}>", tile_text(tile), shape.front());
    case Kind::Array: return fmt::format("!pto.local_array<{}>", elements);
    case Kind::EventArray: return fmt::format("!pto.eventid_array<{}>", shape.front());
    case Kind::MemRef: return fmt::format("memref<{}{}>", elements, layout.empty() ? "" : ", strided<" + layout + ">");
    case Kind::Vector: return fmt::format("vector<{}>", elements);
    case Kind::AsyncSession: return "!pto.async_session";
    case Kind::AsyncEvent: return "!pto.async_event";
    case Kind::PrefetchContext: return "!pto.prefetch_async_context";
    case Kind::Struct: {
      std::vector<std::string> names(fields.size());
      std::ranges::transform(fields, names.begin(), &Type::to_string);
      return fmt::format("!pto.struct<{}>", fmt::join(names, ", "));
    }
    case Kind::TensorView: return fmt::format("!pto.tensor_view<{}>", elements);
    case Kind::Window: return fmt::format("!pto.partition_tensor_view<{}>", elements);
    case Kind::Tile: return fmt::format("!pto.tile_buf<{}>", tile_text(tile));
    case Kind::Fifo: return "!pto.pipe";
    case Kind::LlvmPointer: return shape.front() == 0 ? "!llvm.ptr" : fmt::format("!llvm.ptr<{}>", shape.front());
    case Kind::LlvmArray:
      return fmt::format("!llvm.array<{} x {}{}", fmt::join(shape, " x array<"), spelling_of(dtype),
                         std::string(shape.size(), '>'));
    default: return elements;
  }
}

std::optional<sim::Location> FileSyntax::resolve(const LocationTag& tag) const {
  // Real chains of aliases are a few links long. The bound ends a circular one.
  constexpr int kMaxLinks = 32;
  const LocationTag* link = &tag;
  for (int i = 0; i < kMaxLinks && !link->location; ++i) {
    const auto next = location_aliases.find(link->alias);
    if (next == location_aliases.end()) break;
    link = &next->second;
  }
  return link->location;
}

void FileSyntax::index_public_names() {
  for (std::size_t i = 0; i < functions.size(); ++i) {
    const FunctionSyntax& function = functions[i];
    if (function.is_private || !function.body) continue;
    const auto add = [&](const std::string& name) {
      if (std::optional<std::size_t>& only = by_public_name.try_emplace(name, i).first->second; only != i) only.reset();
    };
    add(function.name.text);
    // PTODSL gives each instance of a function its own symbol, and keeps the user's name in an attribute.
    const auto logical = function.attributes.find("pto.ptodsl.logical_name");
    if (logical != function.attributes.end()) add(logical->second.text);
  }
}

const FunctionSyntax* FileSyntax::find_in_module(std::string_view name, int module) const {
  const auto found = by_module_and_name.find({module, std::string(name)});
  return found == by_module_and_name.end() ? nullptr : &functions[found->second];
}

const FunctionSyntax* FileSyntax::find(std::string_view name, const FunctionSyntax& from) const {
  const FunctionSyntax* local = find_in_module(name, from.module);
  if (local != nullptr && local->body) return local;
  const auto found = by_public_name.find(name);
  const std::optional<std::size_t> only = found == by_public_name.end() ? std::nullopt : found->second;
  return only ? &functions[*only] : nullptr;
}

}  // namespace ptosim::ir
