#include "frontends/cpp/run/thread_ops.hpp"

#include <algorithm>
#include <bit>

#include "frontends/cpp/run/execution.hpp"
#include "isa/simt/conversion.hpp"
#include "sim/simt/thread_block.hpp"

namespace ptosim::cpp {
namespace {

using isa::simt::Form;
using isa::simt::Unit;
using OpKind = abi::ThreadOp::Kind;

/// The host's unoptimised code says little about the device's, so each of its basic blocks counts as this many
/// instructions.
constexpr int64_t kInstructionsOfBasicBlock = 2;

/// One launch of a SIMT function, with a copy of its arguments.
class NativeBody final : public sim::simt::Body {
 public:
  using Start = void (*)(const void* arguments);

  NativeBody(Execution& launcher, Start start, std::span<const std::byte> arguments)
      : launcher_(launcher), launch_(launcher.origin), start_(start), arguments_(arguments.begin(), arguments.end()) {}

  /// The launch may run during any call of any core, which must then find the image as it left it.
  void begin() override {
    earlier_statics_ = launcher_.image.holder();
    launcher_.restore_statics();
    tile_op_ = std::exchange(launcher_.image.link().tile_op, nullptr);
  }
  void end() override {
    launcher_.image.link().tile_op = tile_op_;
    if (earlier_statics_ != nullptr) launcher_.image.swap_in(*earlier_statics_);
  }

  void run(sim::simt::Thread& thread) override {
    ThreadContext context{thread, launcher_, launch_, units_};
    Execution::run_thread(context, arguments_, start_);
  }

  isa::simt::InstructionCounts instructions_of(int block) const override {
    isa::simt::InstructionCounts counts{};
    if (block == ThreadContext::kOwnCode) counts[isa::index_of(Unit::Arithmetic)] = kInstructionsOfBasicBlock;
    if (const auto found = units_.find(block); found != units_.end()) counts[isa::index_of(found->second)] = 1;
    return counts;
  }

  bool has_placed(int64_t address) const override { return launcher_.tile_places.holds_in_ub(address); }

