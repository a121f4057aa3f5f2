// Ops that make pointers and views of GM, and those that read or write one element through a pointer.
#include <array>
#include <utility>

#include "frontends/ir/lowering/short_vectors.hpp"
#include "frontends/ir/lowering/thread_body.hpp"
#include "frontends/ir/ops/table.hpp"
#include "frontends/ir/scope/scalar_access.hpp"
#include "frontends/ir/simt/forms.hpp"
#include "isa/operation.hpp"
#include "isa/ops/table.hpp"
#include "isa/rules.hpp"

namespace ptosim::ir {
namespace {

using isa::kDynamic;
using isa::Pointer;
using isa::Window;
using Kind = Type::Kind;

/// Returns the slots of the operands in `group`, which must have one for each dimension of a view.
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

/// Checks that each constant in `group` agrees with the extent that the result's type gives.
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
  if (!base.type.matches(type))
    lowering.fail(
        fmt::format("{} is {}, so the result cannot be {}", base.name.text, base.type.to_string(), type.to_string()));
  lowering.emit([base = base.slot, offset = lowering.operand("offset", {Kind::Index}).slot,
                 element = size_of_value(pointee_of(type)), result = lowering.define_result(type)](Frame& frame) {
    isa::Pointer pointer = frame.get<isa::Pointer>(base);
    const uint64_t bytes = static_cast<uint64_t>(frame.integer(offset)) * element;
    pointer.offset_bytes = static_cast<int64_t>(pointer.offset_bytes + bytes);
    frame.slots[result] = pointer;
  });
}

std::optional<isa::Layout> stated_layout(Lowering& lowering) {
  if (lowering.optional_attribute("layout") == nullptr) return std::nullopt;
  constexpr std::array<std::string_view, 5> kLayouts{"nd", "dn", "nz", "mx_a_zz", "mx_b_nn"};
  using enum isa::Layout;
  return std::array{Nd, Nd, Nz, Zz, Nn}[lowering.choice_attribute("layout", kLayouts)];
}

void make_tensor_view(Lowering& lowering) {
  const Value base = lowering.operand("base", {Kind::Pointer});
  const Type& type = lowering.result_type({Kind::TensorView});
  require_same_elements(lowering, base, type);
  require_declared_shape(lowering, "shape", type);
  if (base.type.space != isa::Space::Gm) lowering.fail(fmt::format("{} does not point into GM", base.name.text));
  lowering.emit([base = base.slot, dtype = type.dtype, layout = stated_layout(lowering).value_or(isa::Layout::Nd),
                 shape = per_dimension(lowering, "shape", type.shape.size(), true),
                 strides = per_dimension(lowering, "strides", type.shape.size(), true),
                 result = lowering.define_result(type)](Frame& frame) {
    Window view{.dtype = dtype, .base = frame.get<Pointer>(base), .rank = shape.size(), .layout = layout};
    for (std::size_t dim = 0; dim < view.rank; ++dim) {
      view.dims[dim] = {frame.integer(shape[dim]), frame.integer(strides[dim]), 0, frame.integer(shape[dim])};
    }
    frame.slots[result] = view;
  });
}

void require_inside(Lowering& lowering, const Type& view) {
  const std::vector<Value> offsets = lowering.operands("offsets");
  const std::vector<Value> sizes = lowering.operands("sizes");
  for (std::size_t dim = 0; dim < view.shape.size(); ++dim) {
    const int64_t first = std::max<int64_t>(offsets[dim].constant.value_or(0), 0);
    const int64_t count = sizes[dim].constant.value_or(0);
    if (view.shape[dim] == kDynamic || count <= 0 || count <= view.shape[dim] - first) continue;
    lowering.fail(
        fmt::format("{} elements from index {} leave dimension {} of {}", count, first, dim, view.to_string()));
  }
}

void partition_view(Lowering& lowering) {
  const Value source = lowering.operand("view", {Kind::TensorView});
  const std::size_t rank = source.type.shape.size();
  const std::vector<int> offsets = per_dimension(lowering, "offsets", rank, false);
  const std::vector<int> sizes = per_dimension(lowering, "sizes", rank, true);
  require_inside(lowering, source.type);
  Type type{Kind::Window, source.type.dtype};
  for (const Value& size : lowering.operands("sizes")) type.shape.push_back(size.constant.value_or(kDynamic));
  if (!lowering.op().result_types.empty()) {
    type = lowering.result_type({Kind::Window});
    require_same_elements(lowering, source, type);
    // ptoas lets the type have another rank, and moves the window that the sizes give.
    if (type.shape.size() == rank) require_declared_shape(lowering, "sizes", type);
  }
  lowering.emit([source = source.slot, offsets, sizes, layout = stated_layout(lowering),
                 result = lowering.define_result(type)](Frame& frame) {
    Window window = frame.get<Window>(source);
    window.layout = layout.value_or(window.layout);
    for (std::size_t dim = 0; dim < window.rank; ++dim) {
      window.dims[dim].start = frame.integer(offsets[dim]);
      window.dims[dim].size = frame.integer(sizes[dim]);
    }
    frame.slots[result] = window;
  });
}

template <int64_t Window::Dim::*Number>
void of_dimension(Lowering& lowering) {
  lowering.emit([view = lowering.operand("view", Lowering::kViews).slot,
                 index = lowering.operand("dim", {Kind::Index}).slot,
                 result = lowering.define_result(lowering.result_type({Kind::Index}))](Frame& frame) {
    const Window& window = frame.get<Window>(view);
    const int64_t dim = frame.integer(index);
    if (dim < 0 || dim >= static_cast<int64_t>(window.rank)) throw isa::invalid("the view has no dimension {}", dim);
    frame.slots[result] = window.dims[dim].*Number;
  });
}

void address_of_view(Lowering& lowering) {
  const Value view = lowering.operand("view", Lowering::kViews | Lowering::Kinds{Kind::MemRef});
  const Type& type = lowering.result_type({Kind::Pointer, Kind::MemRef});
  require_same_elements(lowering, view, type);
  if (view.type.space != isa::Space::Gm || type.space != isa::Space::Gm)
    lowering.fail("the view and the result must lie in GM");
  if (type.kind == Kind::MemRef && type.shape.size() != view.type.shape.size())
    lowering.fail("the result must have the rank of the view");
  lowering.emit([view = view.slot, result = lowering.define_result(type)](Frame& frame) {
    const auto* window = std::get_if<Window>(&frame.slots[view]);
    frame.slots[result] = window != nullptr ? window->corner() : frame.get<Pointer>(view);
  });
}

// ---- Pointers as integers

/// As an integer, buffer n starts at (n + 1) << kBufferShift, so no buffer lies at address zero.
constexpr int kBufferShift = sim::Buffer::kAddressShift;

int64_t address_of(const Pointer& pointer) {
  const uint64_t start =
      pointer.space == isa::Space::Gm ? static_cast<uint64_t>(pointer.buffer + 1) << kBufferShift : 0;
  return static_cast<int64_t>(start + pointer.offset_bytes);
}

Pointer pointer_at(int64_t address, isa::Space space) {
  if (space != isa::Space::Gm) return {0, address, space};
  const int64_t offset = wrap(address, kBufferShift);
  return {static_cast<int32_t>((static_cast<uint64_t>(address) - offset) >> kBufferShift) - 1, offset};
}

template <Kind... From>
void cast_pointer(Lowering& lowering) {
  const Value in = lowering.operand("in", {From...});
  const Type& type = lowering.result_type({Kind::Pointer, Kind::Integer});
  if (type.kind == Kind::Integer && in.type.kind != Kind::Pointer)
    lowering.fail("only a pointer can become an integer");
  if (type.kind == Kind::Pointer && in.type.kind != Kind::Integer && in.type.space != type.space)
    lowering.fail("a cast cannot change a pointer's memory");
  if (type.kind == Kind::Integer) lowering.traits().takes_addresses = true;
  Value cast = lowering.new_value(type);
  if (in.type.kind == Kind::Integer) cast.constant = in.constant;
  lowering.emit([in = in.slot, to_integer = type.kind == Kind::Integer, width = type.bit_width(), space = type.space,
                 result = lowering.define_result(cast)](Frame& frame) {
    const auto* address = std::get_if<int64_t>(&frame.slots[in]);
    const Pointer pointer = address != nullptr ? pointer_at(*address, space) : frame.get<Pointer>(in);
    frame.slots[result] = to_integer ? Slot(wrap(address_of(pointer), width)) : Slot(pointer);
  });
}

/// Lowers llvm.inttoptr and llvm.ptrtoint. A thread's own arrays have no address.
template <bool ToInteger>
void cast_llvm_pointer(Lowering& lowering) {
  const Value in = lowering.operand("in", {ToInteger ? Kind::LlvmPointer : Kind::Integer});
  const Type& type = lowering.result_type({ToInteger ? Kind::Integer : Kind::LlvmPointer});
  lowering.emit([in = in.slot, space = space_of_pointer(ToInteger ? in.type : type), width = type.bit_width(),
                 result = lowering.define_result(type)](Frame& frame) {
    if (!space) throw isa::lacks("the addresses of an !llvm.ptr without an address space");
    frame.slots[result] =
        ToInteger ? Slot(wrap(address_of(frame.get<Pointer>(in)), width)) : Slot(pointer_at(frame.integer(in), *space));
  });
}

void require_64_bits(Lowering& lowering, const Type& type) {
  if (type.bit_width() != 64) lowering.fail(fmt::format("an address is i64, but this is {}", type.to_string()));
}

void pointer_to_integer(Lowering& lowering) {
  require_64_bits(lowering, lowering.result_type({Kind::Integer}));
  cast_pointer<Kind::Pointer>(lowering);
}

void integer_to_pointer(Lowering& lowering) {
  require_64_bits(lowering, lowering.operand("in", {Kind::Integer}).type);
  cast_pointer<Kind::Integer>(lowering);
}

/// Lowers memref.alloc, which verifies but fails if it runs. No tile op takes a memref, but castptr does.
void allocate_memref(Lowering& lowering) {
  const Type& type = lowering.result_type({Kind::MemRef});
  lowering.emit([](Frame&) { throw isa::invalid("ptoas places no memref; use pto.alloc_tile"); });
  lowering.define_result(type);
}

// ---- Single elements

/// Returns a function that builds the instruction for a scalar load or store at run time. For a pointer into UB, it
/// uses the tile op that `for_tiles` names.
auto element_access(Lowering& lowering, const Type& value, std::string_view for_gm, std::string_view for_tiles) {
  const Value pointer = base_holding(lowering, value);
  const isa::Space space = pointer.type.space;
  const isa::OpDef& op = *isa::find_op(space == isa::Space::Gm ? for_gm : for_tiles);
  const isa::Tile element{.space = space, .dtype = value.dtype, .rows = 1, .cols = 1, .valid_rows = 1, .valid_cols = 1};
  isa::Instruction prototype =
      isa::Instruction::of(op, lowering.arch(), {element, isa::Scalar{}, isa::Scalar{value.dtype}});
  if (space == isa::Space::Gm) prototype.operands[0] = Window::matrix(value.dtype, {}, 1, 1, 1);
  isa::verify(prototype);
  return [prototype, base = pointer.slot,
          offset = lowering.operand("offset", {Kind::Index}).slot](Frame& frame) -> isa::Instruction& {
    isa::Instruction& instruction = frame.start(prototype);
    std::copy_n(prototype.operands.begin(), 3, instruction.operands.begin());
    if (auto* window = std::get_if<Window>(&instruction.operands[0])) {
      // The offset goes in the window, so that all iterations of a loop have the same instruction but for its position.
      window->base = frame.get<Pointer>(base);
      window->dims[1] = {.start = frame.integer(offset), .view_size = INT64_MAX};
    } else {
      const uint64_t bytes = static_cast<uint64_t>(frame.integer(offset)) * size_of(instruction.dtype(0));
      std::get<isa::Tile>(instruction.operands[0]).address =
          static_cast<int64_t>(frame.get<Pointer>(base).offset_bytes + bytes);
    }
    return instruction;
  };
}

bool is_in_scope(const Lowering& lowering, const Value& base) {
  return lowering.vector_scope() != nullptr && base.type.space == isa::Space::Vec;
}

/// Verifies an ld_dev or an st_dev, which go past the data cache.
void require_device_word(Lowering& lowering, const Type& value) {
  if (is_packed(value.dtype) || !lowering.operand("base", {Kind::Pointer}).type.is_buffer())
    lowering.fail("it needs a pointer into GM, to integers of 8 to 64 bits");
  // Every access is made where it stands, so each is volatile.
  lowering.optional_attribute("volatile");
  if (lowering.thread_body() != nullptr) lowering.fail("a SIMT thread cannot run it");
  const auto marks_entry = [&](std::string_view name) { return lowering.function().attributes.contains(name); };
  if (std::ranges::none_of(words_of("pto.entry pto.kernel pto.aicore hacc.entry"), marks_entry))
    lowering.fail("it can only stand in a function that is marked as an entry");
}

template <bool IsCached>
void load_scalar(Lowering& lowering) {
  if (!IsCached) require_device_word(lowering, lowering.result_type({Kind::Integer}));
  if (lowering.thread_body() != nullptr || lowering.result_type(Lowering::Kinds::all()).kind == Kind::Vector)
    return lower_thread_load(lowering);
  const Type& type = lowering.result_type({Kind::Integer, Kind::Float});
  if (const Value base = base_holding(lowering, type); is_in_scope(lowering, base))
    return lower_load_in_scope(lowering, base);
  Value element = lowering.new_value(type);
  const bool polls = lowering.context().polls.contains(&lowering.op()) && base_holding(lowering, type).type.is_buffer();
  if (polls) {
    lowering.traits().signals |= element.buffers;
    lowering.traits().notified |= element.buffers;
  }
  element.arguments |= std::exchange(element.buffers, 0);
  lowering.emit([access = element_access(lowering, type, "load_scalar", "tgetval"), polls,
                 result = lowering.define_result(element)](Frame& frame) {
    const isa::Instruction& load = access(frame);
    if (polls && !IsCached) frame.core().fences().flush_cache(load.window(0).corner(), frame.origin);
    frame.receive(result, polls ? frame.core().ops().poll(load, frame.origin)
                                : frame.core().ops().evaluate(load, frame.origin, IsCached));
  });
}

template <bool IsCached>
void store_scalar(Lowering& lowering) {
  if (!IsCached) require_device_word(lowering, lowering.operand("value", {Kind::Integer}).type);
  if (lowering.thread_body() != nullptr || lowering.operand("value", Lowering::Kinds::all()).type.kind == Kind::Vector)
    return lower_thread_store(lowering);
  const Value value = lowering.operand("value", {Kind::Integer, Kind::Float});
  const Value base = base_holding(lowering, value.type);
  if (is_in_scope(lowering, base)) return lower_store_in_scope(lowering, base, value);
  lowering.traits().stores |= base.buffers;
  lowering.emit([access = element_access(lowering, value.type, "store_scalar", "tsetval"), slot = value.slot,
                 dtype = value.type.dtype](Frame& frame) {
    isa::Instruction& instruction = access(frame);
    instruction.operands[2] = scalar_of(frame.slots[slot], dtype);
    frame.core().ops().issue(instruction, frame.origin, IsCached);
  });
}

OpForm for_row(std::string_view name, std::string_view syntax, void (*lower)(Lowering&),
               std::string_view generic_order) {
  return {.name = fmt::format("pto.{}", name),
          .summary = isa::find_op(name)->summary,
          .syntax = syntax,
          .lower = lower,
          .generic_order = generic_order,
          .instructions = isa::forms_of(name),
          .fits_scope = true};
}

}  // namespace

