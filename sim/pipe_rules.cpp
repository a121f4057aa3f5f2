// A pipe may overlap its operations, so two that conflict need a barrier. These are the exceptions.
#include "sim/pipe_rules.hpp"

#include <algorithm>
#include <span>

namespace ptosim::sim {
namespace {

using isa::Pipe;
using isa::Role;

constexpr int64_t kSafeChainRepeats = 16;
constexpr int64_t kSafeChainFractals = 10;

bool both_load_from_gm(const Event& first, const Event& second) {
  const auto only_loads = [](const Event& event) {
    return std::ranges::all_of(
               event.touches,
               [](const Touch& touch) { return writes(touch.role) != (touch.memory.space == isa::Space::Gm); }) &&
           !event.touches.empty() && event.touches.back().memory.space == isa::Space::Gm;
  };
  return only_loads(first) && only_loads(second);
}

bool both_hidden(const Touch& a, const Touch& b) { return a.role == Role::Hidden && b.role == Role::Hidden; }

/// Matmuls can conflict only in L0C. Two accumulators that overlap in part are not one.
bool one_accumulator(const Event& first, const Event& second) {
  return std::ranges::all_of(first.touches, [&](const Touch& a) {
    return a.memory.space != isa::Space::Acc || std::ranges::all_of(second.touches, [&](const Touch& b) {
             return a.memory != b.memory || a.bytes == b.bytes || !first_overlap(a.bytes, b.bytes);
           });
  });
}

bool one_large_accumulator(const Event& first, const Event& second) {
  return one_accumulator(first, second) &&
         std::ssize(accumulator_pieces(first, isa::kAccumulatorFractalBytes)) >= kSafeChainFractals;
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
      if (both_hidden(a, b)) continue;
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
  bool (*holds)(const Event& first, const Event& second);  // Null if it always does.
  Excuse excuse;
};

constexpr auto kA3Rules = std::to_array<PipeRule>({{Pipe::S, nullptr, Excuse::InOrder},
                                                   {Pipe::V, long_vector_chain, Excuse::LongVectorChain},
                                                   {Pipe::M, one_large_accumulator, Excuse::MatmulChain},
                                                   {Pipe::M, one_accumulator, Excuse::SmallMatmulChain},
                                                   {Pipe::MTE2, both_load_from_gm, Excuse::LoadAfterLoad}});
constexpr auto kA5Rules = std::to_array<PipeRule>({{Pipe::S, nullptr, Excuse::InOrder},
                                                   {Pipe::V, nullptr, Excuse::InOrder},
                                                   {Pipe::M, one_accumulator, Excuse::MatmulChain},
                                                   {Pipe::MTE2, both_load_from_gm, Excuse::LoadAfterLoad}});

}  // namespace

std::string_view describe(Excuse excuse) {
  constexpr std::array<std::string_view, isa::kNames<Excuse>.size()> kPairs{
      "ops of a pipe that runs in order",
      "vector ops that pass on one long tile, which ptoas leaves unordered too",
      "matmuls on one accumulator, which hand-written kernels leave unordered too",
      "matmuls on one accumulator of fewer than 10 fractals, which the vendor's templates do order",
      "loads into the same bytes, which ptoas leaves unordered but the vendor's sanitizer reports",
      "row broadcasts that share the library's scratch, which ptoas leaves unordered with no known failure"};
  return kPairs[isa::index_of(excuse)];
}

std::optional<Excuse> excuse_for(isa::Arch arch, const Conflict& conflict, const Event& event) {
  if (both_hidden(conflict.earlier_touch, conflict.touch)) return Excuse::LibraryScratch;
  for (const PipeRule& rule : arch == isa::Arch::A3 ? std::span<const PipeRule>(kA3Rules) : kA5Rules) {
    if (track_of(rule.pipe) == event.mark.track &&
        (rule.holds == nullptr || rule.holds(*conflict.earlier_event(), event)))
      return rule.excuse;
  }
  return std::nullopt;
}

}  // namespace ptosim::sim
