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
  const ByteAccess& first_touch;
  const Event& second;
  const ByteAccess& second_touch;
  const Chain& chain;    // The ops that the second follows element by element.
  const Chain& sources;  // The ops that the values of the second come from.
};

bool both_have(Role role, const Conflict& conflict) {
  return conflict.earlier_touch.role == role && conflict.touch.role == role;
}

/// Returns whether two matmuls use the same accumulator, as opposed to two that overlap in part. Matmuls can conflict
/// only in L0C.
bool one_accumulator(const Pair& pair) {
  return std::ranges::all_of(pair.first.touches, [&](const ByteAccess& a) {
    return a.memory.space != isa::Space::Acc || std::ranges::all_of(pair.second.touches, [&](const ByteAccess& b) {
             return a.memory != b.memory || a.bytes == b.bytes || !first_overlap(a.bytes, b.bytes);
           });
  });
}

bool one_large_accumulator(const Pair& pair) {
  return pair.first.barrier_facts.result_fractals >= kSafeChainFractals && one_accumulator(pair);
}

/// Returns whether the bytes are one long tile that the first op writes and the second reads. By the time that the
/// second op starts, the first has long since written the start of the tile.
bool vector_link(const Pair& pair) {
  const ByteAccess& tile = pair.first_touch;
  return is_long_tile(tile.bytes) && tile.bytes == pair.second_touch.bytes && !leaves_garbage(tile.role) &&
         !leaves_garbage(pair.second_touch.role) && writes_whole(pair.first, tile) && reads_whole(pair.second, tile);
}

/// Does the same where one op has barriers inside, so that its first stage reads only the start of the tile, or its
/// last writes only the end.
bool staged_link(const Pair& pair) {
  const ByteAccess& write = pair.first_touch;
  const ByteAccess& read = pair.second_touch;
  if (!writes(write.role) || leaves_garbage(write.role) || leaves_garbage(read.role)) return false;
  if (pair.second.facet == Facet::Stage && read.role != Role::Write && is_long_tile(write.bytes) &&
      read.bytes.begin == write.bytes.begin && read.bytes.end() <= write.bytes.end())
    return true;
  const auto ends_the_tile = [&](const ByteAccess& touch) {
    return touch.operand == write.operand && touch.bytes.end() == read.bytes.end();
  };
  return pair.first.facet == Facet::Stage && is_long_tile(read.bytes) && reads_whole(pair.second, read) &&
         write.bytes.begin >= read.bytes.begin && std::ranges::any_of(pair.first.touches, ends_the_tile);
}

/// Whether each common byte lies at least as far into `later` as into `earlier`, as a share of their lengths.
bool comes_no_sooner(const isa::StridedRange& earlier, const isa::StridedRange& later) {
  const auto holds_at = [&](int64_t byte) {
    return (byte - later.begin) * earlier.run >= (byte - earlier.begin) * later.run;
  };
  return holds_at(std::max(earlier.begin, later.begin)) && holds_at(std::min(earlier.end(), later.end()));
}

/// Returns whether a chain of links makes the second op's write safe. If links lead from the first op to the second,
/// the second writes no element before the first is done with its own element at that position. The second may
/// therefore overwrite the bytes that the first has passed by that time.
bool vector_chain(const Pair& pair) {
  const ByteAccess& a = pair.first_touch;
  const ByteAccess& b = pair.second_touch;
  if (!pair.chain.holds(pair.first.epoch.count) || !writes(b.role) || !pair.second.barrier_facts.is_in_step(b.operand))
    return false;
  // Only the second op's writes wait for the link. Its reads of other operands may come earlier.
  if (b.role == Role::Update && writes(a.role)) return false;
  const isa::BarrierFacts& barrier_facts = pair.first.barrier_facts;
  // An op that is not element-wise can start a chain, but only its result goes in step with it.
  const bool is_result =
      is_long_tile(a.bytes) && writes(a.role) && a.operand == isa::kDst && writes_whole(pair.first, a);
  if (a.bytes == b.bytes) return is_result || barrier_facts.is_in_step(a.operand);
  return barrier_facts.ascends && b.bytes.count == 1 && comes_no_sooner(a.bytes, b.bytes);
}

