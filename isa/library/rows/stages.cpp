#include "isa/library/rows/stages.hpp"

#include <algorithm>
#include <span>

namespace ptosim::isa::library {
namespace {

bool is_same_edge(const Step& a, const Step& b) { return a.waits_for == b.waits_for && a.pipe == b.pipe; }

/// Returns the one range that holds the bytes of both, if there is one.
std::optional<StridedRange> union_of(StridedRange a, StridedRange b) {
  if (b.begin < a.begin) std::swap(a, b);
  const int64_t gap = b.begin - a.begin;
  if (a.count == 1 && b.end() <= a.end()) return a;
  if (b.count == 1 && gap == 0 && a.end() <= b.end()) return b;
  if (a.count == b.count && a.stride == b.stride && gap <= a.run) {
    a.run = std::max(a.run, gap + b.run);
    return a.count > 1 && a.run >= a.stride ? StridedRange{a.begin, a.end() - a.begin} : a;
  }
  const int64_t stride = a.count > 1 ? a.stride : b.count > 1 ? b.stride : gap;
  const bool is_regular = stride > 0 && a.run == b.run && (b.count == 1 || b.stride == stride) && gap % stride == 0;
  if (!is_regular || gap > a.count * stride) return std::nullopt;
  return StridedRange{a.begin, a.run, std::max(a.count, gap / stride + b.count), stride};
}

/// Returns the positions of the first and the last of each kind of flag or barrier.
RecycledVector<std::size_t> cuts_of(std::span<const Step> steps) {
  RecycledVector<std::size_t> cuts;
  RecycledVector<std::size_t> lasts;
  for (std::size_t i = 0; i < steps.size(); ++i) {
    if (!steps[i].waits_for) continue;
    const auto known =
        std::ranges::find_if(lasts, [&](std::size_t last) { return is_same_edge(steps[last], steps[i]); });
    if (known != lasts.end()) {
      *known = i;
    } else {
      cuts.push_back(i);
      lasts.push_back(i);
    }
  }
  std::ranges::copy_if(lasts, std::back_inserter(cuts),
                       [&, firsts = cuts](std::size_t i) { return std::ranges::count(firsts, i) == 0; });
  std::ranges::sort(cuts);
  return cuts;
}

/// Returns the cut after which the op is computed: the last that brings a new kind of order to a later step. It is
/// SIZE_MAX if the op's only edge ends it.
std::size_t main_cut(std::span<const Step> steps, std::span<const std::size_t> cuts) {
  std::size_t main = SIZE_MAX;
  for (std::size_t i = 0; i < cuts.size(); ++i) {
    const auto is_same = [&](std::size_t earlier) { return is_same_edge(steps[earlier], steps[cuts[i]]); };
    if (cuts[i] + 1 < steps.size() && std::ranges::none_of(cuts.first(i), is_same)) main = i;
  }
  return main;
}

/// Builds the stages of an op, in order.
class StageList {
 public:
  explicit StageList(const Expansion& expansion) : expansion_(expansion) {}

  void add_edge(Stage::Edge edge) { edges_.push_back(edge); }

  void add_main(Pipe pipe) {
    if (std::exchange(has_main_, true)) return;
    stages_.push_back({.before = std::exchange(edges_, {}), .pipe = pipe, .is_main = true});
    // Whatever follows a later stage must follow the result too.
    if (pipe == Pipe::V) add_edge({pipe, pipe});
  }

  /// Adds one stage for each pipe that has some of the steps. Their flags and barriers follow each of those stages.
  void add_steps(std::span<const Step> steps) {
    RecycledVector<const Step*> inner;
    RecycledVector<Pipe> pipes;
    for (const Step& step : steps) {
      if (!step.waits_for && std::ranges::count(pipes, step.pipe) == 0) pipes.push_back(step.pipe);
      if (step.waits_for && std::ranges::none_of(inner, [&](const Step* other) { return is_same_edge(*other, step); }))
        inner.push_back(&step);
    }
    for (const Pipe pipe : pipes) {
      Stage stage{.pipe = pipe, .touches = touches_of(steps, pipe)};
      if (pipe == Pipe::V) stage.repeats = repeats_of(expansion_, steps);
      if (!stage.touches.empty()) {
        stage.before = std::exchange(edges_, {});
        stages_.push_back(std::move(stage));
      }
      for (const Step* edge : inner) add_edge({*edge->waits_for, edge->pipe});
    }
  }

