#include "sim/simt/thread_probes.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>

#include "isa/ops/table.hpp"
#include "isa/ops/values.hpp"

namespace ptosim::sim::simt {
namespace {

using isa::CostClass;
using isa::Role;

/// One operand of the op that the probes see.
struct Shown {
  Role role = Role::Read;
  MemoryId memory;
  isa::View view;
};

isa::OpDef thread_op(CostClass cost, double tolerance = 0) {
  return {
      .name = "a thread's arithmetic", .operands = {{"dst"}, {"src"}, {"src"}}, .cost = cost, .tolerance = tolerance};
}

void show_op(const isa::OpDef& op, std::initializer_list<Shown> operands, Event event, std::span<Probe* const> probes) {
  isa::Operation operation{.op = &op, .arch = isa::Arch::A5, .pipe = isa::Pipe::V};
  operation.unit = {op.cost, operands.begin()->view.dtype(), isa::Space::Vec, isa::Space::Vec};
  isa::Call call{.arch = isa::Arch::A5};
  for (const auto& [role, memory, view] : operands) {
    const std::size_t operand = operation.accesses.size();
    event.memories[operand] = memory;
    call.views[operand] = view;
    operation.accesses.push_back({.operand = static_cast<uint8_t>(operand),
                                  .role = role,
                                  .space = memory.space,
                                  .region = view.region,
                                  .ranges = footprint(view.region)});
  }
  for (Probe* probe : probes) probe->before({event, operation, call});
  for (Probe* probe : probes) probe->after({event, operation, call});
}

isa::View row_at(std::byte* memory, int64_t offset_bytes, isa::DType dtype, int64_t count) {
  isa::View view = isa::View::dense(memory, dtype, 1, count);
  view.region.base_bytes = offset_bytes;
  return view;
}

}  // namespace

void ThreadProbes::show(int thread, const ByteAccess& touch, std::byte* bytes, std::optional<isa::DType> dtype,
                        const OpInstance& origin) {
  static const isa::OpDef moves = thread_op(CostClass::Move);
  static const isa::OpDef moves_bits = thread_op(CostClass::Scalar);
  static const isa::OpDef computes = thread_op(CostClass::VectorExp, isa::find_op("texp")->tolerance);
  Event event = launch_;
  event.origin = origin;
  event.touches = {touch};
  const isa::DType element = dtype.value_or(isa::DType::U8);
  const Shown data{touch.role, touch.memory,
                   row_at(bytes - touch.bytes.begin, touch.bytes.begin, element, touch.bytes.run / size_of(element))};
  const auto cell = [&](Role role) {
    return Shown{role, cells_of_threads(*launch_.core),
                 row_at(std::as_writable_bytes(std::span(cells_)).data(), thread * int64_t{sizeof(Cell)},
                        isa::DType::F32, std::tuple_size_v<Cell>)};
  };
  const isa::OpDef& move = dtype ? moves : moves_bits;
  uint64_t bits = 0;
  std::memcpy(&bits, bytes, std::min<std::size_t>(sizeof(bits), touch.bytes.run));
  Loaded& loaded = loaded_[thread];
  if (touch.role == Role::Read) {
    std::shift_right(loaded.begin(), loaded.end(), 1);
    loaded.front() = bits;
    if (is_float(element) && std::ranges::any_of(values_of(data.view), [](double value) { return std::isnan(value); }))
      cells_[thread].fill(NAN);
    return show_op(move, {cell(Role::Write), data, cell(Role::Read)}, event, probes_);
  }
  const bool is_moved = touch.role == Role::Write && std::ranges::count(loaded, bits) > 0;
  if (!is_moved && !dtype) show_op(computes, {cell(Role::Write), cell(Role::Read)}, event, probes_);
  show_op(is_moved || !dtype ? move : computes, {data, cell(Role::Read)}, event, probes_);
}

}  // namespace ptosim::sim::simt