/// Returns the repeat in which an instruction reaches a byte of an operand, counted as in LibraryStep. If its repeats
/// may come back to the same bytes, that is its last repeat or its first, as `wants_last` says.
int64_t repeat_at(const Event& event, uint8_t operand, int64_t byte, bool wants_last) {
  isa::ByteRange hull{INT64_MAX, 0};
  for (const ByteAccess& touch : event.touches) {
    if (touch.operand == operand)
      hull = {std::min(hull.begin, touch.bytes.begin), std::max(hull.end, touch.bytes.end())};
  }
  const LibraryStep& step = event.library_step;
  if (!step.ascends || hull.end - hull.begin < step.repeats * isa::kBlockBytes)
    return step.repeats_before + (wants_last ? std::max<int64_t>(step.repeats - 1, 0) : 0);
  return step.repeats_before + (byte - hull.begin) * step.repeats / (hull.end - hull.begin);
}

/// Returns whether two ops reach each common byte as many repeats apart as a link has. Only the repeats of ops on long
/// tiles count. The library splits one op into many instructions, so that no single one need be long.
bool far_apart(const Pair& pair) {
  const ByteAccess& a = pair.first_touch;
  const ByteAccess& b = pair.second_touch;
  const auto holds_at = [&](int64_t byte) {
    return repeat_at(pair.second, b.operand, byte, false) - repeat_at(pair.first, a.operand, byte, true) >=
           kSafeChainRepeats;
  };
  return holds_at(std::max(a.bytes.begin, b.bytes.begin)) && holds_at(std::min(a.bytes.end(), b.bytes.end()) - 1);
}

/// Returns whether far_apart() holds, and the second instruction reads what the first writes to those bytes.
bool distant_link(const Pair& pair) {
  const auto meets = [](const ByteAccess& a, const ByteAccess& b) {
    return a.memory == b.memory && first_overlap(a.bytes, b.bytes);
  };
  const auto is_passed_on = [&](const ByteAccess& write) {
    return writes(write.role) && meets(write, pair.first_touch) &&
           std::ranges::any_of(pair.second.touches, [&](const ByteAccess& read) {
             return (read.role == Role::Read || read.role == Role::Update) && meets(read, write);
           });
  };
  return pair.first.library_step.repeats != 0 && pair.second.library_step.repeats != 0 &&
         std::ranges::any_of(pair.first.touches, is_passed_on) && far_apart(pair);
}

/// Returns whether far_apart() holds, and the second op needs a result of the first.
bool distant_source(const Pair& pair) { return pair.sources.holds(pair.first.epoch.count) && far_apart(pair); }

bool uses_scales(const Pair& pair) {
  return pair.first_touch.memory.space == isa::Space::Scaling && !writes(pair.second_touch.role);
}

bool library_uses_scales(const Pair& pair) { return pair.second.library_step.op_issued != 0 && uses_scales(pair); }

bool in_special_register(const Pair& pair) { return pair.first_touch.memory.space == isa::Space::Spr; }

/// One row of the table of rules: a pipe, the architectures, and the condition under which the rule applies.
struct PipeRule {
  Pipe pipe;
  isa::EnumSet<Arch> archs;
  bool (*holds)(const Pair& pair);  // Null if it always does.
  OrderingRule rule;
};

