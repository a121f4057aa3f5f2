// One call of a register builtin in a C++ source, checked against its row once, and ready to be recorded many times.
#pragma once

#include <boost/container/static_vector.hpp>

#include "isa/scope/vpto/builtins.hpp"
#include "ptosim/abi.hpp"
#include "sim/vector/stream.hpp"

namespace ptosim::cpp {

/// A register op, and the positions among a builtin's arguments that hold its operands and take its results.
struct RegisterCall {
  static constexpr int8_t kNone = -1;
  template <typename Value>
  using Few = boost::container::static_vector<Value, 6>;

  /// Where one of the op's scalars comes from.
  struct Scalar {
    enum class Kind : uint8_t { Constant, Pointer, Integer, Value, HighHalf, LowHalf };

    Kind kind = Kind::Constant;
    int8_t argument = kNone;
    isa::DType given = isa::DType::I64;  // The type of the argument.
    isa::DType wanted = isa::DType::I64;
    int64_t constant = 0;
  };

  /// Returns the op's scalars, before Form::advance. Throws a Fault for a pointer that is not into UB.
  isa::scope::Scalars scalars_from(const std::byte* const* places) const;
  /// Gives the result of Form::advance to the argument that takes it.
  void update(std::byte* const* places, int64_t value) const;

  sim::RegisterOp op;
  Few<int8_t> sources;  // kNone stands for a mask that is left out.
  Few<int8_t> results;
  Few<Scalar> scalars;
  Scalar updated;                  // The pointer or the count that the op moves on.
  int8_t address = kNone;          // An address register, which is added to the pointer.
  int8_t flushed = kNone;          // See Builtin::Argument::Kind.
  int8_t named = kNone;            // The register that a load or a store names.
  int8_t pointer = kNone;          // The pointer into UB.
  bool reads_vector_mask = false;  // Its scalars are the two halves of the core's vector mask.
};

/// Checks a call with these arguments, whose list ends with one of the kind End. Throws a Fault for a wrong type or
/// mode.
RegisterCall bind_register_call(const isa::scope::Builtin& builtin, const abi::RegisterArgument* arguments);

}  // namespace ptosim::cpp
