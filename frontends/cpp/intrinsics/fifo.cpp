// The intrinsics of a TPipe, the FIFO between a cube core and its vector cores: TPUSH, TPOP, TALLOC and TFREE.
#include "frontends/cpp/intrinsics/intrinsic.hpp"
#include "pto/common/pipes.hpp"

namespace ptosim::cpp {
namespace {

using Kind = Invocation::Kind;
using Scale = sim::PushEpilogue::Scale;

void open(Invocation& call) {
  abi::PipeState& pipe = call.pipe_state(0);
  const int direction = pipe.direction_;
  const bool on_a3 = call.core.arch() == isa::Arch::A3;
  if (direction == pto::DIR_V2C_CTRL) throw isa::lacks("Direction::DIR_V2C_CTRL");
  if (direction == pto::UNDEFINED || direction > (on_a3 ? pto::DIR_BOTH : pto::DIR_BOTH_GM) || pipe.slots_ == 0 ||
      pipe.slot_bytes_ == 0)
    throw isa::invalid("a TPipe needs a direction of this architecture, a slot size and a number of slots");
  const bool through_gm = on_a3 || direction > pto::DIR_V2C_CTRL;
  sim::FifoSpec spec{.id = pipe.flag_,
                     .first_flag_id = pipe.flag_,
                     .cube_to_vector = (direction & pto::DIR_C2V) != 0,
                     .vector_to_cube = (direction & pto::DIR_V2C) != 0,
                     .slot_bytes = pipe.slot_bytes_,
                     .slots = pipe.slots_,
                     .local_slots = through_gm ? std::max<int64_t>(pipe.local_slots_, 1) : pipe.slots_,
                     .ub_address = static_cast<int32_t>(pipe.ub_address_),
                     .l1_address = static_cast<int32_t>(pipe.l1_address_),
                     .has_unit_flag = pipe.has_unit_flag_};
  if (through_gm) spec.gm = call.addresses().find(reinterpret_cast<uintptr_t>(pipe.gm_));
  call.execution.fifos.push_back(&call.core.open_fifo(spec, call.origin));
  pipe.number_ = call.execution.fifos.size();
}

sim::Fifo& fifo_of(const Invocation& call) { return *call.execution.fifos.at(call.pipe_state(0).number_ - 1); }

sim::Split split_of(Invocation& call) { return static_cast<sim::Split>(call.option("TileSplitAxis").value_or(0)); }

/// Describes the next transfer at one end of a TPipe, and counts it at once. The TPipe may be a static variable, which
/// another core's copy replaces while this core waits.
sim::Transfer next_transfer(Invocation& call, abi::PipeEnd& end) {
  return {.split = split_of(call),
          .half = call.size() > 2 ? std::optional(call.integer(2)) : std::nullopt,
          .number = end.tileIndex++,
          .offset_bytes = end.has_offset_ ? std::optional<int64_t>(end.entryOffset) : std::nullopt,
          .waits = end.waits_,
          .signals = end.signals_};
}

/// Tells the FIFO how the fixpipe converts the accumulator that a TPUSH sends, if the call asks for that.
void set_epilogue(Invocation& call, sim::Fifo& fifo) {
  constexpr std::array kLayouts{isa::Layout::Nz, isa::Layout::Nd, isa::Layout::Dn};
  const std::optional<uint64_t> layout = call.option("LayoutMode_t");
  if (!layout) return fifo.set_epilogue(std::nullopt);
  const isa::QuantRegisters& quant = call.core.registers().quant;
  const uint64_t mode = call.option("").value_or(NoQuant);
  // Each mode with a scale for each column is followed by its twin with one scale. F322BF16 stands between two pairs.
  const bool is_plain = mode <= F322F16 || mode == F322BF16;
  const Scale scale = is_plain ? Scale::None : (mode % 2 == 0) == (mode < F322BF16) ? Scale::Vector : Scale::Scalar;
  isa::DType dtype = call.element_option();
  if (dtype == isa::DType::I8 && scale == Scale::Scalar && quant.scalar_dtype == isa::DType::U8) dtype = isa::DType::U8;
  const isa::Operand& factor = scale == Scale::Scalar ? quant.scalar : quant.vector;
  if (scale != Scale::None && std::holds_alternative<std::monostate>(factor))
    throw isa::invalid("its QuantMode_t needs a {} before it",
                       scale == Scale::Scalar ? "SET_QUANT_SCALAR" : "SET_QUANT_VECTOR");
  fifo.set_scale(scale == Scale::None ? isa::Operand() : factor);
  if (call.option("AccToVecMode") != 0 || call.option("AtomicType") != 0)
    throw isa::lacks("the fixpipe's SubBlockId and AtomicT");
  const uint64_t phase = call.option("STPhase").value_or(0);
  fifo.set_epilogue(sim::PushEpilogue{dtype, kLayouts[*layout % kLayouts.size()], scale,
                                      call.option("ReluPreMode") != 0,
                                      static_cast<isa::Phase>(phase == 0 ? 0 : phase - 1)});
}

void push(Invocation& call) {
  sim::Fifo& fifo = fifo_of(call);
  if (call.kind(1) == Kind::Tensor) return fifo.push_view(split_of(call), call.origin);
  call.execution.call_site->site.operands = {{}, call.describe(1)};
  set_epilogue(call, fifo);
  fifo.push(call.tile(1), next_transfer(call, *call.pipe_state(0).producer_), call.origin);
}

/// Points the kernel's GlobalTensor at the next slot in GM, for a TALLOC or a TPOP.
template <void (sim::Fifo::*Point)(isa::Window&, const sim::Transfer&, const sim::OpInstance&),
          abi::PipeEnd* abi::PipeState::*End>
void point_view(Invocation& call) {
  isa::Window view = call.window(1);
  sim::Transfer transfer = next_transfer(call, *(call.pipe_state(0).*End));
  // For a view the library takes no offset, and a pop always waits.
  transfer.offset_bytes.reset();
  transfer.waits = transfer.waits || End == &abi::PipeState::consumer_;
  (fifo_of(call).*Point)(view, transfer, call.origin);
  call.execution.restore_statics();
  call.tensor_state(1).pointer_ =
      reinterpret_cast<void*>(call.addresses().address_of(view.base));  // NOLINT(performance-no-int-to-ptr)
}

void pop(Invocation& call) {
  if (call.kind(1) == Kind::Tensor) return point_view<&sim::Fifo::pop_view, &abi::PipeState::consumer_>(call);
  isa::Tile tile = library::tile_operand(call.declared(1).tile);
  call.execution.call_site->site.operands = {call.describe(1)};
  fifo_of(call).pop(tile, next_transfer(call, *call.pipe_state(0).consumer_), call.origin);
  call.execution.restore_statics();
  abi::TileState& state = call.tile_state(1);
  state.pointer_ = abi::on_chip_pointer(state.traits_->tile_type, tile.address);
  state.assigned_at_ = call.origin.site;
}

void release(Invocation& call) {
  const sim::Split split = split_of(call);
  if (!call.pipe_state(0).consumer_->signals_) return;
  (fifo_of(call).*(call.kind(1) == Kind::Tensor ? &sim::Fifo::free_view : &sim::Fifo::free))(split, call.origin);
}

template <sim::Fifo::Step Which>
void step(Invocation& call) {
  fifo_of(call).take_step(Which, split_of(call), call.origin);
}

void set_quant_scalar(Invocation& call) {
  call.core.registers().quant.scalar = call.scalar(0);
  call.core.registers().quant.scalar_dtype = call.element_option();
  call.core.count_instruction(call.origin);
}

void set_quant_vector(Invocation& call) {
  if (call.tile(0).space != isa::Space::Scaling) throw isa::invalid("the tile must be a TileType::Scaling");
  call.core.registers().quant.vector = call.tile(0);
  call.core.count_instruction(call.origin);
}

}  // namespace

std::vector<Intrinsic> fifo_intrinsics() {
  using Step = sim::Fifo::Step;
  return {
      {"TPipe", action(open)},
      {"~TPipe", action([](Invocation& call) { fifo_of(call).close(); })},
      {"TPUSH", action(push)},
      {"TPOP", action(pop)},
      {"TALLOC", action(point_view<&sim::Fifo::allocate_view, &abi::PipeState::producer_>)},
      {"TFREE", action(release)},
      {"TPipe::allocate", action(step<Step::Allocate>)},
      {"TPipe::record", action(step<Step::Record>)},
      {"TPipe::wait", action(step<Step::Wait>)},
      {"TPipe::free", action(step<Step::Free>)},
      {"SET_QUANT_SCALAR", action(set_quant_scalar)},
      {"SET_QUANT_VECTOR", action(set_quant_vector)},
  };
}

}  // namespace ptosim::cpp
