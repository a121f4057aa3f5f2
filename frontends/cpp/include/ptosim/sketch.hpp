// Leaves the types of each call of an intrinsic in the built kernel, so that ptosim can refuse what pto-isa refuses.
#pragma once

#include "ptosim/arguments.hpp"

namespace pto {
struct RecordEvent;
struct EventBaseTag;
struct MrgSortExecutedNumList;

/// In pto-isa's automatic mode the compiler places the tiles and orders the pipes, so TASSIGN and events do nothing.
#ifdef __PTO_AUTO__
inline constexpr bool kIsAutomatic = true;
extern "C" __attribute__((visibility("default"), weak)) const char ptosim_is_automatic = 1;
#else
inline constexpr bool kIsAutomatic = false;
#endif

}  // namespace pto

namespace ptosim::abi {

template <typename Value>
constexpr Sketch sketch_of_option(Value value) {
  Sketch sketch{Arg::Kind::Option, {}, static_cast<int64_t>(value)};
  if constexpr (!std::is_convertible_v<Value, int>) {
    const char* type = arg_of(value).type;
    for (size_t i = 0; type[i] != 0 && i + 1 < sizeof sketch.name; ++i) sketch.name[i] = type[i];
  }
  return sketch;
}

/// A template argument of an intrinsic.
template <auto Value>
struct Option {
  PTOSIM_UNCOUNTED operator Arg() const { return option_of(Value); }
  constexpr operator Sketch() const { return sketch_of_option(Value); }
};

/// Returns the sketch of an argument. Its kind is Conv if ptosim checks calls with such an argument only as they run.
template <typename Type>
constexpr Sketch sketch_of() {
  using Pointee = std::remove_cv_t<std::remove_pointer_t<Type>>;
  Sketch sketch{Arg::Kind::Conv};
  if constexpr (std::is_enum_v<Type> && !std::is_convertible_v<Type, int>) {
    sketch = sketch_of_option(Type{});
    sketch.is_known_at_run_time = true;
  } else if constexpr (std::is_enum_v<Type> || kElementOf<Type> != Element::Other) {
    sketch.kind = Arg::Kind::Number;
    sketch.traits.element = std::is_enum_v<Type> ? Element::I32 : kElementOf<Type>;
  } else if constexpr (std::is_same_v<Type, pto::RecordEvent> || std::is_null_pointer_v<Type> ||
                       std::is_convertible_v<Type*, pto::EventBaseTag*>) {
    sketch.kind = Arg::Kind::Skipped;
  } else if constexpr (std::is_same_v<Type, pto::MrgSortExecutedNumList> ||
                       std::is_same_v<std::remove_extent_t<Type>, char>) {
    sketch.kind = Arg::Kind::Object;
  } else if constexpr (std::is_convertible_v<Pointee*, TileState*> && !std::is_same_v<Pointee, TileState>) {
    sketch = {Arg::Kind::Tile, {}, 0, Pointee::kTraits};
  } else if constexpr (std::is_convertible_v<Type*, TensorState*> && !std::is_same_v<Type, TensorState>) {
    sketch = {Arg::Kind::Tensor, {}, static_cast<int>(Type::layout)};
    sketch.traits.element = kElementOf<typename Type::DType>;
    for (int dim = 0; dim < kTensorRank; ++dim) sketch.shape[dim] = Type::staticShape[dim];
  }
  return sketch;
}
template <typename Type>
inline constexpr Sketch kSketchOf = sketch_of<std::remove_cv_t<std::remove_reference_t<Type>>>();

/// To make the compiler name the line of a refused call, ptosim fills this with assertions and builds the source again.
template <uint64_t Digest>
struct Refusals {
  using ptosim_refusals = void;
};

}  // namespace ptosim::abi

#ifdef __CCE_AICORE__
/// Leaves a sketch of one call. ptosim finds it by its name, and replaces the last statement to use Refusals.
#define PTOSIM_SKETCH(name, ...)                                                 \
  __attribute__((used)) static constexpr ptosim::abi::Sketch ptosim_sketch[] = { \
      {ptosim::abi::Arg::Kind::Text, name, pto::kIsAutomatic}, __VA_ARGS__};     \
  static_assert(sizeof(ptosim_sketch))
#define PTOSIM_SKETCHED __attribute__((used))
#else
#define PTOSIM_SKETCH(...)
#define PTOSIM_SKETCHED
#endif
