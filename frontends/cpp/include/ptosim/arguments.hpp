// Turns whatever a kernel passes to an intrinsic into an Arg.
#pragma once

#include "ptosim/numbers.hpp"

// The count of executed blocks is for the kernel's own loops, and only its own frames need garbage.
#ifdef __clang__
#define PTOSIM_UNCOUNTED __attribute__((no_sanitize("coverage"), no_instrument_function))
#elif __GNUC__ >= 12
#define PTOSIM_UNCOUNTED __attribute__((no_sanitize_coverage, no_instrument_function))
#else
#define PTOSIM_UNCOUNTED
#endif

namespace ptosim::abi {

// ptosim's own library defines these, so that no kernel has to compile them.
Arg arg_of(const TileState& tile);
Arg arg_of(const TileState* tile);
Arg arg_of(const ConvState& tile);
Arg arg_of(const TensorState& tensor);
Arg arg_of(const PipeState& pipe);
Arg arg_of(const volatile void* pointer);
Arg arg_of(decltype(nullptr));
Arg arg_of(bool value);
Arg arg_of(int value);
Arg arg_of(unsigned value);
Arg arg_of(long value);
Arg arg_of(unsigned long value);
Arg arg_of(long long value);
Arg arg_of(unsigned long long value);
Arg arg_of(float value);
Arg arg_of(double value);
Arg text_arg(const char* text);
constexpr Arg arg_of(const Arg& arg) { return arg; }

template <typename Number, typename = decltype(Number::kElement)>
Arg arg_of(Number value) {
  return {Arg::Kind::Number, Number::kElement, value.bits};
}

/// For a template argument.
template <typename Value>
Arg option_of(Value value) {
  Arg arg = arg_of(value);
  arg.kind = Arg::Kind::Option;
  return arg;
}

template <typename... Args>
PTOSIM_UNCOUNTED uint64_t call(const char* name, Args&&... args) {
  const Arg list[] = {{}, arg_of(args)...};
  return ptosim_call(name, list + 1, sizeof...(Args));
}

/// The type of the elements that an argument of a machine instruction points to.
template <typename Pointer>
inline constexpr Element kPointee = kElementOf<std::remove_pointer_t<Pointer>>;

/// Fills stack as a new frame is filled, from the top down, so that too many bytes meet the guard page.
inline void fill_with_garbage([[maybe_unused]] void* start, [[maybe_unused]] size_t bytes) {
#ifdef __CCE_AICORE__
  while (bytes > 0) static_cast<unsigned char*>(start)[--bytes] = static_cast<unsigned char>(ptosim_link.stack_garbage);
#endif
}

/// ptosim puts this inside each cast to an on-chip pointer, since the kernel's addresses there are not the host's.
template <int TileType>
class OnChip {
 public:
  template <typename Value>
  OnChip(Value value) : pointer_(on_chip_pointer(TileType, (uint64_t)value)) {
    if (TileType == kAccumulatorTileType) pointer_ |= (uint64_t)value >> kBiasShift << kBiasShift;
  }
  template <typename Target>
  operator Target*() const {
    return reinterpret_cast<Target*>(pointer_);  // NOLINT(performance-no-int-to-ptr)
  }

 private:
  uint64_t pointer_;
};

template <int TileType, typename Pointer>
Pointer on_chip_cast(OnChip<TileType> address) {
  return address;
}

}  // namespace ptosim::abi
