#include "frontends/ir/lowering/thread_body.hpp"

#include <algorithm>
#include <utility>

#include "sim/simt/thread_block.hpp"

namespace ptosim::ir {
namespace {

using isa::simt::Unit;

bool is_among(std::string_view name, const std::vector<std::string_view>& names) {
  return std::ranges::find(names, name) != names.end();
}

/// Returns the unit that runs an op, or none for an op that is no instruction. Throws a Fault if threads lack the op.
std::optional<Unit> unit_in_thread(Lowering& lowering) {
  static const auto free = words_of(
      "arith.constant arith.index_cast arith.index_castui arith.bitcast builtin.unrealized_conversion_cast func.call "
      "func.return llvm.alloca llvm.bitcast llvm.inttoptr llvm.ptrtoint llvm.mlir.constant llvm.mlir.undef "
      "llvm.mlir.poison llvm.mlir.zero castptr ptrtoint inttoptr tile_buf_addr keep resume declare_struct struct_get "
      "struct_set declare_local_array");
  static const auto arithmetic = words_of(
      "addptr convert get_block_idx get_block_num get_subblock_idx get_subblock_num local_array_get local_array_set "
      "print trap");
  static const auto accesses = words_of("load store ldg stg load_scalar store_scalar llvm.load llvm.store");
  static const auto barriers = words_of("syncthreads threadfence threadfence_block");
  const std::string& name = lowering.site().op;
  if (const isa::simt::Op* row = isa::simt::find_op(name)) return row->unit;
  if (is_among(name, free)) return std::nullopt;
  if (is_among(name, barriers)) return Unit::Barrier;
  if (is_among(name, accesses)) {
    const Type pointer = lowering.operand("base", Lowering::Kinds::all()).type;
    const std::optional<isa::Space> space = space_of_pointer(pointer);
    return !space ? Unit::Arithmetic : space == isa::Space::Gm ? Unit::GmAccess : Unit::UbAccess;
  }
  if (lowering.op().form->name.starts_with("pto.") && !is_among(name, arithmetic))
    throw isa::invalid("a SIMT thread cannot run this op; it belongs in the function that launches the threads");
  const bool divides =
      name.starts_with("arith.") && (name.find("div") != std::string::npos || name.starts_with("arith.rem"));
  return divides || name.starts_with("math.") ? Unit::Special : Unit::Arithmetic;
}

/// Calls `visit` with each use by an op, or by the ops in its regions.
void for_each_use(const Op& op, const std::function<void(const Use&)>& visit) {
  std::ranges::for_each(op.uses, visit);
  for (const Region& region : op.regions) {
    for (const Block& block : region) {
      for (const Op& inner : block.ops) for_each_use(inner, visit);
    }
  }
}

[[noreturn]] void refuse_at(const FileSyntax& file, Position at, const std::string& message) {
  throw sim::Error(sim::FindingKind::InvalidIr, file.locate(at), message);
}

/// Checks that the keeps or the resumes among `ops` are just those of `group`, and that their slots differ.
void verify_slot_group(const FileSyntax& file, std::span<const Op> ops, std::string_view name,
                       std::span<const Op> group, std::string_view place) {
  std::set<int64_t> taken;
  for (const Op& op : ops) {
    if (op.form->name != name) continue;
    if (&op < group.data() || &op >= group.data() + group.size())
      refuse_at(file, op.position, fmt::format("{}: it must stand in one group {}", name.substr(4), place));
    const auto attribute = op.attributes.find("slot");
    const int64_t slot = attribute == op.attributes.end() ? -1 : parse_integer(attribute->second.text, 32).value_or(-1);
    const std::optional<Type> type = !op.uses.empty()           ? op.uses.front().type
                                     : !op.result_types.empty() ? std::optional(op.result_types.front())
                                                                : std::nullopt;
    const bool is_wide = type && type->bit_width() == 64;
    if (slot >= 0 && (!taken.insert(slot).second || (is_wide && !taken.insert(slot + 1).second)))
      refuse_at(file, op.position, fmt::format("{}: an earlier one has its slot", name.substr(4)));
  }
}

void verify_thread_block(const FileSyntax& file, std::span<const Op> ops, bool is_outermost) {
  const auto is = [](std::string_view name) { return [name](const Op& op) { return op.form->name == name; }; };
  const auto first_resume = std::ranges::find_if_not(ops, is("arith.constant"));
  verify_slot_group(file, ops, "pto.resume",
                    {first_resume, std::find_if_not(first_resume, ops.end(), is("pto.resume"))},
                    "at the start of its block, after any constants");
  auto last = std::find_if_not(ops.rbegin(), ops.rend(), is("func.return"));
  last = std::find_if_not(last, ops.rend(), is("pto.syncthreads"));
  const auto first = is_outermost ? std::find_if_not(last, ops.rend(), is("pto.keep")) : last;
  verify_slot_group(file, ops, "pto.keep", {first.base(), last.base()},
                    "at the end of the threads' code, where only a syncthreads may follow");

  std::set<std::string> packed;
  for (const Op& op : ops) {
    const auto check = [&](const Use& use) {
      if (packed.contains(use.name.text))
        refuse_at(file, use.name.position,
                  fmt::format("{} is the old value of a packed atomic, which must stay unused", use.name.text));
    };
    if (!packed.empty()) for_each_use(op, check);
    if (op.form->name.starts_with("pto.atomic_") && !op.results.empty() && !op.result_types.empty() &&
        op.result_types.front().kind == Type::Kind::Vector)
      packed.insert(op.results.front().text);
    for (const Region& region : op.regions) {
      for (const Block& block : region) verify_thread_block(file, block.ops, false);
    }
  }
}

void append_trips(const sim::Iteration* iteration, sim::simt::Position& position) {
  if (iteration == nullptr) return;
  append_trips(iteration->outer.get(), position);
  position.push_back(iteration->loop->number);
  position.push_back(iteration->trip);
}

/// One launch of a body, with the values that it has captured.
class LaunchedBody final : public sim::simt::Body {
 public:
  LaunchedBody(const ThreadBody& body, const Program& program, Frame& launcher)
      : body_(body), program_(program), core_(launcher.host), origin_(launcher.origin) {
    for (const int slot : body.captured) captured_.push_back(launcher.slots[slot]);
  }