 private:
  Execution& launcher_;
  sim::OpInstance launch_;
  Start start_;
  std::vector<std::byte> arguments_;
  std::map<int, Unit> units_;
  Image::Statics* earlier_statics_ = nullptr;
  abi::TileOp* tile_op_ = nullptr;
};

void launch_threads(Execution& execution, const uint64_t* operands) {
  if (execution.in_thread != nullptr) throw isa::invalid("a SIMT thread cannot start threads");
  constexpr uint64_t kMaxArgumentBytes = 1 << 16;
  if (operands[5] > kMaxArgumentBytes) throw isa::invalid("its arguments take more than {} bytes", kMaxArgumentBytes);
  // NOLINTBEGIN(performance-no-int-to-ptr)
  const auto body =
      std::make_shared<NativeBody>(execution, reinterpret_cast<NativeBody::Start>(operands[3]),
                                   std::span(reinterpret_cast<const std::byte*>(operands[4]), operands[5]));
  // NOLINTEND(performance-no-int-to-ptr)
  execution.call_site->site.operands = {{"memory", execution.origin.location()}};
  execution.core.simt().configure(
      {static_cast<int64_t>(operands[0]), static_cast<int64_t>(operands[1]), static_cast<int64_t>(operands[2])});
  // The function checks its own bound as it starts.
  execution.core.simt().launch(body, isa::simt::kMaxThreads, execution.origin);
}

sim::simt::Thread& running_thread(const Execution& execution) {
  if (execution.in_thread == nullptr) throw isa::invalid_form("only a SIMT thread can run this");
  return execution.in_thread->thread;
}

isa::simt::Type thread_type_of(abi::ThreadOp::Type type) {
  if (type.element >= abi::Element::Bool) throw isa::invalid_form("it takes no value of this type");
  return {static_cast<isa::DType>(type.element), type.is_pair};
}

uint64_t shuffle_lanes(Execution& execution, const isa::simt::Op& row, const uint64_t* operands) {
  const auto [value, control, width] = std::tie(operands[0], operands[1], operands[2]);
  if (!std::has_single_bit(width) || width > isa::simt::kWarpSize)
    throw isa::invalid("the width is {}; expected a power of two up to {}", width, isa::simt::kWarpSize);
  // A lane's number wraps around, but a distance does not.
  const bool leaves_warp = control >= isa::simt::kWarpSize && row.name != "shuffle_idx";
  return running_thread(execution).collective({.op = &row,
                                               .value = value,
                                               .control = leaves_warp ? 0 : static_cast<int64_t>(control),
                                               .width = static_cast<int>(width)},
                                              execution.origin);
}

uint64_t run_row(Execution& execution, const abi::ThreadOp& op) {
  const isa::simt::Type type = thread_type_of(op.type);
  const isa::simt::Op*& known = execution.call_site->thread_op;
  if (known == nullptr) {
    const isa::simt::Op& row = *isa::simt::find_op(op.row);
    // The vendor's headers build the forms that the hardware lacks, such as those of bf16, from the others.
    if (row.form == Form::Atomic || row.form == Form::Redux) verify_type(row, type);
    if (row.form == Form::Arithmetic && is_float(type.dtype) == row.types.single.contains(isa::DType::I32))
      verify_type(row, type);
    known = &row;
  }
  const isa::simt::Op& row = *known;
  const uint64_t* operands = op.operands;
  if (execution.in_thread != nullptr) execution.in_thread->count(*execution.origin.site, row.unit);
  switch (row.form) {
    case Form::Query: return running_thread(execution).query(row);
    case Form::Arithmetic: return compute(row, type, {operands[0], operands[1], operands[2]});
    case Form::Shuffle: return shuffle_lanes(execution, row, operands);
    case Form::Vote:
    case Form::Redux: return running_thread(execution).collective({&row, type.dtype, operands[0]}, execution.origin);
    case Form::Atomic: break;
  }
  const isa::Pointer address = execution.launch.addresses.find(operands[0]);
  verify_atomic_space(type, address.space);
  if (execution.in_thread != nullptr || type.is_pair)
    return running_thread(execution).atomic(row, type, address, operands[1], operands[2], execution.origin);
  // A loop of atomics may be waiting for another core.
  execution.core.yield();
  return execution.core.simt().atomic(row, type, address, operands[1], operands[2], execution.origin);
}

uint64_t convert_value(const Execution& execution, const abi::ThreadOp& op) {
  isa::simt::Conversion conversion{thread_type_of(op.type), thread_type_of(op.result)};
  conversion.rounding = std::ranges::find(isa::simt::kRoundingLetters, op.row) - isa::simt::kRoundingLetters.begin();
  conversion.saturates = !is_float(conversion.to.dtype);
  if (execution.in_thread != nullptr) execution.in_thread->count(*execution.origin.site, Unit::Arithmetic);
  return conversion.apply(op.operands[0]);
}

}  // namespace

void ThreadContext::count(const sim::SourceOp& site, isa::simt::Unit unit) const {
  units.try_emplace(site.block, unit);
  thread.enter(site.block);
}

uint64_t run_thread_op(Execution& execution, const abi::ThreadOp& op) {
  execution.pointers.finish_store();
  execution.locate_call(op.name);
  execution.pointers.note_progress();
  execution.count_call();
  const ThreadContext* context = execution.in_thread;
  switch (op.kind) {
    case OpKind::Row: return run_row(execution, op);
    case OpKind::Convert: return convert_value(execution, op);
    case OpKind::Launch:
      execution.scopes.require_closed();
      launch_threads(execution, op.operands);
      break;
    case OpKind::Barrier:
    case OpKind::Fence: {
      sim::simt::Thread& thread = running_thread(execution);
      context->count(*execution.origin.site, Unit::Barrier);
      op.kind == OpKind::Barrier ? thread.barrier(execution.origin) : thread.fence(execution.origin);
      break;
    }
    case OpKind::Bound:
      if (context == nullptr)
        throw isa::invalid_form("a __simt_vf__ function runs only through async_invoke or asc_vf_call");
      if (context->thread.id() == 0) {
        execution.core.simt().check_bound(isa::simt::count_threads(context->thread.block().place().dims),
                                          static_cast<int64_t>(op.operands[0]), context->launch);
      }
      break;
    case OpKind::StaticUb: {
      const int64_t capacity = execution.core.hardware().capacities[index_of(isa::Space::Vec)];
      if (op.operands[1] > static_cast<uint64_t>(capacity))
        throw isa::out_of_bounds("the variable has {} bytes, but UB has {}", op.operands[1], capacity);
      TilePlaces& places = (context != nullptr ? context->launcher : execution).tile_places;
      return abi::on_chip_pointer(0, places.place_in_ub(op.operands[0], static_cast<int64_t>(op.operands[1])));
    }
  }
  return 0;
}

void admit_call_by_thread(Execution& execution, const char* name) {
  constexpr auto kAllowed = std::to_array<std::string_view>({"get_block_idx", "get_block_num", "get_subblockid",
                                                             "get_subblockdim", "get_coreid", "printf", "trap",
                                                             "array access", "narrowed", "widened", "PTO_ASSERT"});
  if (std::ranges::find(kAllowed, name) != kAllowed.end()) return;
  execution.locate_call(name);
  throw isa::invalid_form("a SIMT thread cannot run this; it belongs in the function that launches the threads");
}

}  // namespace ptosim::cpp
