// The rows of A5's SIMT ops: what each computes for one thread, or for the lanes of one warp. IR and C++ share them.
#pragma once

#include <span>
#include <string>

#include "isa/simt/work.hpp"
#include "isa/types/arch.hpp"
#include "isa/types/scalar.hpp"

namespace ptosim::isa::simt {

inline constexpr int kWarpSize = 32;
inline constexpr int kMaxThreads = 2048;
/// The most threads of a function that does not state a bound of its own.
inline constexpr int kDefaultMaxThreads = 1024;

/// Three sizes or coordinates, in the order x, y, z.
using Dim3 = std::array<int64_t, 3>;
/// A bit for each lane of a warp.
using LaneMask = uint32_t;

/// The type of a thread's value: one number, or a pair whose first element lies in the low bits.
struct Type {
  DType dtype = DType::I32;
  bool is_pair = false;

  int64_t bytes() const { return size_of(dtype) * (is_pair && !is_packed(dtype) ? 2 : 1); }
  Scalar element(uint64_t bits, int index) const;
  /// Returns the bits that an element has at this index of a value.
  uint64_t placed(Scalar element, int index) const;
  std::string to_string() const;
};

/// The types that an op takes.
struct Types {
  DTypes single;
  DTypes pairs;

  bool contains(Type type) const { return (type.is_pair ? pairs : single).contains(type.dtype); }
  std::string to_string() const;
};

/// Where a thread stands in its launch.
struct Place {
  int thread = 0;  // It counts along x first, and then along y and z.
  Dim3 dims{};
  int block = 0;
  int vector_core = 0;
  int64_t clock = 0;

  int lane() const { return thread % kWarpSize; }
};

/// The forms of op. Each has its own function in the row.
enum class Form : uint8_t { Query, Arithmetic, Atomic, Vote, Shuffle, Redux };

/// Whether an op on integers must say if they are signed.
enum class Signedness : uint8_t { None, Optional, Required };

/// The definition of one op.
struct Op {
  std::string_view name;
  std::string_view summary;
  Form form = Form::Arithmetic;
  Unit unit = Unit::Arithmetic;
  Types types;       // Of its operands. A query and a vote have the type of their result here, or none for a condition.
  int operands = 1;  // Without the address of an atomic, and without the control of a shuffle.
  Signedness signedness = Signedness::None;
  bool widens = false;  // The result has twice the bits of the operands.
  int64_t (*query)(const Place&) = nullptr;
  /// Computes one element. An atomic gets the old element first, and a redux gets two partial results.
  Scalar (*apply)(Scalar, Scalar, Scalar) = nullptr;
  LaneMask (*vote)(LaneMask ayes, LaneMask active) = nullptr;
  /// Returns the lane from which a shuffle gives `lane` its value.
  int (*source)(int lane, int control, int width) = nullptr;
  std::string_view note;
  bool is_library_only = false;  // C++ can call it, and the IR has no such op.
  bool is_uncovered = false;     // None of upstream's cases executes it.
};

std::span<const Op> all_ops();
const Op* find_op(std::string_view name);

/// Runs an arithmetic op on the bits of its operands.
uint64_t compute(const Op& op, Type type, const std::array<uint64_t, 3>& operands);
/// Returns what an atomic leaves in place of `old`. Only atomic_cas has a second operand, which is the new value.
uint64_t update(const Op& op, Type type, uint64_t old, uint64_t first, uint64_t second);
/// Runs a redux over the active lanes, which must not be none.
uint64_t reduce(const Op& op, DType dtype, const std::array<uint64_t, kWarpSize>& values, LaneMask active);

/// Throws a Fault unless the op takes this type. An unsigned type counts as the signed type of its size.
void verify_type(const Op& op, Type type);
/// Throws a Fault unless this memory has atomics of this type.
void verify_atomic_space(Type type, Space space);
/// Throws a Fault unless a launch may have these sizes, and returns its number of threads.
int count_threads(const Dim3& dims);

}  // namespace ptosim::isa::simt
