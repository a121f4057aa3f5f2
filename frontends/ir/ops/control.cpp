// The ops for structured control flow: loops, branches, calls and sections.
#include <algorithm>

#include "frontends/ir/lowering/lowering.hpp"
#include "frontends/ir/lowering/spin.hpp"
#include "frontends/ir/lowering/thread_body.hpp"
#include "frontends/ir/ops/table.hpp"
#include "frontends/ir/simt/forms.hpp"
#include "frontends/kernel/conventions.hpp"

namespace ptosim::ir {
namespace {

using Kind = Type::Kind;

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
  for (std::size_t i = 0; i < results.size(); ++i) {
    results[i].arguments |= region.yielded[i].arguments;
    results[i].buffers |= region.yielded[i].buffers;
  }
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
  lowering.site().loop_variable = region.front().arguments.empty() ? "" : region.front().arguments.front().text;

  const std::vector<Value> initial = lowering.operands("initial");
  require_result_types(lowering, initial, "its iter_args");
  std::vector<Value> carried = new_results(lowering);
  std::vector<Value> arguments{lowering.new_value(lower.type)};
  arguments.front().may_hold_read = false;  // The loop has already consumed any read behind its bounds.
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
    frame.assign(carried, initial);
    const isa::SharedConst<sim::Iteration> outer = frame.origin.iteration;
    for (int64_t value = frame.integer(bounds[0]), trip = 0;; ++trip) {
      frame.origin.site = site;
      frame.note_comparison(value, end);
      if (value >= end) break;
      frame.origin.enter(site, value, trip, outer);
      frame.runner.count_trip((static_cast<uint64_t>(end) - value - 1) / stride, frame.origin);
      frame.slots[variable] = value;
      execute(statements, frame);
      frame.assign(carried, yielded);
      if (__builtin_add_overflow(value, stride, &value)) break;
    }
    frame.origin.iteration = outer;
  });
}

bool hold_one_number(const Slot& a, const Slot& b) {
  if (const auto* real = std::get_if<double>(&a)) return *real == std::get<double>(b);
  return std::holds_alternative<int64_t>(a) && std::get<int64_t>(a) == std::get<int64_t>(b);
}

void while_loop(Lowering& lowering) {
  const Spin spin = spin_of(lowering.op());
  lowering.context().polls.insert(spin.polls.begin(), spin.polls.end());
  const std::vector<Value> initial = lowering.operands("initial");
  std::vector<Value> carried;
  carried.reserve(initial.size());
  for (const Value& value : initial) carried.push_back(lowering.new_value(value.type));
  LoweredRegion head = lowering.lower_body(lowering.op().regions[0], carried, "scf.condition");
  if (head.yielded.empty()) lowering.fail("its first region must end with scf.condition");
  const Value condition = head.yielded.front();
  head.yielded.erase(head.yielded.begin());
  lowering.traits().steers |= condition.arguments;
  std::vector<Value> results = new_results(lowering);
  take_yield(lowering, head, results);
  LoweredRegion body = lowering.lower_body(lowering.op().regions[1], results);
  if (!std::ranges::equal(body.yielded, carried, &Type::matches, &Value::type, &Value::type))
    lowering.fail("the values that it yields do not match its arguments");
  for (const Value& result : results) lowering.define_result(result);
  lowering.site().loop_variable = "trip";

  lowering.emit([site = &lowering.site(), initial = slots_of(initial), carried = slots_of(carried),
                 condition = condition.slot, passed = slots_of(head.yielded), results = slots_of(results),
                 yielded = slots_of(body.yielded), head = std::move(head.statements), body = std::move(body.statements),
                 spin](Frame& frame) {
    frame.assign(carried, initial);
    const isa::SharedConst<sim::Iteration> outer = frame.origin.iteration;
    for (int64_t trip = 0;; ++trip) {
      frame.origin.site = site;
      frame.origin.enter(site, trip, trip, outer);
      frame.runner.count_trip(0, frame.origin);
      const int64_t version = frame.runner.memory_version();
      execute(head, frame);
      const bool goes_on = frame.integer(condition) != 0;
      frame.assign(results, passed);
      if (!goes_on) break;
      execute(body, frame);
      const bool is_stuck = spin.only_looks && std::ranges::all_of(spin.deciding, [&](std::size_t i) {
                              return hold_one_number(frame.slots[carried[i]], frame.slots[yielded[i]]);
                            });
      frame.assign(carried, yielded);
      frame.origin.site = site;
      if (!is_stuck) frame.runner.yield();
      if (is_stuck && !frame.runner.await_change(version, frame.origin)) break;
    }
    frame.origin.iteration = outer;
  });
}

