// The arguments of one call of an intrinsic, as ptosim's own values. Whatever does not fit throws a Fault.
#pragma once

#include "frontends/cpp/run/execution.hpp"
#include "isa/support/fault.hpp"

namespace ptosim::cpp {

isa::DType dtype_of(abi::Element element);

/// With `is_static`, as its type alone describes it. Its shape counts bytes where the library counts 4-bit elements.
isa::Tile tile_of(const abi::TileState& state, const AddressMap& addresses, bool is_static = false);
isa::Window window_of(const abi::TensorState& state, const AddressMap& addresses);

class Invocation {
 public:
  using Kind = abi::Arg::Kind;

  Invocation(Execution& own, std::span<const abi::Arg> args);

  /// Of the operands: all but the options, the events and the null pointers.
  std::size_t size() const { return operands_.size(); }
  Kind kind(std::size_t i) const { return i < size() ? operands_[i].kind : Kind::Null; }
  void require_size(std::size_t least, std::size_t most) const;

  isa::Scalar scalar(std::size_t i) const;
  int64_t integer(std::size_t i) const { return scalar(i).as(isa::DType::I64).integer(); }
  std::string_view text(std::size_t i) const { return &object<const char>(i, Kind::Text); }
  uint64_t address(std::size_t i) const;
  isa::Pointer pointer(std::size_t i) const { return addresses().find(address(i)); }
  isa::Tile tile(std::size_t i) const;
  isa::Window window(std::size_t i) const { return window_of(tensor_state(i), addresses()); }
  isa::Pipe pipe(std::size_t i) const;

  abi::TileState& tile_state(std::size_t i) const { return object<abi::TileState>(i, Kind::Tile); }
  abi::ConvState& conv_state(std::size_t i) const { return object<abi::ConvState>(i, Kind::Conv); }
  abi::TensorState& tensor_state(std::size_t i) const { return object<abi::TensorState>(i, Kind::Tensor); }
  abi::PipeState& pipe_state(std::size_t i) const { return object<abi::PipeState>(i, Kind::Pipe); }
  template <typename Object>
  Object& object(std::size_t i, Kind wanted = Kind::Object) const {
    require(i, wanted);
    return *reinterpret_cast<Object*>(operands_[i].bits);  // NOLINT(performance-no-int-to-ptr)
  }

  /// Takes the first option of this enumeration or, for an empty name, the next number among the template arguments.
  std::optional<uint64_t> option(std::string_view type);
  isa::DType element_option();
  const std::vector<abi::Arg>& unused_options() const { return options_; }
  void require_all_used() const;

  /// How the source spells an operand, and where a tile got its address.
  sim::SourceOp::Operand describe(std::size_t i) const;
  const AddressMap& addresses() const { return execution.surroundings.addresses; }

  Execution& execution;
  sim::Core& core;
  const sim::OpInstance origin;

 private:
  void require(std::size_t i, Kind wanted) const;

  std::vector<abi::Arg> operands_;
  std::vector<abi::Arg> options_;
};

}  // namespace ptosim::cpp
