// The instruction stream of one run of a vector scope. The scalar code records it, and pipe V runs it later.
#pragma once

#include <memory>
#include <span>
#include <vector>

#include "isa/scope/form.hpp"
#include "sim/api/vector_function.hpp"

namespace ptosim::sim {

/// A register op at its place in the source. The front end owns it, and it outlives the run.
struct RegisterOp {
  /// Gives an op that touches UB its place among the operands of its scope's site, where reports look for its name.
  void join(SourceOp& scope, SourceOp::Operand pointer);

  isa::scope::Form form;
  const SourceOp* site = nullptr;
  uint8_t operand = 0;
};

/// The number of a value in its stream. Each result has a new one, so a value never changes.
using ValueId = uint32_t;
/// The value of a register that nothing has set, which holds garbage.
inline constexpr ValueId kUnsetValue = 0;

/// The ops of one run of a scope, in program order, with its loops unrolled.
class Stream {
 public:
  static constexpr std::size_t kMaxInstructions = 1 << 22;

  /// One run of an op. Its sources are in `sources`, and its results are numbered in a row.
  struct Instruction {
    const RegisterOp* op;
    uint32_t first_source;
    ValueId first_result;
    isa::scope::Scalars scalars;
    /// If the front end knows it, a number other than zero for the register that a load or a store names.
    uint32_t register_name;
  };
  /// The instruction that makes a value, and the last that uses it.
  struct Value {
    uint32_t made_by;
    uint32_t last_use;
  };

  Stream() { clear(); }
  void clear();

  /// Adds a source of the next instruction.
  void add_source(ValueId value) {
    values[value].last_use = static_cast<uint32_t>(instructions.size());
    sources.push_back(value);
    mix(values.size() - value);
  }
  /// Appends an instruction whose sources have been added, and returns its first result. `scalars` are those after
  /// Form::advance. Throws a Fault if the stream is full.
  ValueId append(const RegisterOp& op, const isa::scope::Scalars& scalars, uint32_t register_name = 0) {
    const auto index = static_cast<uint32_t>(instructions.size());
    if (index == kMaxInstructions) refuse_more();
    const auto first = static_cast<ValueId>(values.size());
    instructions.push_back(
        {&op, static_cast<uint32_t>(sources.size() - op.form.sources.size()), first, scalars, register_name});
    for (std::size_t i = 0; i < op.form.results.size(); ++i) values.push_back({index, index});
    if (op.form.touches_ub()) widen(is_store(*op.form.traffic) ? may_write : may_read, scalars[0], op.form.reach_bytes);
    mix(std::hash<const RegisterOp*>()(&op));
    return first;
  }

  std::span<const ValueId> sources_of(const Instruction& instruction) const {
    return {sources.data() + instruction.first_source, instruction.op->form.sources.size()};
  }
  /// Returns a suffix for messages that tells one run of an op from its others, such as ", on visit 2".
  std::string on_visit(uint32_t instruction) const;
  /// Returns a hash of the ops and of how they depend on each other, which decide the scope's time.
  uint64_t shape() const { return shape_; }
  FunctionWork work() const;

  std::vector<Instruction> instructions;
  std::vector<ValueId> sources;
  std::vector<Value> values;
  /// Bounds on the bytes of UB that it touches, which may reach past the end of UB.
  isa::ByteRange may_read;
  isa::ByteRange may_write;

 private:
  static void widen(isa::ByteRange& bounds, int64_t address, int64_t reach) {
    const int64_t begin = std::clamp<int64_t>(address, 0, isa::scope::kAnyReach);
    bounds = {reach == isa::scope::kAnyReach ? 0 : std::min(bounds.begin, begin), std::max(bounds.end, begin + reach)};
  }
  void mix(uint64_t number) { shape_ = std::rotl(shape_ ^ number, 23) * 0x9E3779B97F4A7C15; }
  [[noreturn]] static void refuse_more();

  uint64_t shape_ = 0;
};

}  // namespace ptosim::sim