  void run(sim::simt::Thread& thread) override {
    // Slots are large, so threads pass theirs on. Each is set before it is read.
    thread_local std::vector<std::vector<Slot>> spare;
    if (spare.empty()) spare.emplace_back();
    Frame frame{.runner = thread, .slots = std::move(spare.back()), .origin = origin_, .host = core_};
    spare.pop_back();
    if (std::ssize(frame.slots) < body_.slot_count) frame.slots.resize(body_.slot_count);
    std::ranges::copy(captured_, frame.slots.begin());
    thread.locate = [&frame](sim::simt::Position& position) {
      append_trips(frame.origin.iteration.get(), position);
      position.push_back(frame.origin.site->number);
    };
    try {
      execute(body_.statements, frame);
    } catch (const isa::Fault& fault) {
      throw sim::Error(sim::Finding::at(frame.origin, thread.naming_itself(fault)));
    }
    spare.push_back(std::move(frame.slots));
  }

  isa::simt::InstructionCounts instructions_of(int block) const override {
    const auto found = body_.instructions.find(block);
    return found == body_.instructions.end() ? isa::simt::InstructionCounts() : found->second;
  }

  bool has_placed(int64_t address) const override {
    return program_.places_tiles && address >= isa::FreeAddresses::kStart;
  }

