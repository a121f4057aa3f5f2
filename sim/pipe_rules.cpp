// A pipe may overlap its operations, so two that conflict need a barrier. These are the exceptions.
#include "sim/pipe_rules.hpp"

#include <algorithm>
#include <span>

#include "sim/access_log.hpp"

namespace ptosim::sim {
namespace {

using isa::Pipe;
using isa::Role;

constexpr int64_t kSafeChainRepeats = 16;

bool always(const Event& /*first*/, const Event& /*second*/) { return true; }

/// ptoas omits the barrier between two loads. Whether boards are safe without it is not known.
bool both_load_from_gm(const Event& first, const Event& second) {
  const auto only_loads = [](const Event& event) {
    return std::ranges::all_of(
               event.touches,
               [](const Touch& touch) { return writes(touch.role) != (touch.memory.space == isa::Space::Gm); }) &&
           event.touches.back().memory.space == isa::Space::Gm;
  };
  return only_loads(first) && only_loads(second);
}

/// Whether an event has one operand in this role that is exactly this one stripe.
bool uses_whole(const Event& event, const Touch& tile, bool as_writer) {
  return std::ranges::any_of(event.touches, [&](const Touch& touch) {
    const bool has_role = as_writer ? writes(touch.role) : touch.role == Role::Read || touch.role == Role::Update;
    return has_role && touch.memory == tile.memory && touch.bytes == tile.bytes &&
           std::ranges::count(event.touches, touch.operand, &Touch::operand) == 1;
  });
}

/// The second op reads a long, contiguous tile that the first wrote, and they share nothing else. By the time that
/// the second starts, the first has long since written the bytes that it starts with.
bool long_vector_chain(const Event& first, const Event& second) {
  for (const Touch& a : first.touches) {
    for (const Touch& b : second.touches) {
      if (a.memory != b.memory || !roles_conflict(a.role, b.role) || !first_overlap(a.bytes, b.bytes)) continue;
      const bool long_tile = a.bytes.count == 1 && isa::ceil_div(a.bytes.run, isa::kRepeatBytes) >= kSafeChainRepeats;
      const bool scratch = leaves_garbage(a.role) || leaves_garbage(b.role);
      if (scratch || !long_tile || a.bytes != b.bytes || !uses_whole(first, a, true) || !uses_whole(second, b, false)) {
        return false;
      }
    }
  }
  return true;
}

struct PipeRule {
  Pipe pipe;
  bool (*holds)(const Event& first, const Event& second);
};

// Matmuls can conflict only on an accumulator. Hand-written kernels never put a barrier between them.
constexpr std::array<PipeRule, 4> kA3Rules{
    {{Pipe::S, always}, {Pipe::V, long_vector_chain}, {Pipe::M, always}, {Pipe::MTE2, both_load_from_gm}}};
constexpr std::array<PipeRule, 4> kA5Rules{
    {{Pipe::S, always}, {Pipe::V, always}, {Pipe::M, always}, {Pipe::MTE2, both_load_from_gm}}};

}  // namespace

bool safe_on_one_pipe(isa::Arch arch, const Event& first, const Event& second) {
  const std::span<const PipeRule> rules = arch == isa::Arch::A3 ? kA3Rules : kA5Rules;
  return std::ranges::any_of(
      rules, [&](const PipeRule& rule) { return rule.pipe == first.pipe && rule.holds(first, second); });
}

}  // namespace ptosim::sim