// clang-format off
constexpr auto kRules = std::to_array<PipeRule>({
    {Pipe::S,    isa::kEveryArch, nullptr,               OrderingRule::InOrder},
    {Pipe::V,    {Arch::A5},      nullptr,               OrderingRule::InOrder},
    {Pipe::V,    {Arch::A3},      in_special_register,   OrderingRule::InOrder},
    {Pipe::V,    {Arch::A3},      vector_link,           OrderingRule::LongVectorChain},
    {Pipe::V,    {Arch::A3},      staged_link,           OrderingRule::LongVectorChain},
    {Pipe::V,    {Arch::A3},      vector_chain,          OrderingRule::LongVectorChain},
    {Pipe::V,    {Arch::A3},      distant_link,          OrderingRule::LongVectorChain},
    {Pipe::V,    {Arch::A3},      distant_source,        OrderingRule::DistantVectorOps},
    {Pipe::FIX,  {Arch::A3},      library_uses_scales,   OrderingRule::FixpipeScales},
    {Pipe::FIX,  {Arch::A5},      uses_scales,           OrderingRule::FixpipeScales},
    {Pipe::M,    isa::kEveryArch, one_large_accumulator, OrderingRule::MatmulChain},
    {Pipe::M,    isa::kEveryArch, one_accumulator,       OrderingRule::SmallMatmulChain},
    {Pipe::MTE1, isa::kEveryArch, nullptr,               OrderingRule::MovesOutOfL1},
});
// clang-format on

}  // namespace

std::string_view describe(OrderingRule rule) {
  constexpr std::array<std::string_view, isa::kNames<OrderingRule>.size()> kPairs{
      "ops of a pipe that runs in order",
      "a scalar read and the ops after one that takes its value, although the vendor's example has a flag there",
      "prefetches into the same scratch",
      "vector ops that pass on one long tile, which ptoas leaves unordered too",
      "matmuls on one accumulator with (m / 16) * (n / 16) of 10 or more, which the vendor allows",
      "row broadcasts that share the library's scratch, which ptoas leaves unordered with no known failure",
      "instructions of one pipe inside one tile op of the library",
      "vector ops of which one needs the other's result, and reaches the same bytes 16 or more repeats later",
      "matmuls on one accumulator with (m / 16) * (n / 16) below 10",
      "a move of scales into FB and the fixpipe's use of them",
      "instructions of two pipes inside one tile op of the library",
      "moves on PIPE_MTE1 into the same bytes"};
  return kPairs[isa::index_of(rule)];
}

std::optional<OrderingRule> rule_for(Arch arch, const Conflict& conflict, const Event& event, const Chain& chain,
                                     const Chain& sources) {
  const bool is_in_one_op = event.library_step.op_issued != 0 && conflict.earlier.core == event.core &&
                            event.shares_tile_op_with(*conflict.earlier_event());
  if (!conflict.earlier.epoch.shares_track(event.epoch))
    return is_in_one_op ? std::optional(OrderingRule::OneLibraryOpOnTwoPipes) : std::nullopt;
  if (both_have(Role::Hidden, conflict)) return OrderingRule::LibraryScratch;
  // Nothing reads what a prefetch leaves on the chip, and the library's own prefetch overwrites it with no barrier.
  if (event.pipe == Pipe::MTE2 && both_have(Role::Scratch, conflict)) return OrderingRule::Prefetches;
  const isa::EnumSet<Arch> archs{arch};
  for (const PipeRule& row : kRules) {
    if (track_of(row.pipe) != event.epoch.track || !row.archs.intersects(archs)) continue;
    if (row.holds == nullptr ||
        row.holds({*conflict.earlier_event(), conflict.earlier_touch, event, conflict.touch, chain, sources}))
      return is_in_one_op && is_warning(row.rule) ? OrderingRule::OneLibraryOp : row.rule;
  }
  return is_in_one_op ? std::optional(OrderingRule::OneLibraryOp) : std::nullopt;
}

bool covers_earlier_ops(OrderingRule rule, const Conflict& conflict) {
  if (rule == OrderingRule::OneLibraryOp || rule == OrderingRule::DistantVectorOps) return false;
  return rule != OrderingRule::LongVectorChain || (writes(conflict.earlier_touch.role) && !writes(conflict.touch.role));
}

}  // namespace ptosim::sim