std::vector<OpForm> pointer_forms() {
  constexpr std::string_view kCast = "%in {} : !in -> !";
  constexpr std::string_view kLoad = "%base [ %offset ] {} : !base -> !";
  constexpr std::string_view kStore = "%value , %base [ %offset ] {} : !base , !value";
  constexpr std::string_view kDimension = "%view , %dim : !view -> ! {}";
  // clang-format off
  return {
      {"pto.addptr", "moves a pointer by a number of elements", "%base , %offset {} : !base -> !", add_to_pointer},
      {"pto.ptrtoint", "a pointer's address", kCast, pointer_to_integer},
      {"pto.inttoptr", "the pointer at an address", kCast, integer_to_pointer},
      {"pto.castptr", "converts between pointers, addresses and memrefs", kCast,
       cast_pointer<Kind::Pointer, Kind::Integer, Kind::MemRef>},
      {"memref.alloc", "", "( ) {} : !", allocate_memref},
      {"llvm.inttoptr", "", "%in {} : !in to !", cast_llvm_pointer<false>},
      {"llvm.ptrtoint", "", "%in {} : !in to !", cast_llvm_pointer<true>},
      for_row("load_scalar", kLoad, load_scalar<true>, ""),
      for_row("store_scalar", kStore, store_scalar<true>, "base offset value"),
      {.name = "pto.load", .summary = "an element, read by a SIMT thread or else by the scalar unit", .syntax = kLoad,
       .lower = load_scalar<true>, .pipes = {isa::Pipe::S, isa::Pipe::V}, .has_effect = true, .fits_scope = true},
      {.name = "pto.store", .summary = "sets an element, from a SIMT thread or else from the scalar unit",
       .syntax = kStore, .lower = store_scalar<true>, .pipes = {isa::Pipe::S, isa::Pipe::V},
       .generic_order = "base offset value", .has_effect = true, .fits_scope = true},
      {.name = "pto.ld_dev", .summary = "reads one integer of GM, past the data cache", .syntax = kLoad,
       .lower = load_scalar<false>, .has_effect = true},
      {.name = "pto.st_dev", .summary = "writes one integer of GM, past the data cache", .syntax = kStore,
       .lower = store_scalar<false>, .has_effect = true},
      {.name = "pto.tensor_view_addr", .summary = "a pointer to the first element of a view",
       .syntax = "%view {} : !view -> !", .lower = address_of_view, .is_uncovered = true},
      {"pto.make_tensor_view", "describes a strided tensor in GM",
       "%base , shape = [ %shape* ] , strides = [ %strides* ] {} : !", make_tensor_view},
      {"pto.partition_view", "cuts a window from a tensor view",
       "%view , offsets = [ %offsets* ] , sizes = [ %sizes* ] {} : !view (? -> ! ?)", partition_view},
      {"pto.get_tensor_view_dim", "the size of one dimension of a view", kDimension, of_dimension<&Window::Dim::size>},
      {"pto.get_tensor_view_stride", "the stride of one dimension of a view", kDimension,
       of_dimension<&Window::Dim::stride>},
  };
  // clang-format on
}

}  // namespace ptosim::ir