/// Lowers an op that runs the region whose number `choose` returns, if there is such a region. What the region yields
/// becomes the op's results.
void one_of_regions(Lowering& lowering, std::function<std::size_t(Frame&)> choose) {
  std::vector<Value> results = new_results(lowering);
  std::vector<std::pair<std::vector<Statement>, std::vector<int>>> arms;
  for (const Region& region : lowering.op().regions) {
    LoweredRegion arm = lowering.lower_branch(region);
    take_yield(lowering, arm, results);
    arms.emplace_back(std::move(arm.statements), slots_of(arm.yielded));
  }
  for (const Value& result : results) lowering.define_result(result);
  lowering.emit([choose = std::move(choose), arms = std::move(arms), results = slots_of(results)](Frame& frame) {
    const std::size_t taken = choose(frame);
    if (taken >= arms.size()) return;
    execute(arms[taken].first, frame);
    frame.assign(results, arms[taken].second);
  });
}

void branch(Lowering& lowering) {
  const Value condition = lowering.operand("condition", {Kind::Bool});
  lowering.traits().steers |= condition.arguments;
  if (!lowering.op().result_types.empty() && lowering.op().regions.size() < 2)
    lowering.fail("a branch with results needs an else");
  one_of_regions(lowering, [slot = condition.slot](Frame& frame) { return frame.integer(slot) != 0 ? 0 : 1; });
}

void index_switch(Lowering& lowering) {
  const Value flag = lowering.operand("flag", {Kind::Index});
  lowering.traits().steers |= flag.arguments;
  std::vector<int64_t> cases;
  if (lowering.optional_attribute("cases") != nullptr) cases = lowering.integer_list("cases");
  if (cases.size() + 1 != lowering.op().regions.size()) lowering.fail("each case needs one value and one region");
  // The generic form has the default region first.
  one_of_regions(lowering, [slot = flag.slot, cases, shift = lowering.op().is_generic ? 1 : 0](Frame& frame) {
    for (std::size_t i = 0; i < cases.size(); ++i) frame.note_comparison(frame.integer(slot), cases[i], i);
    return (std::ranges::find(cases, frame.integer(slot)) - cases.begin() + shift) % (cases.size() + 1);
  });
}

void execute_region(Lowering& lowering) {
  one_of_regions(lowering, [](Frame&) { return 0; });
}

void fusion_region(Lowering& lowering) {
  LoweredRegion body = lowering.lower_body(lowering.op().regions.front(), {}, "pto.yield");
  require_result_types(lowering, body.yielded, "the values that it yields");
  for (const Value& result : body.yielded) lowering.define_result(result);
  lowering.emit([statements = std::move(body.statements)](Frame& frame) { execute(statements, frame); });
}

void emit_for_core(Lowering& lowering, isa::CoreKind kind, std::vector<Statement> statements) {
  lowering.traits().has_sections = true;
  (kind == isa::CoreKind::Cube ? lowering.traits().uses_cube : lowering.traits().uses_vector) = true;
  lowering.emit([kind, statements = std::move(statements)](Frame& frame) {
    if (frame.core().kind() == kind) execute(statements, frame);
  });
}