 private:
  const ThreadBody& body_;
  const Program& program_;
  sim::Runner& core_;
  sim::OpInstance origin_;
  std::vector<Slot> captured_;
};

}  // namespace

bool is_simt_entry(const FunctionSyntax& function) { return function.attributes.contains("pto.simt_entry"); }

int64_t max_threads_of(const FileSyntax& file, const FunctionSyntax& function) {
  const auto bound = [&](std::string_view name, int64_t most, int64_t fallback) {
    const auto found = function.attributes.find(name);
    if (found == function.attributes.end()) return fallback;
    const Attribute& given = found->second;
    const int64_t value = parse_integer(given.text, 32).value_or(0);
    if (!is_simt_entry(function))
      refuse_at(file, given.position, fmt::format("only a function marked pto.simt_entry can have {}", name));
    if (value < 1 || value > most)
      refuse_at(file, given.position,
                fmt::format("{} = {} is not supported; expected 1 to {}", name, given.text, most));
    return value;
  };
  constexpr int64_t kMaxRegisters = 128;
  bound("pto.simt_max_registers", kMaxRegisters, kMaxRegisters);
  return bound("pto.simt_max_threads", isa::simt::kMaxThreads, isa::simt::kDefaultMaxThreads);
}

std::optional<isa::Space> space_of_pointer(const Type& pointer) {
  constexpr int64_t kGm = 1;
  constexpr int64_t kUb = 6;
  if (pointer.kind != Type::Kind::LlvmPointer) return pointer.space;
  const int64_t space = pointer.shape.front();
  if (space == 0) return std::nullopt;
  if (space != kGm && space != kUb)
    throw isa::invalid("the address space {} is not supported; expected 0, {} for GM or {} for UB", space, kGm, kUb);
  return space == kGm ? isa::Space::Gm : isa::Space::Vec;
}

void admit_to_thread(Lowering& lowering) {
  if (const std::optional<Unit> unit = unit_in_thread(lowering))
    ++lowering.thread_body()->instructions[lowering.site().block][isa::index_of(*unit)];
}

void verify_thread_body(const FileSyntax& file, const Region& region) {
  for (const Block& block : region) verify_thread_block(file, block.ops, true);
}

std::shared_ptr<const ThreadBody> Lowering::lower_threads(const FunctionSyntax* callee, std::vector<Value> arguments) {
  if (builder_.vector_scope_ != nullptr) fail("SIMT threads cannot start inside a vector scope");
  verify_thread_body(file(), callee != nullptr ? *callee->body : op_.regions.front());
  if (callee == nullptr) {
    std::set<std::string> seen;
    for_each_use(op_, [&](const Use& use) {
      const Value* outer = find_hidden(use.name.text);
      if (outer != nullptr && seen.insert(use.name.text).second) arguments.push_back(*outer);
    });
  }
  const auto body = std::make_shared<ThreadBody>(ThreadBody{.captured = slots_of(arguments)});
  const int outer_slots = std::exchange(builder_.function_.slot_count, 0);
  for (Value& value : arguments) {
    if (value.type.kind == Type::Kind::Array || value.type.kind == Type::Kind::Struct)
      fail(fmt::format("threads cannot reach {}, which is on the scalar unit's stack", value.name.text));
    if (value.is_used) *value.is_used = true;
    value.slot = builder_.function_.slot_count++;
    value.may_hold_read = false;
  }
  const bool reads_scalars = std::exchange(builder_.file_.reads_scalars, false);
  builder_.thread_body_ = body.get();
  LoweredRegion lowered;
  if (callee != nullptr) {
    lowered = lower_call(*callee, std::move(arguments));
  } else {
    auto outer_scope = std::exchange(builder_.scope_, {});
    for (const Value& value : arguments) builder_.scope_.emplace(value.name.text, value);
    lowered = lower_body(op_.regions.front(), {});
    builder_.scope_ = std::move(outer_scope);
  }
  if (!lowered.yielded.empty()) fail("threads cannot return values");
  builder_.thread_body_ = nullptr;
  builder_.file_.reads_scalars = reads_scalars;
  body->statements = std::move(lowered.statements);
  body->slot_count = std::exchange(builder_.function_.slot_count, outer_slots);
  return body;
}

void emit_launch(Lowering& lowering, std::shared_ptr<const ThreadBody> body, int64_t max_threads) {
  lowering.traits().uses_vector = true;
  lowering.site().operands = {{"memory", lowering.site().location}};
  lowering.emit([body = std::move(body), max_threads, program = &lowering.context().program](Frame& frame) {
    if (const uint32_t read = frame.latest_read(body->captured); read != 0) frame.core().ops().take_value_of(read);
    frame.core().simt().launch(std::make_shared<LaunchedBody>(*body, *program, frame), max_threads, frame.origin);
  });
}

void emit_in_thread(Lowering& lowering, std::function<void(Frame&)> run) {
  if (lowering.thread_body() != nullptr) return lowering.emit(std::move(run));
  lowering.emit([](Frame&) { throw isa::invalid_form("only a SIMT thread can run this op"); });
}

void require_thread(Lowering& lowering) {
  if (lowering.thread_body() == nullptr)
    lowering.fail("it must stand in a function marked pto.simt_entry, or in a pto.section.simt");
}

}  // namespace ptosim::ir
