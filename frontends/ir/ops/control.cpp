// Loops, branches, calls and sections.
#include <algorithm>

#include "frontends/ir/lowering.hpp"

namespace ptosim::ir {
namespace {

using Kind = Type::Kind;

std::vector<int> slots_of(const std::vector<Value>& values) {
  std::vector<int> slots(values.size());
  std::ranges::transform(values, slots.begin(), &Value::slot);
  return slots;
}

/// All sources are read before any target is written, since a loop may swap what it carries.
void assign(Frame& frame, const std::vector<int>& targets, const std::vector<int>& sources) {
  std::vector<Slot> values(sources.size());
  std::ranges::transform(sources, values.begin(), [&](int slot) { return frame.slots[slot]; });
  for (std::size_t i = 0; i < targets.size(); ++i) frame.slots[targets[i]] = values[i];
}

void require_result_types(Lowering& lowering, const std::vector<Value>& values, std::string_view what) {
  if (!std::ranges::equal(values, lowering.op().result_types, &Type::matches, &Value::type)) {
    lowering.fail(fmt::format("{} do not match its result types", what));
  }
}

std::vector<Value> new_results(Lowering& lowering) {
  std::vector<Value> results;
  for (const Type& type : lowering.op().result_types) results.push_back(lowering.new_value(type));
  return results;
}

/// Checks what a region yields, and lets the results depend on it.
void take_yield(Lowering& lowering, const LoweredRegion& region, std::vector<Value>& results) {
  require_result_types(lowering, region.yielded, "the values that it yields");
  for (std::size_t i = 0; i < results.size(); ++i) results[i].arguments |= region.yielded[i].arguments;
}

void loop(Lowering& lowering) {
  const std::vector<Value> bounds = lowering.operands("bounds", {Kind::Index, Kind::Integer});
  const Value &lower = bounds[0], &upper = bounds[1], &step = bounds[2];
  if (!lower.type.matches(upper.type) || !lower.type.matches(step.type)) {
    lowering.fail("the bounds and the step must have one type");
  }
  // An argument in both bounds only moves the range.
  lowering.traits().steers |= (lower.arguments ^ upper.arguments) | step.arguments;
  const Region& region = lowering.op().regions.front();
  lowering.site().loop_variable = region.arguments.front().text;

  const std::vector<Value> initial = lowering.operands("initial");
  require_result_types(lowering, initial, "its iter_args");
  std::vector<Value> carried = new_results(lowering);
  std::vector<Value> arguments{lowering.new_value(lower.type)};
  arguments.insert(arguments.end(), carried.begin(), carried.end());
  LoweredRegion body = lowering.lower_body(region, arguments);
  take_yield(lowering, body, carried);
  for (const Value& result : carried) lowering.define_result(result);

  lowering.emit([site = &lowering.site(), bounds = slots_of(bounds), variable = arguments.front().slot,
                 initial = slots_of(initial), carried = slots_of(carried), yielded = slots_of(body.yielded),
                 statements = std::move(body.statements)](Frame& frame) {
    const int64_t end = frame.integer(bounds[1]);
    const int64_t stride = frame.integer(bounds[2]);
    if (stride <= 0) throw isa::invalid("the step is {}; it must be positive", stride);
    assign(frame, carried, initial);
    const std::shared_ptr<const sim::Iteration> outer = frame.origin.iteration;
    for (int64_t value = frame.integer(bounds[0]), trip = 0; value < end; ++trip) {
      frame.origin = {site, std::make_shared<const sim::Iteration>(sim::Iteration{site, value, trip, outer})};
      frame.core.count_trip((static_cast<uint64_t>(end) - value - 1) / stride, frame.origin);
      frame.slots[variable] = value;
      execute(statements, frame);
      assign(frame, carried, yielded);
      if (__builtin_add_overflow(value, stride, &value)) break;
    }
    frame.origin.iteration = outer;
  });
}

void branch(Lowering& lowering) {
  const Value condition = lowering.operand("condition", {Kind::Bool});
  lowering.traits().steers |= condition.arguments;
  std::vector<Value> results = new_results(lowering);
  std::array<std::vector<Statement>, 2> arms;
  std::array<std::vector<int>, 2> yielded;
  const std::vector<Region>& regions = lowering.op().regions;
  if (!results.empty() && regions.size() < 2) lowering.fail("a branch with results needs an else");
  for (std::size_t i = 0; i < regions.size(); ++i) {
    LoweredRegion arm = lowering.lower_branch(regions[i]);
    take_yield(lowering, arm, results);
    arms[i] = std::move(arm.statements);
    yielded[i] = slots_of(arm.yielded);
  }
  for (const Value& result : results) lowering.define_result(result);
  lowering.emit(
      [condition = condition.slot, arms = std::move(arms), yielded, results = slots_of(results)](Frame& frame) {
        const std::size_t taken = frame.integer(condition) != 0 ? 0 : 1;
        execute(arms[taken], frame);
        assign(frame, results, yielded[taken]);
      });
}

void emit_for_core(Lowering& lowering, isa::CoreKind kind, std::vector<Statement> statements) {
  lowering.traits().has_sections = true;
  (kind == isa::CoreKind::Cube ? lowering.traits().uses_cube : lowering.traits().uses_vector) = true;
  lowering.emit([kind, statements = std::move(statements)](Frame& frame) {
    if (frame.core.kind() == kind) execute(statements, frame);
  });
}

template <isa::CoreKind Core>
void section(Lowering& lowering) {
  LoweredRegion body = lowering.lower_branch(lowering.op().regions.front());
  require_result_types(lowering, body.yielded, "the values that it yields");
  emit_for_core(lowering, Core, std::move(body.statements));
}

void call(Lowering& lowering) {
  const Attribute& name = lowering.attribute("callee");
  const FunctionSyntax* callee = lowering.file().find(name.text);
  if (callee == nullptr || !callee->body)
    lowering.fail(name.position, fmt::format("@{} has no body in this file", name.text));
  const std::vector<Value> arguments = lowering.operands("arguments");
  if (!std::ranges::equal(arguments, callee->parameter_types, &Type::matches, &Value::type)) {
    lowering.fail(fmt::format("the arguments do not match the parameters of @{}", name.text));
  }
  LoweredRegion body = lowering.lower_call(*callee, arguments);
  require_result_types(lowering, body.yielded, "the values that the callee returns");
  for (const Value& result : body.yielded) lowering.define_result(result);
  // An entry that calls a cube function and a vector function is a mixed kernel: each core runs its own.
  const std::optional<isa::CoreKind> kind = declared_kind(lowering.file(), *callee);
  if (kind && kind != lowering.traits().declared_kind && body.yielded.empty()) {
    return emit_for_core(lowering, *kind, std::move(body.statements));
  }
  lowering.emit([statements = std::move(body.statements)](Frame& frame) { execute(statements, frame); });
}

void yield(Lowering& lowering) { lowering.yield(lowering.operands("values")); }

}  // namespace

std::vector<OpForm> control_forms() {
  constexpr std::string_view kYieldSyntax = "{} (? %values* : !values* ?)";
  // clang-format off
  return {
      {"scf.for", "",
       "^ = %bounds to %bounds step %bounds (? iter_args ( ^initial* ) -> !* ?) (? : !bounds ?) ^{} {}", loop},
      {"scf.if", "", "%condition (? -> !* ?) ^{} (? else ^{} ?) {}", branch},
      {"scf.yield", "", kYieldSyntax, yield},
      {"func.return", "", kYieldSyntax, yield},
      {"func.call", "", "$callee ( %arguments* ) {} : ( !arguments* ) -> !*", call},
      {"pto.section.cube", "runs its region on the cube core only", "^{} {}", section<isa::CoreKind::Cube>},
      {"pto.section.vector", "runs its region on the vector cores only", "^{} {}", section<isa::CoreKind::Vector>},
  };
  // clang-format on
}

}  // namespace ptosim::ir
