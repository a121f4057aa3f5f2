#include "isa/library/rows/overlap.hpp"

#include <algorithm>
#include <array>
#include <boost/range/irange.hpp>
#include <map>

namespace ptosim::isa::library {
namespace {

/// The lowest and the highest byte that the steps reach through one operand.
struct Reach {
  bool meets(const Reach& other) const { return begin < other.end && other.begin < end; }

  int64_t begin = INT64_MAX;
  int64_t end = INT64_MIN;
  bool is_written = false;
};
using Reaches = std::array<Reach, kMaxOperands>;

Reaches reaches_of(const Expansion& expansion) {
  Reaches reaches;
  for (const Step& step : expansion.steps) {
    const auto add = [&](const Step::Span& span) -> Reach& {
      Reach& reach = reaches[span.operand];
      reach.begin = std::min(reach.begin, span.address);
      reach.end = std::max(reach.end, span.range(step.rows).end());
      return reach;
    };
    if (step.dst) add(*step.dst).is_written = true;
    for (const Step::Span& source : step.sources) add(source);
  }
  return reaches;
}

/// Keeps, for each byte that two operands can reach, what it holds, and what it would hold for each operand if no two
/// overlapped. A content is the address that it was copied from, or a negative number for the result of a step.
class Provenance {
 public:
  explicit Provenance(const Expansion& expansion) : expansion_(expansion) {
    const Reaches reaches = reaches_of(expansion);
    for (std::size_t a = 0; a < kMaxOperands; ++a) {
      for (std::size_t b = 0; b < a; ++b) {
        if (!reaches[a].meets(reaches[b])) continue;
        begin_ = std::min(begin_, std::max(reaches[a].begin, reaches[b].begin));
        end_ = std::max(end_, std::min(reaches[a].end, reaches[b].end));
      }
    }
    for (int64_t address = begin_; address < end_; ++address) actual_.push_back({static_cast<int32_t>(address)});
  }

  std::optional<Breach> follow(const Step& step) {
    for (int64_t row = 0; row < step.rows; ++row) {
      const auto is_shared = [&](const Step::Span& span) { return !clipped(span, row, 0, 1, 1).empty(); };
      if (!(step.dst && is_shared(*step.dst)) && std::ranges::none_of(step.sources, is_shared)) continue;
      for (int64_t col = 0; col < step.cols; col += step.grain) {
        const int64_t end = std::min(col + step.grain, step.cols);
        for (const Step::Span& source : step.sources) {
          const Bytes bytes = clipped(source, row, col, end, step.cols);
          for (const int64_t byte : bytes) {
            if (is_intact(source.operand, byte)) continue;
            if (!is_read_ahead(step, row, col, source.operand, byte))
              return breach(kOperandsApart, source.operand, byte,
                            "before it has read them for the last time, so a board gives wrong values");
            if (!near_)
              near_ = breach(kOperandsInStep, source.operand, byte,
                             "in the same instruction that reads them, which the vendor forbids");
          }
        }
        if (step.dst) write(step, row, col, end);
      }
    }
    return std::nullopt;
  }

  std::optional<Breach> check_results() const {
    for (const auto& [operand, bytes] : expected_) {
      if (expansion_.role_of(operand) != Role::Write && operand != kDst) continue;
      for (int64_t byte = begin_; byte < end_; ++byte) {
        if (bytes[byte - begin_].is_written && !is_intact(operand, byte) && !is_excess(operand, byte))
          return breach(kOperandsApart, operand, byte,
                        "after they have got their result, so a board gives wrong values");
      }
    }
    return near_;
  }

 private:
  using Bytes = boost::integer_range<int64_t>;

  /// What one byte holds, and through which operand it was last written.
  struct Content {
    int32_t origin = 0;
    uint8_t writer = 0;
    bool is_written = false;
    const Step* step = nullptr;
    int32_t repeat = 0;
    int32_t origin_before = 0;  // Before that step.
  };

  /// Returns the shared bytes of a span's row that go with the columns from `first` to `end`, out of `cols`.
  Bytes clipped(const Step::Span& span, int64_t row, int64_t first, int64_t end, int64_t cols) const {
    const int64_t start = span.address + row * span.pitch;
    const int64_t low = std::max(start + (span.is_fixed ? 0 : span.bytes * first / cols), begin_);
    const int64_t high = std::min(start + (span.is_fixed ? span.bytes : ceil_div(span.bytes * end, cols)), end_);
    return {low, std::max(low, high)};
  }

