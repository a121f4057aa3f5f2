#include "sim/vector/register_probes.hpp"

#include <algorithm>

namespace ptosim::sim {

void show_to_probes(const ComputedRegisterOp& computed, std::span<Probe* const> probes) {
  using isa::scope::Type;
  const isa::scope::Form& form = computed.call.form;
  const isa::OpDef& op = *form.op;
  Event event = computed.event;
  isa::Operation operation{.op = &op, .arch = isa::Arch::A5, .pipe = isa::Pipe::V};
  operation.unit = {op.cost, form.sources.empty() ? form.ub_dtype : form.sources.front().dtype, isa::Space::Vec,
                    isa::Space::Vec};
  isa::Call call{.arch = isa::Arch::A5};
  const auto add = [&](std::size_t operand, isa::Role role, isa::Space space, const isa::View& view) {
    if (operand >= std::min(op.operands.size(), isa::kMaxOperands)) return;
    event.memories[operation.accesses.size()] = {space, event.core->index};
    call.views[operand] = view;
    operation.accesses.push_back({.operand = static_cast<uint8_t>(operand),
                                  .role = role,
                                  .space = space,
                                  .indexed = space == isa::Space::Vec,
                                  .region = view.region,
                                  .ranges = footprint(view.region)});
  };
  // The registers count as a part of Space::Spr, after the special ones.
  const auto add_register = [&](std::size_t operand, isa::Role role, const Type& type, const std::byte* data) {
    const bool is_vector = type.kind == Type::Kind::Vector;
    const int64_t count = !is_vector                                           ? isa::ceil_div(type.span(), 8)
                          : role == isa::Role::Write && form.result_lanes != 0 ? form.result_lanes
                                                                               : type.lanes;
    isa::View view = isa::View::dense(computed.register_file, is_vector ? type.dtype : isa::DType::U8, 1, count);
    view.region.base_bytes = data - computed.register_file;
    add(operand, role, isa::Space::Spr, view);
  };
  for (std::size_t i = 0; i < form.results.size(); ++i)
    add_register(i, isa::Role::Write, form.results[i], computed.call.results[i]);
  for (std::size_t i = 0; i < form.sources.size(); ++i)
    add_register(form.results.size() + i, isa::Role::Read, form.sources[i], computed.call.sources[i]);
  if (!event.touches.empty()) {
    const isa::StridedRange& first = event.touches.front().bytes;
    isa::View view = isa::View::dense(computed.ub, form.ub_dtype, 1, first.run / size_of(form.ub_dtype));
    view.region.base_bytes = first.begin;
    const std::size_t operand = op.operands.size() - 1;
    for (ByteAccess& touch : event.touches) touch.operand = static_cast<uint8_t>(operand);
    add(operand, event.touches.front().role, isa::Space::Vec, view);
  }
  // The op has left its sources as they were, so a probe cannot tell that it has run already.
  for (Probe* probe : probes) probe->before({event, operation, call});
  for (Probe* probe : probes) probe->after({event, operation, call});
}

}  // namespace ptosim::sim
