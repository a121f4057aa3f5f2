// A form is one register op with its types and modes settled. A front end makes it once for each place in the source,
// and a vector scope is a stream of such forms with their run-time scalars.
#pragma once

#include <boost/container/static_vector.hpp>

#include "isa/op.hpp"
#include "isa/scope/cost.hpp"
#include "isa/scope/mem_bar.hpp"
#include "isa/scope/types.hpp"

namespace ptosim::isa::scope {

class Unit;
struct Form;

inline constexpr std::size_t kMaxRegisterOperands = 24;
using Types = boost::container::static_vector<Type, kMaxRegisterOperands>;

/// The operands of an op that are not registers, in their order. A pointer is its address in UB, an integer is
/// sign-extended, and a float is its bits.
using Scalars = std::array<int64_t, 4>;

/// The arguments of a form's compute function. No result shares its bytes with a source.
struct Call {
  const Form& form;
  std::byte* const* results;
  const std::byte* const* sources;
  const Scalars& scalars;
  Unit& unit;

  /// Returns the op's governing mask. All lanes are active if it has none.
  Mask mask() const;
};
using Compute = void (*)(const Call&);

/// How much of its sources an op needs, given how much of its results later ops need. A load whose last lanes nobody
/// needs does not race on their bytes, and does not read them unwritten.
enum class Flow : uint8_t {
  Active,    // All up to the last active lane. Stores and reductions are of this kind, and it is safe for any op.
  Lanewise,  // A position in a result comes from that position in the sources, or in the bytes that the op loads.
  Spreads,   // The results in a row are twice as long as the part of each source that they come from.
  Packs,     // Each result is half as long as the part of the sources, in a row, that it comes from.
};

/// One register op with its types and modes.
struct Form {
  static constexpr int8_t kNone = -1;

  /// Returns the first result or, for an op without one, the first source.
  const Type& lead() const { return results.empty() ? sources.front() : results.front(); }
  bool touches_ub() const { return traffic.has_value(); }

  /// Its name, and the traits, tolerance and domain that probes ask for. Its operands are the register results, then
  /// the register sources, and then UB.
  const OpDef* op = nullptr;
  Compute compute = nullptr;
  /// Does the op's work on scalars, as it is issued: it turns `scalars` into what `compute` takes, and returns the op's
  /// scalar or pointer result, if there is one. Null if there is no such work.
  int64_t (*advance)(const Form&, Scalars&) = nullptr;
  Types results;  // Only the registers.
  Types sources;
  std::array<int32_t, 6> modes{};  // Numbers that only `compute` and `advance` understand.
  std::vector<int32_t> table;      // More of those, such as the indices of a shuffle.
  int8_t mask = kNone;             // The position among the sources of the governing mask.
  int32_t mask_stride = 1;         // See Type::stride.
  /// Whether `compute` ignores the mask, and the inactive lanes of each vector result are cleared after it.
  bool clears_inactive = false;
  int8_t merged = kNone;  // The source from which the inactive lanes are taken instead.
  Flow flow = Flow::Active;
  int32_t result_lanes = 0;  // If only the first few lanes of the result mean anything, their number.
  Cost cost = Cost::Logic;
  int32_t repeats = 1;  // How many instructions of that class it takes.
  /// How it reaches UB. After `advance`, its first scalar is then the address at which its bytes start, and they end
  /// within `reach_bytes` of that.
  std::optional<Traffic> traffic;
  int64_t reach_bytes = kRegisterBytes;
  bool has_scalar_stride = false;  // Its bytes follow from its scalars alone, even if it has kAnyReach.
  DType ub_dtype = DType::U8;
  std::optional<MemBar> mem_bar;
};

/// The `reach_bytes` of an op whose bytes depend on more than its address.
inline constexpr int64_t kAnyReach = int64_t{1} << 31;

inline Mask Call::mask() const {
  return form.mask == Form::kNone ? Mask(nullptr, form.sources.empty() ? form.lead() : form.sources.front())
                                  : Mask(sources[form.mask], form.sources[form.mask].span(), form.mask_stride);
}

}  // namespace ptosim::isa::scope
