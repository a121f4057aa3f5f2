// Decodes the arguments of a call of an intrinsic into isa's own types.
#pragma once

#include "frontends/cpp/intrinsics/options.hpp"
#include "frontends/cpp/run/execution.hpp"
#include "isa/library/instruction.hpp"
#include "isa/library/operands.hpp"
#include "isa/support/fault.hpp"

namespace ptosim::cpp {

namespace library = isa::library;

isa::DType dtype_of(abi::Element element);

/// Returns a pto::Tile in the numbers of its declaration. With `is_static`, only what its type says is filled in.
isa::Tile declared_tile(const abi::TileState& state, const AddressMap& addresses, bool is_static = false);
/// Returns the operand that a pto::GlobalTensor stands for.
isa::Window window_of(const abi::TensorState& state, const AddressMap& addresses);

/// One call of an intrinsic, with its operands and its options. An option is a value of one of pto-isa's enumerations,
/// or a number among the template arguments. Asking for an operand as something that it is not throws a Fault.
class Invocation {
 public:
  using Kind = abi::Arg::Kind;

  Invocation(Execution& own, std::span<const abi::Arg> args);

  /// The number of operands. Options, events and null pointers are not operands.
  std::size_t size() const { return operands_.size(); }
  Kind kind(std::size_t i) const { return i < size() ? operands_[i].kind : Kind::Null; }
  void require_size(std::size_t least, std::size_t most) const;

  isa::Scalar scalar(std::size_t i) const;
  int64_t integer(std::size_t i) const { return scalar(i).as(isa::DType::I64).integer(); }
  std::string_view text(std::size_t i) const { return &object<const char>(i, Kind::Text); }
  uint64_t address(std::size_t i) const;
  isa::Pointer pointer(std::size_t i) const { return addresses().find(address(i)); }
  isa::Tile tile(std::size_t i) const;
  /// Returns a tile as if it lay at the start of its memory.
  isa::Tile tile_at_start(std::size_t i) const;
  isa::Window window(std::size_t i) const { return window_of(tensor_state(i), addresses()); }
  isa::Pipe pipe(std::size_t i) const;
  /// Returns the format of a GlobalTensor, or ND for an operand of another kind.
  library::Format format(std::size_t i) const;
  library::DeclaredTile declared(std::size_t i) const;
  /// Returns declared() as a function, for the library to call only where it needs a declaration.
  library::DeclaredTiles declarations() const {
    return [this](std::size_t i) { return declared(i); };
  }

  abi::TileState& tile_state(std::size_t i) const { return object<abi::TileState>(i, Kind::Tile); }
  abi::ConvState& conv_state(std::size_t i) const { return object<abi::ConvState>(i, Kind::Conv); }
  abi::TensorState& tensor_state(std::size_t i) const { return object<abi::TensorState>(i, Kind::Tensor); }
  abi::PipeState& pipe_state(std::size_t i) const { return object<abi::PipeState>(i, Kind::Pipe); }
  template <typename Object>
  Object& object(std::size_t i, Kind wanted = Kind::Object) const {
    require(i, wanted);
    return *reinterpret_cast<Object*>(operands_[i].bits);  // NOLINT(performance-no-int-to-ptr)
  }

  std::optional<uint64_t> option(std::string_view type) { return take_option(options_, type); }
  /// Takes the element type that the header passes along for a template parameter or a pointer.
  isa::DType element_option();
  Options& unused_options() { return options_; }
  /// Throws a Fault if the call has an option that nothing has taken.
  void require_all_used() const;

  /// Returns how the source spells an operand and, for a tile, where it got its address.
  sim::SourceOp::Operand describe(std::size_t i) const;
  /// Gives the call's first `count` operands their names in findings, for an op that has them in the same order.
  void name_operands(std::size_t count) const;
  library::CoreState core_state() const { return {core.arch(), core.kind(), core.registers()}; }
  const AddressMap& addresses() const { return execution.launch.addresses; }

  Execution& execution;
  sim::Core& core;
  const sim::OpInstance origin;

 private:
  void require(std::size_t i, Kind wanted) const;

  isa::RecycledVector<abi::Arg> operands_;
  Options options_;
};

}  // namespace ptosim::cpp
