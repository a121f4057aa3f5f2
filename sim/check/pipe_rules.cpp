// A pipe may overlap its operations, so two that conflict need a barrier. These are the exceptions.
#include "sim/check/pipe_rules.hpp"

#include <algorithm>

namespace ptosim::sim {
namespace {

using isa::Arch;
using isa::Pipe;
using isa::Role;

constexpr int64_t kSafeChainFractals = 10;

/// Two operations of one pipe, and the touch of each that conflicts with the other's.
struct Pair {
  const Event& first;
  const Touch& first_touch;
  const Event& second;
  const Touch& second_touch;
  const Chain& chain;  // What the second follows.
};

bool both_have(Role role, const Conflict& conflict) {
  return conflict.earlier_touch.role == role && conflict.touch.role == role;
}

/// Matmuls can conflict only in L0C. Two accumulators that overlap in part are not one.
bool one_accumulator(const Pair& pair) {
  return std::ranges::all_of(pair.first.touches, [&](const Touch& a) {
    return a.memory.space != isa::Space::Acc || std::ranges::all_of(pair.second.touches, [&](const Touch& b) {
             return a.memory != b.memory || a.bytes == b.bytes || !first_overlap(a.bytes, b.bytes);
           });
  });
}

bool one_large_accumulator(const Pair& pair) {
  return pair.first.pacing.result_fractals >= kSafeChainFractals && one_accumulator(pair);
}

/// The bytes are one long tile that the first op writes and the second reads. By the time that the second starts, the
/// first has long since written the bytes that it starts with.
bool vector_link(const Pair& pair) {
  const Touch& tile = pair.first_touch;
  return is_long_tile(tile.bytes) && tile.bytes == pair.second_touch.bytes && !leaves_garbage(tile.role) &&
         !leaves_garbage(pair.second_touch.role) && writes_whole(pair.first, tile) && reads_whole(pair.second, tile);
}

/// Whether each common byte lies at least as far into `later` as into `earlier`, as a share of their lengths.
bool comes_no_sooner(const isa::Stripe& earlier, const isa::Stripe& later) {
  const auto holds_at = [&](int64_t byte) {
    return (byte - later.begin) * earlier.run >= (byte - earlier.begin) * later.run;
  };
  return holds_at(std::max(earlier.begin, later.begin)) && holds_at(std::min(earlier.end(), later.end()));
}

/// Links lead from the first op to the second, which therefore writes no element before the first is done with its
/// own element at that place. The second may then overwrite what the first has passed by that time.
bool vector_chain(const Pair& pair) {
  const Touch& a = pair.first_touch;
  const Touch& b = pair.second_touch;
  if (!pair.chain.holds(pair.first.mark.count) || !writes(b.role) || !pair.second.pacing.is_in_step(b.operand))
    return false;
  // Only the second's writes wait for the link. Its other reads may come first.
  if (b.role == Role::Update && writes(a.role)) return false;
  const isa::Pacing& pacing = pair.first.pacing;
  // An op that is not element-wise can start a chain, but only its result goes in step with it.
  const bool is_result =
      is_long_tile(a.bytes) && writes(a.role) && a.operand == isa::kDst && writes_whole(pair.first, a);
  if (a.bytes == b.bytes) return is_result || pacing.is_in_step(a.operand);
  return pacing.ascends && b.bytes.count == 1 && comes_no_sooner(a.bytes, b.bytes);
}

struct PipeRule {
  Pipe pipe;
  isa::EnumSet<Arch> archs;
  bool (*holds)(const Pair& pair);  // Null if it always does.
  Excuse excuse;
};

// clang-format off
constexpr auto kRules = std::to_array<PipeRule>({
    {Pipe::S,    isa::kEveryArch, nullptr,               Excuse::InOrder},
    {Pipe::V,    {Arch::A5},      nullptr,               Excuse::InOrder},
    {Pipe::V,    {Arch::A3},      vector_link,           Excuse::LongVectorChain},
    {Pipe::V,    {Arch::A3},      vector_chain,          Excuse::LongVectorChain},
    {Pipe::M,    isa::kEveryArch, one_large_accumulator, Excuse::MatmulChain},
    {Pipe::M,    isa::kEveryArch, one_accumulator,       Excuse::SmallMatmulChain},
    {Pipe::MTE1, isa::kEveryArch, nullptr,               Excuse::MovesOutOfL1},
});
// clang-format on

}  // namespace

std::string_view describe(Excuse excuse) {
  constexpr std::array<std::string_view, isa::kNames<Excuse>.size()> kPairs{
      "ops of a pipe that runs in order",
      "a scalar read and the ops after one that takes its value, although the vendor's example has a flag there",
      "prefetches into the same scratch",
      "vector ops that pass on one long tile, which ptoas leaves unordered too",
      "matmuls on one accumulator with (m / 16) * (n / 16) of 10 or more, which the vendor allows",
      "row broadcasts that share the library's scratch, which ptoas leaves unordered with no known failure",
      "matmuls on one accumulator with (m / 16) * (n / 16) below 10",
      "moves on PIPE_MTE1 into the same bytes"};
  return kPairs[isa::index_of(excuse)];
}

std::optional<Excuse> excuse_for(Arch arch, const Conflict& conflict, const Event& event, const Chain& chain) {
  if (both_have(Role::Hidden, conflict)) return Excuse::LibraryScratch;
  // Nothing reads what a prefetch leaves on the chip, and the library's own prefetch overwrites it with no barrier.
  if (event.pipe == Pipe::MTE2 && both_have(Role::Scratch, conflict)) return Excuse::Prefetches;
  for (const PipeRule& rule : kRules) {
    if (track_of(rule.pipe) != event.mark.track || !rule.archs.contains(arch)) continue;
    if (rule.holds == nullptr ||
        rule.holds({*conflict.earlier_event(), conflict.earlier_touch, event, conflict.touch, chain}))
      return rule.excuse;
  }
  return std::nullopt;
}

bool covers_earlier_ops(Excuse excuse, const Conflict& conflict) {
  return excuse != Excuse::LongVectorChain || (writes(conflict.earlier_touch.role) && !writes(conflict.touch.role));
}

}  // namespace ptosim::sim