  int32_t expected_origin(uint8_t operand, int64_t byte) const {
    const auto own = expected_.find(operand);
    const bool is_written =
        own != expected_.end() && byte >= begin_ && byte < end_ && own->second[byte - begin_].is_written;
    return is_written ? own->second[byte - begin_].origin : static_cast<int32_t>(byte);
  }

  bool is_intact(uint8_t operand, int64_t byte) const {
    return actual_[byte - begin_].origin == expected_origin(operand, byte);
  }

  bool is_excess(uint8_t operand, int64_t byte) const {
    return std::ranges::any_of(expansion_.effects.excess, [&](const Excess& excess) {
      return excess.operand == operand && first_overlap(excess.bytes, {byte, 1}).has_value();
    });
  }

  /// Returns the distance from a copy's source to its destination in one row.
  static int64_t shift_of(const Step& copy, int64_t row) {
    const Step::Span& src = copy.sources.front();
    return copy.dst->address - src.address + row * (copy.dst->pitch - src.pitch);
  }

  /// Numbers the repeats of a step, so that those of different instructions lie far apart.
  int32_t repeat_of(const Step& step, int64_t row, int64_t col) const {
    if (step.lanes == 0) return 0;
    const int64_t per_row = step.cols <= step.lanes ? 1 : step.cols / step.lanes + 2 * kRepeatsReadAhead;
    const int64_t repeat = row * per_row + col / step.lanes;
    return static_cast<int32_t>(repeat + (per_row == 1 ? row / kMaxRepeats * kRepeatsReadAhead : 0));
  }

  /// Whether the step has overwritten a byte so recently that it has read the old value already.
  bool is_read_ahead(const Step& step, int64_t row, int64_t col, uint8_t operand, int64_t byte) const {
    const Content& content = actual_[byte - begin_];
    return step.lanes != 0 && content.step == &step && content.origin_before == expected_origin(operand, byte) &&
           repeat_of(step, row, col) - content.repeat <= kRepeatsReadAhead;
  }

  void write(const Step& step, int64_t row, int64_t first, int64_t end) {
    const uint8_t operand = step.dst->operand;
    std::vector<Content>& own = expected_[operand];
    own.resize(actual_.size());

    for (const int64_t byte : clipped(*step.dst, row, first, end, step.cols)) {
      const bool copies = step.copies && !step.sources.empty();
      const int32_t origin =
          copies ? expected_origin(step.sources.front().operand, byte - shift_of(step, row)) : --results_;
      Content& content = actual_[byte - begin_];
      content = {origin,
                 operand,
                 true,
                 &step,
                 repeat_of(step, row, first),
                 content.step == &step ? content.origin_before : content.origin};
      own[byte - begin_] = content;
    }
  }

  Breach breach(const Precondition& precondition, uint8_t victim, int64_t byte, std::string_view when) const {
    const auto name = [&](uint8_t operand) {
      return expansion_.is_hidden(operand) ? "its scratch at the end of UB" : expansion_.op.name(operand);
    };
    return {&precondition, fmt::format("as the library writes {}, it overwrites bytes of {}, from {:#06x} on, {}",
                                       name(actual_[byte - begin_].writer), name(victim), byte, when)};
  }

  const Expansion& expansion_;
  int64_t begin_ = INT64_MAX;
  int64_t end_ = INT64_MIN;
  int32_t results_ = 0;
  std::vector<Content> actual_;
  std::map<uint8_t, std::vector<Content>> expected_;
  std::optional<Breach> near_;
};

}  // namespace

bool shares_bytes(const Expansion& expansion, const Row& row) {
  const Instruction& op = expansion.op;
  const Reaches reaches = reaches_of(expansion);
  const auto is_in_place = [&](std::size_t source) {
    const Area dst = expansion.area(kDst);
    const Area src = expansion.area(source);
    return dst.address == src.address && dst.pitch == src.pitch && dst.bits == src.bits &&
           (op.on_a3() || (expansion.effects.excess.empty() && op.tile(kDst).boxing == op.tile(source).boxing)) &&
           std::ranges::count(row.in_place, op.name(source)) > 0;
  };
  for (std::size_t written = 0; written < kMaxOperands; ++written) {
    for (std::size_t other = 0; reaches[written].is_written && other < kMaxOperands; ++other) {
      if (other != written && reaches[written].meets(reaches[other]) &&
          (written != kDst || expansion.is_hidden(other) || !is_in_place(other)))
        return true;
    }
  }
  return false;
}

std::optional<Breach> find_harmful_overlap(const Expansion& expansion) {
  Provenance provenance(expansion);
  for (const Step& step : expansion.steps) {
    if (std::optional<Breach> breach = provenance.follow(step)) return breach;
  }
  return provenance.check_results();
}

}  // namespace ptosim::isa::library