template <isa::CoreKind Core>
void section(Lowering& lowering) {
  LoweredRegion body = lowering.lower_branch(lowering.op().regions.front(), Core);
  require_result_types(lowering, body.yielded, "the values that it yields");
  emit_for_core(lowering, Core, std::move(body.statements));
}

void call(Lowering& lowering) {
  const Attribute& name = lowering.attribute("callee");
  const FunctionSyntax* callee = lowering.file().find(name.text, lowering.function());
  if (callee == nullptr) callee = lowering.file().find_in_module(name.text, lowering.function().module);
  if (callee == nullptr) callee = lowering.file().find_in_module(name.text, 0);
  if (callee == nullptr) lowering.fail(name.position, fmt::format("@{} is not a function of this module", name.text));
  const std::vector<Value> arguments = lowering.operands("arguments");
  if (!std::ranges::equal(arguments, callee->parameter_types, &Type::matches, &Value::type)) {
    lowering.fail(fmt::format("the arguments do not match the parameters of @{}", name.text));
  }
  if (!callee->body) {
    // The call fails only if it runs, since another file may define the function.
    for (const Value& result : new_results(lowering)) lowering.define_result(result);
    return lowering.emit([name = name.text](Frame&) { throw isa::invalid("@{} has no body in this file", name); });
  }
  if (is_simt_entry(*callee) && lowering.thread_body() == nullptr) return lower_simt_call(lowering, *callee, arguments);
  if (names_a_remote_offset_helper(name.text) && !arguments.empty())
    lowering.traits().contexts |= arguments.front().buffers;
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

void yield(Lowering& lowering) {
  std::vector<Value> values = lowering.operands("values");
  for (const Value& value : values) {
    if (value.is_declared_struct) {
      lowering.fail(value.name.position,
                    fmt::format("{} is a struct on the stack, and must not leave its scope by the {} at line {}",
                                value.name.text, lowering.site().op, lowering.op().position.line));
    }
  }
  lowering.yield(std::move(values));
}

/// Lowers scf.condition, which yields the condition followed by its other values.
void condition(Lowering& lowering) {
  std::vector<Value> values = lowering.operands("values");
  values.insert(values.begin(), lowering.operand("condition", {Kind::Bool}));
  lowering.yield(std::move(values));
}

}  // namespace

std::vector<OpForm> control_forms() {
  constexpr std::string_view kYieldSyntax = "{} (? %values* : !values* ?)";
  // clang-format off
  return {
      {"scf.for", "",
       "^ = %bounds to %bounds step %bounds (? iter_args ( ^initial* ) -> !* ?) (? : !bounds ?) ^{} {}", loop},
      {"scf.if", "", "%condition (? -> !* ?) ^{} (? else ^{} ?) {}", branch},
      {"scf.while", "", "(? ( ^initial* ) ?) : ( !initial* ) -> !* ^{} do ^{} (? attributes {} ?)", while_loop},
      {"scf.condition", "", "( %condition ) {} (? %values* : !values* ?)", condition},
      {"scf.index_switch", "", "%flag {} (? -> !* ?) (* case $cases+ ^{} *) default ^{}", index_switch},
      {"scf.execute_region", "", "(? -> !* ?) ^{} {}", execute_region},
      {"scf.yield", "", kYieldSyntax, yield},
      {"func.return", "", kYieldSyntax, yield},
      {"func.call", "", "$callee ( %arguments* ) {} : ( !arguments* ) -> !*", call},
      {"pto.section.cube", "runs its region on the cube core only", "^{} {}", section<isa::CoreKind::Cube>},
      {"pto.section.vector", "runs its region on the vector cores only", "^{} {}", section<isa::CoreKind::Vector>},
      {"pto.fusion_region", "runs its region, whose ops ptoas may fuse", "^{} {} (? : !, ?)", fusion_region},
      {"pto.yield", "gives a fusion_region its results", "( %values* ) {} : ( !values* ) -> ( )", yield},
  };
  // clang-format on
}

}  // namespace ptosim::ir