  RecycledVector<Stage> finish() {
    if (!edges_.empty()) stages_.push_back({.before = std::move(edges_)});
    return std::move(stages_);
  }

 private:
  RecycledVector<Stage::Touch> touches_of(std::span<const Step> steps, Pipe pipe) const {
    std::array<StridedRanges, kMaxOperands> written;
    std::array<StridedRanges, kMaxOperands> read;
    for (const Step& step : steps) {
      if (step.pipe != pipe) continue;
      if (step.dst) join(written[step.dst->operand], step.dst->range(step.rows));
      for (const Step::Span& source : step.sources) join(read[source.operand], source.range(step.rows));
    }
    RecycledVector<Stage::Touch> touches;
    for (uint8_t i = 0; i < kMaxOperands; ++i) {
      if (written[i].empty() && read[i].empty()) continue;
      const Role own = expansion_.role_of(i);
      for (const StridedRange& range : written[i]) {
        const bool is_read = std::ranges::count(read[i], range) > 0 && !leaves_garbage(own);
        touches.push_back({i, is_read || own == Role::Read ? Role::Update : own, range});
      }
      for (const StridedRange& range : read[i]) {
        if (std::ranges::count(written[i], range) == 0)
          touches.push_back({i, own == Role::Hidden ? own : Role::Read, range});
      }
    }
    return touches;
  }

  const Expansion& expansion_;
  RecycledVector<Stage> stages_;
  RecycledVector<Stage::Edge> edges_;  // Those since the latest stage.
  bool has_main_ = false;
};

}  // namespace

void join(StridedRanges& ranges, StridedRange range) {
  // A step continues one of the latest few, so the search is bounded.
  constexpr std::size_t kSearched = 4;
  for (std::size_t i = ranges.size(); i > 0 && ranges.size() - i < kSearched;) {
    const std::optional<StridedRange> both = union_of(ranges[--i], range);
    if (!both) continue;
    range = *both;
    ranges.erase(ranges.begin() + static_cast<int64_t>(i));
    i = ranges.size();
  }
  ranges.push_back(range);
}

Repeats repeats_of(const Expansion& expansion, std::span<const Step> steps) {
  const auto is_long = [](const Operand& operand) {
    const auto* tile = std::get_if<Tile>(&operand);
    return tile != nullptr && is_long_tile({0, tile->span_bytes()});
  };
  Repeats repeats;
  if (std::ranges::none_of(expansion.op.operands, is_long)) return repeats;
  std::array<int64_t, kMaxOperands> ends{};
  for (const Step& step : steps) {
    if (step.pipe != Pipe::V || (!step.dst && step.sources.empty())) continue;
    if (step.dst)
      repeats.count += step.rows * ceil_div(step.cols, step.copies ? kRepeatBytes : std::max(step.lanes, step.grain));
    const std::array<int64_t, kMaxOperands> before = ends;
    const auto follow = [&](const Step::Span& span) {
      const bool is_table = span.is_fixed && span.pitch == 0 && span.bytes > kRepeatBytes;
      repeats.ascend = repeats.ascend && span.address >= before[span.operand] && !is_table;
      ends[span.operand] = std::max(ends[span.operand], span.range(step.rows).end());
    };
    if (step.dst) follow(*step.dst);
    std::ranges::for_each(step.sources, follow);
  }
  return repeats;
}

RecycledVector<Stage> stages_of(const Expansion& expansion, Pipe pipe) {
  const std::span<const Step> steps = expansion.steps;
  const RecycledVector<std::size_t> cuts = cuts_of(steps);
  if (cuts.empty()) return {};
  const std::size_t main = main_cut(steps, cuts);
  StageList list(expansion);
  list.add_steps(steps.first(cuts.front()));
  for (std::size_t i = 0; i < cuts.size(); ++i) {
    const Step& edge = steps[cuts[i]];
    const bool is_last = cuts[i] + 1 == steps.size();
    if (i == main + 1 && is_last) list.add_main(pipe);
    list.add_edge({*edge.waits_for, edge.pipe, edge.waits_for != edge.pipe || is_last});
    if (i == main) list.add_main(pipe);
    list.add_steps(steps.subspan(cuts[i] + 1, (i + 1 < cuts.size() ? cuts[i + 1] : steps.size()) - cuts[i] - 1));
  }
  return list.finish();
}

}  // namespace ptosim::isa::library
